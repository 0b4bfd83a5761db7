use super::solver::EIGENVALUE_ERROR;
use super::{CsrMatrix, MAX_SUM_LENGTH, Solution, StandardizedCsr, solve};
use crate::iterative::{EigensolverOptions, Operator};
use crate::matrix::{AsMatRef, Matrix, Standardization};
use crate::testing::DEFAULT_ACCURACY;
use std::f64::consts::PI;

/// Calls `test` with the uncentered matrix whose rows are `get_row(0..row_count)`.
fn with_matrix(
    row_count: usize,
    feature_count: usize,
    get_row: impl Fn(usize) -> Vec<(usize, f64)>,
    test: impl FnOnce(&StandardizedCsr<'_>),
) {
    let mut values = Vec::new();
    let mut indices = Vec::new();
    let mut indptr = vec![0];
    for row in 0..row_count {
        for (feature, value) in get_row(row) {
            indices.push(feature as u32);
            values.push(value);
        }
        indptr.push(values.len() as u32);
    }
    let zeros = vec![0.0; feature_count];
    let ones = vec![1.0; feature_count];
    let csr = CsrMatrix { values: &values, indices: &indices, indptr: &indptr, weights: &[] };
    test(&StandardizedCsr::new(csr, Standardization { mean: &zeros, remainder: &zeros, factor: &ones }));
}

fn create_options(count: usize) -> EigensolverOptions {
    EigensolverOptions { count, accuracy: DEFAULT_ACCURACY, seed: 1 }
}

#[test]
fn product_error_does_not_grow_with_the_shape() {
    for (row_count, row_length) in [(300_000, 1), (3, 100_000), (900, 700)] {
        for value in [0.1, 1.0 / 3.0, 0.7] {
            // Three diagonal blocks of equal entries, so that no feature is dense.
            let get_row = |row: usize| (0..row_length).map(|j| (row % 3 * row_length + j, value)).collect();
            with_matrix(row_count, 3 * row_length, get_row, |data| {
                let products = data.apply(Matrix::from_element(data.size(), 1, 1.0).as_mat_ref());
                let expected = (row_count / 3 * row_length) as f64 * value * value;
                let error = products.iter().map(|actual| (actual / expected - 1.0).abs()).fold(0.0, f64::max);
                assert!(
                    error <= MAX_SUM_LENGTH as f64 * f64::EPSILON,
                    "{row_count} rows of {value}: {error}"
                );
            });
        }
    }
}

#[test]
fn eigenvalue_error_is_within_the_bound() {
    // Rows (a, b) and (b, a) on 130 features each have the eigenvectors (1, 1) and (1, −1).
    const HALF: usize = 130;
    for (row_count, a) in [(128, 0.1), (4000, 1.0 / 3.0), (4000, 0.7)] {
        let b = a * 1.004;
        let get_row = |row: usize| (0..2 * HALF).map(|j| (j, [a, b][(row + j / HALF) % 2])).collect();
        with_matrix(row_count, 2 * HALF, get_row, |data| {
            let Ok(Solution::Converged(eigen)) = solve(data, create_options(2), f64::INFINITY) else {
                panic!("{row_count} rows of {a}: an eigenvalue ratio of 4e-6 must be accepted");
            };
            let expected = [a + b, a - b].map(|entry| (row_count * HALF / 2) as f64 * entry * entry);
            for (actual, value) in eigen.values.iter().zip(expected) {
                let error = (actual - value).abs() / expected[0];
                assert!(error <= EIGENVALUE_ERROR, "{row_count} rows of {a}: {error}");
            }
        });
    }
}

#[test]
fn clustered_eigenvalues_converge_or_stall_at_the_limit() {
    // The incidence matrix of a path on n vertices has the singular values 2 cos(π k / 2n).
    const VERTEX_COUNT: usize = 2000;
    with_matrix(
        VERTEX_COUNT - 1,
        VERTEX_COUNT,
        |row| vec![(row, 1.0), (row + 1, -1.0)],
        |data| {
            assert!(matches!(solve(data, create_options(2), 1e6), Ok(Solution::Stalled)));
            let Ok(Solution::Unverified(vectors)) = solve(data, create_options(2), f64::INFINITY) else {
                panic!("the filtered solver must converge");
            };
            let products = data.apply(vectors.as_mat_ref());
            for k in 0..2 {
                let expected = (2.0 * (PI * (k + 1) as f64 / (2 * VERTEX_COUNT) as f64).cos()).powi(2);
                let residual = (products.column(k) - vectors.column(k) * expected).norm();
                assert!(residual <= 5e-9 * expected, "eigenvector {k}: {residual}");
            }
        },
    );
}
