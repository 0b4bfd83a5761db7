//! Products with a CSR matrix that is centered and scaled implicitly.

mod csr;
mod solver;
mod summation;
#[cfg(test)]
mod tests;

use crate::error::Result;
use crate::iterative::Operator;
use crate::matrix::{
    AsMatRef, MatMut, MatRef, Matrix, ReborrowMut, Standardization, block_ranges, partition_range, zeros,
};
use crate::parallel::{self, control, progress};
pub use csr::CsrMatrix;
pub use solver::{Solution, solve};
use std::ops::Range;
use std::simd::f64x4;
use summation::{
    FLUSH_INTERVAL, FlushSchedule, MAX_SUM_LENGTH, add_compensated, dot, dot_in_blocks, flush_sums,
    scatter_add, sum_in_blocks,
};

/// Vectors are processed four at a time, so that one index lookup serves them all.
const LANES: usize = 4;

/// The standardized data. Each row is its stored entries, followed by extra entries: the dense features,
/// centered explicitly to avoid cancellation, and a 1 that multiplies the other features' means.
pub struct StandardizedCsr<'a> {
    csr: CsrMatrix<'a>,
    /// Each feature's scale factor. It is zero for a dense feature, as is `offset`.
    factor: Vec<f64>,
    offset: Vec<f64>,
    dense_features: Vec<usize>,
    extra_indices: Vec<u32>,
    extra_values: Vec<f64>,
    schedule: FlushSchedule,
}

impl<'a> StandardizedCsr<'a> {
    pub fn new(csr: CsrMatrix<'a>, Standardization { mean, remainder, factor }: Standardization<'_>) -> Self {
        let features = mean.len();
        let mut entry_counts = vec![0; features];
        let schedule = FlushSchedule::new(csr, &mut entry_counts);
        let dense_features = csr.find_dense_features(&entry_counts);
        let mut extra_values = Vec::with_capacity((dense_features.len() + 1) * csr.row_count());
        let mut expanded = vec![0.0; features];
        for row in 0..csr.row_count() {
            if !dense_features.is_empty() {
                let (indices, values) = csr.entries(row);
                indices.iter().zip(values).for_each(|(&feature, &value)| expanded[feature as usize] = value);
            }
            for &i in &dense_features {
                extra_values.push(((std::mem::take(&mut expanded[i]) - mean[i]) - remainder[i]) * factor[i]);
            }
            extra_values.push(1.0);
        }
        let mut factor = factor.to_vec();
        dense_features.iter().for_each(|&feature| factor[feature] = 0.0);
        Self {
            csr,
            offset: (0..features).map(|i| (mean[i] + remainder[i]) * factor[i]).collect(),
            factor,
            extra_indices: (features as u32..=(features + dense_features.len()) as u32).collect(),
            dense_features,
            extra_values,
            schedule,
        }
    }

    fn segments(&self, row: usize) -> [(&[u32], &[f64]); 2] {
        let width = self.extra_indices.len();
        [self.csr.entries(row), (&self.extra_indices, &self.extra_values[row * width..][..width])]
    }

    /// Returns the multiplier of each entry index, for the product with the columns `group` of `vectors`.
    fn build_multipliers(&self, vectors: MatRef<'_, f64>, group: Range<usize>) -> Vec<f64x4> {
        let entry = |feature: usize| load_lanes(&group, |j| vectors[(feature, j)]);
        let features = 0..self.size();
        let shift = sum_in_blocks(features.len(), |block| {
            block.map(|i| entry(i) * f64x4::splat(self.offset[i])).sum()
        });
        let scaled = features.map(|i| entry(i) * f64x4::splat(self.factor[i]));
        scaled.chain(self.dense_features.iter().map(|&i| entry(i))).chain([-shift]).collect()
    }

    fn score_row(&self, multipliers: &[f64x4], row: usize) -> f64x4 {
        let [stored, extra] = self.segments(row).map(|(indices, values)| match indices.len() {
            ..=MAX_SUM_LENGTH => dot(multipliers, indices, values),
            _ => dot_in_blocks(multipliers, indices, values),
        });
        stored + extra
    }

    /// Adds `rows`, each times its `coefficient`, into `sums`, which starts as zeros.
    fn accumulate_rows(
        &self,
        rows: Range<usize>,
        coefficient: &(dyn Fn(usize) -> f64x4 + Sync),
        sums: &mut [[f64; LANES]],
    ) {
        let FlushSchedule { flushes, features } = &self.schedule;
        let mut pending = &flushes[flushes.partition_point(|flush| (flush.row as usize) < rows.start)..];
        let mut totals = vec![f64x4::splat(0.0); features.len() + self.extra_indices.len()];
        for block in block_ranges(rows, FLUSH_INTERVAL).take_while(|_| control::check_cancelled().is_ok()) {
            for row in block.clone() {
                let coefficient = coefficient(row);
                for (indices, values) in self.segments(row) {
                    scatter_add(sums, indices, values, coefficient);
                }
            }
            pending = flush_sums(pending, block.end, sums, &mut totals);
            for (total, sum) in totals[features.len()..].iter_mut().zip(&mut sums[self.size()..]) {
                *sum = add_compensated(total, f64x4::from_array(*sum)).to_array();
            }
        }
        for (&index, total) in features.iter().chain(&self.extra_indices).zip(totals) {
            sums[index as usize] = (total + f64x4::from_array(sums[index as usize])).to_array();
        }
    }

    /// Writes the sum of the rows, each times its `coefficient`, to the columns `group` of `out`.
    fn sum_rows(
        &self,
        coefficient: &(dyn Fn(usize) -> f64x4 + Sync),
        mut out: MatMut<'_, f64>,
        group: Range<usize>,
    ) {
        let features = self.size();
        let length = features + self.extra_indices.len();
        let count =
            parallel::choose_task_count(self.flops_per_vector(), (self.csr.values.len() / length / 8).min(8));
        let sums = parallel::sum_matrices(LANES, length, count, &|index, sums| {
            self.accumulate_rows(
                partition_range(self.csr.row_count(), count, index, 1),
                coefficient,
                sums.as_chunks_mut().0,
            );
        });
        for (lane, j) in group.enumerate() {
            let total = sums[(lane, length - 1)];
            (0..features)
                .for_each(|i| out[(i, j)] = sums[(lane, i)] * self.factor[i] - total * self.offset[i]);
            for (index, &i) in self.dense_features.iter().enumerate() {
                out[(i, j)] = sums[(lane, features + index)];
            }
        }
    }

    /// Computes `scores = componentsᵀ · data`.
    pub fn project(&self, components: MatRef<'_, f64>, mut scores: MatMut<'_, f64>) -> Result<()> {
        let flops = self.flops_per_vector() / self.csr.row_count() as f64;
        for group in block_ranges(0..components.ncols(), LANES) {
            let multipliers = self.build_multipliers(components, group.clone());
            parallel::for_each_column_range(
                scores.rb_mut().get_mut(group.clone(), ..),
                flops,
                &|range, mut out| {
                    for (j, row) in range.enumerate() {
                        let score = self.score_row(&multipliers, row);
                        (0..group.len()).for_each(|lane| out[(lane, j)] = score[lane]);
                    }
                },
            );
            progress::add_flops(self.flops_per_vector() * group.len() as f64);
        }
        control::check_cancelled()
    }

    /// Computes `out = data · coefficientsᵀ`.
    pub fn multiply_transposed(&self, coefficients: MatRef<'_, f64>, mut out: MatMut<'_, f64>) -> Result<()> {
        for group in block_ranges(0..coefficients.nrows(), LANES) {
            let coefficient = |row| load_lanes(&group, |i| coefficients[(i, row)]);
            self.sum_rows(&coefficient, out.rb_mut(), group.clone());
        }
        control::check_cancelled()
    }
}

/// The weighted Gram matrix of the features.
impl Operator for StandardizedCsr<'_> {
    fn size(&self) -> usize {
        self.factor.len()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix {
        let mut products = zeros(self.size(), vectors.ncols());
        for group in block_ranges(0..vectors.ncols(), LANES) {
            let multipliers = self.build_multipliers(vectors, group.clone());
            let coefficient = |row| self.score_row(&multipliers, row) * f64x4::splat(self.csr.weight(row));
            progress::add_flops(self.flops_per_vector() * group.len() as f64);
            self.sum_rows(&coefficient, products.as_mat_mut(), group);
        }
        products
    }

    fn flops_per_vector(&self) -> f64 {
        16.0 * (self.csr.values.len() as f64 + self.extra_values.len() as f64)
    }
}

fn load_lanes(group: &Range<usize>, entry: impl Fn(usize) -> f64) -> f64x4 {
    f64x4::from_array(
        [0, 1, 2, 3].map(|lane| if lane < group.len() { entry(group.start + lane) } else { 0.0 }),
    )
}
