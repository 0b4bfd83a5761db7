//! Tests of every algorithm against the accuracy contract.

use super::{Fit, Solver, compute_column_statistics, decompose, direct, mixed_precision, transform};
use crate::iterative::EigensolverOptions;
use crate::matrix::{AsMatRef, Matrix, Operand, Standardization, get_power_of_two_scale};
use crate::testing::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Algorithm {
    Svd,
    Gram,
    Mixed,
    MixedIterative,
    Iterative,
    Auto,
}

const ALGORITHMS: [Algorithm; 6] = [
    Algorithm::Svd,
    Algorithm::Gram,
    Algorithm::Mixed,
    Algorithm::MixedIterative,
    Algorithm::Iterative,
    Algorithm::Auto,
];

struct FitResult {
    values: Vec<f64>,
    components: Matrix,
    scores: Matrix,
    /// Whether the algorithm produced the result without falling back to another.
    without_fallback: bool,
}

/// Returns `None` if a mixed-precision algorithm fails its verification.
fn run_fit(algorithm: Algorithm, data: Operand<'_>, count: usize, case: &str) -> Option<FitResult> {
    let mut values = vec![f64::NAN; count];
    let mut components = nan_matrix(data.rows(), count);
    let mut scores = nan_matrix(count, data.cols());
    let mut fit = Fit {
        data,
        centered: false,
        default_accuracy: DEFAULT_ACCURACY,
        options: EigensolverOptions { count, accuracy: DEFAULT_ACCURACY, seed: 1 },
        singular_values: &mut values,
        components: components.as_mat_mut(),
        scores: Some(scores.as_mat_mut()),
        scores_written: false,
    };
    let result = match algorithm {
        Algorithm::Svd => decompose(&mut fit, Solver::Svd).map(|solver| solver == Solver::Svd),
        Algorithm::Gram => direct::solve_by_gram(&mut fit, true).map(|()| true),
        // The cost model never selects these algorithms for all components.
        Algorithm::Mixed | Algorithm::MixedIterative if count == data.rows().min(data.cols()) => Ok(false),
        Algorithm::Mixed => mixed_precision::solve_by_gram(&mut fit),
        Algorithm::MixedIterative => {
            mixed_precision::solve_by_lanczos(&mut fit, 1e11).map(|verified| verified == Some(true))
        }
        Algorithm::Iterative => {
            decompose(&mut fit, Solver::Iterative).map(|solver| solver == Solver::Iterative)
        }
        Algorithm::Auto => decompose(&mut fit, Solver::Auto).map(|_| true),
    };
    let without_fallback = result.unwrap_or_else(|error| panic!("{case}: {error:?}"));
    if matches!(algorithm, Algorithm::Mixed | Algorithm::MixedIterative) && !without_fallback {
        return None;
    }
    if !fit.scores_written {
        transform::project(data, components.as_mat_ref(), scores.as_mat_mut()).unwrap();
    }
    Some(FitResult { values, components, scores, without_fallback })
}

fn assert_contract(case: &str, actual: &FitResult, data: &Matrix, expected_values: &[f64]) {
    let FitResult { values, components, scores, .. } = actual;
    assert!(values.is_sorted_by(|a, b| a >= b), "{case}: out of order");
    let orthogonality_loss = max_abs_entry(&orthonormality_error(components));
    assert!(orthogonality_loss <= 1e-10, "{case}: {orthogonality_loss:e} from orthonormal");
    let projected = naive_product(&components.transpose(), data);
    let score_error = max_abs_entry(&(scores - &projected));
    assert!(score_error <= 1e-10 * expected_values[0], "{case}: the scores are off by {score_error:e}");
    let squares: Vec<f64> = values.iter().map(|value| value * value).collect();
    let residuals = naive_product(data, &projected.transpose()) - scale_columns(components, &squares);
    for (j, (value, expected_value)) in values.iter().zip(expected_values).enumerate() {
        let tolerance = (1e-8 * expected_value).max(1e-13 * expected_values[0]);
        assert!(
            (value - expected_value).abs() <= tolerance,
            "{case}: value {j} is {value:e}, not {expected_value:e}"
        );
        let residual = residuals.column(j).norm();
        let tolerance = (1e-6 * squares[j]).max(1e-13 * squares[0]);
        assert!(residual <= tolerance, "{case}: residual {j} is {residual:e}, above {tolerance:e}");
    }
}

/// Checks every algorithm on tall and on wide data. Those in `must_succeed` may not fall back.
fn check_spectrum(
    family: &str,
    mut values: Vec<f64>,
    long_size: usize,
    counts: &[usize],
    must_succeed: &[Algorithm],
) {
    let factor = get_power_of_two_scale(values.iter().map(|value| value * value).sum::<f64>().sqrt());
    values.iter_mut().for_each(|value| *value *= factor);
    let seed = long_size as u64;
    let tall = matrix_with_singular_values(values.len(), long_size, &values, seed);
    for data in [tall.transpose(), tall] {
        let (features, observations) = data.shape();
        // As in the exports, the data is read through a standardization.
        let zeros = vec![0.0; features];
        let halves = vec![0.5; features];
        let doubled = &data * 2.0;
        let standardization = Standardization { mean: &zeros, remainder: &zeros, factor: &halves };
        let operand = Operand::standardized(doubled.as_mat_ref(), standardization);
        for (&count, algorithm) in
            counts.iter().flat_map(|count| ALGORITHMS.map(|algorithm| (count, algorithm)))
        {
            let case =
                format!("{count} of {observations} x {features}, seed {seed}, {family}, {algorithm:?}");
            let actual = run_on_threads(1, || run_fit(algorithm, operand, count, &case));
            let without_fallback = actual.as_ref().is_some_and(|actual| actual.without_fallback);
            assert!(without_fallback || !must_succeed.contains(&algorithm), "{case}: fell back");
            actual.inspect(|actual| assert_contract(&case, actual, &data, &values));
        }
    }
}

#[test]
fn decaying_spectra_need_no_fallback() {
    check_spectrum(
        "power law",
        generate_values(140, |i| (1.0 + i).powf(-0.7)),
        600,
        &[1, 2, 10],
        &ALGORITHMS,
    );
    check_spectrum("power law", generate_values(420, |i| 1.0 / (1.0 + i)), 500, &[3], &ALGORITHMS);
    check_spectrum(
        "more features than one pass takes",
        generate_values(12, |i| 1.0 / (1.0 + i)),
        8200,
        &[2],
        &ALGORITHMS,
    );
}

#[test]
fn every_small_shape_meets_the_contract() {
    for (short_size, long_size) in
        (1..8).flat_map(|long_size| (1..=long_size).map(move |short_size| (short_size, long_size)))
    {
        let counts: Vec<usize> = (1..=short_size).collect();
        check_spectrum("harmonic", generate_values(short_size, |i| 1.0 / (1.0 + i)), long_size, &counts, &[]);
    }
}

#[test]
fn values_below_the_gram_rounding_error_are_recovered() {
    for long_size in [5, 50, 5000] {
        check_spectrum(
            "steps of 1e-3",
            generate_values(5, |i| 1e-3f64.powf(i)),
            long_size,
            &[1, 2, 3, 4, 5],
            &[],
        );
    }
    check_spectrum(
        "geometric to 1e-18",
        generate_values(100, |i| 1e-18f64.powf(i / 99.0)),
        300,
        &[10, 17, 18, 30, 100],
        &[],
    );
    let mut normalized = generate_values(92, |i| 1.0 / (1.0 + i / 4.0));
    normalized.extend([2e-2, 8e-9, 2e-17, 3e-18]);
    check_spectrum("layer normalization", normalized, 400, &[94, 96], &[]);
    for level in [2e-2, 5e-3, 9e-4, 8e-4, 1e-7] {
        let values = generate_values(90, |i| if i == 0.0 { 1.0 } else { level * (1.0 - i / 500.0) });
        check_spectrum(&format!("one value above a plateau at {level:e}"), values, 200, &[3, 90], &[]);
    }
}

#[test]
fn steep_spectra_meet_the_contract_in_mixed_precision() {
    // On wide data a component's residual is bounded by its Ritz vector's, and these spectra separate the two
    // most.
    for last in [0.1f64, 0.02, 0.009, 0.003] {
        let values = generate_values(100, |i| if i < 6.0 { last.powf(i / 5.0) } else { last / (i - 3.0) });
        check_spectrum(
            &format!("six values down to {last}"),
            values,
            700,
            &[6],
            if last > 0.01 { &ALGORITHMS } else { &[] },
        );
    }
}

#[test]
fn flat_and_repeated_spectra_meet_the_contract() {
    check_spectrum("noise", generate_values(120, |i| 1.0 - i / 1000.0), 400, &[1, 5], &[]);
    check_spectrum("identity", vec![1.0; 100], 150, &[2, 100], &[]);
    check_spectrum(
        "six copies",
        generate_values(130, |i| if i < 6.0 { 1.0 } else { 3.0 / i }),
        300,
        &[3, 6, 8],
        &[],
    );
    for gap in [3e-8, 1e-7] {
        let values = generate_values(200, |i| if i < 7.0 { 1.0 - i * gap } else { 2.0 / i });
        check_spectrum(&format!("seven values {gap:e} apart"), values, 260, &[2, 4, 7], &[]);
    }
}

#[test]
fn low_rank_and_zero_matrices_meet_the_contract() {
    for rank in [0.0, 1.0, 5.0] {
        check_spectrum(
            &format!("rank {rank}"),
            generate_values(90, |i| (rank - i).max(0.0)),
            130,
            &[1, 7, 90],
            &[],
        );
    }
}

fn compute_statistics(data: &Matrix, center: bool) -> [Vec<f64>; 3] {
    let mut parts = [(); 3].map(|()| vec![f64::NAN; data.nrows()]);
    compute_column_statistics(data.as_mat_ref(), center, parts.each_mut().map(Vec::as_mut_slice)).unwrap();
    parts
}

fn centered(data: &Matrix) -> Matrix {
    let means = data.column_mean();
    Matrix::from_fn(data.nrows(), data.ncols(), |i, j| data[(i, j)] - means[i])
}

#[test]
fn large_offsets_do_not_change_the_result() {
    for (features, observations) in [(5, 10_000), (6, 37), (200, 7)] {
        // On this grid adding the offset is exact, and so is a feature that is the sum of two others.
        let mut data =
            random_matrix(features, observations, 1).map(|value| (value * 1024.0).round() / 1024.0);
        data.set_row(2, &(data.row(0) + data.row(1)));
        let factor = vec![get_power_of_two_scale(data.norm()); features];
        let expected = centered(&data) * factor[0];
        let expected_values = naive_singular_values(if features < observations {
            expected.transpose()
        } else {
            expected.clone()
        });
        for (offset, algorithm) in [0.0, 1e6, 1e8, 1.7e9]
            .into_iter()
            .flat_map(|offset| ALGORITHMS.map(|algorithm| (offset, algorithm)))
        {
            let shifted = data.add_scalar(offset);
            let [mean, remainder, _] = &compute_statistics(&shifted, true);
            let operand = Operand::standardized(
                shifted.as_mat_ref(),
                Standardization { mean, remainder, factor: &factor },
            );
            for count in [2, expected_values.len()] {
                let case = format!(
                    "{count} of {observations} x {features}, seed 1, offset {offset:e}, {algorithm:?}"
                );
                run_fit(algorithm, operand, count, &case)
                    .inspect(|actual| assert_contract(&case, actual, &expected, &expected_values));
            }
        }
    }
}

#[test]
fn statistics_are_accurate_at_any_scale() {
    for (features, observations) in [(1, 1), (1, 2), (2, 5), (3, 257), (8, 20_001), (515, 11)] {
        let data = random_matrix(features, observations, 2).add_scalar(3.0);
        for (scale, center) in [(1.0, true), (1.0, false), (900f64.exp2(), true), ((-900f64).exp2(), true)] {
            let case = format!("{observations} x {features}, seed 2, scale {scale:e}, center {center}");
            let deviations = if center { centered(&data) } else { data.clone() };
            let [mean, _, norm] = compute_statistics(&(&data * scale), center);
            for i in 0..features {
                let expected = (data[(i, 0)] - deviations[(i, 0)], deviations.row(i).norm());
                assert!((mean[i] / scale - expected.0).abs() <= 1e-13, "{case}: mean {i}");
                assert!((norm[i] / scale - expected.1).abs() <= 1e-13 * expected.1, "{case}: norm {i}");
            }
        }
    }
}

#[test]
fn statistics_identify_constant_and_non_finite_features() {
    let mut data = Matrix::from_element(4, 1000, 0.1);
    data[(1, 0)] = f64::INFINITY;
    data[(2, 501)] = f64::NAN;
    data[(3, 999)] = f64::NEG_INFINITY;
    let [mean, remainder, norm] = compute_statistics(&data, true);
    assert_eq!((mean[0], remainder[0], norm[0]), (0.1, 0.0, 0.0));
    assert!(norm[1..].iter().all(|norm| !norm.is_finite()), "{norm:?}");
}

#[test]
fn reconstruction_and_residuals_match_naive_products() {
    for (features, observations, count) in [(1, 1, 1), (7, 3, 2), (5, 1100, 4), (1030, 70, 17)] {
        let case = format!("{count} of {observations} x {features}, seeds 1 to 3");
        let data = random_matrix(features, observations, 1);
        let mean = random_matrix(features, 1, 2);
        let basis = matrix_with_singular_values(features, count, &vec![1.0; count], 3);
        let scores = naive_product(&basis.transpose(), &data);
        let projection = naive_product(&basis, &scores);
        let mut reconstruction = nan_matrix(features, observations);
        let mut squares = nan_matrix(1, observations);
        let mut reconstruct = |scores: &Matrix| {
            transform::reconstruct(
                scores.as_mat_ref(),
                basis.as_mat_ref(),
                mean.as_slice(),
                reconstruction.as_mat_mut(),
            )
            .unwrap()
        };
        let mut non_finite_scores = scores.clone();
        non_finite_scores[(0, observations - 1)] = f64::INFINITY;
        assert!(!reconstruct(&non_finite_scores) && reconstruct(&scores), "{case}: finite or not");
        transform::compute_squared_residuals((&data).into(), basis.as_mat_ref(), squares.as_mat_mut())
            .unwrap();
        for j in 0..observations {
            assert!(
                (reconstruction.column(j) - projection.column(j) - &mean).norm() <= 1e-13,
                "{case}: row {j}"
            );
            let expected = (data.column(j) - projection.column(j)).norm_squared();
            assert!((squares[j] - expected).abs() <= 1e-13 * expected.max(1.0), "{case}: residual {j}");
        }
    }
}

#[test]
fn results_are_bitwise_equal_on_any_thread_count() {
    let tall = matrix_with_singular_values(130, 2200, &generate_values(120, |i| 0.8 / (1.0 + i)), 1);
    let fast = [Algorithm::Mixed, Algorithm::MixedIterative, Algorithm::Iterative, Algorithm::Gram]
        .map(|algorithm| (algorithm, 3));
    for data in [tall.transpose(), tall] {
        for (algorithm, count) in fast.into_iter().chain([(Algorithm::Gram, 130), (Algorithm::Svd, 5)]) {
            let case =
                format!("{count} of {} x {}, seed 1, harmonic, {algorithm:?}", data.ncols(), data.nrows());
            assert_thread_count_invariant(&case, || {
                let actual = run_fit(algorithm, (&data).into(), count, &case).expect(&case);
                [&actual.values, actual.components.as_slice(), actual.scores.as_slice()].concat()
            });
        }
    }
}
