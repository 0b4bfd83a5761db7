//! Dense factorizations.

mod cholesky;
mod divide_and_conquer;
mod eigh;
mod gram_schmidt;
mod householder;
mod qr;
mod svd;
mod tridiagonal;
mod twisted;
mod verify;

pub use cholesky::{cholesky_in_place, solve_cholesky};
pub use eigh::{EIGENVALUE_ERROR, Eigen, Eigenproblem, eigh, estimate_eigh_flops};
pub use gram_schmidt::orthonormalize;
pub use qr::compute_tsqr;
pub use svd::{Svd, svd};

#[cfg(test)]
mod tests;
