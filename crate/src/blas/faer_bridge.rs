//! The entry point through which faer's factorizations call our GEMM, by way of `patches/gemm`.

use super::microkernel::GemmScalars;
use crate::matrix::{MatMut, MatRef};
use gemm::GemmArguments;

/// # Safety
/// Each pointer must be valid for its shape and strides, and `out` must not overlap the others.
#[unsafe(no_mangle)]
unsafe fn scree_gemm(arguments: GemmArguments) {
    let GemmArguments { rows, cols, depth, out, left, right, beta, alpha } = arguments;
    // SAFETY: faer takes the pointers, shapes and strides from valid views, of which `out` is unique.
    let (out, left, right) = unsafe {
        (
            MatMut::from_raw_parts_mut(out.0, rows, cols, out.1, out.2),
            MatRef::from_raw_parts(left.0, rows, depth, left.1, left.2),
            MatRef::from_raw_parts(right.0, depth, cols, right.1, right.2),
        )
    };
    super::gemm(out, GemmScalars { beta, alpha }, left, right);
}
