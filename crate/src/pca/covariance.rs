//! The linear operator `A · Aᵀ`, applied in one pass over the data.

use crate::blas::microkernel::{GemmScalars, LeftPanels, Multiplication, run_macrokernel};
use crate::blas::{Panels, Precision, gemm, matmul};
use crate::iterative::Operator;
use crate::matrix::{
    AsMatRef, Destination, MatMut, MatRef, Matrix, Operand, Reborrow, ReborrowMut, Scratch, block_ranges,
    padded_stride, partition_range, zeros,
};
use crate::parallel::{self, DisjointBlocks, control, progress};
use crate::simd::{Element, tile_rows};

pub struct CovarianceOperator<'a>(pub Operand<'a>);

/// The maximum number of vectors in one pass, so that they and their products stay in cache.
const MAX_VECTORS_PER_PASS: usize = 64;
/// With more features a block of observations does not fit in cache, and two passes are no slower than one.
const MAX_CACHED_FEATURES: usize = 8192;

/// The maximum number of terms of a projection that are summed in the data's precision. Longer sums continue
/// in `f64`.
pub const MAX_SUM_LENGTH: usize = 256;

/// Bounds `‖E‖₂`, where a Lanczos run of `product_count` rounded products is an exact run on `A·Aᵀ + E`.
///
/// `sum_length` counts the roundings on the longest path through `A·(Aᵀ·v)`, so the error of one product with
/// a unit vector is at most `sum_length·u·‖A‖₂·‖A‖_F`. These errors are the columns of a matrix, and `E` is
/// the symmetric extension of one of its triangles.
pub fn bound_lanczos_error(
    precision: Precision,
    sum_length: usize,
    product_count: usize,
    max_eigenvalue: f64,
    trace: f64,
) -> f64 {
    sum_length as f64
        * precision.unit_roundoff()
        * (2.0 * product_count as f64 * max_eigenvalue * trace).sqrt()
}

impl Operator for CovarianceOperator<'_> {
    fn size(&self) -> usize {
        self.0.rows()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix {
        self.apply_with_scores(vectors, None)
    }

    fn flops_per_vector(&self) -> f64 {
        6.0 * self.0.rows() as f64 * self.0.cols() as f64
    }
}

impl CovarianceOperator<'_> {
    /// Returns an upper bound on the `sum_length` of [`bound_lanczos_error`]: the block lengths of both
    /// products, and one addition for each block, which has at least 16 terms.
    pub fn get_sum_length(&self) -> usize {
        let block_lengths = if self.size() > MAX_CACHED_FEATURES { 4096 } else { MAX_SUM_LENGTH + 128 };
        block_lengths + (self.0.rows() + self.0.cols()) / 16
    }

    /// Applies the operator, and writes the first `scores.nrows()` rows of `vectorsᵀ · A` to `scores`.
    pub fn apply_with_scores(&self, vectors: MatRef<'_, f64>, mut scores: Option<MatMut<'_, f64>>) -> Matrix {
        let mut products = zeros(self.size(), vectors.ncols());
        for group in block_ranges(0..vectors.ncols(), MAX_VECTORS_PER_PASS) {
            let vectors = vectors.subcols(group.start, group.len());
            let scores = scores.as_mut().filter(|scores| scores.nrows() > group.start).map(|scores| {
                let end = group.end.min(scores.nrows());
                scores.rb_mut().get_mut(group.start..end, ..)
            });
            let mut products = products.as_mat_mut().subcols_mut(group.start, group.len());
            if self.size() > MAX_CACHED_FEATURES {
                let projected = matmul(vectors.transpose(), self.0);
                gemm(products, GemmScalars::REPLACE, self.0, projected.as_mat_ref().transpose());
                if let Some(mut scores) = scores {
                    let score_count = scores.nrows();
                    scores.copy_from(projected.as_mat_ref().subrows(0, score_count));
                }
            } else {
                products.copy_from(self.apply_fused(vectors, scores).as_mat_ref());
            }
        }
        products
    }

    fn apply_fused(&self, vectors: MatRef<'_, f64>, scores: Option<MatMut<'_, f64>>) -> Matrix {
        let feature_count = self.0.rows();
        let observation_count = self.0.cols();
        let vector_count = vectors.ncols();
        let block_length = match self.0.is_row_major() {
            // Each feature is then read in contiguous runs of this length.
            true => 96,
            false if vector_count > 16 || feature_count <= 256 => 64,
            false => 16,
        };
        let stride = padded_stride::<f64>(feature_count);
        let packed = Panels::<f64>::from_operand(vectors.transpose());
        let score_count = scores.as_ref().map_or(0, |scores| scores.nrows());
        let scores = scores.map(DisjointBlocks::new);
        let task_count = parallel::choose_task_count(
            self.flops_per_vector() * vector_count as f64,
            (observation_count / 256).min(if vector_count > 16 { 8 } else { 16 }),
        );
        parallel::sum_matrices(feature_count, vector_count, task_count, &|index, sum| {
            let mut fused = FusedProduct::new(
                &packed,
                MatMut::from_column_major_slice_mut(sum, feature_count, vector_count),
                block_length,
            );
            let mut buffer = Scratch::new(stride * block_length);
            for range in block_ranges(partition_range(observation_count, task_count, index, 4), block_length)
                .take_while(|_| control::check_cancelled().is_ok())
            {
                let mut padded = buffer.matrix(stride, range.len());
                self.0.slice_cols(range.clone()).write_to(Destination::columns(padded.rb_mut()));
                let projected = fused.add_block(padded.rb()).subrows(0, score_count);
                if let Some(scores) = &scores {
                    // SAFETY: the tasks' ranges of observations are disjoint.
                    let out = unsafe { scores.block(0..score_count, range) };
                    match out.row_stride() {
                        1 => Operand::from(projected).copy_into(out),
                        _ => Operand::from(projected).transpose().copy_into(out.transpose_mut()),
                    }
                }
            }
        })
    }
}

/// One task's partial sum of `A · Aᵀ · vectors`, over blocks of `A` that stay in cache for both products.
pub struct FusedProduct<'a, T: Element> {
    vectors: &'a Panels<T>,
    sum: MatMut<'a, f64>,
    projected: Scratch,
    narrowed: Scratch<T>,
}

impl<'a, T: Element> FusedProduct<'a, T> {
    pub fn new(vectors: &'a Panels<T>, sum: MatMut<'a, f64>, block_length: usize) -> Self {
        let length = sum.ncols() * block_length;
        Self { vectors, sum, projected: Scratch::new(length), narrowed: Scratch::new(length) }
    }

    /// Accumulates a block of observations, each padded to [`padded_stride`] rows, and returns their scores.
    pub fn add_block(&mut self, block: MatRef<'_, T>) -> MatRef<'_, f64> {
        let (feature_count, vector_count) = self.sum.shape();
        let length = self.sum.ncols() * block.ncols();
        for depth in block_ranges(0..feature_count, MAX_SUM_LENGTH) {
            let scalars = if depth.start == 0 { GemmScalars::REPLACE } else { GemmScalars::ADD };
            let vectors = self.vectors.left_block(0..vector_count, depth.clone());
            let part = block.get(depth, ..);
            run_macrokernel::<T, Multiplication>(
                self.projected.matrix(vector_count, block.ncols()),
                scalars,
                vectors,
                part,
            );
        }
        let projected =
            MatRef::from_column_major_slice(&self.projected[..length], vector_count, block.ncols());
        Operand::from(projected)
            .write_to(Destination::columns(self.narrowed.matrix(vector_count, block.ncols())));
        let coefficients =
            MatRef::from_row_major_slice(&self.narrowed[..length], block.ncols(), vector_count);
        // A few cache lines of each observation stay in the L1 cache for all columns of `coefficients`.
        for rows in block_ranges(0..feature_count, 256 / size_of::<T>()) {
            let part = block.get(rows.start..rows.end.next_multiple_of(tile_rows::<T>()), ..);
            run_macrokernel::<T, Multiplication>(
                self.sum.rb_mut().get_mut(rows, ..),
                GemmScalars::ADD,
                LeftPanels::unpacked(part),
                coefficients,
            );
        }
        progress::add_flops(size_of::<T>() as f64 / 2.0 * (feature_count * length) as f64);
        projected
    }
}
