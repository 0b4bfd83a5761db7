//! The symmetric eigendecomposition. Small matrices use nalgebra's QR iteration. Others are reduced to
//! tridiagonal form, and solved by twisted factorizations or, if eigenvalues cluster, by divide and conquer.

use super::householder::{Direction, apply_reflectors};
use super::tridiagonal::{Tridiagonal, tridiagonalize};
use super::twisted::ShiftedLdl;
use super::{divide_and_conquer, verify};
use crate::blas::symmetrize_from_lower;
use crate::error::Result;
use crate::matrix::{AsMatRef, Matrix, column, column_mut, scale_to_unit, to_matrix, zeros};
use crate::parallel::control;

/// Eigenvalues in descending order, and the unit eigenvectors of the leading ones as columns.
pub struct Eigen {
    pub values: Vec<f64>,
    pub vectors: Matrix,
}

impl Eigen {
    /// Sorts a complete set of eigenpairs.
    pub(super) fn from_unsorted(values: &[f64], unsorted: &Matrix) -> Self {
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_unstable_by(|&a, &b| values[b].total_cmp(&values[a]).then(a.cmp(&b)));
        let mut vectors = zeros(values.len(), values.len());
        for (j, &index) in order.iter().enumerate() {
            column_mut(vectors.as_mat_mut(), j).copy_from_slice(column(unsorted.as_mat_ref(), index));
        }
        Self { values: order.iter().map(|&index| values[index]).collect(), vectors }
    }
}

/// The error of an eigenvalue near zero, relative to the largest magnitude. This bound is measured:
/// `test/pca/solvers/error-bounds.slow.test.js` asserts it on matrices with exactly known spectra.
pub const EIGENVALUE_ERROR: f64 = 32.0 * f64::EPSILON;

const MAX_NALGEBRA_SIZE: usize = 24;

/// Estimates the cost of [`eigh`] for `vector_count` eigenvectors. The choice of solver, and so the result,
/// depends on this. `estimateEighFlops` in `ts/core/operation.ts` is a coarser bound, which is used to plan
/// jobs.
pub fn estimate_eigh_flops(size: usize, vector_count: usize) -> f64 {
    let size = size as f64;
    size * size * (2.6 * size + 2.0 * vector_count as f64 + 1200.0)
}

/// Computes all eigenvalues and the leading `count` eigenvectors from the lower triangle of `matrix` (as
/// DSYEVR).
pub fn eigh(matrix: Matrix, count: usize) -> Result<Eigen> {
    let problem = Eigenproblem::solve(matrix)?;
    Ok(Eigen { vectors: problem.compute_vectors(count)?, values: problem.values })
}

/// An eigendecomposition whose eigenvectors are computed on demand, so that the eigenvalues can determine how
/// many.
pub struct Eigenproblem {
    pub values: Vec<f64>,
    source: EigenvectorSource,
    /// The Householder reflectors and the tridiagonal matrix, unless nalgebra solved the problem.
    reduction: Option<(Matrix, Tridiagonal)>,
}

enum EigenvectorSource {
    Vectors(Matrix),
    Factors(ShiftedLdl),
}

impl Eigenproblem {
    pub fn solve(mut matrix: Matrix) -> Result<Self> {
        let factor = scale_to_unit(matrix.as_mut_slice());
        if let Some(Eigen { values, vectors }) = solve_small(&mut matrix) {
            let values = values.iter().map(|value| value / factor).collect();
            return Ok(Self { values, source: EigenvectorSource::Vectors(vectors), reduction: None });
        }
        let mut tridiagonal = tridiagonalize(&mut matrix)?;
        let tridiagonal_factor = tridiagonal.scale_to_unit();
        // A shift would round a diagonal matrix's eigenvalues.
        let has_off_diagonal = tridiagonal.off_diagonal.iter().any(|entry| *entry != 0.0);
        let shifted = has_off_diagonal.then(|| ShiftedLdl::solve(&tridiagonal)).flatten();
        control::check_cancelled()?;
        let (values, source) = match shifted {
            Some(shifted) => (shifted.values().collect(), EigenvectorSource::Factors(shifted)),
            None => divide_and_conquer::solve(&tridiagonal)
                .map(|all| (all.values, EigenvectorSource::Vectors(all.vectors)))?,
        };
        let values = values.iter().map(|value| value / tridiagonal_factor / factor).collect();
        Ok(Self { values, source, reduction: Some((matrix, tridiagonal)) })
    }

    pub fn compute_vectors(&self, count: usize) -> Result<Matrix> {
        let copy_leading = |all: &Matrix| to_matrix(all.as_mat_ref().subcols(0, count));
        let mut vectors = match (&self.source, &self.reduction) {
            (EigenvectorSource::Vectors(all), _) => copy_leading(all),
            (EigenvectorSource::Factors(shifted), reduction) => {
                let (_, tridiagonal) = reduction.as_ref().expect("factors come from a reduction");
                let values = shifted.values().collect::<Vec<_>>();
                let vectors = shifted.compute_vectors(count);
                control::check_cancelled()?;
                let is_verified =
                    verify::are_eigenpairs(&values, vectors.as_mat_ref(), &|x| tridiagonal.apply(x));
                if is_verified {
                    vectors
                } else {
                    copy_leading(&divide_and_conquer::solve(tridiagonal)?.vectors)
                }
            }
        };
        if let Some((reflectors, Tridiagonal { taus, .. })) = &self.reduction {
            let reflector_count = taus.len();
            let reflectors = reflectors.as_mat_ref().submatrix(1, 0, reflector_count, reflector_count);
            apply_reflectors(
                reflectors,
                taus,
                Direction::Forward,
                vectors.as_mat_mut().subrows_mut(1, reflector_count),
            );
        }
        control::check_cancelled().map(|()| vectors)
    }
}

fn solve_small(matrix: &mut Matrix) -> Option<Eigen> {
    let size = matrix.nrows();
    if size > MAX_NALGEBRA_SIZE {
        return None;
    }
    symmetrize_from_lower(matrix.as_mat_mut());
    let solved = matrix.clone().try_symmetric_eigen(f64::EPSILON, 30 * size)?;
    let values = solved.eigenvalues.as_slice();
    let vectors = &solved.eigenvectors;
    let apply = |x: &[f64]| verify::multiply_vector(matrix.as_mat_ref(), None, x);
    verify::are_eigenpairs(values, vectors.as_mat_ref(), &apply)
        .then(|| Eigen::from_unsorted(values, vectors))
}
