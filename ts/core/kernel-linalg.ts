import { ScreeError } from './errors.js';
import type { Solver, SolverOptions } from './linalg.js';
import type { DenseMatrix } from './matrix.js';
import type { Standardized } from './standardization.js';

/**
 * A function of the `metric` x of two rows. In the order of `elementwise`, it is x,
 * `exp(−gamma·x)`, `tanh(gamma·x + coef0)` or `(gamma·x + coef0) ^ degree`.
 */
export interface KernelFunction {
  readonly metric: 'dot' | 'squaredDistance' | 'manhattanDistance';
  readonly elementwise: 'identity' | 'exp' | 'tanh' | 'power';
  readonly gamma: number;
  readonly coef0: number;
  readonly degree: number;
}

/** Maps a row x to `coefficients · (k(support, x) − shift)`. */
export interface Expansion {
  readonly support: DenseMatrix;
  readonly shift: Float64Array | undefined;
  /** A row for each output, and a column for each row of the support. */
  readonly coefficients: DenseMatrix;
}

export interface KernelSpectrum {
  /** The leading eigenvalues of the centered kernel matrix, in descending order. */
  readonly values: Float64Array;
  /** Unit eigenvectors as rows. With landmarks, the coefficients that give the scores instead. */
  readonly vectors: DenseMatrix;
  /** The mean kernel value of each training row, or of each landmark. */
  readonly means: Float64Array;
  /** The trace of the centered kernel matrix. */
  readonly trace: number;
  /** A bound on the eigenvalue error that is caused by the rounding error of the kernel's elements. */
  readonly noise: number;
  /** The smallest eigenvalue, or after Lanczos the smallest Ritz value, which is an upper bound on it. */
  readonly minValue: number;
  /** The sum of the magnitudes of the negative eigenvalues. Lanczos does not compute it. */
  readonly negativeSum: number | undefined;
  readonly solver: Solver;
}

/** Each method applies the standardization of `data` to its support or landmarks too. */
export interface KernelLinearAlgebra {
  /**
   * The first `count` eigenpairs of the centered kernel matrix. Without `kernel`, `data` is that matrix, uncentered.
   */
  decomposeKernel(
    kernel: KernelFunction | undefined,
    data: Standardized,
    landmarks: DenseMatrix | undefined,
    count: number,
    options: SolverOptions,
  ): KernelSpectrum;
  computeKernelMatrix(kernel: KernelFunction, data: Standardized): DenseMatrix;
  evaluateExpansion(kernel: KernelFunction, data: Standardized, expansion: Expansion, out: DenseMatrix): void;
  /** The dual coefficients of a kernel ridge regression of `targets`, one column for each landmark or row of `data`. */
  solveKernelRidge(
    kernel: KernelFunction,
    data: DenseMatrix,
    landmarks: DenseMatrix | undefined,
    targets: Standardized,
    alpha: number,
  ): DenseMatrix;
}

export function createKernelOverflowError(): ScreeError {
  return new ScreeError(
    'OVERFLOW',
    `The kernel's values are not finite: they overflow, or a negative number is raised to a fractional degree. Scale the data, or lower gamma or degree.`,
  );
}

export function createSingularRidgeError(): ScreeError {
  return new ScreeError(
    'NOT_POSITIVE',
    'The inverse transform cannot be fitted: its kernel matrix is not positive definite. Increase alpha.',
  );
}
