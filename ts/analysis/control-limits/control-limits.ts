// Chooses how to estimate a model's control limits, and converts them to the units of T² and Q.
import type { Call } from '../../core/call.js';
import { ScreeError } from '../../core/errors.js';
import { createOverflowError } from '../../core/finite.js';
import { type MatrixReader, readAll, selectRows } from '../../core/matrix-reader.js';
import { importModule } from '../../core/runtime-errors.js';
import { dot, findMaxAbs, sum } from '../../core/vectors.js';
import { findIndices } from '../../core/yield.js';
import { requireRows } from '../../model/options.js';
import type { Limits } from '../../pca/state.js';
import {
  computeResidualFractions,
  getProjectionParameters,
  getSampleCount,
  type ModelContext,
  truncateToNumericalRank,
} from '../model-access.js';
import { getMinQLimit } from '../projection.ops.js';
import { controlLimitsOperation } from './control-limits.ops.js';
import type { LimitParameters, RelativeLimits } from './quantiles.ops.js';

/** The rows that a model was fitted to, or a random sample of them. */
export interface TrainingSample {
  readonly source: MatrixReader;
  readonly imputes?: boolean;
  readonly weights?: MatrixReader | undefined;
}

export interface ControlLimits {
  readonly limits: Limits;
  /** Present for weighted training rows. Returns the limits for a row of weight `weight`. */
  readonly getRowLimits?: ((weight: number) => Limits) | undefined;
  /** Takes each training row's largest absolute z-score, and returns whether that makes the row an outlier by itself. */
  readonly createExtremeValueTest: (zScores: Float64Array) => (row: number) => boolean;
}

/** The minimum of the row count minus the component count for an estimate of the limit of Q. */
export const MIN_RESIDUAL_DEGREES_OF_FREEDOM = 3;
/** The minimum row count of a sample of the training rows. */
const MIN_SAMPLE_ROW_COUNT = 20;
/** Below this flop count, a full decomposition replaces Lanczos quadrature. */
const MAX_DECOMPOSITION_FLOPS = 1e8;
/**
 * The error in the logarithm of a false-alarm rate grows as ln²(alpha) / degrees of freedom. Up to these values of that
 * ratio, the rates of bench/false-alarms.js are within a factor of 2.
 */
const MAX_EXTRAPOLATION = { unscaled: 2.6, scaled: 2 };
/** If more than this fraction of the rows have an extreme value, as in one-hot data, such values are not outliers. */
const MAX_EXTREME_FRACTION = 0.25;

/** @internal */
export function importDistributions(): Promise<typeof import('./distributions.js')> {
  return importModule('the probability distributions', () => import('./distributions.js'));
}

/** Returns Kish's effective sample size. */
function computeEffectiveRowCount(weights: Float64Array): number {
  const max = findMaxAbs(weights);
  const relative = weights.map((weight) => weight / max);
  return sum(relative) ** 2 / dot(relative, relative);
}

function requireRowCount(actual: number, min: number, requirement: string, remedy: string): void {
  if (actual >= min - 1e-6) return;
  throw new ScreeError(
    'INVALID_INPUT',
    `${requirement} need at least ${min} rows, got ${Number(actual.toFixed(1))}. ${remedy}`,
  );
}

/**
 * Estimates the limits that ordinary rows exceed with probability `alpha`: rows that the model has not seen if
 * `target` is `'new'`, and those that it was fitted to if it is `'training'`. `'calibration'` is
 * `'new'`, but throws if the rows are too few for `alpha`.
 */
export async function estimateLimits(
  model: ModelContext,
  sample: TrainingSample,
  alpha: number,
  call: Call,
  target: 'calibration' | 'new' | 'training',
): Promise<ControlLimits> {
  const context = truncateToNumericalRank(model);
  const { components, residualStd, noiseFloor, recipe } = context.state;
  const { rows: componentCount, cols } = components;
  const nSamples = getSampleCount(model);
  if (recipe?.weighted && !sample.weights) {
    throw new ScreeError(
      'INVALID_OPTION',
      'The model was fitted with weights, so its limits need the option weights, with one for each of these rows.',
    );
  }
  const allWeights = sample.weights && readAll(sample.weights).data;
  const positiveRows = allWeights && (await findIndices(allWeights.length, (row) => allWeights[row] > 0));
  const source = positiveRows ? selectRows(sample.source, positiveRows) : sample.source;
  requireRows(source.rows);
  const positiveWeights = allWeights?.filter((weight) => weight > 0);
  const weights = positiveWeights?.some((weight) => weight !== positiveWeights[0])
    ? positiveWeights
    : undefined;
  const sampledFraction = (positiveWeights ? sum(positiveWeights) : source.rows) / nSamples;
  const hasAllRows = Math.abs(sampledFraction - 1) < 1e-9;
  const rank = Math.min(source.rows, cols);
  const flopCount = source.rows * cols * rank;
  // Only a decomposition corrects for unequal weights in wide data, and for imputed components of noise.
  const budgetFactor = weights || sample.imputes ? 10 : 1;
  const decomposes =
    hasAllRows && (flopCount < budgetFactor * MAX_DECOMPOSITION_FLOPS || rank < 128 + 16 * componentCount);
  const effectiveRowCount = (weights ? computeEffectiveRowCount(weights) : source.rows) / sampledFraction;
  // Unequal weights give fewer degrees of freedom than rows, which must still exceed the rank.
  const reweights = decomposes && weights !== undefined && 2 * rank > effectiveRowCount;
  const rowCount = reweights ? source.rows : effectiveRowCount;

  const centered = recipe?.centered ?? true;
  const training = target === 'training';
  const hasResidual = componentCount < cols && residualStd > 4 * noiseFloor * Math.sqrt(cols);
  const minRowCount =
    componentCount + (componentCount < cols ? MIN_RESIDUAL_DEGREES_OF_FREEDOM : training ? 2 : 1);
  const componentRemedy = 'Keep fewer components, or fit more rows.';
  requireRowCount(rowCount, minRowCount, `Limits for ${componentCount} components`, componentRemedy);
  if (weights) {
    const remedy = 'Unequal weights count as (Σw)² / Σw² rows.';
    requireRowCount(effectiveRowCount, 1 + MIN_RESIDUAL_DEGREES_OF_FREEDOM, 'Limits', remedy);
  }
  if (!decomposes && hasResidual) {
    const remedy = `Pass all the training rows (nSamples is ${nSamples}), or a larger sample.`;
    requireRowCount(source.rows, MIN_SAMPLE_ROW_COUNT, 'Limits from a sample', remedy);
  }
  const isScaled = recipe?.scaledBy === 'standard' || recipe?.scaledBy === 'robust';
  if (target === 'calibration' && hasResidual) {
    const availableRowCount = Math.min(effectiveRowCount, source.rows);
    const maxRatio = MAX_EXTRAPOLATION[isScaled ? 'scaled' : 'unscaled'];
    const minAlpha = Math.exp(-Math.sqrt(maxRatio * (Math.floor(availableRowCount + 1e-6) - 1)));
    const remedy = `Pass more rows, or an alpha of at least ${(1.05 * minAlpha).toPrecision(2)}.`;
    requireRowCount(
      availableRowCount,
      1 + Math.ceil(Math.log(alpha) ** 2 / maxRatio),
      `Limits at alpha=${alpha}`,
      remedy,
    );
  }

  const { chiSquaredQuantile, fQuantile } = await importDistributions();
  const degreesOfFreedom = rowCount - Number(centered);
  /** The quantile of χ²(numerator) / χ²(denominator). */
  const getRatioQuantile = (tail: number, numerator: number, denominator: number): number =>
    (numerator / denominator) * fQuantile(1 - tail, numerator, denominator);
  const getBetaQuantile = (tail: number, dimensions: number): number =>
    degreesOfFreedom > dimensions
      ? 1 / (1 + 1 / getRatioQuantile(tail, dimensions, degreesOfFreedom - dimensions))
      : 1;
  const parameters = {
    ...getProjectionParameters(context, sample.imputes),
    alpha,
    centered,
    degreesOfFreedom,
    hasResidual,
    residualStd,
    noiseFloor,
    estimatesNewRows: !training || allWeights !== undefined,
    correctsDispersion: !training,
    normalScore: Math.sqrt(chiSquaredQuantile(1 - 2 * alpha, 1)),
    classicalT2: {
      newRows: getRatioQuantile(alpha, componentCount, degreesOfFreedom + 1 - componentCount),
      trainingRows: getBetaQuantile(alpha, componentCount),
    },
    minT2Ratio: chiSquaredQuantile(1 - alpha, componentCount) / componentCount,
    method: reweights ? 'reweight' : decomposes ? 'decompose' : hasAllRows ? 'lanczos' : 'sample',
    residualFractions: isScaled && hasResidual ? computeResidualFractions(context.state) : undefined,
  } satisfies LimitParameters;
  const inputs = {
    data: source,
    components,
    weights: weights && { rows: weights.length, cols: 1, data: weights },
  };
  const { newRows, trainingRows } = await call.run(controlLimitsOperation.createJob(inputs, parameters));

  // The scatter matrix of `rowCount` rows is this multiple of the model's covariance.
  const scatterFactor = (rowCount * (nSamples - 1)) / nSamples;
  const toLimits = ({ t2, q }: RelativeLimits, factor: number): Limits => ({
    alpha,
    t2: t2 * scatterFactor * factor,
    q: Math.max(q * scatterFactor * factor * residualStd ** 2, getMinQLimit(context.state)),
  });
  const newRowLimits = toLimits(newRows, 1 + Number(centered) / rowCount);
  const trainingRowLimits = toLimits(trainingRows, 1 - Number(centered) / rowCount);
  const limits = training ? trainingRowLimits : newRowLimits;
  if (!Number.isFinite(limits.t2 + limits.q)) throw createOverflowError();
  // Grubbs's test of each column, Bonferroni-corrected to `alpha` / 10 per row. Scaling masks a value from T² and Q
  // only if it accounts for most of its column's variance, so the odds must also exceed 1.
  const maxOdds = Math.max(
    1,
    degreesOfFreedom > 1 ? getRatioQuantile(alpha / 10 / cols, 1, degreesOfFreedom - 1) : Infinity,
  );
  const isExtremeValue = (score: number, row: number): boolean => {
    const weight = allWeights?.[row] ?? 1;
    const fraction = (weight * score ** 2) / (nSamples - 1) / (1 - (Number(centered) * weight) / nSamples);
    return fraction > (1 - fraction) * maxOdds * Math.max(1, (weight * rowCount) / nSamples);
  };
  const createExtremeValueTest: ControlLimits['createExtremeValueTest'] = (zScores) => {
    const extremeCount = zScores.reduce((total, score, row) => total + Number(isExtremeValue(score, row)), 0);
    return (row) =>
      extremeCount <= Math.max(1, MAX_EXTREME_FRACTION * source.rows) && isExtremeValue(zScores[row], row);
  };
  if (!training || !allWeights) return { limits, createExtremeValueTest };
  // A row's leverage is proportional to its weight, and a row of weight 0 is a new row.
  const interpolateLimit = (name: 't2' | 'q', power: number, weight: number): number => {
    const growth = Math.max(0, (newRowLimits[name] / limits[name]) ** (1 / power) - 1) || 0;
    return limits[name] * ((1 + growth) / (1 + (growth * weight * rowCount) / nSamples)) ** power;
  };
  return {
    limits,
    createExtremeValueTest,
    getRowLimits: (weight) => ({
      alpha,
      t2: interpolateLimit('t2', 1, weight),
      q: interpolateLimit('q', 2, weight),
    }),
  };
}
