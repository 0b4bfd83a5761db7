//! Lanczos on a matrix that is stored in full.

use super::{EigensolverOptions, Operator, PartialEigen, estimate_lanczos_flops, find_eigenpairs};
use crate::blas::matmul;
use crate::error::Result;
use crate::factor::estimate_eigh_flops;
use crate::matrix::{AsMatRef, MatRef, Matrix};

/// Estimates the cost of multiplying one vector by a stored matrix of order `size`.
pub fn estimate_dense_product_flops(size: usize) -> f64 {
    2.5 * size as f64 * size as f64
}

/// A symmetric matrix with both triangles filled.
impl Operator for Matrix {
    fn size(&self) -> usize {
        self.nrows()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix {
        // As its own transpose the matrix becomes the right operand, which the microkernel reads without
        // packing.
        matmul(self.as_mat_ref().transpose(), vectors)
    }

    fn flops_per_vector(&self) -> f64 {
        estimate_dense_product_flops(self.nrows())
    }
}

/// Finds the leading eigenpairs of `matrix`, or returns `None` if a full eigendecomposition is cheaper.
pub fn find_dense_eigenpairs(matrix: &Matrix, options: EigensolverOptions) -> Result<Option<PartialEigen>> {
    let max_flops = estimate_eigh_flops(matrix.size(), options.count);
    if estimate_lanczos_flops(matrix.size(), matrix.flops_per_vector(), matrix.block_size(), options.count)
        > max_flops
    {
        return Ok(None);
    }
    find_eigenpairs(matrix, options, max_flops)
}
