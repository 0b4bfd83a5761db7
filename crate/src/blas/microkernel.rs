//! The GEMM microkernel and macrokernel, in the sense of BLIS. *Depth* is the inner dimension `k`.
//!
//! A tile is two SIMD vectors tall and four columns wide. Its eight accumulators hide the latency of
//! multiply-add and still leave V8 enough registers; larger tiles spill.

use crate::matrix::{MatMut, MatRef, ReborrowMut, block_ranges};
use crate::simd::{Element, load, multiply_add, store, tile_rows};
use std::marker::PhantomData;
use std::simd::f64x2;

pub const TILE_COLS: usize = 4;
/// The unroll factor of the depth loop.
const UNROLL_FACTOR: usize = 8;
/// The target number of depth steps, summed over tiles, in one call of the microkernel.
const STEPS_PER_CALL: usize = 4096;

/// The operation that is accumulated over the depth: a product for GEMM, or a difference for a pairwise
/// distance.
pub trait Accumulation<T: Element> {
    fn accumulate(sum: T::Vector, left: T::Vector, right: T::Vector) -> T::Vector;
}

pub struct Multiplication;

impl<T: Element> Accumulation<T> for Multiplication {
    #[inline(always)]
    fn accumulate(sum: T::Vector, left: T::Vector, right: T::Vector) -> T::Vector {
        T::multiply_add(left, right, sum)
    }
}

/// The scalars in `out = alpha · left · right + beta · out`. If `beta` is zero, `out` is not read.
#[derive(Clone, Copy)]
pub struct GemmScalars {
    pub beta: f64,
    pub alpha: f64,
}

impl GemmScalars {
    pub const REPLACE: Self = Self { beta: 0.0, alpha: 1.0 };
    pub const ADD: Self = Self { beta: 1.0, alpha: 1.0 };
    pub const SUBTRACT: Self = Self { beta: 1.0, alpha: -1.0 };
}

/// A left operand as panels, each one tile tall. The padding of the last panel may hold any values, including
/// NaN, since its results are discarded.
#[derive(Clone, Copy)]
pub struct LeftPanels<'a, T> {
    start: *const T,
    panel_count: usize,
    depth: usize,
    panel_stride: usize,
    depth_stride: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Element> LeftPanels<'a, T> {
    /// Borrows consecutive packed panels, of which the first `depth` columns are used.
    pub(super) fn packed(data: &'a [T], panel_count: usize, panel_stride: usize, depth: usize) -> Self {
        let tile_height = tile_rows::<T>();
        assert!(panel_count == 0 || (panel_count - 1) * panel_stride + depth * tile_height <= data.len());
        Self {
            start: data.as_ptr(),
            panel_count,
            depth,
            panel_stride,
            depth_stride: tile_height,
            borrow: PhantomData,
        }
    }

    /// Borrows an unpacked matrix that is in cache and is used too briefly to amortize packing.
    pub fn unpacked(matrix: MatRef<'a, T>) -> Self {
        let tile_height = tile_rows::<T>();
        assert!(
            matrix.row_stride() == 1
                && matrix.col_stride() >= 0
                && matrix.nrows().is_multiple_of(tile_height)
        );
        Self {
            start: matrix.as_ptr(),
            panel_count: matrix.nrows() / tile_height,
            depth: matrix.ncols(),
            panel_stride: tile_height,
            depth_stride: matrix.col_stride() as usize,
            borrow: PhantomData,
        }
    }
}

/// Updates `out` with the product of `left` and `right`, on this thread and without cache blocking.
pub fn run_macrokernel<T: Element, S: Accumulation<T>>(
    mut out: MatMut<'_, f64>,
    scalars: GemmScalars,
    left: LeftPanels<'_, T>,
    right: MatRef<'_, T>,
) {
    assert!(out.nrows() <= left.panel_count * tile_rows::<T>());
    assert!(right.shape() == (left.depth, out.ncols()) && right.row_stride() >= 0 && right.col_stride() >= 0);
    let packed = left.depth_stride == tile_rows::<T>();
    // A call costs as much as dozens of depth steps, so one call covers several columns of tiles if they are
    // small.
    let max_cols_per_call =
        TILE_COLS * (STEPS_PER_CALL / (left.panel_count * (left.depth + UNROLL_FACTOR)).max(1)).max(1);
    let full_tile_cols = out.ncols() - out.ncols() % TILE_COLS;
    for cols in block_ranges(0..full_tile_cols, max_cols_per_call)
        .chain(block_ranges(full_tile_cols..out.ncols(), TILE_COLS))
    {
        let out = out.rb_mut().get_mut(.., cols.clone());
        let right = right.get(.., cols.clone());
        let has_contiguous_rows = cols.len() >= TILE_COLS && right.col_stride() == 1;
        // SAFETY: the shapes were asserted above, and each branch's condition establishes its layout.
        unsafe {
            if packed && right.row_stride() == 1 {
                run_microkernel::<T, S, RIGHT_COL_MAJOR>(out, scalars, left, right);
            } else if packed && has_contiguous_rows && right.row_stride() == tile_rows::<T>() as isize {
                run_microkernel::<T, S, BOTH_PACKED>(out, scalars, left, right);
            } else if has_contiguous_rows {
                run_microkernel::<T, S, RIGHT_ROW_MAJOR>(out, scalars, left, right);
            } else {
                run_microkernel::<T, S, ANY_STRIDES>(out, scalars, left, right);
            }
        }
    }
}

// Each layout makes some strides compile-time constants, which removes address arithmetic from the loop.
const RIGHT_COL_MAJOR: u8 = 0;
const BOTH_PACKED: u8 = 1;
const RIGHT_ROW_MAJOR: u8 = 2;
const ANY_STRIDES: u8 = 3;

/// Computes a few columns of tiles. It must stay a small function that is called often, because an engine
/// uses a WebAssembly function's optimized code only from its next call.
///
/// # Safety
/// The shapes must agree, `right` must have one to four columns or a multiple of four, and `LAYOUT` must
/// describe the operands.
#[inline(never)]
unsafe fn run_microkernel<T: Element, S: Accumulation<T>, const LAYOUT: u8>(
    mut out: MatMut<'_, f64>,
    scalars: GemmScalars,
    left: LeftPanels<'_, T>,
    right: MatRef<'_, T>,
) {
    let tile_height = tile_rows::<T>();
    let (left_step, right_step) = match LAYOUT {
        RIGHT_COL_MAJOR => (tile_height, 1),
        BOTH_PACKED => (tile_height, tile_height),
        _ => (left.depth_stride, right.row_stride() as usize),
    };
    // In a partial tile the missing columns repeat the last one, and their results are discarded.
    let offsets: [usize; TILE_COLS] = std::array::from_fn(|j| match LAYOUT {
        BOTH_PACKED | RIGHT_ROW_MAJOR => j,
        _ => j.min(right.ncols() - 1) * right.col_stride() as usize,
    });
    let (rows, cols) = out.shape();
    let mut first_row = 0;
    let mut first_col = 0;
    while first_row < rows && first_col < cols {
        let mut accumulators = [[T::narrow(0.0).splat(); 2]; TILE_COLS];
        let mut a = left.start.wrapping_add(first_row / tile_height * left.panel_stride);
        let mut b = offsets.map(|offset| right.ptr_at(0, first_col).wrapping_add(offset));
        let mut remaining = left.depth;
        // Unrolled steps share their address arithmetic. The branch before each one also stops the compiler
        // from hoisting all the loads, which would spill registers.
        'depth: loop {
            for step in 0..UNROLL_FACTOR {
                if step == remaining {
                    break 'depth;
                }
                // SAFETY: the loop runs `left.depth` steps, and both operands have that depth.
                unsafe {
                    let a_vectors = [load(a.add(step * left_step)), load(a.add(step * left_step + T::LANES))];
                    for j in 0..TILE_COLS {
                        let b_broadcast = b[j].add(step * right_step).read().splat();
                        accumulators[j] = [
                            S::accumulate(accumulators[j][0], a_vectors[0], b_broadcast),
                            S::accumulate(accumulators[j][1], a_vectors[1], b_broadcast),
                        ];
                    }
                }
            }
            a = a.wrapping_add(UNROLL_FACTOR * left_step);
            b = b.map(|column| column.wrapping_add(UNROLL_FACTOR * right_step));
            remaining -= UNROLL_FACTOR;
        }
        write_tile::<T>(out.rb_mut(), [first_row, first_col], scalars, accumulators);
        (first_row, first_col) = if first_row + tile_height < rows {
            (first_row + tile_height, first_col)
        } else {
            (0, first_col + TILE_COLS)
        };
    }
}

#[inline(always)]
fn write_tile<T: Element>(
    out: MatMut<'_, f64>,
    [first_row, first_col]: [usize; 2],
    GemmScalars { beta, alpha }: GemmScalars,
    accumulators: [[T::Vector; 2]; TILE_COLS],
) {
    let tile_height = tile_rows::<T>();
    let rows = out.nrows() - first_row;
    let cols = out.ncols() - first_col;
    let row_stride = out.row_stride();
    let col_stride = out.col_stride();
    let origin = out.ptr_at_mut(first_row, first_col);
    let scaled = |j: usize, pair: usize| {
        T::widen(accumulators[j][2 * pair / T::LANES], pair % (T::LANES / 2)) * f64x2::splat(alpha)
    };
    if row_stride != 1 || rows < tile_height || cols < TILE_COLS {
        let mut tile = [[f64x2::splat(0.0); 4]; TILE_COLS];
        for (j, column) in tile.iter_mut().enumerate() {
            (0..tile_height / 2).for_each(|pair| column[pair] = scaled(j, pair));
        }
        // SAFETY: `rows` rows and `cols` columns from `origin` are inside `out`.
        return unsafe {
            write_partial_tile(origin, [rows.min(tile_height), cols], [row_stride, col_stride], beta, &tile)
        };
    }
    for j in 0..TILE_COLS {
        for pair in 0..tile_height / 2 {
            // SAFETY: the whole tile lies inside `out`, whose columns are contiguous.
            unsafe {
                let destination = origin.offset(j as isize * col_stride).add(2 * pair);
                let previous = if beta == 0.0 { f64x2::splat(0.0) } else { load(destination) };
                store(destination, multiply_add(previous, f64x2::splat(beta), scaled(j, pair)));
            }
        }
    }
}

/// Writes a tile at the edge of the output, or one whose columns are not contiguous.
///
/// # Safety
/// `origin` and the strides must describe a writable `rows × cols` matrix, and `rows` must be at most 8.
#[inline(never)]
unsafe fn write_partial_tile(
    origin: *mut f64,
    [rows, cols]: [usize; 2],
    [row_stride, col_stride]: [isize; 2],
    beta: f64,
    tile: &[[f64x2; 4]; TILE_COLS],
) {
    for i in 0..rows {
        for (j, column) in tile.iter().enumerate() {
            if j < cols {
                // SAFETY: the caller guarantees that entry `(i, j)` is writable and that `tile` has row `i`.
                unsafe {
                    let entry = origin.offset(i as isize * row_stride + j as isize * col_stride);
                    let previous = if beta == 0.0 { 0.0 } else { beta * *entry };
                    *entry = previous + column.as_ptr().cast::<f64>().add(i).read();
                }
            }
        }
    }
}
