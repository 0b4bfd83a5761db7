//! Blocked Householder reduction of a symmetric matrix to tridiagonal form (DSYTRD), which is half the cost
//! of its eigendecomposition.
//!
//! Each step multiplies the trailing matrix by a reflector. The rank-2 updates of that matrix are deferred to
//! the end of a panel (DLATRD), so that it is mostly only read, and are then applied by one matrix product.

use super::householder::generate_reflector;
use crate::blas::{level1, subtract_gemmt_lower, symv};
use crate::error::Result;
use crate::matrix::{AsMatRef, MatMut, MatRef, Matrix, Reborrow, ReborrowMut};
use crate::matrix::{block_ranges, column, column_mut, get_power_of_two_scale, max_abs, zeros};
use crate::parallel::{self, DisjointBlocks, control, progress};

pub struct Tridiagonal {
    pub diagonal: Vec<f64>,
    /// The subdiagonal, padded with a zero to the length of the diagonal.
    pub off_diagonal: Vec<f64>,
    pub taus: Vec<f64>,
}

impl Tridiagonal {
    /// Scales the entries by a power of two so that the largest is near 1, and returns the factor.
    pub fn scale_to_unit(&mut self) -> f64 {
        let factor = get_power_of_two_scale(max_abs(&self.diagonal).max(max_abs(&self.off_diagonal)));
        self.diagonal.iter_mut().chain(&mut self.off_diagonal).for_each(|entry| *entry *= factor);
        factor
    }

    pub fn apply(&self, x: &[f64]) -> Vec<f64> {
        let Self { diagonal, off_diagonal, .. } = self;
        let size = x.len();
        let subdiagonal_term = |i: usize| if i > 0 { off_diagonal[i - 1] * x[i - 1] } else { 0.0 };
        (0..size)
            .map(|i| subdiagonal_term(i) + diagonal[i] * x[i] + off_diagonal[i] * x[(i + 1) % size])
            .collect()
    }
}

/// Reduces the lower triangle of `matrix`, whose norm is near 1, and stores the reflectors below its
/// subdiagonal.
pub fn tridiagonalize(matrix: &mut Matrix) -> Result<Tridiagonal> {
    let size = matrix.nrows();
    let mut result =
        Tridiagonal { diagonal: vec![0.0; size], off_diagonal: vec![0.0; size], taus: vec![0.0; size - 1] };
    let panel_cols = (size / 16).clamp(4, 32);
    // Each pair of columns `v`, `w` represents the deferred update `A −= v·wᵀ + w·vᵀ`.
    let mut pending = zeros(size, 2 * panel_cols);
    let mut partial_sums = zeros(size, count_symv_tasks(size) + 1);
    for panel in block_ranges(0..size, panel_cols) {
        for (panel_index, step) in panel.clone().enumerate() {
            let (previous, unused) = pending.as_mat_mut().split_at_col_mut(2 * panel_index);
            let (reduced, trailing) = matrix.as_mat_mut().split_at_col_mut(step + 1);
            let current = &mut column_mut(reduced, step)[step..];
            subtract_pending(current, previous.rb().get(step.., ..), &|paired_column| paired_column[0]);
            result.diagonal[step] = current[0];
            let next = step + 1;
            let trailing_size = size - step - 1;
            if trailing_size == 0 {
                return Ok(result);
            }
            let tau = generate_reflector(&mut current[1..]);
            result.off_diagonal[step] = current[1];
            result.taus[step] = tau;
            let (v, w) = unused.get_mut(next.., ..).split_at_col_mut(1);
            let v = column_mut(v, 0);
            let w = column_mut(w, 0);
            v.copy_from_slice(&current[1..]);
            v[0] = 1.0;

            let partial_sums = partial_sums.as_mat_mut().submatrix_mut(
                0,
                0,
                trailing_size,
                count_symv_tasks(trailing_size) + 1,
            );
            multiply_trailing(
                trailing.rb().get(next.., ..),
                previous.rb().get(next.., ..),
                v,
                partial_sums,
                w,
            );
            control::check_cancelled()?;
            progress::add_flops(2.5 * trailing_size as f64 * trailing_size as f64);
            level1::scale(w, tau);
            level1::axpy(w, -0.5 * tau * level1::dot(w, v), v);
        }
        let pending = pending.as_mat_ref().get(panel.end.., ..);
        let mut swapped_pairs = zeros(pending.nrows(), pending.ncols());
        for j in 0..pending.ncols() {
            column_mut(swapped_pairs.as_mat_mut(), j).copy_from_slice(column(pending, j ^ 1));
        }
        subtract_gemmt_lower(
            matrix.as_mat_mut().get_mut(panel.end.., panel.end..),
            pending,
            swapped_pairs.as_mat_ref(),
        );
    }
    unreachable!("the last step returns")
}

/// Subtracts each column of `pending` from `target`, scaled by `get_coefficient` of the other column of its
/// pair.
fn subtract_pending(target: &mut [f64], pending: MatRef<'_, f64>, get_coefficient: &dyn Fn(&[f64]) -> f64) {
    for j in 0..pending.ncols() {
        level1::axpy(target, -get_coefficient(column(pending, j ^ 1)), column(pending, j));
    }
}

fn count_symv_tasks(size: usize) -> usize {
    match size {
        ..200 => 1,
        200..640 => 2,
        640..1280 => 4,
        1280..2560 => 8,
        _ => 16,
    }
}

/// Sets `out` to the product of the trailing matrix, including its pending updates, and `v`. Each task
/// accumulates into its own column of `partial_sums`, and the last task applies the updates.
fn multiply_trailing(
    matrix: MatRef<'_, f64>,
    pending: MatRef<'_, f64>,
    v: &[f64],
    mut partial_sums: MatMut<'_, f64>,
    out: &mut [f64],
) {
    let size = v.len();
    let count = partial_sums.ncols() - 1;
    // These boundaries give the tasks equal areas of the triangle.
    let boundary = |task: usize| size - (size as f64 * (1.0 - task as f64 / count as f64).sqrt()) as usize;
    let first_row = |task: usize| boundary(task % count);
    let shared = DisjointBlocks::new(partial_sums.rb_mut());
    let run_task = |task: usize| {
        let first = first_row(task);
        // SAFETY: each task borrows only column `task`.
        let partial_sum = column_mut(unsafe { shared.block(first..size, task..task + 1) }, 0);
        partial_sum.fill(0.0);
        match task == count {
            true => subtract_pending(partial_sum, pending, &|paired_column| level1::dot(paired_column, v)),
            false => {
                symv::symv_lower(matrix.get(first.., first..boundary(task + 1)), &v[first..], partial_sum)
            }
        }
    };
    if count == 1 {
        (0..=count).for_each(run_task)
    } else {
        parallel::for_each(count + 1, &run_task)
    }
    out.fill(0.0);
    for task in 0..=count {
        level1::axpy(&mut out[first_row(task)..], 1.0, &column(partial_sums.rb(), task)[first_row(task)..]);
    }
}
