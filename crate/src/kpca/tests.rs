use super::ElementwiseFunction::*;
use super::PairwiseMetric::*;
use super::expansion::compute_kernel_matrix;
use super::tiles::TiledKernelOperator;
use super::*;
use crate::iterative::Operator;
use crate::matrix::{AsMatRef, Matrix};
use crate::testing::*;

const RBF: Kernel = Kernel { metric: SquaredDistance, elementwise: Exp, gamma: 0.4, coef0: 0.0, degree: 1.0 };

fn naive_matrix(kernel: Kernel, support: &Matrix, points: &Matrix) -> Matrix {
    Matrix::from_fn(support.ncols(), points.ncols(), |i, j| {
        let pairs = (0..points.nrows()).map(|k| (support[(k, i)], points[(k, j)]));
        let x: f64 = match kernel.metric {
            Dot => pairs.map(|(a, b)| a * b).sum(),
            SquaredDistance => pairs.map(|(a, b)| (a - b) * (a - b)).sum(),
            ManhattanDistance => pairs.map(|(a, b)| (a - b).abs()).sum(),
        };
        let Kernel { gamma, coef0, degree, .. } = kernel;
        match kernel.elementwise {
            Identity => x,
            Exp => (-gamma * x).exp(),
            Tanh => (gamma * x + coef0).tanh(),
            Power => (gamma * x + coef0).powf(degree),
        }
    })
}

#[test]
fn exponential_and_tanh_are_within_a_few_ulps() {
    let inputs: Vec<f64> = (0..20_001).map(|i| 1e-12 * 1.00165f64.powi(i)).collect();
    let check_function = |kernel: Kernel, exact: fn(f64) -> f64, ulps: f64| {
        let mut values = inputs.clone();
        kernel.apply_elementwise(&mut values);
        for (x, value) in inputs.iter().zip(values) {
            assert!(
                (value - exact(*x)).abs() <= ulps * EPSILON * exact(*x).abs(),
                "{kernel:?} at {x}: {value}"
            );
        }
    };
    check_function(Kernel { gamma: 1.0, ..RBF }, |x| (-x).exp(), 1.5);
    check_function(Kernel { elementwise: Tanh, gamma: -1.0, ..RBF }, |x| (-x).tanh(), 4.0);
    let mut extremes = [0.0, 1e3, 1e300, f64::INFINITY];
    Kernel { gamma: 1.0, ..RBF }.apply_elementwise(&mut extremes);
    assert_eq!(extremes, [1.0, 0.0, 0.0, 0.0]);
}

#[test]
fn kernel_values_match_their_formulas_past_each_block_size() {
    for (features, count, point_count) in [(1, 1, 1), (3, 7, 5), (5, 257, 129), (257, 9, 6)] {
        let gamma = 1.0 / features as f64;
        let support = random_matrix(features, count, 1);
        let points = random_matrix(features, point_count, 2);
        for kernel in [
            Kernel { metric: Dot, elementwise: Tanh, gamma, coef0: 0.3, degree: 1.0 },
            Kernel { metric: Dot, elementwise: Power, gamma, coef0: -0.2, degree: 5.0 },
            Kernel { metric: Dot, elementwise: Power, gamma, coef0: 1.0, degree: 1.5 },
            Kernel { gamma, ..RBF },
            Kernel { metric: ManhattanDistance, gamma, ..RBF },
        ] {
            let actual =
                compute_kernel_matrix(&Support::new(kernel, (&support).into()), (&points).into()).unwrap();
            let error = max_abs_entry(&(actual - naive_matrix(kernel, &support, &points)));
            assert!(error < 1e-14, "{kernel:?}, {features} features: {error}");
        }
    }
}

#[test]
fn tiled_product_is_bitwise_equal_for_any_cache_size() {
    for (size, width) in [(2, 1), (120, 4), (121, 4), (605, 7)] {
        let points = random_matrix(3, size, 3);
        let vectors = random_matrix(size, width, 4);
        let expected = naive_product(&naive_matrix(RBF, &points, &points), &vectors);
        let apply_twice = |max_cache_bytes: f64| {
            with_kernel_matrix(RBF, (&points).into(), |kernel_matrix| {
                let tiles = TiledKernelOperator::new(kernel_matrix, max_cache_bytes);
                [tiles.apply(vectors.as_mat_ref()), tiles.apply(vectors.as_mat_ref())]
            })
        };
        let [first, _] = apply_twice(0.0);
        assert!(max_abs_entry(&(&first - expected)) < 1e-12, "size {size}");
        for max_cache_bytes in [4e5, 1e9] {
            assert!(
                apply_twice(max_cache_bytes).iter().all(|products| *products == first),
                "size {size}, cache of {max_cache_bytes} bytes"
            );
        }
    }
}

/// Computes eigenvalues by the Nyström method if `landmarks` is given, and otherwise exactly with `solver`.
fn compute_eigenvalues(
    points: &Matrix,
    count: usize,
    solver: Solver,
    landmarks: Option<&Matrix>,
) -> Vec<f64> {
    let support = landmarks.unwrap_or(points).ncols();
    let mut values = vec![f64::NAN; count];
    let mut vectors = nan_matrix(support, count);
    let mut means = vec![f64::NAN; support];
    let options = EigensolverOptions { count, accuracy: DEFAULT_ACCURACY, seed: 0 };
    let mut fit = Fit { options, values: &mut values, vectors: vectors.as_mat_mut(), means: &mut means };
    let trace_and_bound = RBF.compute_trace_and_bound(points.into());
    match landmarks {
        Some(landmarks) => nystrom::decompose(RBF, points.into(), landmarks.into(), &mut fit),
        None => with_kernel_matrix(RBF, points.into(), |kernel_matrix| {
            exact::decompose(kernel_matrix, trace_and_bound, solver, 1e9, &mut fit)
        }),
    }
    .unwrap();
    values
}

#[test]
fn every_solver_finds_the_fourier_spectrum_of_a_circle() {
    let size = 300;
    let angle = |j: usize| std::f64::consts::TAU * j as f64 / size as f64;
    let points = Matrix::from_fn(2, size, |i, j| if i == 0 { angle(j).cos() } else { angle(j).sin() });
    // The matrix is circulant, and centering removes the constant mode.
    let mode =
        |m: usize| (0..size).map(|j| (-0.8 * (1.0 - angle(j).cos())).exp() * angle(j * m).cos()).sum::<f64>();
    for (solver, landmarks) in
        [(Solver::Eigen, None), (Solver::Iterative, None), (Solver::Auto, Some(&points))]
    {
        for (index, value) in compute_eigenvalues(&points, 6, solver, landmarks).into_iter().enumerate() {
            let expected = mode(index / 2 + 1);
            assert!((value - expected).abs() < 1e-9 * expected, "{solver:?}, value {index}: {value}");
        }
    }
}

#[test]
fn results_are_bitwise_equal_on_any_thread_count() {
    let points = random_matrix(6, 1300, 5);
    let landmarks = random_matrix(6, 140, 6);
    assert_thread_count_invariant("exact", || compute_eigenvalues(&points, 3, Solver::Iterative, None));
    assert_thread_count_invariant("landmarks", || {
        compute_eigenvalues(&points, 3, Solver::Auto, Some(&landmarks))
    });
}
