//! Each feature's mean and centered 2-norm, by the shifted one-pass algorithm, which avoids cancellation.

use crate::error::Result;
use crate::matrix::{
    MatRef, Matrix, STREAM_COUNT, Scratch, block_ranges, column, get_power_of_two_scale,
    group_column_streams, partition_range,
};
use crate::parallel::{self, control};
use crate::simd::{load, multiply_add, store, two_sum};
use std::simd::prelude::*;

/// Writes each feature's mean, the rounding error of that mean, and the 2-norm of its deviations. Without
/// `center` the mean is taken as zero. A feature with a non-finite entry gets a non-finite norm.
pub fn compute_column_statistics(
    data: MatRef<'_, f64>,
    center: bool,
    [mean, remainder, norm]: [&mut [f64]; 3],
) -> Result<()> {
    let feature_count = data.nrows();
    let count = data.ncols() as f64;
    let shift = if center { estimate_mean(data) } else { vec![0.0; feature_count] };
    let mut factor = vec![1.0; feature_count];
    let mut sums = compute_power_sums(data, &shift, &factor);
    let squares_are_safe = |abs_sum: f64| abs_sum == 0.0 || (1e-120..1e120).contains(&abs_sum);
    if !(0..feature_count).all(|i| squares_are_safe(sums[(i, ABS_SUM)])) {
        factor = (0..feature_count).map(|i| get_power_of_two_scale(sums[(i, ABS_SUM)])).collect();
        sums = compute_power_sums(data, &shift, &factor);
    }
    for i in 0..feature_count {
        let offset = if center { sums[(i, SUM)] / count } else { 0.0 };
        let squares = sums[(i, SQUARE_SUM)] - count * offset * offset;
        norm[i] = if squares < 0.0 { 0.0 } else { squares.sqrt() / factor[i] };
        (mean[i], remainder[i]) = two_sum(shift[i], offset / factor[i]);
    }
    control::check_cancelled()
}

/// Returns the mean of a sample of observations. It is exact for a constant feature, which then centers to
/// exactly zero.
fn estimate_mean(data: MatRef<'_, f64>) -> Vec<f64> {
    let count = data.ncols().div_ceil(16).min(32);
    let first = column(data, 0);
    let mut mean = first.to_vec();
    for sample in 1..count {
        let observation = column(data, sample * (data.ncols() / count));
        for ((mean, value), first) in mean.iter_mut().zip(observation).zip(first) {
            *mean += (value - first) * (1.0 / count as f64);
        }
    }
    mean
}

const SUM: usize = 0;
const SQUARE_SUM: usize = 1;
const ABS_SUM: usize = 2;

/// Returns each feature's sum, sum of squares and sum of magnitudes of `(x − shift) · factor`, as three
/// columns.
fn compute_power_sums(data: MatRef<'_, f64>, shift: &[f64], factor: &[f64]) -> Matrix {
    /// Blocked summation limits the growth of the rounding error over millions of rows.
    const BLOCK_LENGTH: usize = 256;
    let (feature_count, observation_count) = data.shape();
    let count = parallel::choose_task_count(
        8.0 * feature_count as f64 * observation_count as f64,
        (observation_count / 64).min(32),
    );
    parallel::sum_matrices(feature_count, 3, count, &|index, total| {
        let mut block_sums = Scratch::new(3 * feature_count);
        for range in
            block_ranges(partition_range(observation_count, count, index, STREAM_COUNT), BLOCK_LENGTH)
        {
            block_sums.fill(0.0);
            accumulate_block(data.get(.., range), shift, factor, &mut block_sums);
            crate::blas::level1::axpy(total, 1.0, &block_sums);
        }
    })
}

#[inline(never)]
fn accumulate_block(data: MatRef<'_, f64>, shift: &[f64], factor: &[f64], sums: &mut [f64]) {
    let (groups, rest) = group_column_streams(data);
    groups.for_each(|(first, step)| {
        accumulate_observations::<STREAM_COUNT>(data, [first, step], shift, factor, sums)
    });
    rest.for_each(|first| accumulate_observations::<1>(data, [first, 0], shift, factor, sums));
}

#[inline(always)]
fn accumulate_observations<const N: usize>(
    data: MatRef<'_, f64>,
    [first, step]: [usize; 2],
    shift: &[f64],
    factor: &[f64],
    sums: &mut [f64],
) {
    let feature_count = shift.len();
    assert!(factor.len() == feature_count && sums.len() == 3 * feature_count);
    assert!(data.nrows() == feature_count && first + (N - 1) * step < data.ncols() && data.row_stride() == 1);
    let start = data.ptr_at(0, first);
    let step = step as isize * data.col_stride();
    let sums = sums.as_mut_ptr();
    // `read` and `write` access features `i` and `i + 1`, or only the last one of an odd count.
    let add = #[inline(always)]
    |i: usize, read: fn(*const f64) -> f64x2, write: fn(*mut f64, f64x2)| {
        let targets = [SUM, SQUARE_SUM, ABS_SUM].map(|sum| sums.wrapping_add(sum * feature_count + i));
        let shift = read(shift.as_ptr().wrapping_add(i));
        let factor = read(factor.as_ptr().wrapping_add(i));
        let [mut sum, mut squares, mut abs_sum] = targets.map(|target| read(target));
        for j in 0..N as isize {
            let deviation = (read(start.wrapping_offset(j * step).wrapping_add(i)) - shift) * factor;
            sum += deviation;
            squares = multiply_add(deviation, deviation, squares);
            abs_sum += deviation.abs();
        }
        targets.into_iter().zip([sum, squares, abs_sum]).for_each(|(target, value)| write(target, value));
    };
    for pair in 0..feature_count / 2 {
        // SAFETY: the shapes were checked, and features `2 · pair` and `2 · pair + 1` exist.
        unsafe { add(2 * pair, |from| load(from), |to, value| store(to, value)) }
    }
    if feature_count % 2 == 1 {
        // SAFETY: the shapes were checked, and only the last feature is touched.
        unsafe { add(feature_count - 1, |from| f64x2::splat(from.read()), |to, value| to.write(value[0])) }
    }
}
