// Chooses the limits for the report's outlier map.
import { MIN_RESIDUAL_DEGREES_OF_FREEDOM } from '../analysis/control-limits/control-limits.js';
import {
  createRowJob,
  getNumericalRank,
  type ModelContext,
  truncateToNumericalRank,
} from '../analysis/model-access.js';
import { createDiagnosis, diagnoseTrainingRows, type Diagnosis } from '../analysis/outliers.js';
import { distancesOperation } from '../analysis/outliers.ops.js';
import type { Call } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import { readAll } from '../core/matrix-reader.js';
import { createFilledVector, dot, sum } from '../core/vectors.js';
import type { NewRows } from '../model/row-operation.js';
import { truncateState } from '../pca/state.js';

/** The weights of the training rows sum to `nSamples`, and their T² to `nSamples` − 1 for each component. */
function areTrainingRows({ state }: ModelContext, t2: Float64Array, weights: Float64Array): boolean {
  const { nSamples = NaN, components } = state;
  return (
    Math.abs(sum(weights) / nSamples - 1) < 1e-9 &&
    Math.abs(dot(t2, weights) / (nSamples - 1) / components.rows - 1) < 1e-3
  );
}

/**
 * Compares `rows` with the model's limits if it has them and the rows are new, and otherwise with limits for training
 * rows. `diagnosis` is absent if no limit can be estimated.
 */
export async function diagnoseForReport(
  call: Call,
  fullContext: ModelContext,
  rows: NewRows,
): Promise<{ diagnosis?: Diagnosis; caption: string }> {
  if (getNumericalRank(fullContext) === 0)
    return { caption: 'There is no outlier map, since no component has any variance.' };
  const context = truncateToNumericalRank(fullContext);
  const { limits, components, nSamples = 0 } = context.state;
  const { data, keptRows, imputes } = rows;
  const weights = rows.weights ? readAll(rows.weights).data : createFilledVector(data.rows, 1);
  const introduction = 'How unusual each row is, on square-root scales.';
  if (limits) {
    const distances = await call.runStage(
      createRowJob(distancesOperation, context, { data, imputes }, {}),
      [0, 0.2],
    );
    const diagnosis = await createDiagnosis(distances, limits, keptRows);
    if (!areTrainingRows(context, diagnosis.t2, weights))
      return { diagnosis, caption: `${introduction} The limits are the model's own, for new rows.` };
  }
  // Components that interpolate every row give all rows the same T² and Q.
  const rowCount = Math.max(weights.filter((weight) => weight > 0).length, rows.weights ? 0 : nSamples);
  const isSaturated = rowCount - components.rows < MIN_RESIDUAL_DEGREES_OF_FREEDOM;
  const count = isSaturated ? Math.max(1, Math.min(components.rows, (rowCount - 1) >> 1)) : components.rows;
  const truncated = { ...context, state: truncateState(context.state, count) };
  const note =
    count < components.rows
      ? ` It uses the first ${count} components, since ${rowCount} rows allow no limits for ${components.rows}.`
      : '';
  try {
    return {
      diagnosis: await call.stage((stage) => diagnoseTrainingRows(stage, truncated, rows), [0.2, 1]),
      caption: `${introduction} The limits are those for training rows, which these are taken to be.${note}`,
    };
  } catch (error) {
    if (!(error instanceof ScreeError && error.code.startsWith('INVALID_'))) throw error;
    return { caption: `There is no outlier map, since no limit can be estimated. ${error.message}` };
  }
}
