//! Kernel functions, each an elementwise function of a pairwise metric.

use super::exponential::{self, CHAINS, Lanes};
use crate::blas::level1;
use crate::matrix::{Operand, Scratch, column, max_abs};
use crate::simd::multiply_add;
use std::simd::prelude::*;

/// The quantity that is computed for each pair of points.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum PairwiseMetric {
    Dot,
    SquaredDistance,
    ManhattanDistance,
}

/// The function that maps the metric `x` to the kernel value.
#[repr(u32)]
#[derive(Clone, Copy, Debug)]
pub enum ElementwiseFunction {
    Identity,
    /// `exp(−gamma · x)`
    Exp,
    /// `tanh(gamma · x + coef0)`
    Tanh,
    /// `(gamma · x + coef0) ^ degree`
    Power,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub metric: PairwiseMetric,
    pub elementwise: ElementwiseFunction,
    pub gamma: f64,
    pub coef0: f64,
    pub degree: f64,
}

#[inline(always)]
fn integer_power(base: Lanes, degree: u32) -> Lanes {
    let mut power = [f64x2::splat(1.0); CHAINS];
    for bit in (0..u32::BITS - degree.leading_zeros()).rev() {
        power = power.map(|power| power * power);
        if degree >> bit & 1 == 1 {
            power = std::array::from_fn(|i| power[i] * base[i]);
        }
    }
    power
}

#[inline(never)]
fn map_lanes(values: &mut [f64], function: impl Fn(Lanes) -> Lanes) {
    let (groups, rest) = values.as_chunks_mut::<{ 2 * CHAINS }>();
    let mut padded = [[0.0; 2 * CHAINS]];
    padded[0][..rest.len()].copy_from_slice(rest);
    for part in [groups, &mut padded[..rest.len().min(1)]] {
        for group in part {
            let mapped = function(std::array::from_fn(|i| f64x2::from_slice(&group[2 * i..])));
            (0..CHAINS).for_each(|i| mapped[i].copy_to_slice(&mut group[2 * i..]));
        }
    }
    rest.copy_from_slice(&padded[0][..rest.len()]);
}

impl Kernel {
    /// Replaces each metric in `values` by its kernel value.
    pub fn apply_elementwise(self, values: &mut [f64]) {
        let Self { gamma, coef0, degree, .. } = self;
        let affine = move |x: f64x2| multiply_add(x, f64x2::splat(gamma), f64x2::splat(coef0));
        match self.elementwise {
            ElementwiseFunction::Identity => {}
            ElementwiseFunction::Exp => {
                map_lanes(values, |x| exponential::exp(x.map(|x| x * f64x2::splat(-gamma))))
            }
            ElementwiseFunction::Tanh => map_lanes(values, |x| exponential::tanh(x.map(affine))),
            ElementwiseFunction::Power if degree == (degree as u32).into() => {
                map_lanes(values, |x| integer_power(x.map(affine), degree as u32));
            }
            ElementwiseFunction::Power => {
                values.iter_mut().for_each(|x| *x = (gamma * *x + coef0).powf(degree))
            }
        }
    }

    /// Returns the sum of `k(x, x)` over `points`, and a bound on `|k(x, y)|` among them.
    pub fn compute_trace_and_bound(self, points: Operand<'_>) -> (f64, f64) {
        let mut buffer = Scratch::new(points.rows());
        let mut diagonal = vec![0.0; points.cols()];
        if self.metric == PairwiseMetric::Dot {
            for (index, squared_norm) in diagonal.iter_mut().enumerate() {
                let point = column(points.slice_cols(index..index + 1).contiguous(&mut buffer), 0);
                *squared_norm = level1::dot(point, point);
            }
        }
        // By Cauchy–Schwarz `|x·y| ≤ max ‖x‖²`, and each function's magnitude is largest at an endpoint of
        // that range.
        let max_squared_norm = max_abs(&diagonal);
        let mut endpoints = [max_squared_norm, -max_squared_norm];
        self.apply_elementwise(&mut endpoints);
        self.apply_elementwise(&mut diagonal);
        (diagonal.iter().sum(), endpoints[0].abs().max(endpoints[1].abs()))
    }
}
