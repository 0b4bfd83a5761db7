//! The conditional means of missing values under probabilistic PCA. `ts/core/linalg.ts` gives the equations.

use super::transform::choose_block_length;
use crate::blas::gemm_serial;
use crate::blas::microkernel::GemmScalars;
use crate::error::Result;
use crate::matrix::{
    MatMut, MatRef, Operand, Reborrow, ReborrowMut, Scratch, Standardization, block_ranges, column,
    column_mut,
};
use crate::parallel::{DisjointBlocks, control, for_each_column_range};
use crate::simd::multiply_add;
use std::simd::prelude::*;

/// Rows of the small systems are padded to a multiple of this, the side of a register tile.
const TILE: usize = 4;
type Chunk = [f64; TILE];

pub struct ImputationModel<'a> {
    /// `rank × features`: each component times the square root of its shrinkage.
    pub loadings: MatRef<'a, f64>,
    pub standardization: Standardization<'a>,
    /// The reciprocal of `standardization.factor`.
    pub scale: &'a [f64],
}

/// Overwrites the entries of `data` at the ascending flat `indices`, and writes the smallest pivot of each
/// observation's system to the single row of `pivots`.
pub fn impute(
    data: MatMut<'_, f64>,
    indices: &[u32],
    model: &ImputationModel<'_>,
    pivots: MatMut<'_, f64>,
) -> Result<()> {
    let (rank, feature_count) = model.loadings.shape();
    let Standardization { mean, remainder, .. } = model.standardization;
    let select_indices = |start: usize, end: usize| {
        let find =
            |observation: usize| indices.partition_point(|&i| (i as usize) < observation * feature_count);
        &indices[find(start)..find(end)]
    };
    let data = DisjointBlocks::new(data);
    let flops = (2 * rank * (feature_count + rank * rank) + 500) as f64;
    for_each_column_range(pivots, flops, &|range, mut pivots| {
        let length = choose_block_length(feature_count).min(range.len()).max(1);
        let mut scores = Scratch::new(rank * length);
        let mut solver = RowSolver::default();
        let mut features = Vec::new();
        let mut ends = Vec::new();
        for block in block_ranges(range.clone(), length) {
            // SAFETY: the tasks' ranges of observations are disjoint, and each block is dropped before the next.
            let mut observations = unsafe { data.block(0..feature_count, block.clone()) };
            let mut remaining = select_indices(block.start, block.end);
            features.clear();
            ends.clear();
            for (j, observation) in block.clone().enumerate() {
                let start = observation * feature_count;
                let count = remaining.iter().take_while(|&&i| (i as usize) < start + feature_count).count();
                let entries = column_mut(observations.rb_mut(), j);
                features.extend(remaining[..count].iter().map(|&index| {
                    let feature = index as usize - start;
                    entries[feature] = mean[feature];
                    feature
                }));
                ends.push(features.len());
                remaining = &remaining[count..];
            }
            let mut scores = scores.matrix(rank, block.len());
            let standardized = Operand::standardized(observations.rb(), model.standardization);
            gemm_serial(scores.rb_mut(), GemmScalars::REPLACE, model.loadings, standardized);
            let mut start = 0;
            for (j, &end) in ends.iter().enumerate() {
                let missing = &features[start..end];
                start = end;
                pivots[(0, block.start - range.start + j)] =
                    solver.solve(model.loadings, missing, column_mut(scores.rb_mut(), j));
                let entries = column_mut(observations.rb_mut(), j);
                for (&i, value) in missing.iter().zip(&solver.values) {
                    entries[i] = mean[i] + (remainder[i] + value * model.scale[i]);
                }
            }
        }
    });
    control::check_cancelled()
}

/// The reusable workspace for one observation.
#[derive(Default)]
struct RowSolver {
    factor: Vec<Chunk>,
    system: Vec<Chunk>,
    /// The standardized values of the missing entries.
    values: Vec<f64>,
}

impl RowSolver {
    /// Solves the smaller of the two equivalent systems into `values`, and returns its smallest pivot.
    fn solve(&mut self, loadings: MatRef<'_, f64>, missing: &[usize], scores: &mut [f64]) -> f64 {
        let rank = scores.len();
        let solves_for_scores = missing.len() > rank;
        let width = missing.len().min(rank).div_ceil(TILE);
        self.values.clear();
        if width == 0 {
            return f64::INFINITY;
        }
        // The padding keeps stale values, which affect only the padding of `system`.
        self.factor.resize(width * missing.len().max(rank), [0.0; TILE]);
        self.system.resize(width * width * TILE, [0.0; TILE]);
        let factor = self.factor.as_flattened_mut();
        let (missing_stride, rank_stride) =
            if solves_for_scores { (width * TILE, 1) } else { (1, width * TILE) };
        for (i, &feature) in missing.iter().enumerate() {
            for (a, &loading) in column(loadings, feature).iter().enumerate() {
                factor[i * missing_stride + a * rank_stride] = loading;
            }
        }
        subtract_gram_from_identity(&self.factor, width, &mut self.system);
        let pivot = solves_for_scores.then(|| solve_ldl(&mut self.system, width, scores));
        self.values.extend(missing.iter().map(|&feature| dot_short(column(loadings, feature), scores)));
        pivot.unwrap_or_else(|| solve_ldl(&mut self.system, width, &mut self.values))
    }
}

/// `level1::dot` is never inlined, and would leave most of a vector this short to its scalar loop.
#[inline(always)]
fn dot_short(a: &[f64], b: &[f64]) -> f64 {
    let (a_pairs, a_rest) = a.as_chunks::<2>();
    let (b_pairs, b_rest) = b.as_chunks::<2>();
    let sums = a_pairs.iter().zip(b_pairs).fold(f64x2::splat(0.0), |sums, (a, b)| {
        multiply_add(f64x2::from_array(*a), f64x2::from_array(*b), sums)
    });
    a_rest.iter().zip(b_rest).fold(sums.reduce_sum(), |total, (a, b)| total + a * b)
}

/// Writes the upper tiles of `I − factorᵀ · factor` (DSYRK). Both matrices have rows of `width` chunks.
#[inline(never)]
fn subtract_gram_from_identity(factor: &[Chunk], width: usize, system: &mut [Chunk]) {
    for tile_row in 0..width {
        for tile_col in tile_row..width {
            let mut sums = [[f64x2::splat(0.0); 2]; TILE];
            for row in factor.chunks_exact(width) {
                let right = [0, 2].map(|start| f64x2::from_slice(&row[tile_col][start..]));
                for (sums, &left) in sums.iter_mut().zip(&row[tile_row]) {
                    *sums = [0, 1].map(|half| multiply_add(f64x2::splat(left), right[half], sums[half]));
                }
            }
            for (i, sums) in sums.into_iter().enumerate() {
                let chunk = &mut system[(tile_row * TILE + i) * width + tile_col];
                *chunk = bytemuck::cast(sums.map(|sum| (-sum).to_array()));
                if tile_col == tile_row {
                    chunk[i] += 1.0;
                }
            }
        }
    }
}

/// Overwrites `rhs` with `system⁻¹ · rhs` by a right-looking `L·D·Lᵀ` factorization of the upper triangle, and
/// returns the smallest pivot. faer's Cholesky has too much overhead for systems this small.
#[inline(never)]
fn solve_ldl(system: &mut [Chunk], width: usize, rhs: &mut [f64]) -> f64 {
    let size = rhs.len();
    let mut min_pivot = f64::INFINITY;
    for i in 0..size {
        let (pivot_row, later_rows) = system[i * width..].split_at_mut(width);
        let pivot = pivot_row.as_flattened()[i];
        min_pivot = min_pivot.min(pivot);
        let reciprocal = 1.0 / pivot;
        for (r, row) in (i + 1..size).zip(later_rows.chunks_exact_mut(width)) {
            let multiplier = -pivot_row.as_flattened()[r] * reciprocal;
            for (target, source) in row[r / TILE..].iter_mut().zip(&pivot_row[r / TILE..]) {
                let update = f64x4::splat(multiplier) * f64x4::from_array(*source);
                *target = (f64x4::from_array(*target) + update).to_array();
            }
            rhs[r] += multiplier * rhs[i];
        }
        pivot_row.as_flattened_mut()[i] = reciprocal;
    }
    for i in (0..size).rev() {
        let row = system[i * width..][..width].as_flattened();
        rhs[i] = (rhs[i] - dot_short(&row[i + 1..size], &rhs[i + 1..])) * row[i];
    }
    min_pivot
}
