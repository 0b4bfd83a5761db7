import type { Solver } from '../core/linalg.js';
import type { DenseMatrix } from '../core/matrix.js';
import type { KernelTransformParameters } from './transform.ops.js';

/** The kernel ridge regression from scores back to rows (Bakır, Weston and Schölkopf, 2004). */
export interface Preimage {
  /** The training scores, or those of the landmarks, after `preprocessRows`. */
  readonly support: DenseMatrix;
  readonly coefficients: DenseMatrix;
  /** The column means of the training rows. */
  readonly mean: Float64Array;
}

/** The data of a fitted Kernel PCA. */
export interface KernelState extends KernelTransformParameters {
  readonly nSamples: number;
  readonly featureNames?: readonly string[] | undefined;
  readonly landmarks: number | undefined;
  /** The training rows or the landmarks. It has no rows if the kernel `isProjection`. */
  readonly support: DenseMatrix;
  /** One row for each component. It is zero where the eigenvalue is. */
  readonly coefficients: DenseMatrix;
  /** Those below the noise floor are zero. */
  readonly eigenvalues: Float64Array;
  /** The sum of all positive eigenvalues, including those of omitted components. */
  readonly eigenvalueSum: number;
  readonly solver: Solver;
  readonly preimage?: Preimage | undefined;
}
