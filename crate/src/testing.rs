//! Seeded generators and naive reference implementations, which share no arithmetic with the code under test.

use crate::iterative::Accuracy;
use crate::matrix::Matrix;
use fastrand::Rng;

pub const EPSILON: f64 = f64::EPSILON;

/// What the TypeScript passes at the default `tol` of 1e-6.
pub const DEFAULT_ACCURACY: Accuracy = Accuracy { residual: 5e-7, value: 5e-9, floor: 2e-14, noise: 0.0 };

/// Returns a matrix with entries uniform on (−1, 1).
pub fn random_matrix(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut rng = Rng::with_seed(seed);
    Matrix::from_fn(rows, cols, |_, _| 2.0 * rng.f64() - 1.0)
}

/// Returns a matrix of NaN for use as an output, which exposes an entry that is read too early or never
/// written.
pub fn nan_matrix(rows: usize, cols: usize) -> Matrix {
    Matrix::from_element(rows, cols, f64::NAN)
}

pub fn naive_product(left: &Matrix, right: &Matrix) -> Matrix {
    let (rows, depth) = left.shape();
    assert_eq!(depth, right.nrows());
    let left = left.as_slice();
    let mut out = vec![0.0; rows * right.ncols()];
    for j in 0..right.ncols() {
        let column = &mut out[j * rows..][..rows];
        for k in 0..depth {
            let factor = right[(k, j)];
            column.iter_mut().zip(&left[k * rows..]).for_each(|(sum, entry)| *sum += entry * factor);
        }
    }
    Matrix::from_vec(rows, right.ncols(), out)
}

/// Returns `matrix · diag(scales)`.
pub fn scale_columns(matrix: &Matrix, scales: &[f64]) -> Matrix {
    Matrix::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] * scales[j])
}

/// Returns the largest magnitude, or NaN if an entry is NaN.
pub fn max_abs_entry(matrix: &Matrix) -> f64 {
    matrix.iter().map(|value| value.abs()).max_by(f64::total_cmp).unwrap_or(0.0)
}

/// Returns `VᵀV − I`.
pub fn orthonormality_error(vectors: &Matrix) -> Matrix {
    naive_product(&vectors.transpose(), vectors) - Matrix::identity(vectors.ncols(), vectors.ncols())
}

fn apply_givens(matrix: &mut Matrix, first: usize, second: usize, angle: f64) {
    let rows = matrix.nrows();
    let (sin, cos) = angle.sin_cos();
    let (before, after) = matrix.as_mut_slice().split_at_mut(first.max(second) * rows);
    for (a, b) in before[first.min(second) * rows..][..rows].iter_mut().zip(after) {
        (*a, *b) = (cos * *a - sin * *b, sin * *a + cos * *b);
    }
}

/// Returns `matrix · Q` for a dense orthogonal `Q` that depends only on its size and `seed`. Rounds of Givens
/// rotations cost far less than a matrix product.
fn multiply_by_random_orthogonal(mut matrix: Matrix, seed: u64) -> Matrix {
    let mut order = (0..matrix.ncols()).collect::<Vec<_>>();
    let mut rng = Rng::with_seed(seed);
    for _ in 0..order.len().ilog2() + 3 {
        rng.shuffle(&mut order);
        for pair in order.as_chunks::<2>().0 {
            apply_givens(&mut matrix, pair[0], pair[1], 0.3 + rng.f64());
        }
    }
    matrix
}

/// Returns a diagonal matrix whose diagonal is `values`, padded with zeros.
pub fn diagonal(rows: usize, cols: usize, values: &[f64]) -> Matrix {
    Matrix::from_fn(rows, cols, |i, j| if i == j && i < values.len() { values[i] } else { 0.0 })
}

pub fn matrix_with_singular_values(rows: usize, cols: usize, values: &[f64], seed: u64) -> Matrix {
    multiply_by_random_orthogonal(
        multiply_by_random_orthogonal(diagonal(cols, rows, values), seed).transpose(),
        !seed,
    )
}

pub fn matrix_with_eigenvalues(values: &[f64], seed: u64) -> Matrix {
    let size = values.len();
    let matrix = multiply_by_random_orthogonal(
        multiply_by_random_orthogonal(diagonal(size, size, values), seed).transpose(),
        seed,
    );
    (matrix.transpose() + matrix) / 2.0
}

pub fn generate_values(length: usize, value: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..length).map(|index| value(index as f64)).collect()
}

pub fn sort_descending(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

/// Computes the singular values of a matrix with few columns, by the one-sided Jacobi method.
pub fn naive_singular_values(mut matrix: Matrix) -> Vec<f64> {
    let cols = matrix.ncols();
    for _ in 0..12 {
        for (i, j) in (0..cols).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let a = matrix.column(i);
            let b = matrix.column(j);
            let angle = 0.5 * (2.0 * a.dot(&b) / (b.norm_squared() - a.norm_squared())).atan();
            apply_givens(&mut matrix, i, j, if angle.is_nan() { 0.0 } else { angle });
        }
    }
    sort_descending(matrix.column_iter().map(|column| column.norm()).collect())
}

/// Runs `job` on a new pool of `threads` threads.
pub fn run_on_threads<R: Send>(threads: usize, job: impl FnOnce() -> R + Send) -> R {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(job)
}

pub fn assert_thread_count_invariant(case: &str, job: impl Fn() -> Vec<f64> + Sync) {
    let bits = |threads| run_on_threads(threads, &job).into_iter().map(f64::to_bits).collect::<Vec<_>>();
    let serial_bits = bits(1);
    for threads in [2, 5] {
        assert!(bits(threads) == serial_bits, "{case}: {threads} threads differ from one");
    }
}
