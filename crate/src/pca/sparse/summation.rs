//! Sparse dot products and scatter-adds whose rounding error does not grow with their length.
//!
//! No uncompensated sum has more than [`MAX_SUM_LENGTH`] terms, and partial sums are added by two-sum. The
//! error of each sum is therefore at most `MAX_SUM_LENGTH · ε / 2 · Σ|term|` to first order.

use super::{CsrMatrix, LANES};
use crate::matrix::block_ranges;
use crate::simd::two_sum;
use std::ops::Range;
use std::simd::f64x4;

pub const MAX_SUM_LENGTH: usize = 128;

/// A feature's partial sum is due for a flush after this many terms, and is flushed at the end of the current
/// block of this many rows. It then has fewer than [`MAX_SUM_LENGTH`] terms.
pub const FLUSH_INTERVAL: usize = MAX_SUM_LENGTH / 2;

/// After `row`, the partial sum of `feature` moves into the total at `slot`.
pub struct Flush {
    pub row: u32,
    feature: u32,
    slot: u32,
}

/// Only features with [`FLUSH_INTERVAL`] entries or more have a total, so flushing costs O(stored entries).
#[derive(Default)]
pub struct FlushSchedule {
    /// Sorted by row.
    pub flushes: Vec<Flush>,
    /// The feature of each slot.
    pub features: Vec<u32>,
}

impl FlushSchedule {
    /// Also counts each feature's entries into `entry_counts`, which starts as zeros.
    #[inline(never)]
    pub fn new(csr: CsrMatrix<'_>, entry_counts: &mut [u32]) -> Self {
        let mut schedule = Self::default();
        for row in 0..csr.row_count() {
            for &feature in csr.entries(row).0 {
                let count = &mut entry_counts[feature as usize];
                *count += 1;
                if (*count as usize).is_multiple_of(FLUSH_INTERVAL) {
                    schedule.flushes.push(Flush { row: row as u32, feature, slot: 0 });
                }
            }
        }
        let mut slots = vec![0; entry_counts.len()];
        for feature in (0..slots.len()).filter(|&i| entry_counts[i] as usize >= FLUSH_INTERVAL) {
            slots[feature] = schedule.features.len() as u32;
            schedule.features.push(feature as u32);
        }
        schedule.flushes.iter_mut().for_each(|flush| flush.slot = slots[flush.feature as usize]);
        schedule
    }
}

/// Adds `term` to `total`, and returns the rounding error.
#[inline(always)]
pub fn add_compensated(total: &mut f64x4, term: f64x4) -> f64x4 {
    let (sum, error) = two_sum(*total, term);
    *total = sum;
    error
}

/// Returns the compensated sum of `sum_block` over blocks of `0..length`.
pub fn sum_in_blocks(length: usize, sum_block: impl Fn(Range<usize>) -> f64x4) -> f64x4 {
    let mut total = f64x4::splat(0.0);
    let error: f64x4 = block_ranges(0..length, MAX_SUM_LENGTH)
        .map(|block| add_compensated(&mut total, sum_block(block)))
        .sum();
    total + error
}

/// Applies the flushes before `end_row` and returns the rest. Each rounding error starts the next partial
/// sum.
#[inline(never)]
pub fn flush_sums<'a>(
    mut flushes: &'a [Flush],
    end_row: usize,
    sums: &mut [[f64; LANES]],
    totals: &mut [f64x4],
) -> &'a [Flush] {
    while let [flush, rest @ ..] = flushes
        && (flush.row as usize) < end_row
    {
        let sum = &mut sums[flush.feature as usize];
        *sum = add_compensated(&mut totals[flush.slot as usize], f64x4::from_array(*sum)).to_array();
        flushes = rest;
    }
    flushes
}

#[inline(never)]
pub fn dot(multipliers: &[f64x4], indices: &[u32], values: &[f64]) -> f64x4 {
    indices.iter().zip(values).map(|(&index, &value)| multipliers[index as usize] * f64x4::splat(value)).sum()
}

#[inline(never)]
pub fn dot_in_blocks(multipliers: &[f64x4], indices: &[u32], values: &[f64]) -> f64x4 {
    sum_in_blocks(indices.len(), |block| dot(multipliers, &indices[block.clone()], &values[block]))
}

#[inline(never)]
pub fn scatter_add(sums: &mut [[f64; LANES]], indices: &[u32], values: &[f64], coefficient: f64x4) {
    for (&index, &value) in indices.iter().zip(values) {
        let sum = &mut sums[index as usize];
        *sum = (f64x4::from_array(*sum) + coefficient * f64x4::splat(value)).to_array();
    }
}
