// Probabilistic PCA (Tipping and Bishop, 1999): the model as a normal distribution with isotropic noise.
import { CALL_RULES, type CallOptions } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import { checkSize, type Kept, Matrix } from '../core/matrix.js';
import type { MatrixLike } from '../input/index.js';
import { ERROR_OR_DROP_RULE } from '../missing/options.js';
import { NEW_ROW_RULES, type NewRowOptions } from '../model/row-operation.js';
import type { PCAModel } from '../pca/model.js';
import { getNumericalRank, type ModelContext, runOnModel, runRowOperation } from './model-access.js';
import { logLikelihoodOperation, type LowRankUpdate, lowRankUpdateOperation } from './probabilistic.ops.js';

/**
 * Returns the standard deviation in each of the d − k omitted directions. `model.noiseVariance` averages over
 * min(n, d) − k of them, so with fewer rows than columns it would overstate the total variance.
 */
function computeIsotropicNoiseStd({ state: { components, residualStd } }: ModelContext): number {
  const omittedCount = components.cols - components.rows;
  return omittedCount > 0 ? residualStd / Math.sqrt(omittedCount) : 0;
}

/** As {@link computeIsotropicNoiseStd}, but throws if the covariance is singular. */
function computeNonsingularNoiseStd(context: ModelContext): number {
  const { components, noiseFloor } = context.state;
  const rank = getNumericalRank(context);
  const noiseStd = computeIsotropicNoiseStd(context);
  if (rank === components.cols || noiseStd > noiseFloor) return noiseStd;
  const remedy = rank > 1 ? ` Keep fewer than ${rank} components.` : '';
  throw new ScreeError(
    'NOT_POSITIVE',
    `The data spans only ${rank} of its ${components.cols} dimensions, so this model's covariance is singular.${remedy}`,
  );
}

function computeLowRankUpdate(
  model: PCAModel,
  options: CallOptions,
  getUpdate: (context: ModelContext) => LowRankUpdate,
): Promise<Matrix> {
  return runOnModel(model, options, CALL_RULES, async (call, context) => {
    const { components } = context.state;
    const update = getUpdate(context);
    checkSize(components.cols, components.cols, 'The result');
    return new Matrix(await call.run(lowRankUpdateOperation.createJob({ components }, update)));
  });
}

/** Returns the standard deviation of a component's signal, as a fraction of that of its signal and noise. */
function computeSignalFraction(std: number, noiseStd: number): number {
  return std > noiseStd ? Math.sqrt(1 - (noiseStd / std) ** 2) : 0;
}

/**
 * Returns the model's covariance matrix, in the data's units. Without scaling, its trace is `model.totalVariance`.
 *
 * @param model - A fitted model.
 * @param options - `signal` and `onProgress`.
 * @throws `TOO_LARGE` if the matrix exceeds the size limit, and `INVALID_MODEL` if the model lacks its variances.
 * @example
 * ```js
 * const matrix = await covariance(await PCA.fit(rows, { nComponents: 2 }));
 * ```
 */
export function covariance(model: PCAModel, options: CallOptions = {}): Promise<Matrix> {
  return computeLowRankUpdate(model, options, (context) => {
    const { stds, scale } = context.state;
    const noiseStd = computeIsotropicNoiseStd(context);
    const componentScales = stds.map((std) => computeSignalFraction(std, noiseStd) * std);
    return { componentScales, sign: 1, diagonalScale: noiseStd, columnScales: scale };
  });
}

/**
 * Returns the inverse of the model's covariance matrix, by the Woodbury identity.
 *
 * @param model - A fitted model.
 * @param options - `signal` and `onProgress`.
 * @throws `NOT_POSITIVE` if the covariance is singular, and the errors of {@link covariance}.
 * @example
 * ```js
 * const inverse = await precision(await PCA.fit(rows, { nComponents: 2 }));
 * ```
 */
export function precision(model: PCAModel, options: CallOptions = {}): Promise<Matrix> {
  return computeLowRankUpdate(model, options, (context) => {
    const { stds, scale } = context.state;
    const noiseStd = computeNonsingularNoiseStd(context);
    // Without noise, the components span every direction.
    return {
      componentScales: stds.map((std) =>
        noiseStd ? computeSignalFraction(std, noiseStd) / noiseStd : 1 / std,
      ),
      sign: noiseStd ? -1 : 1,
      diagonalScale: noiseStd && 1 / noiseStd,
      columnScales: scale.map((divisor) => 1 / divisor),
    };
  });
}

/**
 * Returns the logarithm of each row's density, in the data's units.
 *
 * @param model - A fitted model.
 * @param data - Rows with the model's features.
 * @param options - As for `transform`. An imputed value has no density, so `missing` is `'error'` or `'drop'`.
 * @throws `NOT_POSITIVE` if the model's covariance is singular, and `NOT_FINITE` for a missing value.
 * @example
 * ```js
 * const logDensities = await logLikelihood(model, rows);
 * ```
 */
export function logLikelihood(
  model: PCAModel,
  data: MatrixLike,
  options: NewRowOptions & { missing?: 'error' | 'drop' | undefined } = {},
): Promise<Float64Array & Kept> {
  return runOnModel(model, options, { ...NEW_ROW_RULES, missing: ERROR_OR_DROP_RULE }, (call, context) => {
    const parameters = { noiseStd: computeNonsingularNoiseStd(context) };
    const missing = model.recipe?.missing === 'drop' ? 'drop' : 'error';
    return runRowOperation(
      call,
      context,
      data,
      logLikelihoodOperation,
      parameters,
      ({ data }) => data,
      missing,
    );
  });
}
