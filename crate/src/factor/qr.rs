//! Householder QR.
//!
//! faer's QR is not used: it zeroes the remainder of a column once that is below 16·rows·ε of the column's
//! norm, which loses singular values that the accuracy contract covers.

use super::householder::{Direction, apply_reflectors, generate_reflector};
use crate::blas::level1;
use crate::error::Result;
use crate::matrix::{AsMatRef, MatMut, Matrix, Reborrow, ReborrowMut, column_mut, to_matrix, zeros};
use crate::parallel::{self, DisjointBlocks, control};
use std::ops::Range;

/// Overwrites `matrix`, whose norm is at most about 1, with `R` and the reflectors, and returns their τ
/// (DGEQRF).
pub fn factor_in_place(matrix: MatMut<'_, f64>) -> Vec<f64> {
    let mut taus = vec![0.0; matrix.ncols()];
    factor_recursive(matrix, &mut taus);
    taus
}

fn factor_recursive(matrix: MatMut<'_, f64>, taus: &mut [f64]) {
    let (rows, cols) = matrix.shape();
    if cols <= 16 {
        return factor_unblocked(matrix, taus);
    }
    if control::check_cancelled().is_err() {
        return;
    }
    let width = (cols / 2).next_multiple_of(4).min(64);
    let (mut left, mut right) = matrix.split_at_col_mut(width);
    let (left_taus, right_taus) = taus.split_at_mut(width);
    factor_recursive(left.rb_mut(), left_taus);
    apply_reflectors(left.rb(), left_taus, Direction::Inverse, right.rb_mut());
    factor_recursive(right.subrows_mut(width, rows - width), right_taus);
}

/// Factors one column at a time (DGEQR2).
fn factor_unblocked(mut matrix: MatMut<'_, f64>, taus: &mut [f64]) {
    for (j, tau) in taus.iter_mut().enumerate() {
        let (factored, mut rest) = matrix.rb_mut().split_at_col_mut(j + 1);
        let reflector = &mut column_mut(factored, j)[j..];
        *tau = generate_reflector(reflector);
        for col in 0..rest.ncols() {
            let (head, tail) = column_mut(rest.rb_mut(), col)[j..].split_at_mut(1);
            let coefficient = *tau * (head[0] + level1::dot(tail, &reflector[1..]));
            head[0] -= coefficient;
            level1::axpy(tail, -coefficient, &reflector[1..]);
        }
    }
}

pub fn extract_r_factor(factored: &Matrix) -> Matrix {
    let mut r_factor = to_matrix(factored.as_mat_ref().subrows(0, factored.ncols()));
    r_factor.fill_lower_triangle(0.0, 1);
    r_factor
}

/// Computes the `R` factor of a tall matrix by TSQR. The matrix is never stored: `fill` writes the requested
/// rows.
///
/// Row blocks are factored independently and their factors merged in a binary tree, so memory and rounding
/// error grow only with the logarithm of the row count.
pub fn compute_tsqr(
    rows: Range<usize>,
    cols: usize,
    fill: &(dyn Fn(Range<usize>, MatMut<'_, f64>) + Sync),
) -> Result<Matrix> {
    const CACHED_ENTRIES: usize = 1 << 16;
    let is_leaf = rows.len() <= (8 * cols).max((CACHED_ENTRIES / cols).min(2048));
    let mut block = zeros(if is_leaf { rows.len().max(cols) } else { 2 * cols }, cols);
    if is_leaf {
        fill(rows.clone(), block.as_mat_mut().subrows_mut(0, rows.len()));
    } else {
        let middle = rows.start + rows.len() / 2;
        let halves = [rows.start..middle, middle..rows.end];
        let stacked = DisjointBlocks::new(block.as_mat_mut());
        parallel::for_each(2, &|half| {
            if let Ok(r_factor) = compute_tsqr(halves[half].clone(), cols, fill) {
                // SAFETY: the two tasks write disjoint row ranges.
                unsafe { stacked.block(half * cols..(half + 1) * cols, 0..cols) }
                    .copy_from(r_factor.as_mat_ref());
            }
        });
    }
    factor_in_place(block.as_mat_mut());
    control::check_cancelled()?;
    Ok(extract_r_factor(&block))
}
