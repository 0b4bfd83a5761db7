// Outlier detection by Hotelling's T² and the squared residual Q.
import type { Call } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import { readAll } from '../core/matrix-reader.js';
import { type DenseMatrix, type Kept, type Matrix, toInputIndices, withKeptRows } from '../core/matrix.js';
import { BOOLEAN, numberWhere } from '../core/options.js';
import { findIndices } from '../core/yield.js';
import type { MatrixLike } from '../input/index.js';
import { NEW_ROW_RULES, type NewRowOptions, type NewRows, withNewRows } from '../model/row-operation.js';
import { PCAModel } from '../pca/model.js';
import { getInputSchema, type Limits } from '../pca/state.js';
import { estimateLimits } from './control-limits/control-limits.js';
import {
  createRowJob,
  type ModelContext,
  runOnModel,
  runRowOperation,
  toMatrices,
  truncateToNumericalRank,
  WEIGHTED_ROW_RULES,
  type WeightedRowOptions,
} from './model-access.js';
import { distanceSharesOperation, distancesOperation, maxZScoresOperation } from './outliers.ops.js';

/** The options of {@link calibrate}. */
export interface CalibrationOptions extends WeightedRowOptions {
  /** The false alarm rate of each limit. The default is 0.05. */
  alpha?: number | undefined;
}

/** The options of {@link diagnose}. */
export interface DiagnosisOptions extends CalibrationOptions {
  /**
   * Whether the model was fitted to these rows. They are then compared with limits for training rows, which are
   * estimated from them, so the model needs no `limits`. Only then do `alpha` and `weights` apply, and `alpha` defaults
   * to that of the model's limits.
   */
  training?: boolean | undefined;
}

/** The result of {@link diagnose}. */
export interface Diagnosis extends Kept {
  /** Each row's squared Mahalanobis distance within the span of the components. */
  readonly t2: Float64Array;
  /** Each row's squared distance from that span, after scaling. */
  readonly q: Float64Array;
  /** The limits that `t2` and `q` were compared with. */
  readonly limits: Limits;
  /** The input indices of the rows that exceed either limit, and of training rows with an extreme value. */
  readonly outliers: Uint32Array;
}

export const ALPHA_RULE = numberWhere('a number from 1e-9 to 0.5', (value) => value >= 1e-9 && value <= 0.5);

const DEFAULT_ALPHA = 0.05;
const CALIBRATION_RULES = { ...WEIGHTED_ROW_RULES, alpha: ALPHA_RULE };

/** Compares the result of `distancesOperation` with each row's limits. An extreme row is an outlier within them too. */
export async function createDiagnosis(
  { rows, data }: DenseMatrix,
  limits: Limits,
  keptRows: Uint32Array | undefined,
  getRowLimits?: (row: number) => Limits | undefined,
  isExtreme?: (row: number) => boolean,
): Promise<Diagnosis> {
  const t2 = new Float64Array(rows);
  const q = new Float64Array(rows);
  const outliers = await findIndices(rows, (row) => {
    t2[row] = data[2 * row];
    q[row] = data[2 * row + 1];
    const rowLimits = getRowLimits?.(row) ?? limits;
    return t2[row] > rowLimits.t2 || q[row] > rowLimits.q || isExtreme?.(row) === true;
  });
  return withKeptRows({ t2, q, limits, outliers: toInputIndices(outliers, keptRows) }, keptRows);
}

/** Diagnoses the rows that the model was fitted to. `context` must be truncated to its numerical rank. */
export async function diagnoseTrainingRows(
  call: Call,
  context: ModelContext,
  { data, weights, keptRows, imputes }: NewRows,
  alpha = context.state.limits?.alpha ?? DEFAULT_ALPHA,
): Promise<Diagnosis> {
  const { limits, getRowLimits, createExtremeValueTest } = await call.stage(
    (stage) => estimateLimits(context, { source: data, weights, imputes }, alpha, stage, 'training'),
    [0, 0.6],
  );
  const { columnStds } = context.state;
  const distances = await call.runStage(
    createRowJob(distancesOperation, context, { data, imputes }, {}),
    [0.6, 0.9],
  );
  const zScores = await call.runStage(
    createRowJob(maxZScoresOperation, context, { data }, { columnStds }),
    [0.9, 1],
  );
  const rowWeights = weights && readAll(weights).data;
  return createDiagnosis(
    distances,
    limits,
    keptRows,
    (row) => getRowLimits?.(rowWeights?.[row] ?? 1),
    createExtremeValueTest(zScores.data),
  );
}

/**
 * Returns the model with `limits` for T² and Q, each of which an ordinary new row exceeds with probability `alpha`.
 *
 * @param model - A model that was fitted to rows.
 * @param training - Those rows, or a random sample of at least 20 of them.
 * @param options - `alpha`, and `weights` if the fit had them.
 * @throws `INVALID_INPUT` if there are too few rows for an estimate at `alpha`, and `INVALID_OPTION` if the model is weighted and
 * `weights` is absent.
 * @example
 * ```js
 * const model = await calibrate(await PCA.fit(rows, { nComponents: 3 }), rows, { alpha: 0.01 });
 * ```
 */
export function calibrate<Model extends PCAModel>(
  model: Model,
  training: MatrixLike,
  options: CalibrationOptions = {},
): Promise<Model> {
  return runOnModel(model, options, CALIBRATION_RULES, (call, context) =>
    withNewRows(
      call,
      training,
      getInputSchema(context.state),
      model.nFeatures,
      async ({ data, weights, imputes }) => {
        const { alpha = DEFAULT_ALPHA } = call.options;
        const { limits } = await estimateLimits(
          context,
          { source: data, weights, imputes },
          alpha,
          call,
          'calibration',
        );
        return new PCAModel(context.backend, { ...context.state, limits }) as Model;
      },
    ),
  );
}

/**
 * Returns each row's T² and Q, and the rows that exceed a limit.
 *
 * @param model - A model from `calibrate` or `robustFit`. With `training`, any model that was fitted to `data`.
 * @param data - New rows, or with `training` the rows that the model was fitted to.
 * @param options - `training`, and with it `alpha` and `weights`.
 * @throws `INVALID_MODEL` for new rows if the model has no limits. With `training`, the errors of {@link calibrate}.
 * @example
 * ```js
 * const { outliers } = await diagnose(await PCA.fit(rows, { nComponents: 3 }), rows, { training: true });
 * ```
 */
export function diagnose(
  model: PCAModel,
  data: MatrixLike,
  options: DiagnosisOptions = {},
): Promise<Diagnosis> {
  return runOnModel(model, options, { ...CALIBRATION_RULES, training: BOOLEAN }, (call, fullContext) => {
    const context = truncateToNumericalRank(fullContext);
    const { training, alpha, weights } = call.options;
    if (training) {
      return withNewRows(call, data, getInputSchema(context.state), model.nFeatures, (rows) =>
        diagnoseTrainingRows(call, context, rows, alpha),
      );
    }
    if (alpha !== undefined || weights !== undefined) {
      throw new ScreeError(
        'INVALID_OPTION',
        'The options alpha and weights need training: true. For new rows, pass them to calibrate.',
      );
    }
    const { limits } = context.state;
    if (!limits) {
      throw new ScreeError(
        'INVALID_MODEL',
        'The model has no limits. Pass the model that calibrate(model, trainingRows) returns, or training: true for the rows that it was fitted to.',
      );
    }
    return runRowOperation(call, context, data, distancesOperation, {}, (distances, keptRows) =>
      createDiagnosis(distances, limits, keptRows),
    );
  });
}

/**
 * Returns each feature's contribution to each row's T² and Q, as two matrices of rows × features. Each of their rows
 * sums to that row's statistic.
 *
 * @param model - A fitted model. It needs no `limits`.
 * @param data - Rows with the model's features.
 * @param options - `columns`, `missing`, `signal` and `onProgress`.
 * @throws `SHAPE_MISMATCH` if `data` has other columns, and `INVALID_MODEL` if no component has any variance.
 * @example
 * ```js
 * const { t2, q } = await distanceShares(model, rows);
 * ```
 */
export function distanceShares(
  model: PCAModel,
  data: MatrixLike,
  options: NewRowOptions = {},
): Promise<{ t2: Matrix; q: Matrix } & Kept> {
  return runOnModel(model, options, NEW_ROW_RULES, (call, context) =>
    runRowOperation(call, truncateToNumericalRank(context), data, distanceSharesOperation, {}, toMatrices),
  );
}
