//! The Nyström approximation: PCA of the points' projections onto the span of some landmarks.

use super::expansion::{Expansion, compute_kernel_matrix};
use super::{Fit, Kernel, Spectrum, Support};
use crate::blas::{level1, matmul, symmetrize_from_lower, syrk_lower};
use crate::error::{Error, Result};
use crate::factor::{Eigen, eigh};
use crate::matrix::{
    AsMatRef, MatRef, Matrix, Operand, Reborrow, ReborrowMut, block_ranges, column, column_mut, to_matrix,
    zeros,
};
use crate::parallel::control;
use crate::parallel::progress::{self, Phase};
use crate::pca::Solver;
use std::ops::Range;

/// Eigenvalues of the landmarks' kernel matrix below this fraction of the largest are treated as rounding
/// error.
const RANK_TOLERANCE: f64 = 1e-12;

/// An orthonormal basis for the landmarks' span in feature space.
pub struct Landmarks {
    pub support: Support,
    /// `basisᵀ` turns a point's kernel values into its coordinates.
    pub basis: Matrix,
    /// Each landmark's mean kernel value among the landmarks.
    means: Vec<f64>,
    /// The smallest eigenvalue above the rank tolerance.
    min_eigenvalue: f64,
}

impl Landmarks {
    pub fn new(kernel: Kernel, points: Operand<'_>) -> Result<Self> {
        let support = Support::new(kernel, points);
        let matrix = compute_kernel_matrix(&support, points)?;
        let size = support.count;
        if !level1::dot(matrix.as_slice(), matrix.as_slice()).is_finite() {
            return Err(Error::Overflow);
        }
        let means = matrix
            .as_slice()
            .chunks_exact(size)
            .map(|column| column.iter().sum::<f64>() / size as f64)
            .collect();
        let Eigen { values, vectors } = eigh(matrix, size)?;
        let rank = values.iter().take_while(|value| **value > RANK_TOLERANCE * values[0]).count();
        let mut basis = to_matrix(vectors.as_mat_ref().subcols(0, rank));
        (0..rank).for_each(|j| level1::scale(column_mut(basis.as_mat_mut(), j), values[j].sqrt().recip()));
        Ok(Self { support, basis, means, min_eigenvalue: values[rank.max(1) - 1] })
    }
}

/// Calls `visit` with each batch of the points' kernel vectors, multiplied by `basisᵀ` if it is given. A row
/// of ones is appended, so that the batch's Gram matrix also holds the row sums.
pub fn for_each_batch(
    expansion: Expansion<'_>,
    basis: Option<&Matrix>,
    points: Operand<'_>,
    visit: &mut dyn FnMut(Range<usize>, MatRef<'_, f64>),
) -> Result<()> {
    const BATCH_LENGTH: usize = 1024;
    let length = basis.map_or(expansion.support.count, Matrix::ncols);
    let mut batch = Matrix::from_element(length + 1, BATCH_LENGTH.min(points.cols()), 1.0);
    for range in block_ranges(0..points.cols(), BATCH_LENGTH) {
        let mut batch = batch.as_mat_mut().subcols_mut(0, range.len());
        let points = points.slice_cols(range.clone());
        let vectors = batch.rb_mut().subrows_mut(0, length);
        match basis {
            Some(basis) => expansion.project(points, basis.as_mat_ref(), vectors)?,
            None => expansion.write_vectors(points, vectors)?,
        }
        visit(range, batch.rb());
    }
    control::check_cancelled()
}

/// Returns the scatter matrix of the points' vectors about their mean, and that mean.
fn compute_scatter(
    expansion: Expansion<'_>,
    basis: Option<&Matrix>,
    points: Operand<'_>,
) -> Result<(Matrix, Vec<f64>)> {
    let size = expansion.support.count;
    let count = points.cols() as f64;
    let length = basis.map_or(size, Matrix::ncols);
    let projection_flops = if basis.is_some() { 2.0 * length as f64 } else { 0.0 };
    progress::begin_phase(
        Phase::Multiply,
        count
            * (size as f64 * (expansion.support.flops_per_entry() + projection_flops)
                + (length * length) as f64),
        0.8,
    );
    let mut gram = zeros(length + 1, length + 1);
    for_each_batch(expansion, basis, points, &mut |_, batch| syrk_lower(gram.as_mat_mut(), batch.into()))?;
    symmetrize_from_lower(gram.as_mat_mut());
    if !level1::all_finite(gram.as_slice()) {
        return Err(Error::Overflow);
    }
    let mean: Vec<f64> = column(gram.as_mat_ref(), length)[..length].iter().map(|sum| sum / count).collect();
    let mut scatter = to_matrix(gram.as_mat_ref().submatrix(0, 0, length, length));
    (0..length).for_each(|j| level1::axpy(column_mut(scatter.as_mat_mut(), j), -count * mean[j], &mean));
    Ok((scatter, mean))
}

/// Writes the outputs of `fit`. `fit.vectors` maps a point's kernel values, minus `fit.means`, to its scores.
pub fn decompose(
    kernel: Kernel,
    points: Operand<'_>,
    landmark_points: Operand<'_>,
    fit: &mut Fit<'_>,
) -> Result<Spectrum> {
    let landmarks = Landmarks::new(kernel, landmark_points)?;
    let basis = &landmarks.basis;
    let count = fit.options.count.min(landmarks.basis.ncols());
    let (trace, max_entry) = kernel.compute_trace_and_bound(points);
    let noise = 2.0 * points.cols() as f64 * f64::EPSILON * max_entry;
    let create_spectrum = |trace: f64| Spectrum {
        solver: Solver::Eigen,
        trace,
        noise,
        min_value: 0.0,
        negative_sum: Some(0.0),
    };
    fit.values.fill(0.0);
    fit.vectors.fill(0.0);
    fit.means.copy_from_slice(&landmarks.means);
    if count == 0 {
        return Ok(create_spectrum(trace));
    }
    // The landmarks are a sample, so their means are near the true ones, and shifting by them avoids most
    // cancellation.
    let expansion = Expansion { support: &landmarks.support, shift: &landmarks.means };
    let (eigen, offset) = match try_scatter_of_kernel_values(&landmarks, expansion, points, count)? {
        Some(result) => result,
        None => {
            let (scatter, mean) = compute_scatter(expansion, Some(basis), points)?;
            // The basis's columns are orthogonal, so this offset has `mean` as its coordinates.
            let mut offset = vec![0.0; basis.nrows()];
            for (direction, coordinate) in basis.as_slice().chunks_exact(basis.nrows()).zip(mean) {
                level1::axpy(&mut offset, coordinate / level1::dot(direction, direction), direction);
            }
            (eigh(scatter, count)?, offset)
        }
    };
    level1::axpy(fit.means, 1.0, &offset);
    fit.values[..count].copy_from_slice(&eigen.values[..count]);
    fit.vectors.rb_mut().subcols_mut(0, count).copy_from(matmul(basis, &eigen.vectors).as_mat_ref());
    let centroid =
        matmul(basis.as_mat_ref().transpose(), MatRef::from_column_major_slice(fit.means, basis.nrows(), 1));
    let trace = trace - points.cols() as f64 * level1::dot(centroid.as_slice(), centroid.as_slice());
    Ok(create_spectrum(trace))
}

/// Changes the basis of the scatter matrix instead of every point, which takes a third of the flops. That
/// magnifies rounding errors, so this returns `None` unless an error bound shows the result to be accurate.
fn try_scatter_of_kernel_values(
    landmarks: &Landmarks,
    expansion: Expansion<'_>,
    points: Operand<'_>,
    count: usize,
) -> Result<Option<(Eigen, Vec<f64>)>> {
    let basis = &landmarks.basis;
    if basis.ncols() < basis.nrows() || 2 * count > basis.ncols() {
        return Ok(None);
    }
    let (scatter, offset) = compute_scatter(expansion, None, points)?;
    // The worst case is `GramError`, about (8 + rows / 8192) times this, so an accepted eigenvalue's error is
    // at most that multiple of 1e-9. The approximation itself is outside the accuracy contract.
    let rounding_error = 16.0 * f64::EPSILON * scatter.trace();
    let eigen = eigh(matmul(basis.as_mat_ref().transpose(), &matmul(&scatter, basis)), count)?;
    let coefficients = matmul(basis, &eigen.vectors);
    let is_accurate = |j: usize| {
        let error = rounding_error * level1::norm(column(coefficients.as_mat_ref(), j)).powi(2);
        error <= 1e-9 * eigen.values[j] && rounding_error / landmarks.min_eigenvalue <= 1e-2 * eigen.values[j]
    };
    Ok((0..count).all(is_accurate).then_some((eigen, offset)))
}
