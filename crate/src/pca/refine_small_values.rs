//! Recovers the small singular values that are lost to rounding errors in forming the Gram matrix.
//!
//! The Gram matrix still determines the *subspace* of their vectors accurately. The data projected onto that
//! subspace has few columns, so its backward stable SVD is cheap.

use super::covariance::CovarianceOperator;
use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm, matmul};
use crate::error::Result;
use crate::factor::{compute_tsqr, svd};
use crate::iterative::Operator;
use crate::matrix::{AsMatRef, Matrix, Operand, Reborrow, to_matrix};
use crate::parallel::control;
use crate::parallel::progress::{self, Phase};

/// Corrects `vectors`, and returns the singular values after the first `head_count`. `values` and `vectors`
/// are all the eigenpairs of the computed `wide · wideᵀ`. The first `head_count` values are at least
/// `cutoff`, above which the Gram matrix's error is within the contract.
pub fn refine_trailing_pairs(
    wide: Operand<'_>,
    values: &[f64],
    head_count: usize,
    cutoff: f64,
    vectors: &mut Matrix,
) -> Result<Vec<f64>> {
    /// The Gram matrix's error is at most 2e-8 of `cutoff`, and a residual may be 1e-6 of its eigenvalue. A
    /// vector whose eigenvalue is above this fraction of `cutoff` therefore needs no rotation.
    const ROTATION_THRESHOLD: f64 = 0.02;
    let (head, tail) = vectors.as_mat_mut().split_at_col_mut(head_count);
    let (head_values, tail_values) = values.split_at(head_count);
    let tail_count = tail.ncols();
    let rotated_count = tail_values.iter().filter(|value| **value < ROTATION_THRESHOLD * cutoff).count();
    let flops = (4 * (tail_count + rotated_count) * wide.rows()) as f64 * wide.cols() as f64;
    progress::begin_phase(Phase::Refine, flops, 0.4);

    let mut corrected_vectors = to_matrix(tail.rb());
    if rotated_count > 0 {
        // Each trailing vector has an error of about ε·λ₁/λᵢ along leading vector i, which would inflate the
        // small singular values. Remove it with the first-order rotation Λ⁻¹·V₁ᵀ·A·Aᵀ·V₂.
        let first = tail_count - rotated_count;
        let smallest = tail.rb().get(.., first..);
        let mut rotation = matmul(head.rb().transpose(), &CovarianceOperator(wide).apply(smallest));
        for column in rotation.as_mut_slice().chunks_exact_mut(head_count) {
            column.iter_mut().zip(head_values).for_each(|(entry, value)| *entry /= value);
        }
        gemm(
            corrected_vectors.as_mat_mut().get_mut(.., first..),
            GemmScalars::SUBTRACT,
            head.rb(),
            &rotation,
        );
        gemm(head, GemmScalars::ADD, smallest, rotation.as_mat_ref().transpose());
    }

    let r_factor = compute_tsqr(0..wide.cols(), tail_count, &|range, out| {
        gemm(out, GemmScalars::REPLACE, wide.slice_cols(range).transpose(), &corrected_vectors);
    })?;
    let solved = svd(r_factor)?;
    gemm(tail, GemmScalars::REPLACE, &corrected_vectors, &solved.right);
    control::check_cancelled().map(|()| solved.values)
}
