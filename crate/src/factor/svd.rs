//! The singular value decomposition by faer, after a QR factorization if the matrix is tall (Chan's R-SVD).
//!
//! nalgebra's SVD must not be used: with vectors it is wrong on matrices as simple as all ones.

use super::householder::{Direction, apply_reflectors};
use super::{qr, verify};
use crate::error::{Error, Result};
use crate::matrix::{AsMatRef, Matrix, scale_to_unit, zeros};
use crate::parallel::{self, control};
use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::svd::{self as faer_svd, ComputeSvdVectors::Thin, SvdParams};

/// `matrix = left · diag(values) · rightᵀ`, with the largest value first.
pub struct Svd {
    pub left: Matrix,
    pub values: Vec<f64>,
    pub right: Matrix,
}

/// Computes the thin SVD of a matrix with at least as many rows as columns (as DGESDD).
pub fn svd(mut matrix: Matrix) -> Result<Svd> {
    let (rows, cols) = matrix.shape();
    assert!(rows >= cols);
    let factor = scale_to_unit(matrix.as_mut_slice());
    let mut result = if 2 * rows < 3 * cols {
        svd_without_qr(&matrix)?
    } else {
        let taus = qr::factor_in_place(matrix.as_mat_mut());
        let r_svd = svd_without_qr(&qr::extract_r_factor(&matrix))?;
        let mut left = zeros(rows, cols);
        left.as_mat_mut().subrows_mut(0, cols).copy_from(r_svd.left.as_mat_ref());
        apply_reflectors(matrix.as_mat_ref(), &taus, Direction::Forward, left.as_mat_mut());
        Svd { left, ..r_svd }
    };
    result.values.iter_mut().for_each(|value| *value /= factor);
    control::check_cancelled().map(|()| result)
}

fn svd_without_qr(matrix: &Matrix) -> Result<Svd> {
    const RECURSION_THRESHOLD: usize = 32;
    let (rows, cols) = matrix.shape();
    let mut result = Svd { left: zeros(rows, cols), values: vec![0.0; cols], right: zeros(cols, cols) };
    let parallelism = parallel::faer_parallelism(cols);
    // If divide and conquer fails, the unreachable threshold selects QR iteration.
    for recursion_threshold in [RECURSION_THRESHOLD, usize::MAX] {
        let params = SvdParams { recursion_threshold, ..faer::Auto::<f64>::auto() };
        let workspace = faer_svd::svd_scratch::<f64>(rows, cols, Thin, Thin, parallelism, params.into());
        let converged = faer_svd::svd(
            matrix.as_mat_ref(),
            DiagMut::from_slice_mut(&mut result.values),
            Some(result.left.as_mat_mut()),
            Some(result.right.as_mat_mut()),
            parallelism,
            MemStack::new(&mut MemBuffer::new(workspace)),
            params.into(),
        );
        control::check_cancelled()?;
        sort_descending(&mut result);
        if converged.is_ok() && verify_svd(matrix, &result) {
            return Ok(result);
        }
    }
    Err(Error::NoConvergence)
}

/// Sorts the singular triplets.
/// faer's divide and conquer can leave deflated values out of order, as it does for all ones at 32 × 32.
fn sort_descending(Svd { left, values, right }: &mut Svd) {
    for index in 0..values.len() {
        let largest =
            (index..values.len()).fold(index, |best, i| if values[i] > values[best] { i } else { best });
        values.swap(index, largest);
        left.swap_columns(index, largest);
        right.swap_columns(index, largest);
    }
}

fn verify_svd(matrix: &Matrix, Svd { left, values, right }: &Svd) -> bool {
    let x = verify::random_unit_vector(values.len());
    let product = verify::multiply_vector(
        matrix.as_mat_ref(),
        None,
        &verify::multiply_vector(right.as_mat_ref(), None, &x),
    );
    verify::are_close(product, &verify::multiply_vector(left.as_mat_ref(), Some(values), &x), values[0])
        && verify::is_orthonormal(left.as_mat_ref())
        && verify::is_orthonormal(right.as_mat_ref())
}
