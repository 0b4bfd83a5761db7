//! The leading eigenvectors of a sparse Gram matrix, by block Lanczos. Deflation handles eigenvalues far
//! below the largest, and a Chebyshev filter handles clusters.

use super::MAX_SUM_LENGTH;
use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm, matmul};
use crate::error::Result;
use crate::factor::{Eigen, orthonormalize};
use crate::iterative::{self, Accuracy, BLOCK_SIZE, EigensolverOptions, Operator};
use crate::matrix::{AsMatRef, MatRef, Matrix, to_matrix, zeros};
use crate::parallel::{control, progress};
use fastrand::Rng;

/// The rounding error of an eigenvalue, relative to the largest: `MAX_SUM_LENGTH · ε / 2` for each of the two
/// sums in a product, and `64 ε` for the Lanczos recurrence. `eigenvalue_error_is_within_the_bound` measures
/// it on repeated values, whose rounding errors do not cancel.
pub(super) const EIGENVALUE_ERROR: f64 = (MAX_SUM_LENGTH + 64) as f64 * f64::EPSILON;

/// The budget of unfiltered Lanczos, as a multiple of the cost for a decaying spectrum. Pure noise needs
/// about 10.
const UNFILTERED_BUDGET_FACTOR: f64 = 30.0;

/// The corresponding multiple for filtered Lanczos, if no direct solver sets the budget.
const FILTERED_BUDGET_FACTOR: f64 = 2000.0;

pub enum Solution {
    /// The eigenpairs meet the requested accuracy.
    Converged(Eigen),
    /// The caller must verify these eigenvectors on the data, without forming the Gram matrix.
    Unverified(Matrix),
    Stalled,
}

/// Finds the leading eigenvectors. `max_flops` is the cost of a direct solver, or infinity if none fits in
/// memory.
pub fn solve(gram: &dyn Operator, options: EigensolverOptions, max_flops: f64) -> Result<Solution> {
    progress::begin_phase(progress::Phase::Iterate, 4.0 * estimate_flops(gram, options.count), 1.0);
    let eigen = match run_lanczos(gram, options)? {
        Some(eigen) if is_above_noise_floor(&eigen.values, options.accuracy) => {
            return Ok(Solution::Converged(eigen));
        }
        other => other,
    };
    // The verification bounds an eigenvalue's error by its residual alone, with no use of the gap.
    let residual = 0.4 * options.accuracy.residual.min(options.accuracy.value);
    let options = EigensolverOptions { accuracy: Accuracy { residual, ..options.accuracy }, ..options };
    let mut solver = DeflatingSolver { gram, locked: zeros(gram.size(), 0), options, max_flops };
    let finished = solver.continue_from(eigen, options.count)?;
    Ok(if finished { Solution::Unverified(solver.locked) } else { Solution::Stalled })
}

fn estimate_flops(operator: &dyn Operator, count: usize) -> f64 {
    iterative::estimate_lanczos_flops(operator.size(), operator.flops_per_vector(), BLOCK_SIZE, count)
}

fn find_eigenpairs(
    operator: &dyn Operator,
    options: EigensolverOptions,
    max_flops: f64,
) -> Result<Option<Eigen>> {
    Ok(iterative::find_eigenpairs(operator, options, max_flops)?.map(|leading| leading.eigen))
}

fn run_lanczos(operator: &dyn Operator, options: EigensolverOptions) -> Result<Option<Eigen>> {
    find_eigenpairs(operator, options, UNFILTERED_BUDGET_FACTOR * estimate_flops(operator, options.count))
}

/// Returns whether the rounding error of the smallest value is within the contract, which allows a variance
/// a relative error of `4 · accuracy.value`, of which Lanczos uses a quarter.
fn is_above_noise_floor(values: &[f64], accuracy: Accuracy) -> bool {
    3.0 * accuracy.value * values[values.len() - 1] >= EIGENVALUE_ERROR * values[0]
}

/// Finds eigenvectors in groups of similar eigenvalue, each in the orthogonal complement of the earlier
/// groups. Its thresholds affect only speed, since the result is verified.
struct DeflatingSolver<'a> {
    gram: &'a dyn Operator,
    locked: Matrix,
    options: EigensolverOptions,
    max_flops: f64,
}

impl DeflatingSolver<'_> {
    /// Locks `count` more eigenvectors. Returns false if it stalls.
    fn find_vectors(&mut self, count: usize) -> Result<bool> {
        let eigen = run_lanczos(&self.deflate(), EigensolverOptions { count, ..self.options })?;
        self.continue_from(eigen, count)
    }

    /// As [`Self::find_vectors`], given the result of unfiltered Lanczos.
    fn continue_from(&mut self, eigen: Option<Eigen>, count: usize) -> Result<bool> {
        let Some(Eigen { values, vectors }) = eigen else { return self.find_clustered_vectors(count) };
        // A singular value under 1e-14 σ₁ is zero within the contract.
        let accuracy = &mut self.options.accuracy;
        accuracy.noise = accuracy.noise.max(1e-28 * values[0]);
        if values[0] <= accuracy.noise || is_above_noise_floor(&values, *accuracy) {
            return self.lock_vectors(vectors.as_mat_ref()).map(|()| true);
        }
        let dominant_count = values.iter().take_while(|&&value| value >= 1e-3 * values[0]).count().max(1);
        self.lock_vectors(vectors.as_mat_ref().subcols(0, dominant_count))?;
        Ok(dominant_count == count || self.find_vectors(count - dominant_count)?)
    }

    fn find_clustered_vectors(&mut self, count: usize) -> Result<bool> {
        const ESTIMATE_ERROR: f64 = 1e-3;
        let operator = self.deflate();
        let options = EigensolverOptions { count, ..self.options };
        // `find_eigenpairs` may spend twice its budget.
        let get_budget = |operator: &dyn Operator| match self.max_flops {
            f64::INFINITY => FILTERED_BUDGET_FACTOR * estimate_flops(operator, count),
            max_flops => max_flops / 2.0,
        };
        let accuracy = Accuracy { residual: ESTIMATE_ERROR, value: ESTIMATE_ERROR, ..options.accuracy };
        let Some(Eigen { values, .. }) =
            find_eigenpairs(&operator, EigensolverOptions { accuracy, ..options }, get_budget(&operator))?
        else {
            return Ok(false);
        };
        // The filter's degree falls with the ratio of the requested eigenvalues, so larger ones are deflated
        // first.
        let dominant_count =
            values[..count - 1].iter().take_while(|&&value| value > 1.5 * values[count - 1]).count();
        if dominant_count > 0 {
            return Ok(
                self.find_vectors(dominant_count)? && self.find_clustered_vectors(count - dominant_count)?
            );
        }
        // A Ritz value is a lower bound on its eigenvalue (Cauchy interlacing), so none that is requested is
        // damped.
        let cutoff = values[count - 1] * (1.0 - ESTIMATE_ERROR);
        let filter = ChebyshevFilter::new(&operator, cutoff, values[0] * (1.0 + ESTIMATE_ERROR));
        let options = EigensolverOptions { accuracy: Accuracy { noise: 0.0, ..options.accuracy }, ..options };
        let Some(eigen) = find_eigenpairs(&filter, options, get_budget(&filter))? else { return Ok(false) };
        self.lock_vectors(eigen.vectors.as_mat_ref()).map(|()| true)
    }

    fn deflate(&self) -> Deflated<'_> {
        Deflated { gram: self.gram, locked: self.locked.as_mat_ref() }
    }

    fn lock_vectors(&mut self, vectors: MatRef<'_, f64>) -> Result<()> {
        let first = self.locked.ncols();
        let mut locked = zeros(vectors.nrows(), first + vectors.ncols());
        locked.as_mat_mut().subcols_mut(0, first).copy_from(self.locked.as_mat_ref());
        locked.as_mat_mut().subcols_mut(first, vectors.ncols()).copy_from(vectors);
        self.locked = locked;
        orthonormalize(self.locked.as_mat_mut(), first, &mut Rng::with_seed(self.options.seed))
    }
}

/// `P · gram · P`, where `P` projects onto the orthogonal complement of `locked`. Its rounding error is of
/// order `ε σ₁ σ` for the largest remaining singular value σ, against `ε σ₁²` for `gram`.
struct Deflated<'a> {
    gram: &'a dyn Operator,
    locked: MatRef<'a, f64>,
}

impl Deflated<'_> {
    /// Classical Gram–Schmidt, applied twice.
    fn project_out(&self, mut vectors: Matrix) -> Matrix {
        for _ in 0..2 {
            let coefficients = matmul(self.locked.transpose(), &vectors);
            gemm(vectors.as_mat_mut(), GemmScalars::SUBTRACT, self.locked, &coefficients);
        }
        vectors
    }
}

impl Operator for Deflated<'_> {
    fn size(&self) -> usize {
        self.gram.size()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix {
        if self.locked.ncols() == 0 {
            return self.gram.apply(vectors);
        }
        self.project_out(self.gram.apply(self.project_out(to_matrix(vectors)).as_mat_ref()))
    }

    fn flops_per_vector(&self) -> f64 {
        self.gram.flops_per_vector() + 16.0 * self.size() as f64 * self.locked.ncols() as f64
    }
}

/// The Chebyshev polynomial of `operator` that maps `[0, cutoff]` into `[−1, 1]` and increases above it. It
/// has the same eigenvectors with wider gaps, so Lanczos restarts and reorthogonalizes far less often.
struct ChebyshevFilter<'a> {
    operator: &'a dyn Operator,
    cutoff: f64,
    degree: usize,
}

impl<'a> ChebyshevFilter<'a> {
    /// Limits the value at `max_eigenvalue`, by which the filter multiplies rounding errors, to 1000.
    fn new(operator: &'a dyn Operator, cutoff: f64, max_eigenvalue: f64) -> Self {
        let degree = 1e3f64.acosh() / (2.0 * max_eigenvalue / cutoff - 1.0).acosh();
        Self { operator, cutoff, degree: (degree as usize).clamp(1, 100) }
    }
}

impl Operator for ChebyshevFilter<'_> {
    fn size(&self) -> usize {
        self.operator.size()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Matrix {
        let mut previous = zeros(vectors.nrows(), vectors.ncols());
        let mut current = to_matrix(vectors);
        let scale = 2.0 / self.cutoff;
        for step in (0..self.degree).take_while(|_| control::check_cancelled().is_ok()) {
            let weight = if step == 0 { 1.0 } else { 2.0 };
            let products = self.operator.apply(current.as_mat_ref());
            let terms = products.as_slice().iter().zip(current.as_slice());
            for (entry, (product, value)) in previous.as_mut_slice().iter_mut().zip(terms) {
                *entry = weight * (scale * product - value) - *entry;
            }
            std::mem::swap(&mut previous, &mut current);
        }
        current
    }

    fn flops_per_vector(&self) -> f64 {
        self.degree as f64 * (self.operator.flops_per_vector() + 32.0 * self.size() as f64)
    }
}
