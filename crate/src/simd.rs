//! The 128-bit SIMD vectors of the microkernel.

use bytemuck::Pod;
use std::ops::{Add, Mul, Sub};
use std::simd::prelude::*;

/// An element type of the microkernel's operands. Results are always widened to `f64`.
pub trait Element: Pod + Send + Sync {
    type Vector: Copy + Add<Output = Self::Vector> + Sub<Output = Self::Vector> + Mul<Output = Self::Vector>;
    const LANES: usize;

    fn narrow(value: f64) -> Self;
    /// # Safety
    /// `to` must be valid for writes of four elements.
    unsafe fn store_narrowed(to: *mut Self, values: [f64x2; 2]);
    fn splat(self) -> Self::Vector;
    /// Computes `a · b + c`, fused in the relaxed-SIMD binary if the processor has FMA.
    fn multiply_add(a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// Converts lanes `2 · pair` and `2 · pair + 1` to `f64`.
    fn widen(vector: Self::Vector, pair: usize) -> f64x2;
}

/// Returns the row count of the microkernel's tile (MR in BLIS).
pub const fn tile_rows<T: Element>() -> usize {
    2 * T::LANES
}

impl Element for f64 {
    type Vector = f64x2;
    const LANES: usize = 2;

    #[inline(always)]
    fn narrow(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    unsafe fn store_narrowed(to: *mut f64, values: [f64x2; 2]) {
        // SAFETY: the caller guarantees that four elements are writable at `to`.
        unsafe {
            store(to, values[0]);
            store(to.add(2), values[1]);
        }
    }

    #[inline(always)]
    fn splat(self) -> f64x2 {
        f64x2::splat(self)
    }

    #[inline(always)]
    fn multiply_add(a: f64x2, b: f64x2, c: f64x2) -> f64x2 {
        #[cfg(target_feature = "relaxed-simd")]
        return core::arch::wasm32::f64x2_relaxed_madd(a.into(), b.into(), c.into()).into();
        #[cfg(not(target_feature = "relaxed-simd"))]
        return a * b + c;
    }

    #[inline(always)]
    fn widen(vector: f64x2, _: usize) -> f64x2 {
        vector
    }
}

impl Element for f32 {
    type Vector = f32x4;
    const LANES: usize = 4;

    #[inline(always)]
    fn narrow(value: f64) -> f32 {
        value as f32
    }

    #[inline(always)]
    unsafe fn store_narrowed(to: *mut f32, [low, high]: [f64x2; 2]) {
        // The portable cast compiles to scalar instructions.
        #[cfg(target_arch = "wasm32")]
        let narrowed = {
            use core::arch::wasm32::{f32x4_demote_f64x2_zero as demote, i64x2_shuffle};
            i64x2_shuffle::<0, 2>(demote(low.into()), demote(high.into())).into()
        };
        #[cfg(not(target_arch = "wasm32"))]
        let narrowed = f32x4::from_array([low[0], low[1], high[0], high[1]].map(|value| value as f32));
        // SAFETY: the caller guarantees that four elements are writable at `to`, and the write is unaligned.
        unsafe { to.cast::<f32x4>().write_unaligned(narrowed) }
    }

    #[inline(always)]
    fn splat(self) -> f32x4 {
        f32x4::splat(self)
    }

    #[inline(always)]
    fn multiply_add(a: f32x4, b: f32x4, c: f32x4) -> f32x4 {
        #[cfg(target_feature = "relaxed-simd")]
        return core::arch::wasm32::f32x4_relaxed_madd(a.into(), b.into(), c.into()).into();
        #[cfg(not(target_feature = "relaxed-simd"))]
        return a * b + c;
    }

    #[inline(always)]
    fn widen(vector: f32x4, pair: usize) -> f64x2 {
        let low = if pair == 0 { vector } else { vector.rotate_elements_left::<2>() };
        // The portable cast compiles to scalar instructions.
        #[cfg(target_arch = "wasm32")]
        return core::arch::wasm32::f64x2_promote_low_f32x4(low.into()).into();
        #[cfg(not(target_arch = "wasm32"))]
        return f64x2::from_array([low[0].into(), low[1].into()]);
    }
}

#[inline(always)]
pub fn multiply_add(a: f64x2, b: f64x2, c: f64x2) -> f64x2 {
    f64::multiply_add(a, b, c)
}

/// Returns `a + b` and its rounding error (Knuth's two-sum), for scalars or vectors.
#[inline(always)]
pub fn two_sum<T: Copy + Add<Output = T> + Sub<Output = T>>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    let b_rounded = sum - a;
    (sum, (a - (sum - b_rounded)) + (b - b_rounded))
}

/// # Safety
/// `from` must be valid for reads of `T::LANES` elements.
#[inline(always)]
pub unsafe fn load<T: Element>(from: *const T) -> T::Vector {
    // SAFETY: the caller guarantees that the range is readable, and the read is unaligned.
    unsafe { from.cast::<T::Vector>().read_unaligned() }
}

/// # Safety
/// `to` must be valid for writes of two elements.
#[inline(always)]
pub unsafe fn store(to: *mut f64, vector: f64x2) {
    // SAFETY: the caller guarantees that the range is writable, and the write is unaligned.
    unsafe { to.cast::<f64x2>().write_unaligned(vector) }
}
