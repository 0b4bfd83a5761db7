//! Randomized verification of a decomposition (Freivalds' check).
//!
//! A matrix identity is tested on one random vector, at the cost of a few matrix-vector products.

use crate::blas::level1;
use crate::matrix::{MatRef, column, fill_random, max_abs};

pub fn random_unit_vector(length: usize) -> Vec<f64> {
    let mut values = vec![0.0; length];
    fill_random(&mut values, &mut fastrand::Rng::with_seed(1));
    let norm = level1::norm(&values);
    level1::scale(&mut values, 1.0 / norm);
    values
}

/// Returns `matrix · diag(scales) · x` (DGEMV).
pub fn multiply_vector(matrix: MatRef<'_, f64>, scales: Option<&[f64]>, x: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; matrix.nrows()];
    for (j, weight) in x.iter().enumerate() {
        level1::axpy(&mut sum, weight * scales.map_or(1.0, |scales| scales[j]), column(matrix, j));
    }
    sum
}

/// Returns whether two vectors of norm about `scale` differ by at most a backward stable algorithm's rounding
/// error.
pub fn are_close(mut a: Vec<f64>, b: &[f64], scale: f64) -> bool {
    level1::axpy(&mut a, -1.0, b);
    level1::norm(&a) <= (200.0 + 4.0 * (a.len() as f64).sqrt()) * f64::EPSILON * scale
}

pub fn is_orthonormal(matrix: MatRef<'_, f64>) -> bool {
    let x = random_unit_vector(matrix.ncols());
    let product = multiply_vector(matrix, None, &x);
    are_close((0..matrix.ncols()).map(|j| level1::dot(column(matrix, j), &product)).collect(), &x, 1.0)
}

/// Returns whether `vectors` are orthonormal eigenvectors of `apply` for the leading entries of its spectrum
/// `values`.
pub fn are_eigenpairs(values: &[f64], vectors: MatRef<'_, f64>, apply: &dyn Fn(&[f64]) -> Vec<f64>) -> bool {
    let x = random_unit_vector(vectors.ncols());
    let product = apply(&multiply_vector(vectors, None, &x));
    are_close(product, &multiply_vector(vectors, Some(values), &x), max_abs(values))
        && is_orthonormal(vectors)
}
