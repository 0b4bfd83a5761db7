//! The linear operator `A · Aᵀ` in single precision, which halves the bytes to read and doubles the SIMD
//! lanes. The first pass caches as much of the rounded data as memory allows. The rest is rounded in each
//! pass, to the same bits.

use super::covariance::{FusedProduct, MAX_SUM_LENGTH, bound_lanczos_error};
use crate::blas::{Panels, Precision};
use crate::iterative::{Operator, PartialEigen};
use crate::matrix::{
    Destination, MatMut, MatRef, Matrix, Operand, Scratch, block_ranges, padded_stride, partition_range,
};
use crate::parallel::{self, control};
use crate::simd::tile_rows;
use std::simd::prelude::*;
use std::sync::{Mutex, OnceLock};

const MAX_BLOCK_LENGTH: usize = 64;

pub struct CovarianceOperatorF32<'a> {
    data: Operand<'a>,
    /// Each task's rounded observations, or no capacity if allocation failed. The locks are never contended.
    cache: Vec<Mutex<Vec<f32>>>,
    /// The sum of squares of each task's observations, from the first pass.
    square_sums: Vec<OnceLock<f64>>,
}

impl<'a> CovarianceOperatorF32<'a> {
    pub const BLOCK_SIZE: usize = tile_rows::<f32>();

    pub fn new(data: Operand<'a>) -> Self {
        let task_count =
            parallel::choose_task_count(8.0 * Self::estimate_flops(data), (data.cols() / 256).min(16));
        let reserve = |index: usize| {
            let mut cache = Vec::new();
            cache
                .try_reserve_exact(
                    padded_stride::<f32>(data.rows())
                        * partition_range(data.cols(), task_count, index, 4).len(),
                )
                .ok();
            Mutex::new(cache)
        };
        Self {
            data,
            cache: (0..task_count).map(reserve).collect(),
            square_sums: vec![OnceLock::new(); task_count],
        }
    }

    /// Bounds the difference between the eigenvalues that Lanczos sees on this operator and those of `A·Aᵀ`.
    pub fn bound_error(&self, leading: &PartialEigen) -> f64 {
        // The data is rounded for each product, and so are the vector and its projection. One more unit
        // covers the additions in double precision.
        let sum_length = self.size().min(MAX_SUM_LENGTH) + MAX_BLOCK_LENGTH + 5;
        let trace = self.square_sums.iter().filter_map(OnceLock::get).sum();
        bound_lanczos_error(
            Precision::Single,
            sum_length,
            leading.product_count,
            leading.eigen.values[0],
            trace,
        )
    }

    pub fn estimate_flops(data: Operand<'_>) -> f64 {
        2.5 * data.rows() as f64 * data.cols() as f64
    }
}

#[inline(never)]
fn sum_squares(values: &[f32]) -> f64 {
    let (groups, rest) = values.as_chunks::<16>();
    let groups = groups.iter().map(|group| f32x16::from_array(*group));
    let sums = groups.fold(f32x16::splat(0.0), |sums, group| sums + group * group);
    rest.iter().fold(sums.reduce_sum(), |sum, value| sum + value * value).into()
}

impl Operator for CovarianceOperatorF32<'_> {
    fn size(&self) -> usize {
        self.data.rows()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix {
        let feature_count = self.size();
        let vector_count = vectors.ncols();
        let task_count = self.cache.len();
        let stride = padded_stride::<f32>(feature_count);
        let block_length = ((1 << 16) / feature_count).clamp(32, MAX_BLOCK_LENGTH) / 4 * 4;
        let packed = Panels::<f32>::from_operand(vectors.transpose());
        parallel::sum_matrices(feature_count, vector_count, task_count, &|index, sum| {
            let mut fused = FusedProduct::new(
                &packed,
                MatMut::from_column_major_slice_mut(sum, feature_count, vector_count),
                block_length,
            );
            let mut cache = self.cache[index].lock().expect("a panic aborts");
            let mut buffer = Scratch::new(if cache.capacity() == 0 { stride * block_length } else { 0 });
            let task_data = self.data.slice_cols(partition_range(self.data.cols(), task_count, index, 4));
            let is_first_pass = self.square_sums[index].get().is_none();
            let mut square_sum = 0.0;
            for range in block_ranges(0..task_data.cols(), block_length)
                .take_while(|_| control::check_cancelled().is_ok())
            {
                let cache_range = range.start * stride..range.end * stride;
                let write_rounded = |destination: Destination<'_, f32>| {
                    task_data.slice_cols(range.clone()).write_to(destination)
                };
                let rounded = if cache_range.end > cache.capacity() {
                    write_rounded(Destination::columns(buffer.matrix(stride, range.len())));
                    &buffer[..cache_range.len()]
                } else {
                    if cache_range.end > cache.len() {
                        write_rounded(Destination::uninit(
                            &mut cache.spare_capacity_mut()[..cache_range.len()],
                            stride,
                        ));
                        // SAFETY: blocks are cached in order, and this one has just been initialized,
                        // including its padding.
                        unsafe { cache.set_len(cache_range.end) };
                    }
                    &cache[cache_range]
                };
                if is_first_pass {
                    square_sum += rounded
                        .chunks_exact(stride)
                        .map(|column| sum_squares(&column[..feature_count]))
                        .sum::<f64>();
                }
                fused.add_block(MatRef::from_column_major_slice(rounded, stride, range.len()));
            }
            self.square_sums[index].get_or_init(|| square_sum);
        })
    }

    fn flops_per_vector(&self) -> f64 {
        Self::estimate_flops(self.data)
    }

    fn block_size(&self) -> usize {
        Self::BLOCK_SIZE
    }
}
