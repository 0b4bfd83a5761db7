//! Rounding error bounds for the Gram matrix.

use super::gemm::DEPTH_BLOCK;
use super::level1;
use super::syrk::count_depth_partitions;
use crate::matrix::Matrix;

/// `Single` runs twice as fast. [`GramError`] bounds the error of either.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    /// The unit roundoff `u`, raised by 1% so that `n·u` bounds Higham's `γₙ` for every sum length used here.
    pub fn unit_roundoff(self) -> f64 {
        0.505 * if self == Self::Single { f32::EPSILON.into() } else { f64::EPSILON }
    }
}

/// Returns the error of a `Double` Gram matrix relative to its Frobenius norm, as measured on repeated
/// values. It grows with the number of blocks that are added in sequence. [`GramError`] has the worst case.
pub fn estimate_gram_error(size: usize, depth: usize) -> f64 {
    f64::EPSILON * (64 + depth / count_depth_partitions(size, depth) / DEPTH_BLOCK) as f64
}

/// Worst-case bounds on `E = compute_gram(A) − A·Aᵀ`. They assume nothing about the signs of the rounding
/// errors, which are biased on repeated values.
#[derive(Clone, Copy)]
pub struct GramError {
    /// Bounds `‖E‖₂`.
    pub norm: f64,
    /// Bounds `|Eᵢⱼ| / (‖aᵢ‖·‖aⱼ‖)`, where `aᵢ` is row `i` of `A`.
    pub componentwise: f64,
}

impl GramError {
    /// `computed` is the result of [`super::compute_gram`] on an operand with `depth` columns.
    ///
    /// The error of each addition is at most `u` times its partial sum. Partial sums are positive
    /// semidefinite, so none has a larger Frobenius norm than the Gram matrix `Gₖ` of its block, and over `m`
    /// blocks `Σ‖Gₖ‖ ≤ min(trace G, √m·‖G‖)`. Rounding the operands and their products adds at most
    /// `3u·trace G`.
    pub fn new(computed: &Matrix, depth: usize, precision: Precision) -> Self {
        let trace = computed.trace();
        let frobenius_norm = level1::norm(computed.as_slice());
        let partition_count = count_depth_partitions(computed.nrows(), depth);
        let blocks_per_partition = depth.div_ceil(partition_count).div_ceil(DEPTH_BLOCK);
        let block_norm_sum =
            trace.min(((partition_count * blocks_per_partition) as f64).sqrt() * frobenius_norm);
        let unit_roundoff = precision.unit_roundoff();
        let block_length = depth.min(DEPTH_BLOCK) as f64;
        // Blocks, and then partitions, are added in double precision.
        let accumulation_error =
            Precision::Double.unit_roundoff() * (blocks_per_partition + partition_count) as f64;
        Self {
            norm: unit_roundoff * (block_length * block_norm_sum + 3.0 * trace)
                + accumulation_error * frobenius_norm,
            componentwise: unit_roundoff * (block_length + 3.0) + accumulation_error,
        }
    }
}
