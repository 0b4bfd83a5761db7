//! Kernel PCA. Points are the columns of their matrices.

pub mod exact;
mod expansion;
mod exponential;
mod kernel;
pub mod nystrom;
mod ridge;
mod support;
mod tiles;

use crate::iterative::EigensolverOptions;
use crate::matrix::{MatMut, Operand};
use crate::pca::Solver;
pub use expansion::Expansion;
pub use kernel::{ElementwiseFunction, Kernel, PairwiseMetric};
pub use ridge::solve_kernel_ridge;
pub use support::Support;
pub use tiles::KernelMatrix;

/// The options and output buffers of one fit.
pub struct Fit<'a> {
    pub options: EigensolverOptions,
    /// The eigenvalues of the centered kernel matrix, in descending order.
    pub values: &'a mut [f64],
    /// `support × count`
    pub vectors: MatMut<'a, f64>,
    /// Each support point's mean kernel value over the training points.
    pub means: &'a mut [f64],
}

pub struct Spectrum {
    pub solver: Solver,
    /// The trace of the centered kernel matrix.
    pub trace: f64,
    /// The noise floor: the largest eigenvalue that rounding errors in the kernel's entries could explain.
    pub noise: f64,
    /// The smallest eigenvalue of the centered kernel matrix, or an upper bound on it from Lanczos.
    pub min_value: f64,
    /// The sum of the magnitudes of the negative eigenvalues, or `None` from Lanczos.
    pub negative_sum: Option<f64>,
}

/// Runs `job` on the kernel matrix between all pairs of `points`.
pub fn with_kernel_matrix<R>(
    kernel: Kernel,
    points: Operand<'_>,
    job: impl FnOnce(KernelMatrix<'_>) -> R,
) -> R {
    let support = Support::new(kernel, points);
    let fill = &|rows, cols, out: MatMut<'_, f64>| support.evaluate(rows, points.slice_cols(cols), out);
    job(KernelMatrix { size: points.cols(), fill, flops_per_entry: support.flops_per_entry() })
}

#[cfg(test)]
mod tests;
