//! The numerical core of scree. Each module uses only those declared above it.
//!
//! Matrices are column-major, so JavaScript's row-major data arrives with **one observation in each column**,
//! and components are returned as columns too.
//!
//! A `flops` value is a cost estimate: the number of floating-point operations that GEMM performs in the same
//! time. "The contract" is the documented accuracy contract, whose tolerances are in [`iterative::Accuracy`].
#![feature(portable_simd, stmt_expr_attributes)]

pub mod error;

pub mod simd;

pub mod matrix;

pub mod parallel;

pub mod blas;

pub mod factor;

pub mod iterative;

pub mod pca;

pub mod kpca;

#[cfg(target_arch = "wasm32")]
mod wasm;

#[cfg(test)]
mod testing;
