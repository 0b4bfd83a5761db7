use super::{EigensolverOptions, find_eigenpairs};
use crate::testing::*;

fn create_options(count: usize, seed: u64) -> EigensolverOptions {
    EigensolverOptions { count, accuracy: DEFAULT_ACCURACY, seed }
}

fn check_spectrum(family: &str, values: Vec<f64>, counts: &[usize]) {
    let size = values.len();
    let values = sort_descending(values);
    let norm = values[0].max(-values[size - 1]);
    for (seed, &count) in (1..).zip(counts) {
        let case = format!("{count} of {size}, seed {seed}, {family}");
        let matrix = matrix_with_eigenvalues(&values, seed);
        let result = run_on_threads(1, || find_eigenpairs(&matrix, create_options(count, seed), 1e11));
        let Ok(Some(leading)) = result else { panic!("{case}: no result, {:?}", result.err()) };
        let actual = leading.eigen.values;
        let vectors = leading.eigen.vectors;
        assert!(actual.len() == count && vectors.shape() == (size, count), "{case}: wrong shape");
        assert!(max_abs_entry(&orthonormality_error(&vectors)) <= 1e-10, "{case}: not orthonormal");
        let residuals = naive_product(&matrix, &vectors) - scale_columns(&vectors, &actual);
        for (j, (actual, expected)) in actual.iter().zip(&values).enumerate() {
            let tolerance = |relative: f64| (relative * expected.abs()).max(1e-13 * norm);
            assert!(
                (actual - expected).abs() <= tolerance(1e-8),
                "{case}: value {j} is {actual}, not {expected}"
            );
            let residual = residuals.column(j).norm();
            assert!(residual <= tolerance(1e-6), "{case}: residual {j} is {residual:e}");
        }
    }
}

#[test]
fn converges_on_decaying_spectra() {
    check_spectrum("harmonic", generate_values(300, |i| 1.0 / (1.0 + i)), &[1, 2, 5, 27, 40]);
    check_spectrum("geometric", generate_values(200, |i| 0.1f64.powf(i)), &[1, 6, 20]);
    check_spectrum("even, which needs restarts", generate_values(400, |i| 1.0 - i / 400.0), &[1, 3, 10]);
}

#[test]
fn converges_at_sizes_near_the_subspace_capacity() {
    for size in [1, 2, 7, 83, 84, 85] {
        check_spectrum("even", generate_values(size, |i| 1.0 - i / 100.0), &[1, size.min(5), size]);
    }
}

#[test]
fn finds_multiplicities_above_the_block_size() {
    for copies in [2.0, 4.0, 5.0, 9.0] {
        let top = generate_values(300, |i| if i < copies { 1.0 } else { 2.0 / (1.0 + i) });
        check_spectrum(&format!("{copies} copies on top"), top, &[3, 5, 6, 12]);
        let inner =
            generate_values(300, |i| if (2.0..2.0 + copies).contains(&i) { 0.4 } else { 1.0 / (1.0 + i) });
        check_spectrum(&format!("{copies} copies inside"), inner, &[7, 13]);
    }
    check_spectrum("identity", vec![1.0; 150], &[1, 9]);
    check_spectrum("pairs", generate_values(200, |i| 0.8f64.powf((i / 2.0).floor())), &[3, 8]);
    check_spectrum(
        "three levels",
        generate_values(200, |i| [3.0, 2.0, 1.0][(i as usize / 10).min(2)]),
        &[5, 10, 15, 25],
    );
}

#[test]
fn resolves_clusters_above_the_block_size() {
    for gap in [1e-12, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-3] {
        for members in [5.0, 7.0, 14.0] {
            let values = generate_values(200, |i| if i < members { 1.0 - i * gap } else { 2.0 / i });
            check_spectrum(&format!("{members} values {gap:e} apart"), values, &[1, 2, 3, 4, 5, 7, 8, 9]);
        }
    }
}

#[test]
fn finds_algebraically_largest_values_of_indefinite_matrices() {
    let few = generate_values(150, |i| [3.0, 1.0, -5.0, 0.0][(i as usize).min(3)]);
    check_spectrum("3, 1, zeros and -5", few, &[1, 2, 4]);
    check_spectrum(
        "alternating",
        generate_values(250, |i| if i % 2.0 == 0.0 { -10.0 } else { 1.0 } / (1.0 + i)),
        &[1, 6],
    );
    check_spectrum("negative definite", generate_values(200, |i| -1.0 - i), &[3]);
}

#[test]
fn converges_on_low_rank_and_zero_matrices() {
    for rank in [0.0, 1.0, 3.0, 4.0, 6.0] {
        check_spectrum(&format!("rank {rank}"), generate_values(160, |i| (rank - i).max(0.0)), &[1, 4, 10]);
    }
}

#[test]
fn returns_none_when_max_flops_is_exceeded() {
    let matrix = matrix_with_eigenvalues(&generate_values(300, |i| 1.0 - i / 300.0), 1);
    assert!(find_eigenpairs(&matrix, create_options(3, 1), 1e5).unwrap().is_none());
}

#[test]
fn results_are_bitwise_equal_on_any_thread_count() {
    let matrix = matrix_with_eigenvalues(&generate_values(500, |i| 1.0 / (1.0 + i)), 1);
    assert_thread_count_invariant("8 of 500, seed 1, harmonic", || {
        let eigen = find_eigenpairs(&matrix, create_options(8, 1), 1e11).unwrap().unwrap().eigen;
        [&eigen.values, eigen.vectors.as_slice()].concat()
    });
}
