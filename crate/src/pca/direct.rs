//! The direct solvers: they reduce the data to a square matrix of order min(features, observations), and
//! decompose it.

use super::{Fit, refine_small_values, transform};
use crate::blas::microkernel::GemmScalars;
use crate::blas::{GramError, Precision, compute_gram, gemm, level1};
use crate::error::Result;
use crate::factor::{EIGENVALUE_ERROR, Eigenproblem, compute_tsqr, estimate_eigh_flops, orthonormalize, svd};
use crate::iterative::{Accuracy, EigensolverOptions, find_dense_eigenpairs};
use crate::matrix::{
    AsMatRef, MatRef, Matrix, Operand, Reborrow, ReborrowMut, column, column_mut, to_matrix,
};
use crate::parallel::control;
use crate::parallel::progress::{self, Phase};

/// Computes the SVD of the data's `R` factor, which never forms the Gram matrix.
pub fn solve_by_svd(fit: &mut Fit<'_>) -> Result<()> {
    let tall = fit.as_wide_operand().transpose();
    let size = tall.cols() as f64;
    progress::begin_phase(Phase::Decompose, size * size * (2.0 * tall.rows() as f64 + 8.0 * size), 0.8);
    let r_factor =
        compute_tsqr(0..tall.rows(), tall.cols(), &|rows, out| tall.slice_rows(rows).copy_into(out))?;
    let solved = svd(r_factor)?;
    fit.singular_values.copy_from_slice(&solved.values[..fit.options.count]);
    write_components(fit, solved.right.as_mat_ref().subcols(0, fit.options.count))
}

/// Decomposes the Gram matrix in double precision. With `allow_lanczos` the vectors need only meet the
/// tolerance.
pub fn solve_by_gram(fit: &mut Fit<'_>, allow_lanczos: bool) -> Result<()> {
    let wide = fit.as_wide_operand();
    let count = fit.options.count;
    let gram = compute_gram_with_progress(fit, Precision::Double)?;
    let gram_error = GramError::new(&gram, wide.cols(), Precision::Double);
    let is_reliable = |values: &[f64], error: f64| {
        values[values.len() - 1] >= fit.get_min_reliable_value(error + EIGENVALUE_ERROR * values[0])
    };
    // On wide data the components need one more product, which magnifies the residuals.
    let accuracy = if fit.is_wide() {
        Accuracy { residual: 1e-11, ..fit.options.accuracy }
    } else {
        fit.options.accuracy
    };
    let lanczos_result = if allow_lanczos {
        find_dense_eigenpairs(&gram, EigensolverOptions { accuracy, ..fit.options })?
    } else {
        None
    };
    if let Some(leading) =
        lanczos_result.filter(|leading| is_reliable(&leading.eigen.values, gram_error.norm))
    {
        fit.set_from_eigenvalues(&leading.eigen.values);
        return write_components(fit, leading.eigen.vectors.as_mat_ref());
    }
    let rank = count.min(bound_rank(fit, &gram));
    let diagonal = gram.diagonal();
    let problem = Eigenproblem::solve(gram)?;
    let is_normwise_reliable = rank == 0 || is_reliable(&problem.values[..rank], gram_error.norm);
    let mut vectors = problem.compute_vectors(if is_normwise_reliable { count } else { wide.rows() })?;
    let values = { problem }.values;
    let cutoff = (gram_error.norm + EIGENVALUE_ERROR * values[0]) / (4.0 * fit.default_accuracy.value);
    let head_count = values.iter().take_while(|value| **value >= cutoff).count();
    let needs_refinement = !is_normwise_reliable && {
        let tail_weight = weigh_by_row_norms(vectors.as_mat_ref().get(.., head_count..), diagonal.as_slice());
        !is_reliable(&values[..rank], gram_error.componentwise * tail_weight)
    };
    fit.set_from_eigenvalues(&values);
    fit.singular_values[rank..].fill(0.0);
    if needs_refinement {
        let refined =
            refine_small_values::refine_trailing_pairs(wide, &values, head_count, cutoff, &mut vectors)?;
        fit.singular_values[head_count..].copy_from_slice(&refined[..count - head_count]);
        // Values on either side of `cutoff` can be equal to within rounding error, so restore their order.
        (head_count..count)
            .for_each(|i| fit.singular_values[i] = fit.singular_values[i].min(fit.singular_values[i - 1]));
    }
    write_components(fit, vectors.as_mat_ref().subcols(0, count))
}

/// Returns `Σⱼ (Σᵢ |vᵢⱼ|·‖aᵢ‖)²`, where `diagonal` holds each `‖aᵢ‖²`. Its product with
/// [`GramError::componentwise`] bounds the error within the span of `vectors`, and is far below the normwise
/// bound if the small eigenvalues come from features of small norm.
fn weigh_by_row_norms(vectors: MatRef<'_, f64>, diagonal: &[f64]) -> f64 {
    let norms: Vec<f64> = diagonal.iter().map(|squared_norm| squared_norm.sqrt()).collect();
    let weigh_column =
        |j: usize| column(vectors, j).iter().zip(&norms).map(|(v, norm)| v.abs() * norm).sum::<f64>();
    (0..vectors.ncols()).map(|j| weigh_column(j).powi(2)).sum()
}

/// Returns an upper bound on the rank. Later singular values are exactly zero and need no refinement: a
/// constant feature adds no rank, and centering removes one degree of freedom from the observations.
fn bound_rank(fit: &Fit<'_>, gram: &Matrix) -> usize {
    let nonzero_count = gram.diagonal().iter().filter(|entry| **entry != 0.0).count();
    nonzero_count.min(fit.data.cols() - usize::from(fit.centered))
}

/// Computes the smaller of the two Gram matrices, and then begins the progress phase for decomposing it.
pub fn compute_gram_with_progress(fit: &Fit<'_>, precision: Precision) -> Result<Matrix> {
    let wide = fit.as_wide_operand();
    let size = wide.rows() as f64;
    let count = fit.options.count as f64;
    let gram_flops = size * size * wide.cols() as f64;
    let eigh_flops = estimate_eigh_flops(wide.rows(), fit.options.count);
    let projection_flops = 2.0 * size * count * wide.cols() as f64;
    progress::begin_phase(
        Phase::Multiply,
        gram_flops,
        gram_flops / (gram_flops + eigh_flops + projection_flops),
    );
    let gram = compute_gram(wide, precision)?;
    progress::begin_phase(Phase::Decompose, eigh_flops, eigh_flops / (eigh_flops + projection_flops));
    Ok(gram)
}

/// Writes the components, given the left singular vectors of [`Fit::as_wide_operand`].
fn write_components(fit: &mut Fit<'_>, vectors: MatRef<'_, f64>) -> Result<()> {
    if !fit.is_wide() {
        Operand::from(vectors).copy_into(fit.components.rb_mut());
        return Ok(());
    }
    let well_conditioned_count = compute_wide_components(fit, vectors)?;
    if let Some(scores) = fit.scores.as_mut() {
        let (mut derived, rest) = scores.rb_mut().split_at_row_mut(well_conditioned_count);
        for observation in 0..vectors.nrows() {
            (0..well_conditioned_count)
                .for_each(|j| derived[(j, observation)] = vectors[(observation, j)] * fit.singular_values[j]);
        }
        transform::project(fit.data, fit.components.rb().get(.., well_conditioned_count..), rest)?;
        fit.scores_written = true;
    }
    Ok(())
}

/// Counts the components `A·u / σ` that are orthogonal as computed. The rounding error in `u` is magnified by
/// `σ₁ / σ`, so those of smaller singular values must be reorthogonalized.
pub fn count_well_conditioned(singular_values: &[f64]) -> usize {
    const MIN_SINGULAR_VALUE_RATIO: f64 = 0.01;
    singular_values.iter().take_while(|value| **value > MIN_SINGULAR_VALUE_RATIO * singular_values[0]).count()
}

/// Sets each component to `A·u / σ`, and returns [`count_well_conditioned`].
fn compute_wide_components(fit: &mut Fit<'_>, vectors: MatRef<'_, f64>) -> Result<usize> {
    let well_conditioned_count = count_well_conditioned(fit.singular_values);
    let mut scaled = to_matrix(vectors);
    (0..well_conditioned_count)
        .for_each(|j| level1::scale(column_mut(scaled.as_mat_mut(), j), 1.0 / fit.singular_values[j]));
    progress::begin_phase(Phase::Project, 2.0 * fit.data.rows() as f64 * scaled.len() as f64, 0.8);
    gemm(fit.components.rb_mut(), GemmScalars::REPLACE, fit.data, &scaled);
    control::check_cancelled()?;
    orthonormalize(
        fit.components.rb_mut(),
        well_conditioned_count,
        &mut fastrand::Rng::with_seed(fit.options.seed),
    )?;
    Ok(well_conditioned_count)
}
