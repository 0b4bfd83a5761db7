//! The leading eigenpairs of a symmetric linear operator.

mod accuracy;
mod dense;
mod lanczos;
mod ritz;
mod subspace;

use crate::blas::matmul;
use crate::factor::Eigen;
use crate::matrix::{AsMatRef, MatRef, Matrix};
pub use accuracy::Accuracy;
pub use dense::{estimate_dense_product_flops, find_dense_eigenpairs};
pub use lanczos::{
    BLOCK_SIZE, EigensolverOptions, estimate_lanczos_flops, find_eigenpairs,
    find_eigenpairs_with_large_basis, with_reserved_workspace,
};

pub trait Operator: Sync {
    fn size(&self) -> usize;
    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix;
    /// Returns the cost of [`Operator::apply`] for one vector.
    fn flops_per_vector(&self) -> f64;
    /// Returns the number of vectors to apply the operator to at once.
    fn block_size(&self) -> usize {
        BLOCK_SIZE
    }
}

pub struct PartialEigen {
    pub eigen: Eigen,
    /// Entry `p` estimates an upper bound on the eigenvalues after `eigen` and `p` trailing pairs.
    pub next_eigenvalue_bounds: Vec<f64>,
    /// The smallest Ritz value, which is no smaller than the smallest eigenvalue.
    pub min_value: f64,
    /// The number of matrix-vector products that were computed.
    pub product_count: usize,
    /// The Krylov basis, and the coefficients in it of the Ritz vectors after `eigen`.
    basis: Matrix,
    trailing_coefficients: Matrix,
}

impl PartialEigen {
    /// Computes the `count` Ritz vectors after those of `eigen`. `count` must be an index of
    /// `next_eigenvalue_bounds`.
    pub fn compute_trailing_vectors(&self, count: usize) -> Matrix {
        let coefficients = self.trailing_coefficients.as_mat_ref().subcols(0, count);
        matmul(self.basis.as_mat_ref().subcols(0, coefficients.nrows()), coefficients)
    }
}

#[cfg(test)]
mod tests;
