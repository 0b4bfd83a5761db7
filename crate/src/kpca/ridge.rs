//! Kernel ridge regression, which learns the inverse transform from scores to rows.

use super::exact::compute_symmetric_matrix;
use super::expansion::Expansion;
use super::nystrom::{Landmarks, for_each_batch};
use super::{Kernel, with_kernel_matrix};
use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm, syrk_lower};
use crate::error::Result;
use crate::factor::solve_cholesky;
use crate::matrix::{AsMatRef, MatMut, Matrix, Operand, ReborrowMut, zeros};
use crate::parallel::control;
use crate::parallel::progress::{self, Phase};

/// Writes the regression coefficients, with a row for each of `landmarks` (or of `points`, without landmarks)
/// and a column for each row of `targets`.
pub fn solve_kernel_ridge(
    kernel: Kernel,
    points: Operand<'_>,
    landmarks: Option<Operand<'_>>,
    targets: Operand<'_>,
    alpha: f64,
    mut coefficients: MatMut<'_, f64>,
) -> Result<()> {
    let count = points.cols() as f64;
    let size = coefficients.nrows() as f64;
    progress::begin_phase(Phase::Refine, count * size * (size + 2.0 * targets.rows() as f64), 0.9);
    let solve = |mut matrix: Matrix, rhs: MatMut<'_, f64>| {
        (0..matrix.nrows()).for_each(|i| matrix[(i, i)] += alpha);
        solve_cholesky(matrix, rhs)
    };
    let Some(landmarks) = landmarks else {
        targets.transpose().copy_into(coefficients.rb_mut());
        return solve(with_kernel_matrix(kernel, points, compute_symmetric_matrix)?, coefficients);
    };
    let Landmarks { support, basis, .. } = &Landmarks::new(kernel, landmarks)?;
    let rank = basis.ncols();
    let mut gram = zeros(rank, rank);
    let mut weights = zeros(rank, targets.rows());
    if rank > 0 {
        for_each_batch(Expansion { support, shift: &[] }, Some(basis), points, &mut |range, batch| {
            let features = batch.subrows(0, rank);
            syrk_lower(gram.as_mat_mut(), features.into());
            gemm(weights.as_mat_mut(), GemmScalars::ADD, features, targets.slice_cols(range).transpose());
        })?;
        solve(gram, weights.as_mat_mut())?;
    }
    gemm(coefficients, GemmScalars::REPLACE, basis, &weights);
    control::check_cancelled()
}
