//! Copies an operand in one pass that standardizes it, narrows it to the element type and lays it out for
//! GEMM.

use super::{MatMut, MatRef};
use crate::simd::{Element, load, tile_rows};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::simd::prelude::*;

/// Maps feature `i` to `((x − mean[i]) − remainder[i]) · factor[i]`.
///
/// The mean has two parts because one `f64` is not precise enough: near 1.7e9 its rounding error is 1e-7,
/// which would appear as a spurious component.
#[derive(Clone, Copy)]
pub struct Standardization<'a> {
    pub mean: &'a [f64],
    pub remainder: &'a [f64],
    pub factor: &'a [f64],
}

impl<'a> Standardization<'a> {
    pub(super) fn slice_features(self, range: Range<usize>) -> Self {
        Self {
            mean: &self.mean[range.clone()],
            remainder: &self.remainder[range.clone()],
            factor: &self.factor[range],
        }
    }
}

/// A transformation of the entries of a source column: the identity, or a standardization.
pub(super) trait ElementMap: Copy {
    /// Wraps `read`, which loads two fixed rows from a column pointer, so that it returns the transformed
    /// entries.
    fn bind(self, read: impl Fn(*const f64) -> f64x2) -> impl Fn(*const f64) -> f64x2;
}

impl ElementMap for () {
    #[inline(always)]
    fn bind(self, read: impl Fn(*const f64) -> f64x2) -> impl Fn(*const f64) -> f64x2 {
        read
    }
}

impl ElementMap for Standardization<'_> {
    #[inline(always)]
    fn bind(self, read: impl Fn(*const f64) -> f64x2) -> impl Fn(*const f64) -> f64x2 {
        let [mean, remainder, factor] =
            [self.mean, self.remainder, self.factor].map(|values| read(values.as_ptr()));
        move |column| ((read(column) - mean) - remainder) * factor
    }
}

/// Writable storage for a matrix. Rows beyond those of the source are padding, and receive its last row.
pub struct Destination<'a, T> {
    start: *mut T,
    rows: usize,
    cols: usize,
    col_stride: isize,
    /// The distance between rows that are one tile height apart, in elements.
    panel_stride: isize,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T: Element> Destination<'a, T> {
    const HEIGHT: usize = tile_rows::<T>();

    /// Wraps a matrix whose columns are contiguous.
    pub fn columns(out: MatMut<'a, T>) -> Self {
        assert!(out.row_stride() == 1 || out.nrows() <= 1);
        let start = out.as_ptr_mut();
        let (rows, cols) = out.shape();
        let col_stride = out.col_stride();
        Self { start, rows, cols, col_stride, panel_stride: Self::HEIGHT as isize, borrow: PhantomData }
    }

    /// Wraps uninitialized memory as consecutive columns of `rows` entries.
    pub fn uninit(out: &'a mut [MaybeUninit<T>], rows: usize) -> Self {
        let start = out.as_mut_ptr().cast();
        let cols = out.len() / rows;
        let col_stride = rows as isize;
        Self { start, rows, cols, col_stride, panel_stride: Self::HEIGHT as isize, borrow: PhantomData }
    }

    /// Wraps packed panels, one in each column of `out`.
    pub fn panels(out: MatMut<'a, T>) -> Self {
        assert!(out.row_stride() == 1);
        Self {
            start: out.as_ptr_mut(),
            rows: out.ncols() * Self::HEIGHT,
            cols: out.nrows() / Self::HEIGHT,
            col_stride: Self::HEIGHT as isize,
            panel_stride: out.col_stride(),
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    fn pointer_at(&self, row: usize, col: usize) -> *mut T {
        let panel = (row / Self::HEIGHT) as isize * self.panel_stride;
        self.start.wrapping_offset(panel + col as isize * self.col_stride).wrapping_add(row % Self::HEIGHT)
    }

    /// Writes rows `row..row + 4` of column `col`, omitting those beyond the last row.
    ///
    /// # Safety
    /// `row` must be a multiple of four, and `(row, col)` must be in bounds.
    #[inline(always)]
    unsafe fn write(&self, row: usize, col: usize, values: [f64x2; 2]) {
        let pointer = self.pointer_at(row, col);
        if row + 4 <= self.rows {
            // SAFETY: the four rows are in bounds, and are contiguous because they are in one panel.
            return unsafe { T::store_narrowed(pointer, values) };
        }
        for (lane, value) in [values[0][0], values[0][1], values[1][0]].into_iter().enumerate() {
            if row + lane < self.rows {
                // SAFETY: this row is in bounds, and is in the same panel as `row`.
                unsafe { pointer.add(lane).write(T::narrow(value)) }
            }
        }
    }
}

/// Memory bandwidth is highest with a few concurrent read streams, each in its own page.
pub const STREAM_COUNT: usize = 4;

/// Partitions the columns of `source` into groups of [`STREAM_COUNT`]. Returns each group as its first column
/// and column step, and the range of remaining columns.
#[inline(always)]
pub fn group_column_streams(source: MatRef<'_, f64>) -> (impl Iterator<Item = (usize, usize)>, Range<usize>) {
    const PAGE_LENGTH: usize = 512;
    let groups = source.ncols() / STREAM_COUNT;
    let spans_page = source.col_stride().unsigned_abs() >= PAGE_LENGTH;
    let stride = if spans_page { STREAM_COUNT } else { 1 };
    let step = if spans_page { 1 } else { groups };
    ((0..groups).map(move |group| (group * stride, step)), groups * STREAM_COUNT..source.ncols())
}

/// Writes each column of `source` to a column of `destination`. `map` must cover every row of `source`.
#[inline(never)]
pub(super) fn copy<T: Element>(
    source: MatRef<'_, f64>,
    map: impl ElementMap,
    destination: Destination<'_, T>,
) {
    const MIN_SIMD_LENGTH: usize = 12;
    let length = source.nrows();
    assert!(length > 0 && length <= destination.rows && source.ncols() == destination.cols);
    assert!(source.row_stride() == 1 || length == 1);
    let quad_count = if length < MIN_SIMD_LENGTH { 0 } else { length / 4 };
    let (groups, rest) = group_column_streams(source);
    for (first, step) in groups.chain(rest.map(|column| (column, 0))).take_while(|_| quad_count > 0) {
        let cols: [usize; STREAM_COUNT] = std::array::from_fn(|stream| first + stream * step);
        let from = cols.map(|col| source.ptr_at(0, col));
        for row in (0..quad_count).map(|quad| 4 * quad) {
            // SAFETY: rows `row..row + 4` are in bounds in `source`, `map` and `destination`.
            unsafe {
                let [upper, lower] = [row, row + 2].map(|row| map.bind(move |column| load(column.add(row))));
                for (column, col) in from.into_iter().zip(cols) {
                    T::store_narrowed(destination.pointer_at(row, col), [upper(column), lower(column)]);
                }
            }
        }
    }
    // Short columns, and the ends of long ones, loop over the columns innermost, which keeps `map` in
    // registers.
    for row in (quad_count..destination.rows.div_ceil(4)).map(|quad| 4 * quad) {
        // SAFETY: the rows read are clamped to `length − 1`, and `row` is in bounds in `destination`.
        unsafe {
            let [upper, lower] = [row, row + 2].map(|row| {
                let pair = [row.min(length - 1), (row + 1).min(length - 1)];
                map.bind(move |column| f64x2::from_array(pair.map(|row| column.add(row).read())))
            });
            for col in 0..destination.cols {
                let column = source.ptr_at(0, col);
                destination.write(row, col, [upper(column), lower(column)]);
            }
        }
    }
}

/// Writes each column of `source` to a row of `destination`.
#[inline(never)]
pub(super) fn transpose<T: Element>(
    source: MatRef<'_, f64>,
    map: impl ElementMap,
    destination: Destination<'_, T>,
) {
    /// This many destination columns stay in cache until their cache lines are completely written.
    const COL_BLOCK: usize = 256;
    let (length, count) = source.shape();
    assert!(count > 0 && count <= destination.rows && length == destination.cols);
    assert!(source.row_stride() == 1 || length <= 1);
    for col_block in super::block_ranges(0..length, COL_BLOCK) {
        for row in (0..destination.rows.div_ceil(4)).map(|group| 4 * group) {
            let from: [_; 4] = std::array::from_fn(|lane| source.ptr_at(0, (row + lane).min(count - 1)));
            for col in (0..col_block.len() / 2).map(|pair| col_block.start + 2 * pair) {
                // SAFETY: `col` and `col + 1` are below `length`, the source's row count and the
                // destination's column count.
                unsafe {
                    let [a, b, c, d] = from.map(map.bind(|column| load(column.add(col))));
                    let upper = a.interleave(b);
                    let lower = c.interleave(d);
                    destination.write(row, col, [upper.0, lower.0]);
                    destination.write(row, col + 1, [upper.1, lower.1]);
                }
            }
            if col_block.len() % 2 == 1 {
                let col = col_block.end - 1;
                // SAFETY: `col` is below `length`, the source's row count and the destination's column count.
                unsafe {
                    let [a, b, c, d] = from.map(map.bind(|column| f64x2::splat(column.add(col).read())));
                    destination.write(row, col, [a.interleave(b).0, c.interleave(d).0]);
                }
            }
        }
    }
}
