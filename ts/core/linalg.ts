// The numerical primitives that operations are written in. The crate and the reference each implement them.
import type { Phase } from './call.js';
import type { CsrMatrix, DenseOrCsrMatrix } from './csr.js';
import type { KernelLinearAlgebra } from './kernel-linalg.js';
import type { DenseMatrix } from './matrix.js';
import type { Standardization, Standardized } from './standardization.js';

export const SOLVERS = ['auto', 'svd', 'eigen', 'iterative'] as const;
export type SolverChoice = (typeof SOLVERS)[number];
/** The solver that produced a model. */
export type Solver = Exclude<SolverChoice, 'auto'>;

export interface ColumnStatistics extends Pick<Standardization, 'mean' | 'meanRemainder'> {
  /** The 2-norm of each centered column. It is not finite if an element is not. */
  readonly norm: Float64Array;
}

export interface SolverOptions {
  readonly solver: SolverChoice;
  readonly tol: number;
  readonly seed: number;
}

export interface IterationOptions extends SolverOptions {
  /** The cost of the direct solver to fall back to, or `Infinity` if none fits in memory. */
  readonly maxFlops: number;
}

/** The leading singular values and right singular vectors of a matrix. */
export interface TruncatedSvd {
  readonly singularValues: Float64Array;
  readonly components: DenseMatrix;
}

export interface Decomposition extends TruncatedSvd {
  readonly solver: Solver;
  /** Whether the solver wrote the scores, which some produce as a by-product. */
  readonly hasScores: boolean;
}

export interface SparseDecomposition {
  /** `undefined` if the components are unverified, and so only a starting point for LOBPCG. */
  readonly singularValues: Float64Array | undefined;
  readonly components: DenseMatrix;
}

export interface LinearAlgebra extends KernelLinearAlgebra {
  /** A matrix with unspecified elements, which is freed when the operation ends. */
  allocate(rows: number, cols: number): DenseMatrix;
  /** Runs `task`, and then frees all that it allocated. */
  withAllocationScope<T>(task: () => T): T;
  /** Reports an operation's progress, in place of that of its primitives. It throws if the call was stopped. */
  reportProgress(phase: Phase, fraction: number): void;
  allFinite(values: Float64Array): boolean;
  /** A copy of the rows at `indices`, which may repeat. */
  gatherRows(matrix: DenseMatrix, indices: Uint32Array): DenseMatrix;
  /** Without `center`, the means are zero. */
  computeColumnStatistics(matrix: DenseMatrix, center: boolean): ColumnStatistics;
  /** The truncated SVD of rank `count`, of data whose Frobenius norm is near 1. */
  decompose(
    data: Standardized,
    count: number,
    options: SolverOptions & { readonly center: boolean },
    scores?: DenseMatrix,
  ): Decomposition;
  /** The same by block Lanczos, with weighted rows. It is `undefined` if that stalls or would exceed `maxFlops`. */
  decomposeSparse(
    data: Standardized<CsrMatrix>,
    count: number,
    options: IterationOptions,
  ): SparseDecomposition | undefined;
  /**
   * The R factor of `factor` stacked on `data` (xTPQRT), where no column's norm is far above 1. With
   * `allowCholeskyQr`, Cholesky QR replaces Householder QR wherever that keeps each variance within the contract.
   */
  updateQrFactor(data: Standardized, factor: DenseMatrix, allowCholeskyQr: boolean): DenseMatrix;
  /** Orthonormalizes the rows in order. A linearly dependent row is replaced by a random one. */
  orthonormalize(matrix: DenseMatrix, seed: number): void;
  /** `coefficientsᵀ · data` (xGEMM) */
  multiplyTransposed(data: Standardized<DenseOrCsrMatrix>, coefficients: DenseMatrix): DenseMatrix;
  /** `out = data · componentsᵀ` (xGEMM) */
  project(data: Standardized<DenseOrCsrMatrix>, components: DenseMatrix, out: DenseMatrix): void;
  /** `out = scores · basis + mean` (xGEMM). Returns whether all of `out` is finite. */
  reconstruct(scores: DenseMatrix, basis: DenseMatrix, mean: Float64Array, out: DenseMatrix): boolean;
  /** Writes each row's squared distance from the span of `components`. */
  computeSquaredResiduals(data: Standardized, components: DenseMatrix, out: DenseMatrix): void;
  /**
   * Overwrites the entries of `matrix`, which comes from `allocate`, at the ascending flat `indices`. Let W be the rows of
   * `loadings` at a row's missing columns, and b the scores of its observed entries. The standardized conditional means are
   * (I − WWᵀ)⁻¹Wb = W(I − WᵀW)⁻¹b. Returns each row's smallest pivot in the smaller system, or `Infinity` for a complete row.
   */
  solveConditionalMeans(
    matrix: DenseMatrix,
    indices: Uint32Array,
    loadings: DenseMatrix,
    standardization: Standardization,
  ): Float64Array;
  /** All eigenvalues in descending order, and the first `count` eigenvectors as rows (xSYEVR). */
  eigh(symmetric: DenseMatrix, count?: number): { values: Float64Array; vectors: DenseMatrix };
  /** The thin SVD (xGESDD). */
  svd(matrix: DenseMatrix): { u: DenseMatrix; singularValues: Float64Array; vt: DenseMatrix };
}

/** Whether `solver` promises full float64 accuracy, whatever `tol` is. */
export function isDirectSolver(solver: SolverChoice): boolean {
  return solver === 'svd' || solver === 'eigen';
}
