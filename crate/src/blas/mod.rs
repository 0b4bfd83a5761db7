//! BLAS routines, with standardization fused into the packing of their operands.

mod faer_bridge;
mod gemm;
mod gram_error;
pub mod level1;
pub mod microkernel;
mod pack;
pub mod symv;
mod syrk;

pub use self::gemm::{gemm, gemm_serial, matmul};
pub use gram_error::{GramError, Precision, estimate_gram_error};
pub use pack::Panels;
pub use syrk::{compute_gram, subtract_gemmt_lower, symmetrize_from_lower, syrk_lower};

#[cfg(test)]
mod tests;
