/**
 * PCA and Kernel PCA on WebAssembly.
 * @module scree
 */
import { wasmBackend } from './backends/runtime/backend.js';
import { defineEigh, defineSvd } from './decomposition/decomposition.js';
import { defineKernelPca } from './kernel-pca/estimator.js';
import { definePca } from './pca/estimator.js';
import { defineMoments, type Moments as MomentsClass } from './pca/moments.js';

/** Principal component analysis. */
export const PCA = /* @__PURE__ */ definePca(wasmBackend);
/** Principal component analysis in a kernel's feature space. */
export const KernelPCA = /* @__PURE__ */ defineKernelPca(wasmBackend);
/** Summaries of rows, which merge and give an exact PCA. */
export const Moments = /* @__PURE__ */ defineMoments(wasmBackend);
/** An immutable summary of rows. */
export type Moments = MomentsClass;
/**
 * Computes the thin singular value decomposition of a matrix, without centering it.
 *
 * @param matrix - Any input with at least one row.
 * @param options - `signal` and `onProgress`.
 * @throws `INVALID_INPUT` or `NOT_FINITE` for unusable data, and `TOO_LARGE` or `OUT_OF_MEMORY` past a limit.
 * @example
 * ```js
 * const { u, singularValues, vt } = await svd([[3, 0], [0, 4], [0, 0]]);
 * ```
 */
export const svd = /* @__PURE__ */ defineSvd(wasmBackend);
/**
 * Computes the eigendecomposition of a symmetric matrix.
 *
 * @param matrix - A square matrix that is symmetric within 1e-5 of its largest element.
 * @param options - `signal` and `onProgress`.
 * @throws `SHAPE_MISMATCH` if it is not square, `INVALID_INPUT` if it is not symmetric, and the errors of `svd`.
 * @example
 * ```js
 * const { values, vectors } = await eigh([[2, 1], [1, 2]]);
 * ```
 */
export const eigh = /* @__PURE__ */ defineEigh(wasmBackend);

export type { Solver } from './core/linalg.js';
export type { CallOptions, Phase, Progress } from './core/call.js';
export { type ErrorCode, ScreeError } from './core/errors.js';
export type { Kept, Matrix } from './core/matrix.js';
export type { ApplyOptions, NewRowOptions } from './model/row-operation.js';
export type { Eigendecomposition, SVD } from './decomposition/decomposition.js';
export type { KernelPCAModel } from './kernel-pca/model.js';
export type { KernelPCAOptions } from './kernel-pca/options.js';
export type { KernelPCAEstimator } from './kernel-pca/estimator.js';
export type { MomentsEstimator } from './pca/moments.js';
export type { PCAEstimator } from './pca/estimator.js';
export type {
  CovarianceOptions,
  FitStreamOptions,
  ModelOptions,
  PCAOptions,
  RowOptions,
} from './pca/options.js';
export type { Bytes, BytesOptions } from './model/binary-format.js';
export type { ComponentFields } from './pca/from-components.js';
export type { TransformRowOptions } from './pca/transform-row.js';
export type { PCAModel } from './pca/model.js';
export type { Limits, Recipe } from './pca/state.js';
export type { SavedModel } from './model/json-format.js';
export type { StreamOptions } from './model/transform-stream.js';
export type { MatrixLike } from './input/index.js';
export { type TransposedMatrix, transposeMatrix } from './input/transpose.js';
export type { Missing } from './missing/options.js';
export type { CountRule } from './model/component-count.ops.js';
export type { Weights } from './input/weights.js';
export type { KernelName } from './kernel-pca/kernels.ops.js';
export type { Batches } from './input/stream-reader.js';
export { configure, engineInfo, type EngineInfo, shutdown } from './backends/runtime/backend.js';
export type { Settings } from './backends/runtime/settings.js';
export { SharedMatrix } from './backends/runtime/shared-matrix.js';
