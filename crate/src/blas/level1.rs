//! Level 1 BLAS: operations on vectors.

use crate::simd::multiply_add;
use std::simd::prelude::*;

/// Returns `aᵀ · b` (DDOT).
#[inline(never)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_groups, a_rest) = a.as_chunks::<8>();
    let (b_groups, b_rest) = b[..a.len()].as_chunks::<8>();
    let mut sums = [f64x2::splat(0.0); 4];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for (i, sum) in sums.iter_mut().enumerate() {
            *sum = multiply_add(f64x2::from_slice(&a[2 * i..]), f64x2::from_slice(&b[2 * i..]), *sum);
        }
    }
    let total = ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum();
    a_rest.iter().zip(b_rest).fold(total, |total, (a, b)| total + a * b)
}

/// Returns the 2-norm. Unlike DNRM2 it does not scale, so the sum of squares must not overflow or underflow.
pub fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// Computes `y += alpha · x` (DAXPY).
#[inline(never)]
pub fn axpy(y: &mut [f64], alpha: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += alpha * x);
}

/// Computes `x *= alpha` (DSCAL).
#[inline(never)]
pub fn scale(x: &mut [f64], alpha: f64) {
    x.iter_mut().for_each(|value| *value *= alpha);
}

#[inline(never)]
pub fn all_finite(values: &[f64]) -> bool {
    // `0 · x` is zero for a finite `x`, and NaN otherwise.
    let (groups, rest) = values.as_chunks::<8>();
    let zero = f64x8::splat(0.0);
    let sums = groups.iter().fold(zero, |sums, group| sums + f64x8::from_array(*group) * zero);
    sums.reduce_sum() == 0.0 && rest.iter().all(|value| value.is_finite())
}
