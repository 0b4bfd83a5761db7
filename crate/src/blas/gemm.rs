//! The general matrix product (DGEMM), with cache blocking and parallel tasks.

use super::microkernel::{GemmScalars, Multiplication, TILE_COLS, run_macrokernel};
use super::pack::Panels;
use crate::matrix::{
    AsMatRef, MatMut, Matrix, Operand, ReborrowMut, Scratch, block_ranges, partition_range, zeros,
};
use crate::parallel::{self, DisjointBlocks, control, progress};

/// A packed block of this many rows and [`DEPTH_BLOCK`] columns fits the L2 cache.
const ROW_BLOCK: usize = 128;
const COL_BLOCK: usize = 1024;
pub(super) const DEPTH_BLOCK: usize = 256;
/// With at most this many rows the bottleneck is reading the right operand, which is faster in deep blocks.
const MAX_THIN_ROWS: usize = 16;
const THIN_DEPTH_BLOCK: usize = 2048;

/// Returns `left · right`.
pub fn matmul<'a, 'b>(left: impl Into<Operand<'a>>, right: impl Into<Operand<'b>>) -> Matrix {
    let left = left.into();
    let right = right.into();
    let mut out = zeros(left.rows(), right.cols());
    gemm(out.as_mat_mut(), GemmScalars::REPLACE, left, right);
    out
}

/// Computes `out = alpha · left · right + beta · out`. The summation order does not depend on the thread
/// count.
pub fn gemm<'a, 'b>(
    out: MatMut<'_, f64>,
    scalars: GemmScalars,
    left: impl Into<Operand<'a>>,
    right: impl Into<Operand<'b>>,
) {
    choose_operand_order(out, scalars, left.into(), right.into(), rayon::current_num_threads());
}

/// Runs [`gemm`] on this thread, for a caller that is itself a parallel task.
pub fn gemm_serial<'a, 'b>(
    out: MatMut<'_, f64>,
    scalars: GemmScalars,
    left: impl Into<Operand<'a>>,
    right: impl Into<Operand<'b>>,
) {
    choose_operand_order(out, scalars, left.into(), right.into(), 1);
}

/// Computes the product or its transpose. Only the left operand is packed, and transposing swaps the
/// operands.
fn choose_operand_order(
    out: MatMut<'_, f64>,
    scalars: GemmScalars,
    left: Operand<'_>,
    right: Operand<'_>,
    thread_count: usize,
) {
    assert!(out.shape() == (left.rows(), right.cols()) && left.cols() == right.rows());
    let (rows, cols) = out.shape();
    let should_transpose = if cols <= MAX_THIN_ROWS && rows > cols && left.is_row_major() {
        true
    } else if rows <= MAX_THIN_ROWS && cols > rows && !right.is_row_major() {
        false
    } else {
        out.row_stride() != 1 && out.col_stride() == 1
    };
    match should_transpose {
        true => {
            partition_gemm(out.transpose_mut(), scalars, right.transpose(), left.transpose(), thread_count)
        }
        false => partition_gemm(out, scalars, left, right, thread_count),
    }
}

fn partition_gemm(
    mut out: MatMut<'_, f64>,
    scalars: GemmScalars,
    left: Operand<'_>,
    right: Operand<'_>,
    thread_count: usize,
) {
    let rows = left.rows();
    let cols = right.cols();
    let depth = left.cols();
    if rows == 0 || cols == 0 {
        return;
    }
    if depth == 0 {
        let entries = out.rb_mut().col_iter_mut().flat_map(|column| column.iter_mut());
        return entries
            .for_each(|entry| *entry = if scalars.beta == 0.0 { 0.0 } else { scalars.beta * *entry });
    }
    // Every task packs its own rows, so columns are partitioned only as far as needed to occupy the threads.
    let flops = 2.0 * rows as f64 * cols as f64 * depth as f64;
    let target_task_count =
        parallel::choose_task_count(flops, if thread_count == 1 { 1 } else { 2 * thread_count });
    let mut row_tasks = rows.div_ceil(ROW_BLOCK);
    if target_task_count > 1 && row_tasks > 1 {
        row_tasks = row_tasks.next_multiple_of(2);
    }
    let col_tasks =
        cols.div_ceil(COL_BLOCK).max(target_task_count.div_ceil(row_tasks)).min(cols.div_ceil(TILE_COLS));
    let out = DisjointBlocks::new(out);
    let task = |index: usize| {
        let row_range = partition_range(rows, row_tasks, index % row_tasks, 4);
        let col_range = partition_range(cols, col_tasks, index / row_tasks, TILE_COLS);
        // SAFETY: each index maps to a distinct pair of row and column partitions.
        let out = unsafe { out.block(row_range.clone(), col_range.clone()) };
        let depth_block = if rows <= MAX_THIN_ROWS { THIN_DEPTH_BLOCK } else { DEPTH_BLOCK };
        gemm_block(out, scalars, left.slice_rows(row_range), right.slice_cols(col_range), depth_block);
    };
    match target_task_count {
        1 => (0..row_tasks * col_tasks).for_each(task),
        _ => parallel::for_each(row_tasks * col_tasks, &task),
    }
}

fn gemm_block(
    mut out: MatMut<'_, f64>,
    mut scalars: GemmScalars,
    left: Operand<'_>,
    right: Operand<'_>,
    depth_block: usize,
) {
    if out.nrows() == 0 {
        return;
    }
    let block_depth = left.cols().div_ceil(left.cols().div_ceil(depth_block));
    let mut panels = Panels::<f64>::with_capacity(left.rows(), block_depth);
    // The right operand is converted a few pages at a time, and at least a few cache lines of each row.
    let strip_cols = (4096 / block_depth).next_multiple_of(16).min(right.cols());
    let mut buffer = Scratch::new(block_depth.next_multiple_of(4) * strip_cols.next_multiple_of(4));
    for depth in block_ranges(0..left.cols(), block_depth) {
        if control::check_cancelled().is_err() {
            return;
        }
        panels.pack(left.slice_cols(depth.clone()));
        let right = right.slice_rows(depth.clone());
        match right.as_unconverted().filter(|view| view.row_stride() == 1 && view.col_stride() >= 0) {
            Some(view) => run_macrokernel::<f64, Multiplication>(out.rb_mut(), scalars, panels.left(), view),
            None => {
                for cols in block_ranges(0..right.cols(), strip_cols) {
                    let out = out.rb_mut().subcols_mut(cols.start, cols.len());
                    run_macrokernel::<f64, Multiplication>(
                        out,
                        scalars,
                        panels.left(),
                        right.slice_cols(cols).copy_to_scratch(&mut buffer),
                    );
                }
            }
        }
        scalars.beta = 1.0;
        progress::add_flops(2.0 * (out.nrows() * out.ncols()) as f64 * depth.len() as f64);
    }
}
