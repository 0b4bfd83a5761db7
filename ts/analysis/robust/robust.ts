import type { Backend } from '../../core/backend.js';
import type { Call, ProgressRange } from '../../core/call.js';
import { ScreeError } from '../../core/errors.js';
import { type Batch, selectRows } from '../../core/matrix-reader.js';
import { checkSize, type DenseMatrix, getElement, toInputIndices } from '../../core/matrix.js';
import { checkValue, integerInRange, numberWhere } from '../../core/options.js';
import { sum } from '../../core/vectors.js';
import { findIndices } from '../../core/yield.js';
import { CallContext } from '../../input/call-context.js';
import type { MatrixLike } from '../../input/index.js';
import { PCAModel } from '../../pca/model.js';
import { getFitParameters, PCA_RULES, type PCAOptions } from '../../pca/options.js';
import { createRecipe, type Limits } from '../../pca/state.js';
import {
  type ControlLimits,
  estimateLimits,
  importDistributions,
  MIN_RESIDUAL_DEGREES_OF_FREEDOM,
} from '../control-limits/control-limits.js';
import {
  createRowJob,
  getNumericalRank,
  getSampleCount,
  type ModelContext,
  truncateToNumericalRank,
} from '../model-access.js';
import { ALPHA_RULE, createDiagnosis, type Diagnosis } from '../outliers.js';
import { distancesOperation } from '../outliers.ops.js';
import {
  createColumnReader,
  fitAsStage,
  readSample,
  REFIT_RULES,
  type RefitOptions,
  type Sample,
} from '../resampling.js';
import { expandCounts } from '../resampling.ops.js';
import { type Cutoff, findInliersOperation } from './robust.ops.js';

/** The options of {@link robustFit}. */
export interface RobustOptions extends RefitOptions, Pick<PCAOptions, 'whiten'> {
  /** The component count. It defines which directions are signal, and so which rows are outliers. */
  nComponents: number;
  /** The fraction of the rows that the search assumes to be inliers, from 0.5 to 1. The default is 0.75. */
  coverage?: number | undefined;
  /** The false alarm rate of each limit. The default is 0.001. */
  alpha?: number | undefined;
}

/** The result of {@link robustFit}. */
export interface RobustFit extends Diagnosis {
  /** The ordinary PCA of `fittedRows`, with its `limits` for new rows. */
  readonly model: PCAModel<never>;
  /** The input indices of the rows that were selected as inliers. */
  readonly fittedRows: Uint32Array;
}

/** The fit of the selected rows. */
interface InlierFit {
  readonly fittedRows: Uint32Array;
  readonly context: ModelContext;
  /** The T² and Q of every row. */
  readonly distances: DenseMatrix;
  /** The limits for new rows, at `LENIENT_ALPHA`. */
  readonly limits: Limits;
  estimateLimitsAt(
    call: Call,
    alpha: number,
    target: 'new' | 'training',
    range?: ProgressRange,
  ): Promise<ControlLimits>;
}

const ROBUST_RULES = {
  ...REFIT_RULES,
  nComponents: integerInRange(1),
  whiten: PCA_RULES.whiten,
  coverage: numberWhere('a number from 0.5 to 1', (value) => value >= 0.5 && value <= 1),
  alpha: ALPHA_RULE,
};

const DEFAULT_COVERAGE = 0.75;
/** The tail probability of ROBPCA's cutoffs. */
const STRICT_ALPHA = 0.025;
/** Rows beyond the limits at this level are excluded from the fit, which changes a variance by about 1% at most. */
const LENIENT_ALPHA = 0.001;
const MAX_READMISSION_ALPHA = 0.01;
const MAX_READMISSION_ROUND_COUNT = 8;
/** Integer weights are expanded to repeated rows up to this many elements. */
const MAX_EXPANDED_ELEMENT_COUNT = 1e7;

function checkRowCount(rowCount: number, { nComponents, coverage = DEFAULT_COVERAGE }: RobustOptions): void {
  const minInlierCount = nComponents + MIN_RESIDUAL_DEGREES_OF_FREEDOM;
  if (Math.ceil(coverage * rowCount) >= minInlierCount) return;
  const minRowCount = Math.floor((minInlierCount - 1) / coverage) + 1;
  throw new ScreeError(
    'INVALID_INPUT',
    `A robust fit with nComponents=${nComponents} and coverage=${coverage} needs at least ${minRowCount} rows, got ${rowCount}.`,
  );
}

function countPositiveWeights({ data, weights }: Sample): number {
  return weights?.filter((weight) => weight > 0).length ?? data.rows;
}

/** Returns 1 for each row that the search selects, and 0 for the others. */
async function searchInliers(call: Call, sample: Sample, options: RobustOptions): Promise<Float64Array> {
  const { data, weights } = sample;
  const { nComponents, coverage = DEFAULT_COVERAGE } = options;
  const totalWeight = weights ? Math.min(Math.round(sum(weights)), 2 ** 32 - 1) : 0;
  const observationCount = Math.max(totalWeight, countPositiveWeights(sample));
  checkRowCount(observationCount, options);
  const sampleSize = Math.min(observationCount, Math.max(2000, 40 * nComponents));
  const degreesOfFreedom = Math.ceil(coverage * sampleSize) - nComponents;
  const { chiSquaredQuantile, fQuantile } = await importDistributions();
  const createCutoff = (alpha: number): Cutoff => ({
    zScore: Math.sqrt(chiSquaredQuantile(1 - 2 * alpha, 1)),
    t2Ratio:
      fQuantile(1 - alpha, nComponents, degreesOfFreedom) / fQuantile(0.5, nComponents, degreesOfFreedom),
  });
  const job = findInliersOperation.createJob(
    { data, weights: weights && createColumnReader(weights) },
    {
      fitParameters: getFitParameters(options, data.rows, data.cols),
      coverage,
      minCoverage: Math.max(0.5, (nComponents + MIN_RESIDUAL_DEGREES_OF_FREEDOM) / observationCount),
      observationCount,
      sampleSize,
      strict: createCutoff(STRICT_ALPHA),
      lenient: createCutoff(LENIENT_ALPHA),
    },
  );
  return call.runStage(job, [0, 0.4]);
}

/** The limits count unequal weights as fewer effective rows, so integer weights become repeated rows if those fit. */
function selectTrainingRows(sample: Sample, rows: Uint32Array): Batch {
  const data = selectRows(sample.data, rows);
  const weights = sample.weights && Float64Array.from(rows, (row) => sample.weights![row]);
  return weights?.every(Number.isInteger) && sum(weights) * data.cols <= MAX_EXPANDED_ELEMENT_COUNT
    ? { data: selectRows(data, expandCounts(weights)), weights: undefined }
    : { data, weights: weights && createColumnReader(weights) };
}

async function fitSelectedRows(
  call: Call,
  sample: Sample,
  options: RobustOptions,
  isSelected: Float64Array,
): Promise<InlierFit> {
  const { data, weights } = sample;
  const fittedRows = await findIndices(data.rows, (row) => isSelected[row] === 1 && weights?.[row] !== 0);
  const training = selectTrainingRows(sample, fittedRows);
  const context = await fitAsStage(
    call,
    training,
    { ...options, weights: undefined, missing: 'error' },
    [0, 0.4],
  );
  if (getNumericalRank(context) === 0) {
    throw new ScreeError(
      'INVALID_INPUT',
      `The ${fittedRows.length} regular rows of ${data.rows} are all equal, so a robust fit has no components. Increase coverage.`,
    );
  }
  const estimateLimitsAt: InlierFit['estimateLimitsAt'] = (call, alpha, target, range) =>
    call.stage(
      (stage) =>
        estimateLimits(context, { source: training.data, weights: training.weights }, alpha, stage, target),
      range,
    );
  const { limits } = await estimateLimitsAt(call, LENIENT_ALPHA, 'new', [0.4, 0.8]);
  const distances = await call.runStage(
    createRowJob(distancesOperation, truncateToNumericalRank(context), { data }, {}),
    [0.8, 1],
  );
  return { fittedRows, context, distances, limits, estimateLimitsAt };
}

/**
 * The search's cutoffs are approximate, and exclude too many rows of a small sample or under unequal residual
 * variances. As in the forward search (Atkinson, 1994), rows within the limits are readmitted until none is left.
 */
async function fitInliers(call: Call, sample: Sample, options: RobustOptions): Promise<InlierFit> {
  const isSelected = await searchInliers(call, sample, options);
  const getProgress = (round: number): number => 0.9 - 0.5 / 4 ** round;
  const sumWeights = (rows: Uint32Array): number =>
    rows.reduce((total, row) => total + (sample.weights?.[row] ?? 1), 0);
  for (let round = 0; ; round++) {
    const fit = await call.stage(
      (stage) => fitSelectedRows(stage, sample, options, isSelected),
      [getProgress(round), getProgress(round + 1)],
    );
    if (round === MAX_READMISSION_ROUND_COUNT) return fit;
    const nSamples = getSampleCount(fit.context);
    const excludedRows = await findIndices(isSelected.length, (row) => isSelected[row] === 0);
    const findRowsWithin = ({ t2, q }: Limits): Uint32Array =>
      excludedRows.filter(
        (row) => getElement(fit.distances, row, 0) <= t2 && getElement(fit.distances, row, 1) <= q,
      );
    let readmittedRows = findRowsWithin(fit.limits);
    // In a small sample, each moderate outlier that is readmitted widens the limits for the next. As in Benjamini and
    // Hochberg's procedure, the level therefore grows with the number of rows beyond the limits, up to the level at
    // which half an inlier is expected there.
    const outlierCount = sumWeights(excludedRows) - sumWeights(readmittedRows);
    const alpha = Math.min(outlierCount * LENIENT_ALPHA, MAX_READMISSION_ALPHA, 0.5 / nSamples);
    if (alpha > LENIENT_ALPHA && readmittedRows.length > 0)
      readmittedRows = findRowsWithin((await fit.estimateLimitsAt(call, alpha, 'new')).limits);
    // Fewer rows than the limits exclude by chance do not justify another fit.
    if (sumWeights(readmittedRows) <= LENIENT_ALPHA * nSamples) return fit;
    for (const row of readmittedRows) isSelected[row] = 1;
  }
}

export function runRobustFit(backend: Backend, data: MatrixLike, options: RobustOptions): Promise<RobustFit> {
  return CallContext.start(backend, options, ROBUST_RULES, async (call) => {
    const { options } = call;
    const { alpha = LENIENT_ALPHA } = options;
    const sample = await readSample(call, data, ({ rows, cols }) => {
      checkValue('The option nComponents', options.nComponents, ROBUST_RULES.nComponents);
      checkSize(rows, cols, 'The data');
      // It throws for options that do not suit the shape.
      getFitParameters(options, rows, cols);
      if (options.weights === undefined) checkRowCount(rows, options);
    });
    const { keptRows, droppedRows, weights } = sample;
    const fit = await fitInliers(call, sample, options);
    const { fittedRows, context, distances, estimateLimitsAt } = fit;
    const { limits } =
      alpha === LENIENT_ALPHA ? fit : await estimateLimitsAt(call, alpha, 'new', [0.9, 0.95]);
    const training = await estimateLimitsAt(call, alpha, 'training', [0.95, 1]);
    const isFitted = new Uint8Array(distances.rows);
    for (const row of fittedRows) isFitted[row] = 1;
    const diagnosis = await createDiagnosis(distances, limits, keptRows, (row) =>
      isFitted[row] ? (training.getRowLimits?.(weights![row]) ?? training.limits) : limits,
    );
    const recipe = createRecipe(options, {
      droppedRows,
      outlyingRows: countPositiveWeights(sample) - fittedRows.length,
    });
    const model = new PCAModel<never>(backend, { ...context.state, recipe, limits });
    return { model, fittedRows: toInputIndices(fittedRows, keptRows), ...diagnosis };
  });
}
