//! The Cholesky factorization, by faer.

use crate::blas::level1;
use crate::error::{Error, Result};
use crate::matrix::{AsMatRef, MatMut, Matrix};
use crate::parallel::{self, control};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, solve};

/// Overwrites the lower triangle of a positive definite matrix with its Cholesky factor `L` (DPOTRF).
pub fn cholesky_in_place(matrix: &mut Matrix) -> Result<()> {
    let parallelism = parallel::faer_parallelism(matrix.nrows());
    let workspace = factor::cholesky_in_place_scratch::<f64>(matrix.nrows(), parallelism, Default::default());
    let factored = factor::cholesky_in_place(
        matrix.as_mat_mut(),
        Default::default(),
        parallelism,
        MemStack::new(&mut MemBuffer::new(workspace)),
        Default::default(),
    );
    control::check_cancelled()?;
    factored.map(|_| ()).map_err(|_| Error::NotPositiveDefinite)
}

/// Overwrites `rhs` with `matrix⁻¹ · rhs`, given the lower triangle of a positive definite matrix (DPOSV).
pub fn solve_cholesky(mut matrix: Matrix, rhs: MatMut<'_, f64>) -> Result<()> {
    if !level1::all_finite(matrix.as_slice()) {
        return Err(Error::Overflow);
    }
    cholesky_in_place(&mut matrix)?;
    let parallelism = parallel::faer_parallelism(matrix.nrows());
    solve::solve_in_place(matrix.as_mat_ref(), rhs, parallelism, MemStack::new(&mut []));
    control::check_cancelled()
}
