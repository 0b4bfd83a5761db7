//! Applies a fitted model to observations.

use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm, gemm_serial, level1};
use crate::error::Result;
use crate::matrix::{
    MatMut, MatRef, Operand, Reborrow, ReborrowMut, Scratch, as_contiguous_slice, block_ranges, column,
};
use crate::parallel::{control, for_each_column_range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Computes `scores = componentsᵀ · data`.
pub fn project(data: Operand<'_>, components: MatRef<'_, f64>, scores: MatMut<'_, f64>) -> Result<()> {
    gemm(scores, GemmScalars::REPLACE, components.transpose(), data);
    control::check_cancelled()
}

/// Computes `out = mean + basis · scores`. Returns whether `out` is finite, which is cheap to test while it
/// is in cache.
pub fn reconstruct(
    scores: MatRef<'_, f64>,
    basis: MatRef<'_, f64>,
    mean: &[f64],
    out: MatMut<'_, f64>,
) -> Result<bool> {
    let finite = AtomicBool::new(true);
    for_each_column_range(out, estimate_flops_per_observation(basis), &|range, mut out| {
        for block in block_ranges(0..range.len(), choose_block_length(mean.len())) {
            let mut out = out.rb_mut().subcols_mut(block.start, block.len());
            let means = MatRef::from_column_major_slice_with_stride(mean, mean.len(), block.len(), 0);
            Operand::from(means).copy_into(out.rb_mut());
            let scores = scores.subcols(range.start + block.start, block.len());
            gemm_serial(out.rb_mut(), GemmScalars::ADD, basis, scores);
            if !level1::all_finite(as_contiguous_slice(out.rb())) {
                finite.store(false, Relaxed);
            }
        }
    });
    control::check_cancelled().map(|()| finite.into_inner())
}

/// Writes each observation's squared distance from the span of `components` to the single row of `out`. The
/// residual is formed explicitly, because a difference of squared norms would cancel.
pub fn compute_squared_residuals(
    data: Operand<'_>,
    components: MatRef<'_, f64>,
    out: MatMut<'_, f64>,
) -> Result<()> {
    let (feature_count, count) = components.shape();
    for_each_column_range(out, 2.0 * estimate_flops_per_observation(components), &|range, mut out| {
        let length = choose_block_length(feature_count).min(range.len()).max(1);
        let mut residuals = Scratch::new(feature_count * length);
        let mut scores = Scratch::new(count * length);
        for block in block_ranges(range.clone(), length) {
            let mut residuals = residuals.matrix(feature_count, block.len());
            let mut scores = scores.matrix(count, block.len());
            data.slice_cols(block.clone()).copy_into(residuals.rb_mut());
            gemm_serial(scores.rb_mut(), GemmScalars::REPLACE, components.transpose(), residuals.rb());
            gemm_serial(residuals.rb_mut(), GemmScalars::SUBTRACT, components, scores.rb());
            for (j, observation) in block.enumerate() {
                let residual = column(residuals.rb(), j);
                out[(0, observation - range.start)] = level1::dot(residual, residual);
            }
        }
    });
    control::check_cancelled()
}

fn estimate_flops_per_observation(components: MatRef<'_, f64>) -> f64 {
    2.0 * components.nrows() as f64 * (components.ncols() + 4) as f64
}

/// Returns enough observations to amortize packing the components, and few enough to stay in cache.
pub fn choose_block_length(feature_count: usize) -> usize {
    ((1 << 16) / feature_count).clamp(64, 512).next_multiple_of(4)
}
