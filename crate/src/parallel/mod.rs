//! Parallel loops, cancellation and progress.
//!
//! Wherever the partition of a job affects its rounding errors, it depends on the job's size and never on the
//! thread count. Results are therefore bitwise equal on any pool.

pub mod control;
mod disjoint;
pub mod progress;
#[cfg(test)]
mod tests;

use crate::matrix::{AsMatRef, MatMut, Matrix, column_mut, partition_range, zeros};
pub use disjoint::DisjointBlocks;
use std::ops::Range;

/// The smallest cost that amortizes dispatching a task to another thread.
pub const MIN_TASK_FLOPS: f64 = 2e5;

/// Returns the parallelism for faer. Its results depend on the degree, so that is independent of the pool.
pub fn faer_parallelism(size: usize) -> faer::Par {
    if size < 96 { faer::Par::Seq } else { faer::Par::rayon(8) }
}

/// Starts `task(0)` to `task(count − 1)` in order, so that putting the longest first balances the load. After
/// cancellation tasks are skipped, so callers must call [`control::check_cancelled`] before they use the
/// result.
pub fn for_each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    let run_unless_cancelled = |index: usize| {
        if control::check_cancelled().is_ok() {
            task(index);
        }
        scree_zero_task_stack();
    };
    spindle::for_each_index(count, &run_unless_cancelled, control::run_idle_callback);
}

/// Zeroes what a finished task left on this thread's stack, if user code can read it. `patches/spindle` calls
/// this after faer's tasks.
// SAFETY: no other symbol has this name, and the declaration in `patches/spindle` has this signature.
#[unsafe(no_mangle)]
fn scree_zero_task_stack() {
    if control::should_zero_memory() {
        control::zero_stack::<{ 1 << 14 }>();
    }
}

/// Returns the task count for a job of `flops`: a power of two, so that the tasks divide evenly among
/// threads.
pub fn choose_task_count(flops: f64, max_count: usize) -> usize {
    1 << ((flops / MIN_TASK_FLOPS) as usize).min(max_count).max(1).ilog2()
}

/// Runs `task` on ranges of the columns of `out`. Each column costs `flops`.
pub fn for_each_column_range(
    out: MatMut<'_, f64>,
    flops: f64,
    task: &(dyn Fn(Range<usize>, MatMut<'_, f64>) + Sync),
) {
    const COL_ALIGNMENT: usize = 4;
    let (rows, cols) = out.shape();
    let count = choose_task_count(flops * cols as f64, cols.div_ceil(4 * COL_ALIGNMENT).min(256));
    let out = DisjointBlocks::new(out);
    for_each(count, &|index| {
        let range = partition_range(cols, count, index, COL_ALIGNMENT);
        // SAFETY: the column ranges are disjoint.
        task(range.clone(), unsafe { out.block(0..rows, range) });
    });
}

/// Returns the sum of `count` matrices, in index order. `term` accumulates each into a zeroed buffer.
pub fn sum_matrices(
    rows: usize,
    cols: usize,
    count: usize,
    term: &(dyn Fn(usize, &mut [f64]) + Sync),
) -> Matrix {
    let length = rows * cols;
    let mut total = zeros(rows, cols);
    if count == 1 {
        term(0, total.as_mut_slice());
        return total;
    }
    let mut terms = zeros(length, count);
    let shared = DisjointBlocks::new(terms.as_mat_mut());
    for_each(count, &|index| {
        // SAFETY: task `index` borrows only column `index`.
        term(index, column_mut(unsafe { shared.block(0..length, index..index + 1) }, 0))
    });
    for term in terms.as_slice().chunks_exact(length) {
        total.as_mut_slice().iter_mut().zip(term).for_each(|(total, value)| *total += value);
    }
    total
}
