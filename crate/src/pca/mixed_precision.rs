//! The mixed-precision solvers: they find a few components in single precision, then refine and verify them
//! in double.
//!
//! Residuals show that the vectors are eigenvectors. Showing that they are the leading ones needs an upper
//! bound on the next eigenvalue, which Weyl's inequality gives from a worst-case bound on the
//! single-precision error. If that error could exceed the spectral gap, the next few vectors are also
//! evaluated in double precision, as guard vectors, and Weyl's inequality has to cover only the eigenvalues
//! after them.

use super::covariance::CovarianceOperator;
use super::covariance_f32::CovarianceOperatorF32;
use super::{Fit, direct};
use crate::blas::microkernel::GemmScalars;
use crate::blas::{GramError, Precision, gemm, gemm_serial, level1, matmul};
use crate::error::Result;
use crate::factor::{Eigenproblem, eigh, orthonormalize};
use crate::iterative::{self, Accuracy, EigensolverOptions, PartialEigen, find_dense_eigenpairs};
use crate::matrix::{
    AsMatRef, MatMut, MatRef, Matrix, Operand, Reborrow, ReborrowMut, Scratch, block_ranges, column,
    column_mut, to_matrix, zeros,
};
use crate::parallel::control;
use crate::parallel::for_each_column_range;
use crate::parallel::progress::{self, Phase};

const MAX_REFINEMENT_STEPS: usize = 3;

/// The approximate eigenvectors from a single-precision solver.
struct Candidates {
    /// The requested vectors, then the guard vectors.
    basis: Matrix,
    /// An upper bound on the Rayleigh quotient of `A·Aᵀ` on the orthogonal complement of `basis`.
    next_eigenvalue_bound: f64,
}

impl Candidates {
    fn from_lanczos(leading: &PartialEigen, error: f64) -> Option<Self> {
        let guard_count = choose_guard_count(&leading.eigen.values, &leading.next_eigenvalue_bounds, error)?;
        let (size, count) = leading.eigen.vectors.shape();
        let mut basis = zeros(size, count + guard_count);
        let (requested, guards) = basis.as_mut_slice().split_at_mut(size * count);
        requested.copy_from_slice(leading.eigen.vectors.as_slice());
        guards.copy_from_slice(leading.compute_trailing_vectors(guard_count).as_slice());
        Some(Self { basis, next_eigenvalue_bound: leading.next_eigenvalue_bounds[guard_count] + error })
    }

    fn from_dense(gram: Matrix, count: usize, error: f64) -> Result<Option<Self>> {
        let problem = Eigenproblem::solve(gram)?;
        let (values, rest) = problem.values.split_at(count);
        // More guard vectors than this would cost as much as the Gram matrix in double precision.
        let next_eigenvalue_bounds = &rest[..rest.len().min(problem.values.len() / 4 + 1)];
        let Some(guard_count) = choose_guard_count(values, next_eigenvalue_bounds, error) else {
            return Ok(None);
        };
        Ok(Some(Self {
            basis: problem.compute_vectors(count + guard_count)?,
            next_eigenvalue_bound: next_eigenvalue_bounds[guard_count] + error,
        }))
    }
}

/// Returns the fewest guard vectors after which `next_eigenvalue_bounds`, plus `error`, are clearly below the
/// last of `values`, or `None` if verification is unlikely to succeed. This choice affects only the cost.
fn choose_guard_count(values: &[f64], next_eigenvalue_bounds: &[f64], error: f64) -> Option<usize> {
    /// With a smaller relative gap, `Accuracy::max_residual` is below what single precision can reach.
    const MIN_RELATIVE_GAP: f64 = 2e-4;
    let last_value = values[values.len() - 1];
    let gap = last_value - next_eigenvalue_bounds[0];
    if gap <= f64::from(f32::EPSILON) * values[0] {
        return None;
    }
    let limit = last_value - MIN_RELATIVE_GAP * last_value - error;
    // The margin keeps the divisor in `bound_with_guards` large against the guards' residuals.
    (0..next_eigenvalue_bounds.len())
        .find(|&count| next_eigenvalue_bounds[count] < limit - if count > 0 { gap / 8.0 } else { 0.0 })
}

/// Solves on the single-precision Gram matrix. Returns whether the result passed verification; if not, the
/// outputs of `fit` are unspecified.
pub fn solve_by_gram(fit: &mut Fit<'_>) -> Result<bool> {
    let gram = direct::compute_gram_with_progress(fit, Precision::Single)?;
    let error = GramError::new(&gram, fit.as_wide_operand().cols(), Precision::Single).norm;
    let candidates = match find_dense_eigenpairs(&gram, get_f32_options(fit))? {
        Some(leading) => Candidates::from_lanczos(&leading, error),
        None => Candidates::from_dense(gram, fit.options.count, error)?,
    };
    candidates.map_or(Ok(false), |candidates| refine_and_verify(fit, candidates))
}

/// Solves by single-precision Lanczos on the data. Returns `None` if Lanczos stalled, and otherwise whether
/// the result passed verification, as [`solve_by_gram`] does.
pub fn solve_by_lanczos(fit: &mut Fit<'_>, max_flops: f64) -> Result<Option<bool>> {
    let wide = fit.as_wide_operand();
    let operator = iterative::with_reserved_workspace(wide.rows(), fit.options.count, || {
        CovarianceOperatorF32::new(wide)
    });
    let Some(leading) = iterative::find_eigenpairs(&operator, get_f32_options(fit), max_flops)? else {
        return Ok(None);
    };
    let error = operator.bound_error(&leading);
    drop(operator);
    let candidates = Candidates::from_lanczos(&leading, error);
    drop(leading);
    candidates.map_or(Ok(false), |candidates| refine_and_verify(fit, candidates)).map(Some)
}

fn get_f32_options(fit: &Fit<'_>) -> EigensolverOptions {
    let Accuracy { residual, value, .. } = fit.options.accuracy;
    EigensolverOptions {
        accuracy: Accuracy { residual: residual / 2.0, value: value / 4.0, ..fit.options.accuracy },
        ..fit.options
    }
}

/// Runs Rayleigh–Ritz in double precision, and writes the outputs if the residuals and the spectral gap meet
/// the contract.
fn refine_and_verify(
    fit: &mut Fit<'_>,
    Candidates { mut basis, mut next_eigenvalue_bound }: Candidates,
) -> Result<bool> {
    let EigensolverOptions { count, accuracy, seed } = fit.options;
    let covariance = CovarianceOperator(fit.as_wide_operand());
    for _ in 0..MAX_REFINEMENT_STEPS {
        progress::begin_phase(Phase::Refine, 4.0 * basis.len() as f64 * covariance.0.cols() as f64, 0.9);
        orthonormalize(basis.as_mat_mut(), 0, &mut fastrand::Rng::with_seed(seed))?;
        let products = covariance.apply_with_scores(basis.as_mat_ref(), get_projection_output(fit));
        control::check_cancelled()?;
        let (requested, guards) = basis.as_mat_ref().split_at_col(count);
        let (products, guard_products) = products.as_mat_ref().split_at_col(count);
        let ritz = eigh(matmul(requested.transpose(), products), count)?;
        let last_value = ritz.values[count - 1];
        if guards.ncols() > 0 && last_value > next_eigenvalue_bound {
            // By the Courant–Fischer theorem this bounds eigenvalue `count + 1`, so it holds in later rounds
            // too.
            next_eigenvalue_bound = bound_with_guards(
                guards,
                guard_products,
                next_eigenvalue_bound,
                last_value.midpoint(next_eigenvalue_bound),
            )?;
        }
        // The bound includes the single-precision error, so values above it are far above the
        // double-precision error.
        if last_value <= next_eigenvalue_bound {
            return Ok(false);
        }
        let vectors = matmul(requested, &ritz.vectors);
        let products = matmul(products, &ritz.vectors);
        if are_converged(accuracy, &ritz.values, next_eigenvalue_bound, &vectors, products.clone()) {
            fit.set_from_eigenvalues(&ritz.values);
            if fit.is_wide() {
                write_wide_outputs(fit, ritz.vectors, products)?;
            } else {
                fit.components.copy_from(vectors.as_mat_ref());
                get_projection_output(fit)
                    .into_iter()
                    .for_each(|scores| rotate_scores(scores, &ritz.vectors));
                fit.scores_written = fit.scores.is_some();
            }
            return control::check_cancelled().map(|()| true);
        }
        // Take a step of subspace iteration: most of the error is along eigenvectors of far smaller
        // eigenvalues.
        basis = products;
    }
    Ok(false)
}

/// Extends `next_eigenvalue_bound`, a bound on the Rayleigh quotient of a subspace, to its sum with the span
/// of `guards`.
///
/// With `H = guardsᵀ·products` and `R = products − guards·H`, the Schur complement shows that for any
/// `shift > next_eigenvalue_bound` the quotient is at most the larger of `shift` and the largest eigenvalue
/// of `H + Rᵀ·R / (shift − next_eigenvalue_bound)`.
fn bound_with_guards(
    guards: MatRef<'_, f64>,
    products: MatRef<'_, f64>,
    next_eigenvalue_bound: f64,
    shift: f64,
) -> Result<f64> {
    let mut projection = matmul(guards.transpose(), products);
    let mut residuals = to_matrix(products);
    gemm(residuals.as_mat_mut(), GemmScalars::SUBTRACT, guards, &projection);
    let scalars = GemmScalars { beta: 1.0, alpha: 1.0 / (shift - next_eigenvalue_bound) };
    gemm(projection.as_mat_mut(), scalars, residuals.as_mat_ref().transpose(), &residuals);
    Ok(Eigenproblem::solve(projection)?.values[0].max(shift))
}

/// Returns the output that receives the data's coordinates in the basis, with a row for each basis vector.
fn get_projection_output<'a>(fit: &'a mut Fit<'_>) -> Option<MatMut<'a, f64>> {
    match fit.is_wide() {
        true => Some(fit.components.rb_mut().transpose_mut()),
        false => fit.scores.as_mut().map(|scores| scores.rb_mut()),
    }
}

/// Writes the outputs for wide data. A Ritz vector `u` with residual `r` gives the component `A·u / σ`, whose
/// residual is `A·r / σ`. Its norm is at most `‖r‖`, because `r` is orthogonal to the basis, so `‖A·r‖ / ‖r‖`
/// is below the smallest requested `σ`.
fn write_wide_outputs(fit: &mut Fit<'_>, mut rotation: Matrix, mut products: Matrix) -> Result<()> {
    for (j, value) in fit.singular_values.iter().enumerate() {
        level1::scale(column_mut(rotation.as_mat_mut(), j), 1.0 / value);
        level1::scale(column_mut(products.as_mat_mut(), j), 1.0 / value);
    }
    rotate_scores(fit.components.rb_mut().transpose_mut(), &rotation);
    let well_conditioned_count = direct::count_well_conditioned(fit.singular_values);
    if let Some(scores) = fit.scores.as_mut().filter(|_| well_conditioned_count == fit.options.count) {
        Operand::from(&products).transpose().copy_into(scores.rb_mut());
        fit.scores_written = true;
    }
    orthonormalize(
        fit.components.rb_mut(),
        well_conditioned_count,
        &mut fastrand::Rng::with_seed(fit.options.seed),
    )
}

fn are_converged(
    accuracy: Accuracy,
    values: &[f64],
    next_eigenvalue_bound: f64,
    vectors: &Matrix,
    mut products: Matrix,
) -> bool {
    values.iter().enumerate().all(|(j, &value)| {
        let residual = column_mut(products.as_mat_mut(), j);
        level1::axpy(residual, -value, column(vectors.as_mat_ref(), j));
        level1::norm(residual) <= accuracy.max_residual(value, next_eigenvalue_bound, values[0])
    })
}

/// Computes `scores = rotationᵀ · scores`.
fn rotate_scores(scores: MatMut<'_, f64>, rotation: &Matrix) {
    for_each_column_range(scores, 2.0 * rotation.len() as f64, &|_, mut scores| {
        let mut buffer = Scratch::new(scores.nrows() * 256);
        for range in block_ranges(0..scores.ncols(), 256) {
            let block = scores.rb_mut().subcols_mut(range.start, range.len());
            let original = Operand::from(block.rb()).copy_to_scratch(&mut buffer);
            gemm_serial(block, GemmScalars::REPLACE, Operand::from(rotation).transpose(), original);
        }
    });
}
