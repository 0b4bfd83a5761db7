//! The Gram matrix `A · Aᵀ` (xSYRK). One triangle is computed, from one packed copy of `A`.

use super::gemm::DEPTH_BLOCK;
use super::gram_error::Precision;
use super::level1::axpy;
use super::microkernel::{GemmScalars, Multiplication, TILE_COLS, run_macrokernel};
use super::pack::Panels;
use crate::error::Result;
use crate::matrix::{
    AsMatRef, MatMut, MatRef, Matrix, Operand, ReborrowMut, block_ranges, column, column_mut,
    partition_range, zeros,
};
use crate::parallel::{self, DisjointBlocks, control, progress};
use crate::simd::{Element, tile_rows};
use std::ops::Range;

/// A result of up to this order has too few tiles to parallelize over, so the tasks partition the depth
/// instead.
const MAX_DEPTH_SPLIT_SIZE: usize = 128;
/// The target size of the part of the operand that is packed at one time.
const PACKED_BYTES: usize = 3 << 20;

/// Returns `source · sourceᵀ` with both triangles filled.
pub fn compute_gram(source: Operand<'_>, precision: Precision) -> Result<Matrix> {
    let mut lower = match precision {
        Precision::Single => compute_lower_triangle::<f32>(source),
        Precision::Double => compute_lower_triangle::<f64>(source),
    };
    control::check_cancelled()?;
    symmetrize_from_lower(lower.as_mat_mut());
    Ok(lower)
}

/// Adds `source · sourceᵀ` to the lower triangle of `out` (DSYRK). The strict upper triangle becomes
/// unspecified.
pub fn syrk_lower(mut out: MatMut<'_, f64>, source: Operand<'_>) {
    if source.rows() > MAX_DEPTH_SPLIT_SIZE {
        return syrk_parallel::<f64>(out, source);
    }
    let term = compute_lower_triangle::<f64>(source);
    (0..out.ncols()).for_each(|j| axpy(column_mut(out.rb_mut(), j), 1.0, column(term.as_mat_ref(), j)));
}

pub(super) fn count_depth_partitions(size: usize, depth: usize) -> usize {
    let flops = (size * size + 64 * size) as f64 * depth as f64;
    if size <= MAX_DEPTH_SPLIT_SIZE {
        parallel::choose_task_count(flops, (depth / DEPTH_BLOCK).min(32))
    } else {
        1
    }
}

fn compute_lower_triangle<T: Element>(source: Operand<'_>) -> Matrix {
    let size = source.rows();
    let depth = source.cols();
    if size > MAX_DEPTH_SPLIT_SIZE {
        let mut out = zeros(size, size);
        syrk_parallel::<T>(out.as_mat_mut(), source);
        return out;
    }
    let task_count = count_depth_partitions(size, depth);
    parallel::sum_matrices(size, size, task_count, &|index, out| {
        let mut out = MatMut::from_column_major_slice_mut(out, size, size);
        let mut panels = Panels::<T>::with_capacity(size, DEPTH_BLOCK.min(depth));
        for block in block_ranges(partition_range(depth, task_count, index, 1), DEPTH_BLOCK)
            .take_while(|_| control::check_cancelled().is_ok())
        {
            panels.pack(source.slice_cols(block.clone()));
            update_block(out.rb_mut(), GemmScalars::ADD, [&panels; 2], [0..size, 0..size, 0..block.len()]);
        }
    })
}

/// Packs a range of the depth in parallel, then updates blocks of `out` in parallel, and repeats.
fn syrk_parallel<T: Element>(mut out: MatMut<'_, f64>, source: Operand<'_>) {
    let size = source.rows();
    let depth = source.cols();
    let packed_depth = (PACKED_BYTES / (size * size_of::<T>() * DEPTH_BLOCK)).clamp(1, 8) * DEPTH_BLOCK;
    let mut panels = Panels::<T>::with_capacity(size, packed_depth.min(depth));
    for packed_range in block_ranges(0..depth, packed_depth) {
        panels.pack_in_parallel(source.slice_cols(packed_range.clone()));
        gemmt_packed(out.rb_mut(), GemmScalars::ADD, [&panels; 2], packed_range.len());
    }
}

/// Subtracts the symmetric product `left · rightᵀ` from the lower triangle of `out` (DGEMMT). The strict
/// upper triangle becomes unspecified.
pub fn subtract_gemmt_lower(out: MatMut<'_, f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    gemmt_packed::<f64>(
        out,
        GemmScalars::SUBTRACT,
        [&Panels::from_operand(left), &Panels::from_operand(right)],
        left.ncols(),
    );
}

fn gemmt_packed<T: Element>(
    out: MatMut<'_, f64>,
    scalars: GemmScalars,
    panels: [&Panels<T>; 2],
    depth: usize,
) {
    let size = out.nrows();
    let block_cols = if size < 640 { 64 } else { 128 };
    // At a small depth the bottleneck is reading `out`, which is faster in long columns.
    let block_rows = if depth <= 64 { 8 * block_cols } else { block_cols };
    let mut tasks: Vec<_> = block_ranges(0..size, block_cols)
        .flat_map(|cols| block_ranges(cols.start..size, block_rows).map(move |rows| (rows, cols.clone())))
        .collect();
    // Scheduling the smallest blocks last balances the load.
    tasks.sort_by_key(|(rows, cols)| (usize::MAX - rows.len(), rows.start == cols.start));
    let out = DisjointBlocks::new(out);
    parallel::for_each(tasks.len(), &|index| {
        let (rows, cols) = tasks[index].clone();
        // SAFETY: the blocks in `tasks` are disjoint, and each index runs once.
        let mut out = unsafe { out.block(rows.clone(), cols.clone()) };
        for depth in block_ranges(0..depth, DEPTH_BLOCK) {
            update_block(out.rb_mut(), scalars, panels, [rows.clone(), cols.clone(), depth]);
        }
    });
}

/// Updates the block at `rows` and `cols`, skipping the tiles that are entirely above the diagonal.
fn update_block<T: Element>(
    mut out: MatMut<'_, f64>,
    scalars: GemmScalars,
    [left, right]: [&Panels<T>; 2],
    [rows, cols, depth]: [Range<usize>; 3],
) {
    let mut entry_count = 0;
    for strip in block_ranges(cols.clone(), TILE_COLS) {
        let first_row = rows.start.max(strip.start - strip.start % tile_rows::<T>());
        let out = out.rb_mut().submatrix_mut(
            first_row - rows.start,
            strip.start - cols.start,
            rows.end - first_row,
            strip.len(),
        );
        entry_count += out.nrows() * out.ncols();
        let left = left.left_block(first_row..rows.end, depth.clone());
        run_macrokernel::<T, Multiplication>(out, scalars, left, right.right_strip(strip, depth.clone()));
    }
    progress::add_flops((2 * entry_count * depth.len()) as f64);
}

/// Copies the lower triangle onto the upper.
pub fn symmetrize_from_lower(matrix: MatMut<'_, f64>) {
    const BLOCK_SIZE: usize = 32;
    let size = matrix.nrows();
    let matrix = DisjointBlocks::new(matrix);
    let task_count = parallel::choose_task_count(4.0 * (size * size) as f64, size / BLOCK_SIZE);
    parallel::for_each(task_count, &|index| {
        for cols in block_ranges(0..size, BLOCK_SIZE).skip(index).step_by(task_count) {
            // SAFETY: a task writes only above the diagonal in its own columns, and reads only below the
            // diagonal in the rows of the same indices. `diagonal_block` overlaps neither `upper` nor
            // `lower`.
            let (upper, lower, mut diagonal_block) = unsafe {
                (
                    matrix.block(0..cols.start, cols.clone()),
                    matrix.block(cols.clone(), 0..cols.start),
                    matrix.block(cols.clone(), cols.clone()),
                )
            };
            Operand::from(lower.as_ref()).transpose().copy_into(upper);
            for j in 0..cols.len() {
                (0..j).for_each(|i| diagonal_block[(i, j)] = diagonal_block[(j, i)]);
            }
        }
    });
}
