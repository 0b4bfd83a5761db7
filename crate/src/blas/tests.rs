use super::microkernel::GemmScalars;
use super::{GramError, Precision, compute_gram, gemm, level1, matmul};
use crate::matrix::{AsMatRef, Destination, MatMut, Matrix, Operand, Reborrow, ReborrowMut, Standardization};
use crate::testing::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Columns,
    Rows,
    /// Neither stride is 1.
    Strided,
    /// Negative strides, which faer may pass.
    Reversed,
    Standardized,
    StandardizedRows,
}

use Layout::*;

const OUTPUTS: [Layout; 4] = [Columns, Rows, Strided, Reversed];
const INPUTS: [Layout; 6] = [Columns, Rows, Strided, Reversed, Standardized, StandardizedRows];

/// A matrix stored in a given layout, with NaN in the padding around its entries.
struct StoredMatrix {
    layout: Layout,
    memory: Matrix,
    standardization: [Vec<f64>; 3],
}

impl StoredMatrix {
    fn new(matrix: &Matrix, layout: Layout) -> Self {
        let storage =
            if matches!(layout, Rows | StandardizedRows) { matrix.transpose() } else { matrix.clone() };
        let (length, count) = storage.shape();
        let mean = generate_values(length, |i| i % 5.0);
        let remainder = generate_values(length, |i| i % 3.0);
        let factor = generate_values(length, |i| (i % 4.0).exp2());
        let mut memory = nan_matrix(if layout == Strided { 2 * length } else { length } + 1, count);
        for (i, j) in (0..count).flat_map(|j| (0..length).map(move |i| (i, j))) {
            match layout {
                Columns | Rows => memory[(i, j)] = storage[(i, j)],
                Strided => memory[(2 * i, j)] = storage[(i, j)],
                Reversed => memory[(length - 1 - i, count - 1 - j)] = storage[(i, j)],
                _ => memory[(i, j)] = storage[(i, j)] / factor[i] + remainder[i] + mean[i],
            }
        }
        Self { layout, memory, standardization: [mean, remainder, factor] }
    }

    fn view(memory: &mut Matrix, layout: Layout) -> MatMut<'_, f64> {
        let (stride, count) = memory.shape();
        if layout == Strided {
            let start = memory.as_mut_ptr();
            // SAFETY: every second entry of each column lies inside `memory`, which stays borrowed.
            return unsafe { MatMut::from_raw_parts_mut(start, stride / 2, count, 2, stride as isize) };
        }
        let storage = memory.as_mat_mut().subrows_mut(0, stride - 1);
        match layout {
            Rows => storage.transpose_mut(),
            Reversed => storage.reverse_rows_and_cols_mut(),
            _ => storage,
        }
    }

    fn operand(&mut self) -> Operand<'_> {
        let view = faer::reborrow::IntoConst::into_const(Self::view(&mut self.memory, self.layout));
        let [mean, remainder, factor] = &self.standardization;
        let standardized = || Operand::standardized(view, Standardization { mean, remainder, factor });
        match self.layout {
            Standardized => standardized(),
            StandardizedRows => standardized().transpose(),
            _ => view.into(),
        }
    }
}

/// Returns small integers, whose sums are exact in either precision, so that results must be equal.
fn random_integers(rows: usize, cols: usize, seed: u64) -> Matrix {
    random_matrix(rows, cols, seed).map(|value| (8.0 * value).round())
}

/// Checks every `step`-th combination of layouts and scalars, starting from one that depends on `seed`.
fn check_product((rows, cols, depth): (usize, usize, usize), seed: u64, step: usize) {
    let left = random_integers(rows, depth, seed);
    let right = random_integers(depth, cols, seed + 1);
    let exact_product = naive_product(&left, &right);
    let initial = random_integers(rows, cols, seed + 2);
    let scalar_cases = [GemmScalars::REPLACE, GemmScalars::SUBTRACT, GemmScalars { beta: 0.5, alpha: 3.0 }];
    for index in (seed as usize % step..6 * 6 * 4 * 3).step_by(step) {
        let layouts = (INPUTS[index % 6], INPUTS[index / 6 % 6], OUTPUTS[index / 36 % 4]);
        let scalars @ GemmScalars { beta, alpha } = scalar_cases[index / 144];
        let case = format!("{rows} x {cols} x {depth}, seed {seed}, {layouts:?}, beta {beta}");
        let mut out =
            StoredMatrix::new(&if beta == 0.0 { nan_matrix(rows, cols) } else { initial.clone() }, layouts.2);
        let mut view = StoredMatrix::view(&mut out.memory, layouts.2);
        let mut left = StoredMatrix::new(&left, layouts.0);
        let mut right = StoredMatrix::new(&right, layouts.1);
        gemm(view.rb_mut(), scalars, left.operand(), right.operand());
        let actual = Matrix::from_fn(rows, cols, |i, j| view.rb()[(i, j)]);
        assert!(actual == &initial * beta + &exact_product * alpha, "{case}");
        assert!(out.memory.iter().filter(|value| !value.is_nan()).count() == rows * cols, "{case}: overrun");
    }
}

#[test]
fn conversion_writes_only_entries_and_padding() {
    let sizes = || (1..19).chain([257, 515]);
    for ((rows, cols), layout) in
        sizes().flat_map(|rows| sizes().map(move |cols| (rows, cols))).zip(INPUTS.iter().cycle())
    {
        let source = random_integers(rows, cols, 1);
        let mut stored = StoredMatrix::new(&source, *layout);
        for padded in [rows, rows + 1, rows + 6] {
            let mut out = vec![f32::NAN; (padded + 1) * cols];
            let all = MatMut::from_column_major_slice_mut(&mut out, padded + 1, cols);
            stored.operand().write_to(Destination::columns(all.subrows_mut(0, padded)));
            for (index, entry) in out.into_iter().enumerate() {
                let i = index % (padded + 1);
                let j = index / (padded + 1);
                let is_correct = if i == padded {
                    entry.is_nan()
                } else {
                    f64::from(entry) == source[(i.min(rows - 1), j)]
                };
                assert!(is_correct, "{rows} x {cols} in {padded} rows, {layout:?}: entry {i}, {j}");
            }
        }
    }
}

#[test]
fn gemm_is_exact_on_all_small_shapes() {
    for seed in 0..12 * 12 * 12 {
        check_product((seed % 12, seed / 12 % 12, seed / 144), seed as u64, 7);
    }
}

#[test]
fn gemm_is_exact_just_past_each_block_size() {
    let shapes = [
        (16, 17, 33),
        (17, 16, 257),
        (129, 5, 256),
        (257, 33, 9),
        (5, 1025, 6),
        (1025, 3, 6),
        (16, 19, 2049),
        (19, 3, 2049),
        (131, 67, 513),
    ];
    for (seed, shape) in shapes.into_iter().enumerate() {
        run_on_threads(1 + seed % 2, || check_product(shape, seed as u64, 11));
    }
}

#[test]
fn gram_is_exact_on_both_sides_of_each_threshold() {
    let small = (1..12).flat_map(|size| (1..12).map(move |depth| (size, depth)));
    let large = [(3, 256), (9, 257), (5, 20_001), (128, 520), (129, 1), (129, 2049), (639, 5), (641, 11)];
    for (seed, (size, depth)) in small.chain(large).enumerate() {
        let source = random_integers(size, depth, seed as u64);
        let exact_product = naive_product(&source, &source.transpose());
        for layout in INPUTS {
            let mut stored = StoredMatrix::new(&source, layout);
            for precision in [Precision::Single, Precision::Double] {
                let actual = compute_gram(stored.operand(), precision).unwrap();
                assert!(actual == exact_product, "{size} x {depth}, seed {seed}, {layout:?}, {precision:?}");
            }
        }
    }
}

#[test]
fn gram_error_matches_its_precision() {
    for (size, depth) in [(20, 5000), (130, 700)] {
        let source = random_matrix(size, depth, 1);
        let expected = naive_product(&source, &source.transpose());
        for (precision, bound) in [(Precision::Single, 1e-6), (Precision::Double, 64.0 * EPSILON)] {
            let error = max_abs_entry(&(compute_gram((&source).into(), precision).unwrap() - &expected))
                / max_abs_entry(&expected);
            assert!(error <= bound, "{size} x {depth}, seed 1, {precision:?}: {error:e}");
        }
    }
}

#[test]
fn gram_error_bounds_hold_where_rounding_is_biased() {
    // Rows of a Hadamard matrix times a constant have the Gram matrix `depth · constant² · I`, or all entries
    // equal to that where every row is the same. A repeated term rounds the same way at each step.
    for (size, depth, is_rank_one) in
        [(4, 256, false), (4, 1 << 16, true), (130, 1024, false), (130, 512, true)]
    {
        let mut max_ratio = 0.0f64;
        for constant in (0..20).map(|i| 1.0 + 0.0194 * f64::from(i)) {
            let get_sign = |i: usize, j: usize| {
                if is_rank_one || (i & j).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
            };
            let source = Matrix::from_fn(size, depth, |i, j| constant * get_sign(i, j));
            let entry = depth as f64 * constant * constant;
            let expected =
                Matrix::from_fn(size, size, |i, j| if is_rank_one || i == j { entry } else { 0.0 });
            for precision in [Precision::Single, Precision::Double] {
                let actual = compute_gram((&source).into(), precision).unwrap();
                let bound = GramError::new(&actual, depth, precision);
                let error = &actual - &expected;
                let case = format!("{size} x {depth}, constant {constant}, {precision:?}");
                assert!(error.norm() <= bound.norm, "{case}: normwise");
                assert!(max_abs_entry(&error) <= bound.componentwise * entry, "{case}: componentwise");
                max_ratio = max_ratio.max(max_abs_entry(&error) / (bound.componentwise * entry));
            }
        }
        assert!(max_ratio > 0.05, "{size} x {depth}: the errors reach only {max_ratio} of the bound");
    }
}

#[test]
fn level1_routines_read_every_entry() {
    for length in 0..20 {
        let a = random_integers(1, length, 1);
        let b = random_integers(length, 1, 2);
        assert_eq!(level1::dot(a.as_slice(), b.as_slice()), naive_product(&a, &b)[0], "length {length}");
        let mut values = vec![f64::MAX; length];
        assert!(level1::all_finite(&values), "length {length}");
        for index in 0..length {
            values.fill(1.0);
            values[index] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY][index % 3];
            assert!(!level1::all_finite(&values), "length {length}, entry {index}");
        }
    }
}

#[test]
fn results_are_bitwise_equal_on_any_thread_count() {
    for (rows, cols, depth) in [(301, 203, 300), (7, 900, 2100), (900, 7, 300)] {
        let left = random_matrix(rows, depth, 1);
        let right = random_matrix(depth, cols, 2);
        assert_thread_count_invariant(&format!("{rows} x {cols} x {depth}, seeds 1 and 2"), || {
            let grams = [Precision::Single, Precision::Double]
                .map(|precision| compute_gram((&left).into(), precision).unwrap());
            [matmul(&left, &right).as_slice(), grams[0].as_slice(), grams[1].as_slice()].concat()
        });
    }
}
