/**
 * Component selection, interpretation, outlier detection and confidence intervals. A function that takes a model runs on
 * that model's backend.
 * @module scree/analysis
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
import { wasmBackend } from './backends/runtime/backend.js';
import type { MatrixLike } from './input/index.js';

export type { Bootstrap, BootstrapOptions, Interval } from './analysis/bootstrap/bootstrap.js';
export { describeRows, type RowDescription } from './analysis/describe-rows.js';
export { impute } from './analysis/impute.js';
export { describeVariables, loadings, type Loadings, type VariableDescription } from './analysis/loadings.js';
export type { WeightedRowOptions } from './analysis/model-access.js';
export {
  calibrate,
  type CalibrationOptions,
  diagnose,
  type Diagnosis,
  type DiagnosisOptions,
  distanceShares,
} from './analysis/outliers.js';
export { principalAngles } from './analysis/principal-angles.js';
export { covariance, logLikelihood, precision } from './analysis/probabilistic.js';
export type { RefitOptions } from './analysis/resampling.js';
export type { RobustFit, RobustOptions } from './analysis/robust/robust.js';
export type { CrossValidation, CrossValidationOptions } from './analysis/selection/cross-validation.js';
export type { FoldOptions } from './analysis/selection/folds.js';
export type { ParallelAnalysis, ParallelOptions } from './analysis/selection/parallel-analysis.js';
export type { Selection, SelectionOptions, Trial } from './analysis/selection/select-components.js';
export { type Summary, summary } from './analysis/summary.js';
export { type Rotated, varimax, type VarimaxOptions } from './analysis/varimax.js';

/**
 * Computes confidence intervals for the population's variances, variance ratios and loadings, from refits of rows
 * drawn with replacement. They are corrected for bias, so an interval can lie below the model's own estimate.
 *
 * @param data - The rows, in any form that `PCA.fit` takes.
 * @param options - `replicates`, `level`, and the options of the fit. `weights` are frequency weights.
 * @throws `TOO_LARGE` if `replicates` × components × features exceeds the size limit of a matrix, and the errors of
 * `PCA.fit`.
 * @example
 * ```js
 * const { explainedVariance, loadings, separated } = await bootstrap(rows, { nComponents: 2 });
 * ```
 */
export function bootstrap(data: MatrixLike, options: BootstrapOptions = {}): Promise<Bootstrap> {
  return runBootstrap(wasmBackend, data, options);
}

/**
 * Fits a PCA that resists gross outliers, and finds those rows.
 *
 * @param data - The rows, in any form that `PCA.fit` takes.
 * @param options - `nComponents`, `coverage`, `alpha`, and the options of the fit. `weights` are frequency weights.
 * @throws `INVALID_OPTION` if `nComponents` is not a count, `INVALID_INPUT` if the inliers are fewer than
 * `nComponents` + 3 or are all equal, and the errors of `PCA.fit`.
 * @example
 * ```js
 * const { model, outliers } = await robustFit(rows, { nComponents: 2 });
 * ```
 */
export function robustFit(data: MatrixLike, options: RobustOptions): Promise<RobustFit> {
  return runRobustFit(wasmBackend, data, options);
}

/**
 * Selects the component count by the error of predicting held-out values.
 *
 * @param data - The rows, in any form that `PCA.fit` takes.
 * @param options - `folds`, `maxComponents`, and the options of the fits, `weights` included.
 * @throws `INVALID_OPTION` if `folds` or `maxComponents` does not suit the data, `INVALID_INPUT` if there are too few
 * rows or columns, and `TOO_LARGE`.
 * @example
 * ```js
 * const { nComponents, errors } = await crossValidate(rows, { scale: true, folds: 10 });
 * ```
 */
export function crossValidate(
  data: MatrixLike,
  options: CrossValidationOptions = {},
): Promise<CrossValidation> {
  return runCrossValidation(wasmBackend, data, options);
}

/**
 * Selects the component count by cross-validating your own score. Centering, scaling and the PCA are fitted to each
 * fold's training rows alone.
 *
 * @param data - The rows, in any form that `PCA.fit` takes.
 * @param options - `score`, `candidates`, `folds`, and the options of the fits, `weights` included.
 * @throws `SOURCE_FAILED` if `score` throws, `INVALID_OPTION` if it does not return a finite number or if `folds` or
 * `candidates` does not suit the data, and `TOO_LARGE`.
 * @example
 * ```js
 * const { nComponents } = await selectComponents(rows, { candidates: [2, 5, 10], score: computeAccuracy });
 * ```
 */
export function selectComponents(data: MatrixLike, options: SelectionOptions): Promise<Selection> {
  return runSelection(wasmBackend, data, options);
}

/**
 * Selects the component count by Horn's parallel analysis, which compares the variances with those of independent
 * normal columns of the same standard deviations.
 *
 * @param data - The rows, in any form that `PCA.fit` takes.
 * @param options - `iterations`, `quantile`, and the options of the fit, `weights` included.
 * @throws `TOO_LARGE` if the data or the random draws exceed a size limit, and the errors of `PCA.fit`.
 * @example
 * ```js
 * const { nComponents } = await parallelAnalysis(rows, { scale: true });
 * ```
 */
export function parallelAnalysis(data: MatrixLike, options: ParallelOptions = {}): Promise<ParallelAnalysis> {
  return runParallelAnalysis(wasmBackend, data, options);
}
