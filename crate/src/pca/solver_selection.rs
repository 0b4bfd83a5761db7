//! Selects the cheapest algorithm for a fit. One that cannot verify that it met the accuracy contract falls
//! back to a more stable one.

use super::covariance::{CovarianceOperator, bound_lanczos_error};
use super::covariance_f32::CovarianceOperatorF32;
use super::{Fit, direct, mixed_precision};
use crate::blas::{Precision, level1};
use crate::error::{Error, Result};
use crate::factor::{EIGENVALUE_ERROR, Eigen, estimate_eigh_flops};
use crate::iterative::{self, BLOCK_SIZE, Operator, PartialEigen};
use crate::matrix::{AsMatRef, column};
use crate::parallel::control;
use crate::parallel::progress::{self, Phase};

/// The `solver` option.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Solver {
    Auto,
    Svd,
    Eigen,
    Iterative,
}

/// Writes the outputs of `fit`, and returns the solver that produced them.
pub fn decompose(fit: &mut Fit<'_>, solver: Solver) -> Result<Solver> {
    match run_solver(fit, solver) {
        // The SVD and the eigendecomposition share no iteration, so each is the other's fallback.
        Err(Error::NoConvergence) => {
            run_solver(fit, if solver == Solver::Svd { Solver::Eigen } else { Solver::Svd })
        }
        result => result,
    }
}

fn run_solver(fit: &mut Fit<'_>, solver: Solver) -> Result<Solver> {
    fit.scores_written = false;
    match solver {
        Solver::Svd => return direct::solve_by_svd(fit).map(|()| Solver::Svd),
        Solver::Eigen => return direct::solve_by_gram(fit, false).map(|()| Solver::Eigen),
        Solver::Auto | Solver::Iterative => {}
    }
    let costs = SolverCosts::estimate(fit);
    let gram_flops = costs.gram_f64.min(costs.gram_f32);
    let mut should_iterate = solver == Solver::Auto && costs.lanczos_f64 < gram_flops;
    let mut f32_can_converge = true;
    if solver == Solver::Auto && costs.lanczos_f32 < costs.lanczos_f64.min(gram_flops) {
        progress::begin_phase(Phase::Iterate, costs.lanczos_f32, 0.8);
        match mixed_precision::solve_by_lanczos(fit, gram_flops)? {
            Some(true) => return Ok(Solver::Iterative),
            Some(false) => f32_can_converge = false,
            None => should_iterate = false,
        }
    }
    if should_iterate || solver == Solver::Iterative {
        progress::begin_phase(Phase::Iterate, costs.lanczos_f64, 0.8);
        if solve_by_lanczos(fit, if should_iterate { gram_flops } else { 100.0 * gram_flops })? {
            return Ok(Solver::Iterative);
        }
    }
    if !(f32_can_converge && costs.gram_f32 < costs.gram_f64 && mixed_precision::solve_by_gram(fit)?) {
        direct::solve_by_gram(fit, true)?;
    }
    Ok(Solver::Eigen)
}

/// Runs double-precision Lanczos on the data. Returns false if it stalled or its eigenvalues are unreliable.
fn solve_by_lanczos(fit: &mut Fit<'_>, max_flops: f64) -> Result<bool> {
    // With this many components the subspace would be no smaller than the data.
    if fit.is_wide() && 3 * fit.options.count > fit.data.cols() {
        return Ok(false);
    }
    let result = iterative::find_eigenpairs(&CovarianceOperator(fit.data), fit.options, max_flops)?;
    let Some(leading) = result.filter(|leading| has_reliable_values(fit, leading)) else {
        return control::check_cancelled().map(|()| false);
    };
    fit.set_from_eigenvalues(&leading.eigen.values);
    fit.components.copy_from(leading.eigen.vectors.as_mat_ref());
    Ok(true)
}

/// Returns whether the Lanczos eigenvalues meet the contract despite rounding errors. Values too small for
/// the worst-case bound are compared with their Rayleigh quotients, whose error shrinks with the singular
/// value.
fn has_reliable_values(fit: &Fit<'_>, leading: &PartialEigen) -> bool {
    let covariance = CovarianceOperator(fit.data);
    let Eigen { values, vectors } = &leading.eigen;
    let solver_error = EIGENVALUE_ERROR * values[0];
    if values[values.len() - 1] < fit.get_min_reliable_value(solver_error) {
        return false;
    }
    let omitted_sum =
        (fit.as_wide_operand().rows() - values.len()) as f64 * leading.next_eigenvalue_bounds[0].max(0.0);
    let trace = values.iter().sum::<f64>() + omitted_sum;
    let product_error = bound_lanczos_error(
        Precision::Double,
        covariance.get_sum_length(),
        leading.product_count,
        values[0],
        trace,
    );
    let cutoff = fit.get_min_reliable_value(product_error + solver_error);
    let first = values.iter().take_while(|value| **value >= cutoff).count();
    let vectors = vectors.as_mat_ref().get(.., first..);
    let products = covariance.apply(vectors);
    values[first..].iter().enumerate().all(|(j, value)| {
        let quotient = level1::dot(column(vectors, j), column(products.as_mat_ref(), j));
        (quotient - value).abs() <= fit.options.accuracy.value * value
    })
}

/// The estimated cost of each algorithm, in flops.
struct SolverCosts {
    gram_f64: f64,
    gram_f32: f64,
    lanczos_f64: f64,
    lanczos_f32: f64,
}

impl SolverCosts {
    fn estimate(fit: &Fit<'_>) -> Self {
        let gram_size = fit.as_wide_operand().rows();
        let count = fit.options.count;
        let entry_count = fit.data.rows() as f64 * fit.data.cols() as f64;
        let pass_flops =
            |vector_count: usize| entry_count * (2.0 * vector_count.next_multiple_of(4) as f64 + 8.0);
        let eigh_flops = estimate_eigh_flops(gram_size, count).min(iterative::estimate_lanczos_flops(
            gram_size,
            iterative::estimate_dense_product_flops(gram_size),
            BLOCK_SIZE,
            count,
        ));
        let syrk_flops = entry_count * gram_size as f64;
        // Every algorithm ends with one pass for the scores or the components, which is not counted. The
        // mixed-precision verification includes that pass.
        let verification_flops = pass_flops(count);
        let f32_can_converge = fit.options.accuracy.residual >= fit.default_accuracy.residual;
        Self {
            gram_f64: syrk_flops + eigh_flops,
            // A fit without scores has no such pass, but must select the same algorithm. The margin allows
            // for that.
            gram_f32: if f32_can_converge && 2.0 * verification_flops < 0.5 * syrk_flops {
                0.52 * syrk_flops + eigh_flops + verification_flops
            } else {
                f64::INFINITY
            },
            lanczos_f64: iterative::estimate_lanczos_flops(
                fit.data.rows(),
                CovarianceOperator(fit.data).flops_per_vector(),
                BLOCK_SIZE,
                count,
            ),
            lanczos_f32: if f32_can_converge {
                let flops = CovarianceOperatorF32::estimate_flops(fit.data);
                iterative::estimate_lanczos_flops(gram_size, flops, CovarianceOperatorF32::BLOCK_SIZE, count)
                    + pass_flops(8)
                    + verification_flops
            } else {
                f64::INFINITY
            },
        }
    }
}
