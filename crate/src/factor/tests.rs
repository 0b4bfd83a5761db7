//! Tests in LAPACK's style: generated matrix families, and residuals in units of `n·ε·‖A‖`.

use super::{Svd, compute_tsqr, eigh, orthonormalize, svd};
use crate::matrix::{AsMatRef, Matrix, Operand, zeros};
use crate::testing::*;

const MAX_ERROR_RATIO: f64 = 50.0;

struct Case {
    family: String,
    matrix: Matrix,
    /// The exact spectrum, if it is known.
    values: Option<Vec<f64>>,
    /// The decomposition receives `matrix · scale`. The checks use `matrix`, since squares of the scaled
    /// entries overflow.
    scale: f64,
}

fn generate_cases(rows: usize, cols: usize, symmetric: bool, seed: u64) -> Vec<Case> {
    let mut cases = Vec::new();
    let last = (cols.max(2) - 1) as f64;
    let mut add = |family: &str, matrix: Matrix, values: Option<Vec<f64>>, scale: f64| {
        let family = format!("{rows} x {cols}, seed {seed}, {family}, scale {scale:e}");
        cases.push(Case { family, matrix, values: values.map(sort_descending), scale });
    };
    let sign = |i: f64| if symmetric && i % 3.0 == 1.0 { -1.0 } else { 1.0 };
    let spectra = [
        ("identity", vec![1.0; cols]),
        ("integers", generate_values(cols, |i| cols as f64 - i)),
        ("arithmetic", generate_values(cols, |i| sign(i) * (1.0 - i / last * (1.0 - EPSILON)))),
        ("geometric", generate_values(cols, |i| sign(i) * EPSILON.powf(i / last))),
        ("clustered low", generate_values(cols, |i| sign(i) * if i == 0.0 { 1.0 } else { EPSILON })),
        ("clustered high", generate_values(cols, |i| sign(i) * if i == last { EPSILON } else { 1.0 })),
        ("close", generate_values(cols, |i| 1.0 + i * 1e-14)),
        ("half rank", generate_values(cols, |i| if 2.0 * i < last { 1.0 + i % 2.0 } else { 0.0 })),
    ];
    for (name, values) in spectra {
        let dense = match symmetric {
            true => matrix_with_eigenvalues(&values, seed),
            false => matrix_with_singular_values(rows, cols, &values, seed),
        };
        add(&format!("diagonal {name}"), diagonal(rows, cols, &values), Some(values.clone()), 1.0);
        for &scale in if name == "arithmetic" { &[1.0, 1e300, 1e-290][..] } else { &[1.0] } {
            add(name, dense.clone(), Some(values.clone()), scale);
        }
    }
    add("zero", zeros(rows, cols), Some(vec![0.0; cols]), 1.0);
    let rank_one_values =
        generate_values(cols, |i| if i == 0.0 { ((rows * cols) as f64).sqrt() } else { 0.0 });
    add("all ones", Matrix::from_element(rows, cols, 1.0), Some(rank_one_values), 1.0);

    let uniform = random_matrix(rows, cols, seed);
    let banded = |entry: &dyn Fn(usize, usize) -> f64| {
        Matrix::from_fn(rows, cols, |i, j| if j == i || j == i + 1 { entry(i, j) } else { 0.0 })
    };
    let unknown_spectra = [
        ("graded bidiagonal", banded(&|i, j| EPSILON.powf(2.0 * uniform[(i, j)].abs()))),
        ("Wilkinson", banded(&|i, j| if i == j { (i as f64 - last / 2.0).abs() / 2.0 } else { 1.0 })),
        (
            "sparse with repeats",
            Matrix::from_fn(rows, cols, |i, j| f64::from(uniform[(i / 2, j / 2)] > 0.85)),
        ),
        ("random", uniform.clone()),
    ];
    for (name, matrix) in unknown_spectra {
        add(name, if symmetric { matrix.transpose() + matrix } else { matrix }, None, 1.0);
    }
    cases
}

impl Case {
    fn assert_small(&self, quantity: &str, error: f64, norm: f64) {
        let unit = norm * self.matrix.nrows() as f64 * EPSILON;
        assert!(
            error <= MAX_ERROR_RATIO * unit,
            "{}: {quantity} is off by {:.1} units",
            self.family,
            error / unit
        );
    }

    fn check(&self, left: &Matrix, values: &[f64], right: &Matrix) {
        let values: Vec<f64> = values.iter().map(|value| value / self.scale).collect();
        assert!(values.is_sorted_by(|a, b| a >= b), "{}: out of order", self.family);
        let reconstruction = naive_product(&scale_columns(left, &values), &right.transpose());
        self.assert_small("the product", (reconstruction - &self.matrix).norm(), self.matrix.norm());
        self.assert_small("the left basis", orthonormality_error(left).norm(), 1.0);
        if left != right {
            self.assert_small("the right basis", orthonormality_error(right).norm(), 1.0);
        }
        let norm = values[0].max(-values[values.len() - 1]);
        for (actual, expected) in values.iter().zip(self.values.iter().flatten()) {
            self.assert_small("a value", (actual - expected).abs(), norm);
        }
    }

    fn check_eigh(&self) {
        let mut lower = &self.matrix * self.scale;
        lower.fill_upper_triangle(0.0, 1);
        let solved = eigh(lower, self.matrix.nrows());
        let solved = solved.unwrap_or_else(|error| panic!("{}: {error:?}", self.family));
        self.check(&solved.vectors, &solved.values, &solved.vectors);
    }

    fn check_svd(&self) {
        let solved = svd(&self.matrix * self.scale);
        let Svd { left, values, right } = solved.unwrap_or_else(|error| panic!("{}: {error:?}", self.family));
        assert!(values.iter().all(|value| *value >= 0.0), "{}: a negative value", self.family);
        self.check(&left, &values, &right);
    }
}

#[test]
fn eigh_is_accurate_on_each_family() {
    for size in (1..=35).chain([48, 64, 65, 66, 95, 96, 129, 162]) {
        run_on_threads(1, || generate_cases(size, size, true, size as u64).iter().for_each(Case::check_eigh));
    }
}

#[test]
fn svd_is_accurate_on_each_family() {
    let square = (1..=35).chain([64, 65, 95, 96, 129]).map(|size| (size, size));
    let tall = [(2, 1), (5, 3), (40, 16), (40, 17), (49, 33), (50, 33), (89, 60), (200, 133), (300, 7)];
    for (rows, cols) in square.chain(tall) {
        run_on_threads(1, || generate_cases(rows, cols, false, rows as u64).iter().for_each(Case::check_svd));
    }
}

#[test]
fn svd_is_accurate_on_all_ones_of_every_shape() {
    for (rows, cols) in (1..=30).flat_map(|rows| (1..=rows).map(move |cols| (rows, cols))) {
        let values = Some(vec![((rows * cols) as f64).sqrt()]);
        let matrix = Matrix::from_element(rows, cols, 1.0);
        Case { family: format!("{rows} x {cols}, all ones"), matrix, values, scale: 1.0 }.check_svd();
    }
}

/// The size is large enough for four tasks in the tridiagonal reduction, and for the wider reflector blocks.
#[test]
fn eigh_is_accurate_on_a_large_matrix() {
    let values = generate_values(642, |i| 1.0 - i / 400.0);
    let matrix = matrix_with_eigenvalues(&values, 1);
    Case { family: "642 x 642, seed 1, even".into(), matrix, values: Some(values), scale: 1.0 }.check_eigh();
}

#[test]
fn tsqr_preserves_the_gram_matrix() {
    for (rows, cols) in [(1, 1), (3, 5), (2048, 3), (2049, 3), (9000, 17), (1900, 70)] {
        let matrix = random_matrix(rows, cols, 1) / (rows as f64).sqrt();
        let source = Operand::from(&matrix);
        let r_factor =
            compute_tsqr(0..rows, cols, &|rows, out| source.slice_rows(rows).copy_into(out)).unwrap();
        let error =
            naive_product(&r_factor.transpose(), &r_factor) - naive_product(&matrix.transpose(), &matrix);
        assert!(r_factor == r_factor.upper_triangle(), "{rows} x {cols}, seed 1: not triangular");
        assert!(
            max_abs_entry(&error) <= MAX_ERROR_RATIO * EPSILON,
            "{rows} x {cols}, seed 1: {:e}",
            max_abs_entry(&error)
        );
    }
}

#[test]
fn orthonormalize_completes_any_set_and_keeps_its_order() {
    for (rows, cols) in [(1, 1), (5, 5), (16, 16), (17, 17), (40, 33), (200, 50)] {
        for case in generate_cases(rows, cols, false, 3) {
            let mut basis = case.matrix.clone();
            let result = orthonormalize(basis.as_mat_mut(), 0, &mut fastrand::Rng::with_seed(4));
            assert!(result.is_ok(), "{}: {result:?}", case.family);
            case.assert_small("the basis", orthonormality_error(&basis).norm(), 1.0);
            let r_factor = naive_product(&basis.transpose(), &case.matrix).upper_triangle();
            let error = naive_product(&basis, &r_factor) - &case.matrix;
            case.assert_small("the span", error.norm(), case.matrix.norm());
        }
    }
}

#[test]
fn results_are_bitwise_equal_on_any_thread_count() {
    let symmetric = matrix_with_eigenvalues(&generate_values(260, f64::sin), 1);
    let tall = random_matrix(330, 200, 1);
    assert_thread_count_invariant("eigh, 260 x 260, seed 1", || {
        let solved = eigh(symmetric.clone(), 260).unwrap();
        [&solved.values, solved.vectors.as_slice()].concat()
    });
    assert_thread_count_invariant("svd, 330 x 200, seed 1", || {
        let solved = svd(tall.clone()).unwrap();
        [&solved.values, solved.left.as_slice(), solved.right.as_slice()].concat()
    });
}
