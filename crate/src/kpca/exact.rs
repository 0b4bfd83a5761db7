//! Exact Kernel PCA: the eigenpairs of the full kernel matrix, centered in feature space.

use super::tiles::{KernelMatrix, TiledKernelOperator};
use super::{Fit, Spectrum};
use crate::blas::{level1, symmetrize_from_lower};
use crate::error::{Error, Result};
use crate::factor::{Eigenproblem, estimate_eigh_flops};
use crate::iterative::{self, Accuracy, BLOCK_SIZE, EigensolverOptions, Operator};
use crate::matrix::{
    AsMatRef, MatRef, Matrix, Operand, ReborrowMut, block_ranges, column_mut, get_power_of_two_scale,
    to_matrix, zeros,
};
use crate::parallel::control;
use crate::parallel::progress::{self, Phase};
use crate::parallel::{self, DisjointBlocks};
use crate::pca::Solver;

/// The number of copies of the matrix that a dense decomposition holds at once.
const DENSE_COPIES: f64 = 5.0;

/// Writes the outputs of `fit`. `trace` is that of the uncentered matrix, `max_entry` bounds the magnitude of
/// its entries, and `memory_limit` is the engine's total, in bytes.
pub fn decompose(
    kernel_matrix: KernelMatrix<'_>,
    (trace, max_entry): (f64, f64),
    solver: Solver,
    memory_limit: f64,
    fit: &mut Fit<'_>,
) -> Result<Spectrum> {
    let size = kernel_matrix.size as f64;
    let count = fit.options.count;
    if !(max_entry * size * size).is_finite() {
        return Err(Error::Overflow);
    }
    // An error of 2ε · `max_entry` in each entry changes no eigenvalue by more than this (Weyl, Gershgorin).
    let noise = 2.0 * size * f64::EPSILON * max_entry;
    let dense_flops = estimate_eigh_flops(kernel_matrix.size, count);
    let dense_fits_in_memory = DENSE_COPIES * 8.0 * size * size < 0.9 * memory_limit;
    let should_iterate = match solver {
        Solver::Auto => {
            !dense_fits_in_memory
                || iterative::estimate_lanczos_flops(
                    kernel_matrix.size,
                    iterative::estimate_dense_product_flops(kernel_matrix.size),
                    BLOCK_SIZE,
                    count,
                ) < dense_flops
        }
        _ => solver == Solver::Iterative,
    };
    let max_flops = if dense_fits_in_memory && solver == Solver::Auto {
        dense_flops
    } else {
        dense_flops.max(1e4 * size * size)
    };
    let lanczos_result = if should_iterate {
        solve_by_lanczos(kernel_matrix, max_entry, memory_limit, max_flops, dense_fits_in_memory, fit)?
    } else {
        None
    };
    let (solver, min_value, negative_sum) = match lanczos_result {
        Some(min_value) => (Solver::Iterative, min_value, None),
        None if should_iterate && !dense_fits_in_memory => return Err(Error::NoConvergence),
        None => {
            let values = solve_by_eigh(kernel_matrix, noise, fit)?;
            let negative_sum = values.iter().map(|value| (-value).max(0.0)).sum();
            (Solver::Eigen, values[kernel_matrix.size - 1], Some(negative_sum))
        }
    };
    // Subtracting term by term keeps the sum's rounding error small where the kernel is nearly constant.
    let trace = fit.means.iter().map(|mean| trace / size - mean).sum();
    Ok(Spectrum { solver, trace, noise, min_value, negative_sum })
}

/// `factor · P·K·P`, where `P` subtracts a vector's mean.
struct CenteredOperator<'a> {
    tiles: TiledKernelOperator<'a>,
    factor: f64,
}

fn center_columns(matrix: &mut Matrix) {
    let rows = matrix.nrows();
    let weights = vec![1.0 / rows as f64; rows];
    parallel::for_each_column_range(matrix.as_mat_mut(), 8.0 * rows as f64, &|_, mut columns| {
        for j in 0..columns.ncols() {
            let column = column_mut(columns.rb_mut(), j);
            let mean = level1::dot(column, &weights);
            column.iter_mut().for_each(|entry| *entry -= mean);
        }
    });
}

impl Operator for CenteredOperator<'_> {
    fn size(&self) -> usize {
        self.tiles.size()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix {
        let mut centered = to_matrix(vectors);
        center_columns(&mut centered);
        let mut products = self.tiles.apply(centered.as_mat_ref());
        center_columns(&mut products);
        level1::scale(products.as_mut_slice(), self.factor);
        products
    }

    fn flops_per_vector(&self) -> f64 {
        self.tiles.flops_per_vector()
    }
}

/// Returns the smallest Ritz value, or `None` if Lanczos stalled.
fn solve_by_lanczos(
    kernel_matrix: KernelMatrix<'_>,
    max_entry: f64,
    memory_limit: f64,
    max_flops: f64,
    has_dense_fallback: bool,
    fit: &mut Fit<'_>,
) -> Result<Option<f64>> {
    let size = kernel_matrix.size;
    let count = fit.options.count;
    let max_cache_bytes = if kernel_matrix.flops_per_entry > 0.0 { memory_limit / 2.0 } else { 0.0 };
    let tiles = iterative::with_reserved_workspace(size, count, || {
        TiledKernelOperator::new(kernel_matrix, max_cache_bytes)
    });
    progress::begin_phase(
        Phase::Iterate,
        iterative::estimate_lanczos_flops(
            size,
            iterative::estimate_dense_product_flops(size),
            BLOCK_SIZE,
            count,
        ),
        0.9,
    );
    fit.means.copy_from_slice(
        tiles.apply(Matrix::from_element(size, 1, 1.0 / size as f64).as_mat_ref()).as_slice(),
    );
    control::check_cancelled()?;
    if !level1::all_finite(fit.means) {
        return Err(Error::Overflow);
    }

    let factor = get_power_of_two_scale(max_entry);
    let sqrt_size = (size as f64).sqrt();
    // A score from `transform` differs from the training score by up to ‖r‖ / √λ, and the largest score is
    // at least √(λ / n).
    let Accuracy { residual, .. } = fit.options.accuracy;
    let accuracy =
        Accuracy { residual: residual / sqrt_size, noise: sqrt_size * f64::EPSILON, ..fit.options.accuracy };
    let operator = CenteredOperator { tiles, factor };
    let options = EigensolverOptions { accuracy, ..fit.options };
    let result = match iterative::find_eigenpairs(&operator, options, max_flops)? {
        None if !has_dense_fallback => {
            iterative::find_eigenpairs_with_large_basis(&operator, options, memory_limit / 8.0)?
        }
        result => result,
    };
    let Some(leading) = result else { return Ok(None) };
    fit.values.iter_mut().zip(&leading.eigen.values).for_each(|(out, value)| *out = value / factor);
    fit.vectors.copy_from(leading.eigen.vectors.as_mat_ref());
    Ok(Some(leading.min_value / factor))
}

/// Returns all the eigenvalues.
fn solve_by_eigh(kernel_matrix: KernelMatrix<'_>, noise: f64, fit: &mut Fit<'_>) -> Result<Vec<f64>> {
    let size = kernel_matrix.size;
    let count = fit.options.count;
    progress::begin_phase(Phase::Decompose, estimate_eigh_flops(size, count), 0.9);
    let mut matrix = compute_symmetric_matrix(kernel_matrix)?;
    fit.means.copy_from_slice(&double_center(&mut matrix));
    // A second pass removes the rounding error of the first means.
    double_center(&mut matrix);
    if !level1::all_finite(fit.means) {
        return Err(Error::Overflow);
    }
    let problem = Eigenproblem::solve(matrix)?;
    fit.values.copy_from_slice(&problem.values[..count]);
    let rank = fit.values.iter().take_while(|value| **value > noise).count();
    let (nonzero, mut rest) = fit.vectors.rb_mut().split_at_col_mut(rank);
    Operand::from(&problem.compute_vectors(rank)?).copy_into(nonzero);
    rest.fill(0.0);
    Ok(problem.values)
}

/// Centers the rows and columns of a symmetric matrix, and returns its column means.
fn double_center(matrix: &mut Matrix) -> Vec<f64> {
    let size = matrix.nrows();
    let weights = vec![1.0 / size as f64; size];
    let means: Vec<f64> =
        matrix.as_slice().chunks_exact(size).map(|column| level1::dot(column, &weights)).collect();
    let grand_mean = level1::dot(&means, &weights);
    parallel::for_each_column_range(matrix.as_mat_mut(), 8.0 * size as f64, &|range, mut columns| {
        for (j, column_mean) in means[range].iter().enumerate() {
            let column = column_mut(columns.rb_mut(), j);
            column
                .iter_mut()
                .zip(&means)
                .for_each(|(entry, mean)| *entry = (*entry - mean) - (column_mean - grand_mean));
        }
    });
    means
}

/// Computes the lower triangle of the kernel matrix, and copies it to the upper.
pub fn compute_symmetric_matrix(kernel_matrix: KernelMatrix<'_>) -> Result<Matrix> {
    const BLOCK_SIZE: usize = 128;
    let size = kernel_matrix.size;
    let mut matrix = zeros(size, size);
    let shared = DisjointBlocks::new(matrix.as_mat_mut());
    parallel::for_each(size.div_ceil(BLOCK_SIZE), &|band| {
        let cols = band * BLOCK_SIZE..size.min((band + 1) * BLOCK_SIZE);
        for rows in block_ranges(cols.start..size, 2 * BLOCK_SIZE) {
            // SAFETY: the tasks' column ranges are disjoint, and each block is dropped before the next.
            (kernel_matrix.fill)(rows.clone(), cols.clone(), unsafe { shared.block(rows, cols.clone()) });
        }
    });
    symmetrize_from_lower(matrix.as_mat_mut());
    control::check_cancelled().map(|()| matrix)
}
