//! Packing: copies an operand into the order in which the microkernel reads it.

use super::microkernel::{LeftPanels, TILE_COLS};
use crate::matrix::{Destination, MatMut, MatRef, Operand, Scratch, padded_stride, partition_range};
use crate::parallel::{self, DisjointBlocks};
use crate::simd::{Element, tile_rows};
use std::ops::Range;

/// A matrix partitioned into panels one tile tall, each stored in column-major order.
pub struct Panels<T: Element> {
    data: Scratch<T>,
    rows: usize,
    depth: usize,
}

impl<T: Element> Panels<T> {
    const HEIGHT: usize = tile_rows::<T>();

    /// Allocates panels for a matrix of up to `rows × depth`.
    pub fn with_capacity(rows: usize, depth: usize) -> Self {
        Self {
            data: Scratch::new(rows.div_ceil(Self::HEIGHT) * Self::panel_stride(depth)),
            rows: 0,
            depth: 0,
        }
    }

    /// Returns the distance between consecutive panels, in elements.
    fn panel_stride(depth: usize) -> usize {
        padded_stride::<T>(depth * Self::HEIGHT)
    }

    pub fn from_operand<'a>(source: impl Into<Operand<'a>>) -> Self {
        let source = source.into();
        let mut panels = Self::with_capacity(source.rows(), source.cols());
        panels.pack(source);
        panels
    }

    pub fn pack(&mut self, source: Operand<'_>) {
        source.write_to(Destination::panels(self.reshape(source)));
    }

    pub fn pack_in_parallel(&mut self, source: Operand<'_>) {
        let rows = source.rows();
        let depth = source.cols();
        let task_count = parallel::choose_task_count(16.0 * rows as f64 * depth as f64, 16);
        let destination = DisjointBlocks::new(self.reshape(source));
        parallel::for_each(task_count, &|index| {
            // Partition the major axis, so that each task reads contiguous memory.
            let (rows, depth) = match source.is_row_major() {
                true => (partition_range(rows, task_count, index, Self::HEIGHT), 0..depth),
                false => (0..rows, partition_range(depth, task_count, index, 1)),
            };
            let entries = depth.start * Self::HEIGHT..depth.end * Self::HEIGHT;
            let panels = rows.start.div_ceil(Self::HEIGHT)..rows.end.div_ceil(Self::HEIGHT);
            // SAFETY: the partitions are disjoint, and row ranges start at panel boundaries.
            let block = unsafe { destination.block(entries, panels) };
            source.slice_rows(rows).slice_cols(depth).write_to(Destination::panels(block));
        });
    }

    /// Resizes to the shape of `source`, and returns the storage with one panel in each column.
    fn reshape(&mut self, source: Operand<'_>) -> MatMut<'_, T> {
        self.rows = source.rows();
        self.depth = source.cols();
        let panels = self.data.matrix(Self::panel_stride(self.depth), self.rows.div_ceil(Self::HEIGHT));
        panels.subrows_mut(0, self.depth * Self::HEIGHT)
    }

    pub fn left(&self) -> LeftPanels<'_, T> {
        self.left_block(0..self.rows, 0..self.depth)
    }

    /// Borrows a block as a left operand. `rows` must start at a panel boundary.
    pub fn left_block(&self, rows: Range<usize>, depth: Range<usize>) -> LeftPanels<'_, T> {
        debug_assert!(rows.start.is_multiple_of(Self::HEIGHT));
        let stride = Self::panel_stride(self.depth);
        let start = rows.start / Self::HEIGHT * stride + depth.start * Self::HEIGHT;
        LeftPanels::packed(&self.data[start..], rows.len().div_ceil(Self::HEIGHT), stride, depth.len())
    }

    /// Borrows up to four rows of one panel, transposed, as a right operand.
    pub fn right_strip(&self, rows: Range<usize>, depth: Range<usize>) -> MatRef<'_, T> {
        debug_assert!(rows.start.is_multiple_of(TILE_COLS) && rows.len() <= TILE_COLS);
        let lane = rows.start % Self::HEIGHT;
        let panel = &self.data[rows.start / Self::HEIGHT * Self::panel_stride(self.depth)..]
            [..self.depth * Self::HEIGHT];
        let panel = MatRef::from_row_major_slice(panel, self.depth, Self::HEIGHT);
        panel.submatrix(depth.start, lane, depth.len(), rows.len())
    }
}
