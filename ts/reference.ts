/**
 * The same API in plain TypeScript, as an independent check of the WebAssembly backend. The functions of `scree/analysis`
 * that take a model run here when the model was made here.
 * @module scree/reference
 */
import { type Bootstrap, type BootstrapOptions, runBootstrap } from './analysis/bootstrap/bootstrap.js';
import { type RobustFit, type RobustOptions, runRobustFit } from './analysis/robust/robust.js';
import {
  type CrossValidation,
  type CrossValidationOptions,
  runCrossValidation,
} from './analysis/selection/cross-validation.js';
import {
  type ParallelAnalysis,
  type ParallelOptions,
  runParallelAnalysis,
} from './analysis/selection/parallel-analysis.js';
import {
  runSelection,
  type Selection,
  type SelectionOptions,
} from './analysis/selection/select-components.js';
import { referenceBackend } from './backends/reference/backend.js';
import { defineEigh, defineSvd } from './decomposition/decomposition.js';
import type { MatrixLike } from './input/index.js';
import { defineKernelPca } from './kernel-pca/estimator.js';
import { definePca } from './pca/estimator.js';
import { defineMoments, type Moments as MomentsInstance } from './pca/moments.js';

/** `PCA` of `scree`, on the reference backend. */
export const PCA = /* @__PURE__ */ definePca(referenceBackend);
/** `KernelPCA` of `scree`, on the reference backend. */
export const KernelPCA = /* @__PURE__ */ defineKernelPca(referenceBackend);
/** `Moments` of `scree`, on the reference backend. */
export const Moments = /* @__PURE__ */ defineMoments(referenceBackend);
export type Moments = MomentsInstance;
/** `svd` of `scree`, on the reference backend. */
export const svd = /* @__PURE__ */ defineSvd(referenceBackend);
/** `eigh` of `scree`, on the reference backend. */
export const eigh = /* @__PURE__ */ defineEigh(referenceBackend);

/** `bootstrap` of `scree/analysis`, on the reference backend. */
export function bootstrap(data: MatrixLike, options: BootstrapOptions = {}): Promise<Bootstrap> {
  return runBootstrap(referenceBackend, data, options);
}

/** `robustFit` of `scree/analysis`, on the reference backend. */
export function robustFit(data: MatrixLike, options: RobustOptions): Promise<RobustFit> {
  return runRobustFit(referenceBackend, data, options);
}

/** `crossValidate` of `scree/analysis`, on the reference backend. */
export function crossValidate(
  data: MatrixLike,
  options: CrossValidationOptions = {},
): Promise<CrossValidation> {
  return runCrossValidation(referenceBackend, data, options);
}

/** `selectComponents` of `scree/analysis`, on the reference backend. */
export function selectComponents(data: MatrixLike, options: SelectionOptions): Promise<Selection> {
  return runSelection(referenceBackend, data, options);
}

/** `parallelAnalysis` of `scree/analysis`, on the reference backend. */
export function parallelAnalysis(data: MatrixLike, options: ParallelOptions = {}): Promise<ParallelAnalysis> {
  return runParallelAnalysis(referenceBackend, data, options);
}

export { type CrossCheck, crossCheck } from './cross-check/cross-check.js';
export { transposeMatrix } from './input/transpose.js';
