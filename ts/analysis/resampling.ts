// Reads the data of the analysis functions that fit many subsets of its rows.
import type { Call, ProgressRange } from '../core/call.js';
import { type Batch, createMatrixReader, type MatrixReader } from '../core/matrix-reader.js';
import type { Rules } from '../core/options.js';
import type { CallContext } from '../input/call-context.js';
import { applyMissingPolicy, findCompleteRows } from '../missing/policy.js';
import { requireRows } from '../model/options.js';
import { fitBatch } from '../pca/estimator.js';
import { readWeights } from '../pca/fit.js';
import { PCA_RULES, type PCAOptions, ROW_RULES } from '../pca/options.js';
import { getModelContext, type ModelContext } from './model-access.js';

/** The options of the fits, as for `PCA.fit`. `seed` also determines which rows are drawn. */
export interface RefitOptions extends Omit<PCAOptions, 'nComponents' | 'whiten' | 'missing'> {
  /** Whether a missing value is an error, which is the default, or drops its row. */
  missing?: 'error' | 'drop' | undefined;
}

const { center, scale, solver, tol, seed } = PCA_RULES;
export const REFIT_RULES: Rules<RefitOptions> = { ...ROW_RULES, center, scale, solver, tol, seed };

/** The rows that remain after the missing-value policy. */
export interface Sample {
  readonly data: MatrixReader;
  /** The frequency weight of each row. A row of weight 0 stays in `data`. */
  readonly weights: Float64Array | undefined;
  /** Under `missing: 'drop'`, the input index of each row. */
  readonly keptRows: Uint32Array | undefined;
  readonly droppedRows: number;
}

/**
 * Reads the rows of a call. `checkLimits` runs before any value is read. Every value is then validated, so that an
 * error gives the index of its row in the input and not in a subset.
 */
export async function readSample(
  call: CallContext<PCAOptions>,
  input: unknown,
  checkLimits: (data: MatrixReader) => void,
): Promise<Sample> {
  const { missing = 'error' } = call.options;
  const batch = call.readBatch(input, call.options);
  requireRows(batch.data.rows);
  checkLimits(batch.data);
  if (missing !== 'drop') await findCompleteRows(call, batch.data, missing);
  return applyMissingPolicy(call, batch, missing, async ({ data, weights, keptRows }) => {
    const droppedRows = batch.data.rows - data.rows;
    requireRows(data.rows, droppedRows);
    return {
      data,
      weights: weights && (await readWeights(call, weights)).weights.data,
      keptRows,
      droppedRows,
    };
  });
}

export function createColumnReader(data: Float64Array): MatrixReader {
  return createMatrixReader({ rows: data.length, cols: 1, data });
}

/** Fits `batch` as one stage of `call`, and returns the model's internals. */
export async function fitAsStage(
  call: Call,
  batch: Batch,
  options: PCAOptions,
  range?: ProgressRange,
): Promise<ModelContext> {
  return getModelContext((await call.stage((stage) => fitBatch(stage, batch, options, false), range)).model);
}
