//! A symmetric kernel matrix as a linear operator. Tiles on and above the diagonal are cached as far as
//! memory allows, and the others are recomputed for each product.

use crate::blas::symv::{VectorRow, WIDTH, symm_column_pair};
use crate::iterative::{Operator, estimate_dense_product_flops};
use crate::matrix::{AsMatRef, MatMut, MatRef, Matrix, Operand, Scratch, block_ranges, zeros};
use crate::parallel::{self, control, progress};
use std::ops::Range;
use std::sync::Mutex;

/// The tile size is not a power of two, which avoids cache set conflicts between its columns.
const TILE_SIZE: usize = 200;

/// Writes the block at the given rows and columns. The rows must start at a multiple of four.
type FillBlock<'a> = dyn Fn(Range<usize>, Range<usize>, MatMut<'_, f64>) + Sync + 'a;

/// A kernel matrix whose blocks are computed or copied on demand.
#[derive(Clone, Copy)]
pub struct KernelMatrix<'a> {
    pub size: usize,
    pub fill: &'a FillBlock<'a>,
    /// The cost of one entry, which is zero for a precomputed matrix.
    pub flops_per_entry: f64,
}

pub struct TiledKernelOperator<'a> {
    matrix: KernelMatrix<'a>,
    /// For each band of columns, its tiles from the first row to the diagonal, with pairs of columns
    /// interleaved. A band is filled on first use if it has capacity. The locks are never contended.
    bands: Vec<Mutex<Vec<[f64; 2]>>>,
    uncached_entry_count: f64,
}

impl<'a> TiledKernelOperator<'a> {
    /// Caches up to `max_cache_bytes` of tiles, or as many as can be allocated.
    pub fn new(matrix: KernelMatrix<'a>, mut max_cache_bytes: f64) -> Self {
        let mut uncached_entry_count = 0.0;
        let reserve = |cols: Range<usize>| {
            let mut band = Vec::new();
            let length = cols.end * cols.len().div_ceil(2);
            max_cache_bytes -= (length * size_of::<[f64; 2]>()) as f64;
            if max_cache_bytes < 0.0 || band.try_reserve_exact(length).is_err() {
                uncached_entry_count += 2.0 * length as f64;
            }
            Mutex::new(band)
        };
        let bands = block_ranges(0..matrix.size, TILE_SIZE).map(reserve).collect();
        Self { matrix, bands, uncached_entry_count }
    }

    /// Adds band `index`'s part of `K · vectors` to `products`. Both hold consecutive groups of [`WIDTH`]
    /// vectors.
    fn add_band(&self, index: usize, vectors: &[VectorRow], products: &mut [VectorRow]) {
        let size = self.matrix.size;
        let cols = index * TILE_SIZE..size.min((index + 1) * TILE_SIZE);
        let mut band = self.bands[index].lock().expect("a panic aborts");
        let mut tile_buffer = Scratch::<[f64; 2]>::new(TILE_SIZE * TILE_SIZE / 2);
        for rows in block_ranges(0..cols.end, TILE_SIZE).take_while(|_| control::check_cancelled().is_ok()) {
            let cache_range = rows.start * cols.len().div_ceil(2)..rows.end * cols.len().div_ceil(2);
            if cache_range.end > band.len() {
                self.compute_tile(rows.clone(), cols.clone(), &mut tile_buffer[..cache_range.len()]);
                if cache_range.end <= band.capacity() {
                    band.extend_from_slice(&tile_buffer[..cache_range.len()]);
                }
            }
            let tile = band.get(cache_range.clone()).unwrap_or(&tile_buffer[..cache_range.len()]);
            for (vectors, products) in vectors.chunks_exact(size).zip(products.chunks_exact_mut(size)) {
                for (pairs, col_pair) in tile.chunks_exact(rows.len()).zip(block_ranges(cols.clone(), 2)) {
                    symm_column_pair(
                        pairs,
                        rows.start,
                        [col_pair.start, col_pair.end - 1],
                        vectors,
                        products,
                    );
                }
            }
        }
        progress::add_flops((5 * WIDTH * (vectors.len() / size)) as f64 * (cols.end * cols.len()) as f64);
    }

    fn compute_tile(&self, rows: Range<usize>, cols: Range<usize>, out: &mut [[f64; 2]]) {
        // A diagonal tile is its own transpose and is applied twice, so its entries are halved.
        let weight = if rows == cols { 0.5 } else { 1.0 };
        let height = rows.len();
        let mut buffer = Scratch::new(TILE_SIZE * TILE_SIZE);
        (self.matrix.fill)(rows, cols.clone(), buffer.matrix(height, cols.len()));
        buffer[height * cols.len()..2 * out.len()].fill(0.0);
        for (pairs, columns) in out.chunks_exact_mut(height).zip(buffer.chunks_exact(2 * height)) {
            let (left, right) = columns.split_at(height);
            pairs
                .iter_mut()
                .zip(left.iter().zip(right))
                .for_each(|(pair, (a, b))| *pair = [weight * a, weight * b]);
        }
    }
}

impl Operator for TiledKernelOperator<'_> {
    fn size(&self) -> usize {
        self.matrix.size
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix {
        let size = self.size();
        let vector_count = vectors.ncols();
        let band_count = self.bands.len();
        let groups = || block_ranges(0..vector_count, WIDTH).enumerate();
        let mut packed = zeros(WIDTH, size * vector_count.div_ceil(WIDTH));
        for (index, group) in groups() {
            let rows = Operand::from(vectors.subcols(group.start, group.len())).transpose();
            rows.copy_into(packed.as_mat_mut().submatrix_mut(0, index * size, group.len(), size));
        }
        let task_count = parallel::choose_task_count(
            4.0 * (size as f64).powi(2),
            (band_count / 2).min(if vector_count > 16 { 4 } else { 16 }),
        );
        let sum = parallel::sum_matrices(WIDTH, packed.ncols(), task_count, &|task, sum| {
            // Assigning bands to tasks in alternating forward and backward order gives them equal areas.
            let is_assigned =
                |position: &usize| [task, 2 * task_count - 1 - task].contains(&(position % (2 * task_count)));
            (0..band_count).filter(is_assigned).for_each(|position| {
                self.add_band(
                    band_count - 1 - position,
                    packed.as_slice().as_chunks().0,
                    sum.as_chunks_mut().0,
                )
            });
        });
        let mut products = zeros(size, vector_count);
        for (index, group) in groups() {
            let rows = Operand::from(sum.as_mat_ref().submatrix(0, index * size, group.len(), size));
            rows.transpose().copy_into(products.as_mat_mut().subcols_mut(group.start, group.len()));
        }
        products
    }

    fn flops_per_vector(&self) -> f64 {
        estimate_dense_product_flops(self.size())
            + self.uncached_entry_count * self.matrix.flops_per_entry / 4.0
    }
}
