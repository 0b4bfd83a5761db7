//! The eigenvalues of a tridiagonal matrix by bisection, and each eigenvector by a twisted factorization in
//! O(n): Dhillon and Parlett's MRRR (DSTEMR), without its representation tree for tight clusters.
//!
//! The matrix is shifted to be barely positive definite. Its `L·D·Lᵀ` factors then determine even its
//! smallest eigenvalues to high relative accuracy, so independently computed eigenvectors are numerically
//! orthogonal.

use super::tridiagonal::Tridiagonal;
use crate::blas::level1;
use crate::matrix::{AsMatRef, MatMut, Matrix, Reborrow, ReborrowMut, Scratch};
use crate::matrix::{block_ranges, column, column_mut, zeros};
use crate::parallel::{self, DisjointBlocks, for_each_column_range};
use std::ops::{Add, Div, Mul, Range, Shl, Sub};
use std::simd::{Select, SimdElement, prelude::*};

/// The number of eigenvalues that are processed together, to hide the latency of division.
const LANES: usize = 8;
type Lanes = Simd<f64, LANES>;
type Bits = Simd<u64, LANES>;

/// A strict bound on every eigenvalue's magnitude (Gershgorin), since the scaled entries are below 2.
const SPECTRAL_BOUND: f64 = 8.0;
/// Added to each pivot to avoid a division by zero. It changes only a pivot that is exactly zero.
const PIVMIN: f64 = 1e-100;
const PIVMIN_F32: f32 = 1e-30;

/// One row of `L·D·Lᵀ`.
#[derive(Clone, Copy)]
struct LdlRow {
    pivot: f64,
    off_diagonal: f64,
    /// `off_diagonal² / pivot`, which this row adds to the next diagonal entry (LLD in LAPACK).
    schur_term: f64,
}

impl LdlRow {
    #[inline(always)]
    fn qds_step(&self, value: Lanes, upper_term: &mut Lanes) -> Lanes {
        let splat = Lanes::splat;
        stationary_qds_step(splat(self.pivot), splat(self.schur_term), splat(PIVMIN), value, upper_term)
    }
}

/// The factorization `T − shift·I = L·D·Lᵀ`, and its eigenvalues.
pub struct ShiftedLdl {
    rows: Vec<LdlRow>,
    shift: f64,
    /// The eigenvalues of the shifted matrix, in descending order.
    values: Vec<f64>,
}

impl ShiftedLdl {
    /// Returns `None` if the eigenvalues are too tightly clustered for this method.
    pub fn solve(matrix: &Tridiagonal) -> Option<Self> {
        let size = matrix.diagonal.len();
        let mut lower = -SPECTRAL_BOUND;
        let mut upper = SPECTRAL_BOUND;
        while upper - lower > 4.0 * f64::EPSILON * lower.abs().max(1.0) {
            let middle = (lower + upper) / 2.0;
            *(if factor_ldl(matrix, middle).all(|row| row.pivot > 0.0) { &mut lower } else { &mut upper }) =
                middle;
        }
        let shift = lower - 8.0 * f64::EPSILON;
        let rows: Vec<LdlRow> = factor_ldl(matrix, shift).collect();
        // Flush tiny values to zero, because subnormal `f32` intermediates are slow.
        let narrow = |value: f64| if value < 1e-18 { 0.0 } else { value as f32 };
        let rows_f32: Vec<_> = rows.iter().map(|row| [row.pivot, row.schur_term].map(narrow)).collect();
        let mut values = zeros(F32_LANES, size.div_ceil(F32_LANES));
        let group_count = values.ncols();
        let out = DisjointBlocks::new(values.as_mat_mut());
        let solve_group = |group: usize| {
            // SAFETY: each task borrows only column `group`.
            let out = column_mut(unsafe { out.block(0..F32_LANES, group..group + 1) }, 0);
            let first = group * F32_LANES;
            let estimates = bisect_f32(&rows_f32, first);
            for half in [0, LANES].into_iter().filter(|half| first + half < size) {
                let estimates = Lanes::from_array(std::array::from_fn(|lane| estimates[half + lane].into()));
                refine_eigenvalues(&rows, first + half, estimates).copy_to_slice(&mut out[half..]);
            }
        };
        parallel::for_each(group_count, &solve_group);
        let solved = Self { rows, shift, values: values.as_slice()[..size].to_vec() };
        let are_separated = solved.values.windows(2).all(|pair| pair[0] - pair[1] > 1e-10 * pair[0]);
        (are_separated && (0..size).map(|j| j - solved.find_cluster_start(j)).sum::<usize>() <= 32 * size)
            .then_some(solved)
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.values.iter().map(|value| value + self.shift)
    }

    /// Returns the first eigenvector that vector `index` must be reorthogonalized against. The inner product
    /// of two computed vectors is about ε over the relative gap between their eigenvalues.
    fn find_cluster_start(&self, index: usize) -> usize {
        let limit = self.values[index] * (1.0 + (4.0 / self.values.len() as f64).max(4e-3));
        self.values[..index].partition_point(|value| *value > limit)
    }

    /// Computes the unit eigenvectors of the first `count` eigenvalues.
    pub fn compute_vectors(&self, count: usize) -> Matrix {
        let size = self.rows.len();
        let mut vectors = zeros(size, count);
        for_each_column_range(vectors.as_mat_mut(), 200.0 * size as f64, &|range, mut out| {
            let mut workspace = Scratch::new(3 * LANES * size);
            for group in block_ranges(0..range.len(), LANES) {
                let values = Lanes::from_array(std::array::from_fn(|lane| {
                    self.values[(size - 1).min(range.start + group.start + lane)]
                }));
                solve_twisted(
                    &self.rows,
                    values,
                    &mut workspace,
                    out.rb_mut().subcols_mut(group.start, group.len()),
                );
            }
        });
        for j in 0..count {
            let (previous, rest) = vectors.as_mat_mut().split_at_col_mut(j);
            let current = column_mut(rest, 0);
            for other in (self.find_cluster_start(j)..j).map(|i| column(previous.rb(), i)) {
                level1::axpy(current, -level1::dot(current, other), other);
            }
            level1::scale(current, 1.0 / level1::norm(current));
        }
        vectors
    }
}

fn factor_ldl(matrix: &Tridiagonal, shift: f64) -> impl Iterator<Item = LdlRow> {
    let entries = matrix.diagonal.iter().zip(&matrix.off_diagonal);
    entries.scan(0.0, move |schur_term, (diagonal, &off_diagonal)| {
        let pivot = (diagonal - shift) - *schur_term;
        *schur_term = off_diagonal * off_diagonal / pivot;
        Some(LdlRow { pivot, off_diagonal, schur_term: *schur_term })
    })
}

/// Bisects on the bit patterns of positive floats, which are ordered like the floats. Starting from the lower
/// bound `start`, each step determines one of `bits`, from the most significant.
fn bisect<T, M, const N: usize>(
    start: Simd<T, N>,
    bits: Range<u32>,
    is_lower_bound: impl Fn(Simd<T, N>) -> M,
) -> Simd<T, N>
where
    T: SimdElement + From<u8> + Shl<u32, Output = T>,
    M: Select<Simd<T, N>>,
    Simd<T, N>: Add<Output = Simd<T, N>>,
{
    bits.rev().fold(start, |lower_bound, bit| {
        let midpoint = lower_bound + Simd::splat(T::from(1) << bit);
        is_lower_bound(midpoint).select(midpoint, lower_bound)
    })
}

/// A SIMD division handles twice as many `f32` lanes in the same time.
const F32_LANES: usize = 2 * LANES;
type LanesF32 = Simd<f32, F32_LANES>;

/// Estimates the eigenvalues from index `first` on, in descending order, to about six digits.
fn bisect_f32(rows: &[[f32; 2]], first: usize) -> [f32; F32_LANES] {
    const SEARCH_BITS: u32 = 29;
    let ascending_index =
        Simd::from_array(std::array::from_fn(|lane| rows.len() as i32 - 1 - (first + lane) as i32));
    let min_bits = Simd::splat((2.0 * SPECTRAL_BOUND as f32).to_bits() - (1 << SEARCH_BITS));
    let is_lower_bound =
        |bits| sturm_count_f32(rows, LanesF32::from_bits(bits)).cast::<i32>().simd_le(ascending_index);
    LanesF32::from_bits(bisect(min_bits, 3..SEARCH_BITS, is_lower_bound)).to_array()
}

/// [`sturm_count`] in `f32`, for rows given as `[pivot, schur_term]`. A wrong count costs only time.
#[inline(never)]
fn sturm_count_f32(rows: &[[f32; 2]], value: LanesF32) -> Simd<u32, F32_LANES> {
    let mut upper_term = LanesF32::splat(0.0);
    rows.iter().fold(Simd::splat(0), |count, &[pivot, schur_term]| {
        let splat = LanesF32::splat;
        count
            + (stationary_qds_step(
                splat(pivot),
                splat(schur_term),
                splat(PIVMIN_F32),
                value,
                &mut upper_term,
            )
            .to_bits()
                >> 31)
    })
}

/// Refines `estimates` to full precision by Newton's method, or by bisection if its result fails a Sturm
/// count.
fn refine_eigenvalues(rows: &[LdlRow], first: usize, estimates: Lanes) -> Lanes {
    let ascending_index =
        Simd::from_array(std::array::from_fn(|lane| rows.len() as i64 - 1 - (first + lane) as i64));
    let is_lower_bound =
        |bits: Bits| sturm_count(rows, Lanes::from_bits(bits)).cast::<i64>().simd_le(ascending_index);
    let brackets_eigenvalue = |center: Lanes, margin: u64| {
        let center = center.to_bits();
        let margin = Bits::splat(margin);
        let is_in_range = (center - margin).simd_lt(Bits::splat((2.0 * SPECTRAL_BOUND).to_bits()));
        let is_bracketed = is_in_range & is_lower_bound(center - margin) & !is_lower_bound(center + margin);
        (is_bracketed | ascending_index.simd_lt(Simd::splat(0))).all()
    };
    // Near another eigenvalue, three steps may be too few or may converge to the wrong one.
    let refined = (0..3).fold(estimates, |value, _| newton_step(rows, value));
    if brackets_eigenvalue(refined, 16) {
        return refined;
    }
    const SEARCH_BITS: u32 = 58;
    const ESTIMATE_ERROR_BITS: u32 = 36;
    let (start, bit_count) = match brackets_eigenvalue(estimates, 1 << ESTIMATE_ERROR_BITS) {
        true => (estimates.to_bits() - Bits::splat(1 << ESTIMATE_ERROR_BITS), ESTIMATE_ERROR_BITS + 1),
        false => (Bits::splat((2.0 * SPECTRAL_BOUND).to_bits() - (1 << SEARCH_BITS)), SEARCH_BITS),
    };
    Lanes::from_bits(bisect(start, 0..bit_count, is_lower_bound))
}

/// Takes one Newton step toward a zero of the determinant, which is the product of the pivots.
#[inline(never)]
fn newton_step(rows: &[LdlRow], value: Lanes) -> Lanes {
    let [mut upper_term, mut derivative, mut log_derivative] = [0.0; 3].map(Lanes::splat);
    for row in rows {
        let reciprocal = Lanes::splat(1.0) / row.qds_step(value, &mut upper_term);
        let term = (derivative - Lanes::splat(1.0)) * reciprocal;
        log_derivative += term;
        derivative = term * reciprocal * Lanes::splat(row.schur_term * row.pivot);
    }
    value - Lanes::splat(1.0) / log_derivative
}

/// Runs one step of the stationary qd transform of `L·D·Lᵀ − value·I` (dstqds), and returns its pivot.
/// `upper_term` carries the contribution of the previous rows.
#[inline(always)]
fn stationary_qds_step<V>(pivot: V, schur_term: V, pivmin: V, value: V, upper_term: &mut V) -> V
where
    V: Copy + Add<Output = V> + Sub<Output = V> + Mul<Output = V> + Div<Output = V>,
{
    let s = *upper_term - value;
    let shifted_pivot = (pivot + s) + pivmin;
    *upper_term = s * schur_term / shifted_pivot;
    shifted_pivot
}

/// Counts the eigenvalues below `value`, which is the number of negative pivots (DLANEG).
#[inline(never)]
fn sturm_count(rows: &[LdlRow], value: Lanes) -> Bits {
    let mut upper_term = Lanes::splat(0.0);
    rows.iter()
        .fold(Simd::splat(0), |count, row| count + (row.qds_step(value, &mut upper_term).to_bits() >> 63))
}

/// Computes unnormalized eigenvectors (DLAR1V): runs the stationary and progressive qd transforms from the
/// two ends, and solves outward from the twist index, where `|γ|` is smallest.
#[inline(never)]
fn solve_twisted(rows: &[LdlRow], value: Lanes, workspace: &mut [f64], mut out: MatMut<'_, f64>) {
    let size = rows.len();
    let (upper_terms, multipliers) = workspace.as_chunks_mut::<LANES>().0.split_at_mut(size);
    let (upper_multipliers, lower_multipliers) = multipliers.split_at_mut(size);
    let mut upper_term = Lanes::splat(0.0);
    for (i, row) in rows.iter().enumerate() {
        upper_terms[i] = upper_term.to_array();
        upper_multipliers[i] =
            (Lanes::splat(-row.off_diagonal) / row.qds_step(value, &mut upper_term)).to_array();
    }
    let mut min_gamma = Lanes::splat(f64::INFINITY);
    let mut twist_index = Simd::splat(0);
    // The last row's `schur_term` is zero, so the initial value is arbitrary.
    let mut p = Lanes::splat(1.0);
    for (i, row) in rows.iter().enumerate().rev() {
        let reciprocal = Lanes::splat(1.0) / ((Lanes::splat(row.schur_term) + p) + Lanes::splat(PIVMIN));
        lower_multipliers[i] = (Lanes::splat(-row.off_diagonal) * reciprocal).to_array();
        p = p * reciprocal * Lanes::splat(row.pivot) - value;
        let gamma = (Lanes::from_array(upper_terms[i]) + p).abs();
        let is_smaller = gamma.simd_lt(min_gamma);
        min_gamma = is_smaller.select(gamma, min_gamma);
        twist_index = is_smaller.select(Simd::splat(i as u64), twist_index);
    }
    for lane in 0..out.ncols() {
        let (before, rest) = column_mut(out.rb_mut(), lane).split_at_mut(twist_index[lane] as usize);
        let start = before.len();
        rest[0] = 1.0;
        write_cumulative_product(before.iter_mut().zip(&upper_multipliers[..start]).rev(), lane);
        write_cumulative_product(rest[1..].iter_mut().zip(&lower_multipliers[start..]), lane);
    }
}

/// Writes the cumulative product of the multipliers into zeroed entries, skipping negligible values.
fn write_cumulative_product<'a>(entries: impl Iterator<Item = (&'a mut f64, &'a [f64; LANES])>, lane: usize) {
    let mut last = 1.0f64;
    for (entry, multipliers) in entries {
        let next = last * multipliers[lane];
        if next.abs() + last.abs() < 1e-60 {
            break;
        }
        *entry = if next.abs() < 1e-19 { 0.0 } else { next };
        last = next;
    }
}
