//! faer's divide-and-conquer eigensolver (as DSTEDC), for tridiagonal matrices with clustered eigenvalues.

use super::tridiagonal::Tridiagonal;
use super::{Eigen, verify};
use crate::error::{Error, Result};
use crate::matrix::{AsMatRef, zeros};
use crate::parallel::{self, control};
use faer::diag::{DiagMut, DiagRef};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, SelfAdjointEvdParams};

const RECURSION_THRESHOLD: usize = 16;

/// Computes all eigenpairs. `matrix` must have a norm near 1, which faer's deflation test assumes.
pub fn solve(matrix: &Tridiagonal) -> Result<Eigen> {
    let size = matrix.diagonal.len();
    let mut values = vec![0.0; size];
    let mut vectors = zeros(size, size);
    // If divide and conquer fails, the unreachable threshold selects QR iteration.
    for recursion_threshold in [RECURSION_THRESHOLD, usize::MAX] {
        let params = SelfAdjointEvdParams { recursion_threshold, ..faer::Auto::<f64>::auto() }.into();
        let converged = evd::tridiagonal_self_adjoint_evd(
            DiagRef::from_slice(&matrix.diagonal),
            DiagRef::from_slice(&matrix.off_diagonal),
            DiagMut::from_slice_mut(&mut values),
            Some(vectors.as_mat_mut()),
            parallel::faer_parallelism(size),
            // faer documents no workspace size for this function. It uses two square matrices and twelve
            // vectors.
            MemStack::new(&mut MemBuffer::new(faer::linalg::temp_mat_scratch::<f64>(size, 2 * size + 32))),
            params,
        );
        control::check_cancelled()?;
        if converged.is_ok() && verify::are_eigenpairs(&values, vectors.as_mat_ref(), &|x| matrix.apply(x)) {
            return Ok(Eigen::from_unsorted(&values, &vectors));
        }
    }
    Err(Error::NoConvergence)
}
