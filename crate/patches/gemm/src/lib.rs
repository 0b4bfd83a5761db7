//! The three items of the `gemm` crate that faer uses, forwarded to scree's GEMM.

use std::any::TypeId;

/// Ignored: scree's GEMM chooses its parallelism from the problem size.
pub enum Parallelism {
    None,
    Rayon(usize),
}

/// Returns the operation count below which faer should stay on one thread.
pub fn get_threading_threshold() -> usize {
    1 << 20
}

/// A matrix as its first entry, its row stride and its column stride.
pub struct Strided<Pointer>(pub Pointer, pub isize, pub isize);

/// The arguments of `out = alpha · left · right + beta · out`. If `beta` is zero, `out` is not read.
pub struct GemmArguments {
    pub rows: usize,
    pub cols: usize,
    pub depth: usize,
    pub out: Strided<*mut f64>,
    pub left: Strided<*const f64>,
    pub right: Strided<*const f64>,
    pub beta: f64,
    pub alpha: f64,
}

// Linked by name, because scree depends on faer and faer on this crate.
unsafe extern "Rust" {
    fn scree_gemm(arguments: GemmArguments);
}

/// # Safety
/// Each pointer must be valid for its shape and strides, and `dst` must not overlap the others.
#[allow(clippy::too_many_arguments, reason = "the signature is the gemm crate's")]
pub unsafe fn gemm<T: 'static>(
    rows: usize,
    cols: usize,
    depth: usize,
    dst: *mut T,
    dst_col_stride: isize,
    dst_row_stride: isize,
    read_dst: bool,
    lhs: *const T,
    lhs_col_stride: isize,
    lhs_row_stride: isize,
    rhs: *const T,
    rhs_col_stride: isize,
    // The `gemm` crate calls these two `alpha` and `beta`, the reverse of BLAS.
    rhs_row_stride: isize,
    beta: T,
    alpha: T,
    _conjugate_dst: bool,
    _conjugate_lhs: bool,
    _conjugate_rhs: bool,
    _parallelism: Parallelism,
) {
    assert!(TypeId::of::<T>() == TypeId::of::<f64>());
    // SAFETY: `T` is `f64`, as asserted, and the caller guarantees that the pointers are valid.
    unsafe {
        scree_gemm(GemmArguments {
            rows,
            cols,
            depth,
            out: Strided(dst.cast(), dst_row_stride, dst_col_stride),
            left: Strided(lhs.cast(), lhs_row_stride, lhs_col_stride),
            right: Strided(rhs.cast(), rhs_row_stride, rhs_col_stride),
            beta: if read_dst { std::mem::transmute_copy(&beta) } else { 0.0 },
            alpha: std::mem::transmute_copy(&alpha),
        });
    }
}
