//! Evaluates a kernel against a fixed set of points, with the GEMM microkernel.

use super::{Kernel, PairwiseMetric};
use crate::blas::Panels;
use crate::blas::microkernel::{Accumulation, GemmScalars, Multiplication, run_macrokernel};
use crate::matrix::{MatMut, Operand, ReborrowMut, Scratch, block_ranges, column_mut};
use crate::simd::multiply_add;
use std::ops::Range;
use std::simd::prelude::*;

/// Distances are computed from differences, since `‖x‖² + ‖y‖² − 2·x·y` cancels far from the origin.
/// Processors add and multiply on separate units, so this costs little more.
struct SquaredDifference;
struct AbsoluteDifference;

impl Accumulation<f64> for SquaredDifference {
    #[inline(always)]
    fn accumulate(sum: f64x2, left: f64x2, right: f64x2) -> f64x2 {
        multiply_add(left - right, left - right, sum)
    }
}

impl Accumulation<f64> for AbsoluteDifference {
    #[inline(always)]
    fn accumulate(sum: f64x2, left: f64x2, right: f64x2) -> f64x2 {
        sum + (left - right).abs()
    }
}

/// The support points of a kernel expansion (training points or landmarks), packed for the microkernel.
pub struct Support {
    kernel: Kernel,
    panels: Panels<f64>,
    pub count: usize,
    pub feature_count: usize,
}

impl Support {
    pub fn new(kernel: Kernel, points: Operand<'_>) -> Self {
        Self {
            kernel,
            panels: Panels::from_operand(points.transpose()),
            count: points.cols(),
            feature_count: points.rows(),
        }
    }

    /// Returns the cost of one kernel value.
    pub fn flops_per_entry(&self) -> f64 {
        2.5 * self.feature_count as f64 + 40.0
    }

    /// Sets `out[(i, j)]` to the kernel of support point `rows.start + i` and point `j`, on this thread.
    /// `rows` starts at a multiple of four.
    pub fn evaluate(&self, rows: Range<usize>, points: Operand<'_>, mut out: MatMut<'_, f64>) {
        const DEPTH_BLOCK: usize = 256;
        let accumulate_metric = match self.kernel.metric {
            PairwiseMetric::Dot => run_macrokernel::<f64, Multiplication>,
            PairwiseMetric::SquaredDistance => run_macrokernel::<f64, SquaredDifference>,
            PairwiseMetric::ManhattanDistance => run_macrokernel::<f64, AbsoluteDifference>,
        };
        let mut buffer = Scratch::new(DEPTH_BLOCK.min(self.feature_count) * points.cols());
        for depth in block_ranges(0..self.feature_count, DEPTH_BLOCK) {
            let block = points.slice_rows(depth.clone()).contiguous(&mut buffer);
            let scalars = if depth.start == 0 { GemmScalars::REPLACE } else { GemmScalars::ADD };
            accumulate_metric(out.rb_mut(), scalars, self.panels.left_block(rows.clone(), depth), block);
        }
        (0..out.ncols()).for_each(|j| self.kernel.apply_elementwise(column_mut(out.rb_mut(), j)));
    }
}
