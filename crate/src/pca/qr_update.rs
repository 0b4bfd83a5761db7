//! Updates a triangular factor with more observations. The factor has their Gram matrix, and so can replace
//! them.

use crate::blas::{Precision, compute_gram, estimate_gram_error, level1, syrk_lower};
use crate::error::Result;
use crate::factor::{cholesky_in_place, compute_tsqr};
use crate::matrix::{AsMatRef, MatRef, Matrix, Operand, to_matrix};
use crate::parallel::control;

/// The relative error that forming the Gram matrix may add to the variance in any direction: a fifth of the
/// contract's. [`estimate_gram_error`] is a measured bound. On repeated values at the threshold that it sets,
/// with up to 2²⁴ rows, a singular value's relative error is under 1e-9 where the contract allows 1e-8. The
/// test "Cholesky QR meets the contract" repeats that search.
const MAX_RELATIVE_ERROR: f64 = 4e-9;

/// Returns the lower triangular `L` with `L · Lᵀ = data · dataᵀ + previous · previousᵀ`. Each feature's norm
/// must be at most about 1.
pub fn update_qr_factor(
    data: Operand<'_>,
    previous: MatRef<'_, f64>,
    allow_cholesky_qr: bool,
) -> Result<Matrix> {
    if allow_cholesky_qr && let Some(lower) = try_cholesky_qr(data, previous)? {
        return Ok(lower);
    }
    let count = data.cols();
    let upper = compute_tsqr(0..count + previous.ncols(), data.rows(), &|range, out| {
        let split = count.clamp(range.start, range.end);
        let (top, bottom) = out.split_at_row_mut(split - range.start);
        if range.start < split {
            data.slice_cols(range.start..split).transpose().copy_into(top);
        }
        if split < range.end {
            Operand::from(previous)
                .slice_cols(split - count..range.end - count)
                .transpose()
                .copy_into(bottom);
        }
    })?;
    Ok(to_matrix(upper.as_mat_ref().transpose()))
}

/// Cholesky QR is several times as fast as Householder QR, and as accurate if the smallest eigenvalue is far
/// above the Gram matrix's rounding error. The error is then small relative to the variance in every
/// direction, under any later scaling of the features. Returns `None` if a shifted Cholesky factorization
/// shows otherwise.
fn try_cholesky_qr(data: Operand<'_>, previous: MatRef<'_, f64>) -> Result<Option<Matrix>> {
    let size = data.rows();
    let mut gram = compute_gram(data, Precision::Double)?;
    if previous.ncols() > 0 {
        syrk_lower(gram.as_mat_mut(), previous.into());
    }
    gram.fill_upper_triangle(0.0, 1);
    let norm = 2f64.sqrt() * level1::norm(gram.as_slice());
    let min_eigenvalue = norm * estimate_gram_error(size, data.cols()) / MAX_RELATIVE_ERROR;
    // A constant feature has a row of exact zeros, which must not count as an eigenvalue.
    let constant_features: Vec<usize> = (0..size).filter(|&i| gram[(i, i)] == 0.0).collect();
    constant_features.iter().for_each(|&i| gram[(i, i)] = 1.0 + norm);
    let mut shifted = gram.clone();
    (0..size).for_each(|i| shifted[(i, i)] -= min_eigenvalue);
    let is_positive_definite =
        cholesky_in_place(&mut shifted).and_then(|()| cholesky_in_place(&mut gram)).is_ok();
    control::check_cancelled()?;
    constant_features.iter().for_each(|&i| gram[(i, i)] = 0.0);
    gram.fill_upper_triangle(0.0, 1);
    Ok(is_positive_definite.then_some(gram))
}
