// The denominator of a Kernel PCA's variance ratios: the sum of the centered kernel matrix's positive eigenvalues.
import type { KernelSpectrum } from '../core/kernel-linalg.js';
import type { LinearAlgebra, SolverChoice } from '../core/linalg.js';
import { fillMatrix, getElement } from '../core/matrix.js';
import { sampleIndices } from '../core/random.js';
import { type Standardized, withIdentityStandardization } from '../core/standardization.js';
import { DEFAULT_TOL, INPUT_ERROR_TOLERANCE } from '../core/tolerances.js';
import { isPositiveDefinite } from './kernels.ops.js';
import { isSemidefinite } from './semidefinite.ops.js';
import type { KernelProblem } from './spectrum.ops.js';

/** The negative eigenvalues take a dense decomposition, in cubic time. Larger matrices are sampled. */
const MAX_EXACT_ROW_COUNT = 4000;
const SAMPLE_ROW_COUNT = 2000;

/** A negative eigenvalue of at most this magnitude is rounding error. The relative threshold is also scikit-learn's. */
export function getNegativeTolerance({ values, noise }: KernelSpectrum): number {
  return Math.max(INPUT_ERROR_TOLERANCE * values[0], noise);
}

function isIndefinite(spectrum: KernelSpectrum): boolean {
  return spectrum.minValue < -getNegativeTolerance(spectrum);
}

/** `data` for a sample of the rows. The fixed seed makes it a function of the data alone. */
function sampleProblem(linalg: LinearAlgebra, { kernel, data }: KernelProblem): Standardized {
  const { matrix } = data;
  const indices = sampleIndices(matrix.rows, SAMPLE_ROW_COUNT, 0);
  if (kernel) return { ...data, matrix: linalg.gatherRows(matrix, indices) };
  const submatrix = linalg.allocate(SAMPLE_ROW_COUNT, SAMPLE_ROW_COUNT);
  return withIdentityStandardization(
    fillMatrix(submatrix, (i, j) => getElement(matrix, indices[i], indices[j])),
  );
}

/** The sum of the magnitudes of the negative eigenvalues. It does not depend on how `spectrum` was computed. */
function computeNegativeSum(linalg: LinearAlgebra, problem: KernelProblem, spectrum: KernelSpectrum): number {
  const { kernel, data } = problem;
  if (kernel && isPositiveDefinite(kernel)) return 0;
  const { rows } = data.matrix;
  const sample = rows > MAX_EXACT_ROW_COUNT ? sampleProblem(linalg, problem) : data;
  const decompose = (solver: SolverChoice): KernelSpectrum =>
    linalg.decomposeKernel(kernel, sample, undefined, 1, { solver, tol: DEFAULT_TOL, seed: 0 });
  if (sample !== data) spectrum = decompose(kernel ? 'eigen' : 'auto');
  if (spectrum.negativeSum === undefined) {
    // A Ritz value can prove that a matrix is indefinite, but not that it is semidefinite.
    const tolerance = getNegativeTolerance(spectrum);
    if (
      !kernel &&
      !isIndefinite(spectrum) &&
      isSemidefinite(linalg, sample.matrix, spectrum.means, tolerance)
    )
      return 0;
    spectrum = decompose('eigen');
  }
  return kernel || isIndefinite(spectrum) ? spectrum.negativeSum! * (rows / sample.matrix.rows) : 0;
}

/** Returns a function from a solver's result, of any component count, to the sum of all positive eigenvalues. */
export function createEigenvalueSumGetter(
  linalg: LinearAlgebra,
  problem: KernelProblem,
): (spectrum: KernelSpectrum) => number {
  let negativeSum: number | undefined;
  return (spectrum) => {
    negativeSum ??= linalg.withAllocationScope(() => computeNegativeSum(linalg, problem, spectrum));
    // Rounding error must not take a ratio past 1, or the sum below 0.
    return Math.max(spectrum.trace + negativeSum, spectrum.values[0], 0);
  };
}
