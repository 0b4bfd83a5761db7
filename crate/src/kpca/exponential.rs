//! SIMD `exp` and `tanh`, accurate to a few ulps.

use crate::simd::multiply_add;
use std::simd::Select;
use std::simd::prelude::*;

/// The number of independent dependency chains, which hide the latency of Horner's rule.
pub const CHAINS: usize = 4;
pub type Lanes = [f64x2; CHAINS];

/// A Chebyshev fit of `(eʳ − 1 − r) / r²` for `|r| ≤ ln 2 / 2`, from the highest power down.
const POLYNOMIAL: [f64; 10] = [
    2.510038549551032e-08,
    2.7620088445409746e-07,
    2.7557268459997064e-06,
    2.4801521295954376e-05,
    0.00019841269863053618,
    0.0013888888917213717,
    0.008333333333330062,
    0.04166666666662413,
    0.16666666666666669,
    0.5000000000000001,
];
/// The Cody–Waite split of ln 2. The high part has so few bits that its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this constant rounds to an integer and leaves it, plus the exponent bias, in the low mantissa bits.
const ROUNDING_SHIFT: f64 = 6_755_399_441_055_744.0 + 1023.0;
/// Below this argument the result (1e-100) is flushed to zero, which keeps slow subnormal numbers out of
/// later products.
const MIN_ARGUMENT: f64 = -230.0;

/// Returns `(2ᵏ, p)` such that `eˣ = 2ᵏ · (1 + p)`, for `x ≤ 0`.
#[inline(always)]
fn reduce_and_evaluate(x: Lanes) -> (Lanes, Lanes) {
    let splat = f64x2::splat;
    let is_in_range = x.map(|x| x.simd_gt(splat(MIN_ARGUMENT)));
    let rounded = x.map(|x| multiply_add(x, splat(std::f64::consts::LOG2_E), splat(ROUNDING_SHIFT)));
    let r: Lanes = std::array::from_fn(|i| {
        let k = rounded[i] - splat(ROUNDING_SHIFT);
        let r = multiply_add(k, splat(-LN_2_LOW), multiply_add(k, splat(-LN_2_HIGH), x[i]));
        is_in_range[i].select(r, splat(0.0))
    });
    let mut sum = [splat(POLYNOMIAL[0]); CHAINS];
    for coefficient in &POLYNOMIAL[1..] {
        sum = std::array::from_fn(|i| multiply_add(sum[i], r[i], splat(*coefficient)));
    }
    (
        std::array::from_fn(|i| {
            is_in_range[i].select(f64x2::from_bits(rounded[i].to_bits() << 52), splat(0.0))
        }),
        std::array::from_fn(|i| multiply_add(sum[i], r[i] * r[i], r[i])),
    )
}

/// Computes `eˣ` for `x ≤ 0`.
#[inline(always)]
pub fn exp(x: Lanes) -> Lanes {
    let (power, expm1_reduced) = reduce_and_evaluate(x);
    std::array::from_fn(|i| multiply_add(power[i], expm1_reduced[i], power[i]))
}

#[inline(always)]
pub fn tanh(x: Lanes) -> Lanes {
    let (power, expm1_reduced) = reduce_and_evaluate(x.map(|x| x.abs() * f64x2::splat(-2.0)));
    std::array::from_fn(|i| {
        // Forming eˣ − 1 from the parts keeps it accurate near zero.
        let expm1 = multiply_add(power[i], expm1_reduced[i], power[i] - f64x2::splat(1.0));
        (expm1 / (expm1 + f64x2::splat(2.0))).copysign(x[i])
    })
}
