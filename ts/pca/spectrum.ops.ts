// The step that turns every solver's spectrum into a model: the component count, the signs and the whitening.
import type { Solver, SolverOptions, TruncatedSvd } from '../core/linalg.js';
import { type DenseMatrix, getRow, sliceRows } from '../core/matrix.js';
import { isFraction } from '../core/options.js';
import type { Standardization } from '../core/standardization.js';
import { RELATIVE_NOISE_FLOOR } from '../core/tolerances.js';
import { scaleRows } from '../core/vectors.js';
import { countForFraction, type CountRule, getVarianceRatios } from '../model/component-count.ops.js';
import { countByRule } from '../model/count-rules.ops.js';
import { getRowSigns } from '../model/signs.ops.js';
import { computeWhiteningScales } from '../model/whitening.ops.js';
import type { FitStatistics, StandardizationOptions } from '../statistics/fit-statistics.ops.js';

/** A fitted PCA. It holds standard deviations, since variances can underflow. */
export interface PcaState extends Standardization {
  readonly nSamples: number | undefined;
  /** The number of rows with a positive weight, if that exceeds `nSamples`. */
  readonly activeRowCount?: number | undefined;
  readonly components: DenseMatrix;
  /** The standard deviation of each component's scores. */
  readonly stds: Float64Array;
  /** The square root of the total variance. */
  readonly totalStd: number;
  /** The square root of the variance that the components do not explain. */
  readonly residualStd: number;
  /** The standard deviation of each standardized column. */
  readonly columnStds: Float64Array;
  /** A standard deviation at or below this is rounding error. */
  readonly noiseFloor: number;
  /** What imputation multiplied each score by, if the fit imputed. */
  readonly shrinkage?: Float64Array | undefined;
  /** What each score is divided by, where 0 means that the score is 0. */
  readonly whiteningScales: Float64Array | undefined;
  readonly solver: Solver;
}

/** The options that apply to a spectrum. */
export interface ModelParameters {
  /** A count or a fraction of the variance. With `rule`, the number of all components. */
  readonly nComponents: number;
  readonly rule?: CountRule | undefined;
  /** What is added to each variance before whitening, or `undefined` for no whitening. */
  readonly epsilon: number | undefined;
}

export interface FitParameters extends ModelParameters, StandardizationOptions, SolverOptions {
  readonly withScores: boolean;
}

export interface FitResult {
  readonly state: PcaState;
  readonly scores: DenseMatrix | undefined;
  readonly imputedEntries?: number;
}

/** A solver's result, in the units of `statistics.totalNorm`. */
export interface SolvedSpectrum extends TruncatedSvd {
  readonly statistics: Omit<FitStatistics, 'nSamples'> & Pick<PcaState, 'nSamples'>;
  readonly solver: Solver;
  /** Set if a covariance matrix was decomposed. The values are then standard deviations, with this error. */
  readonly covarianceNoiseFloor?: number;
  /** Returns the norm of the residual after the first `count` components. */
  computeResidualNorm(count: number): number;
}

/** Changes the signs of `spectrum.components` in place, by the factors in `signs`. */
export function buildModelState(
  spectrum: SolvedSpectrum,
  { nComponents, rule, epsilon }: ModelParameters,
): { state: PcaState; signs: Float64Array } {
  const { statistics, singularValues, covarianceNoiseFloor, solver } = spectrum;
  const { mean, meanRemainder, scale, nSamples, activeRowCount, scaleFactor, totalNorm, columnStds } =
    statistics;
  const divisor = covarianceNoiseFloor === undefined ? Math.sqrt(nSamples! - 1) : 1;
  const toStd = (value: number): number => value / scaleFactor / divisor;
  const largestStd = toStd(singularValues[0]);
  const getNoiseFloor = (index: number): number =>
    covarianceNoiseFloor ?? computeNoiseFloor(statistics, getRow(spectrum.components, index), largestStd);

  let count = nComponents;
  if (rule) {
    const maxRank = Math.ceil(activeRowCount ?? nSamples ?? Infinity) - 1;
    const relativeNoiseFloor = getNoiseFloor(nComponents - 1) / largestStd;
    count = countByRule(rule, singularValues, { ...statistics, maxRank, relativeNoiseFloor });
  } else if (isFraction(nComponents)) {
    count =
      countForFraction(getVarianceRatios(singularValues, totalNorm), nComponents) ?? singularValues.length;
  }
  const residualStd = toStd(spectrum.computeResidualNorm(count));
  const components = sliceRows(spectrum.components, 0, count);
  const signs = getRowSigns(components);
  scaleRows(components, signs);
  const stds = singularValues.subarray(0, count).map(toStd);
  let noiseFloor = 0;
  for (let index = count - 1; index >= 0; index--) {
    noiseFloor = Math.max(noiseFloor, getNoiseFloor(index));
    if (stds[index] > noiseFloor) break;
  }
  const whiteningScales =
    epsilon === undefined ? undefined : computeWhiteningScales(stds, epsilon, getNoiseFloor);
  const totalStd = toStd(totalNorm);
  const state = {
    mean,
    meanRemainder,
    scale,
    nSamples,
    activeRowCount,
    components,
    stds,
    totalStd,
    residualStd,
    columnStds,
    noiseFloor,
    whiteningScales,
    solver,
  };
  return { state, signs };
}

/**
 * Bounds the standard deviation of a component whose exact one is 0. The solver contributes at most half of the first
 * term, by the accuracy contract. Storing elements near `mean` as doubles contributes at most half of the second.
 */
function computeNoiseFloor(
  { mean, scale }: Standardization,
  component: Float64Array,
  largestStd: number,
): number {
  const storageError = component.reduce(
    (total, loading, j) => total + Math.abs((Number.EPSILON * loading * mean[j]) / scale[j]),
    0,
  );
  return Math.max(RELATIVE_NOISE_FLOOR * largestStd, Math.min(storageError, Number.MAX_VALUE));
}

/** √(totalNorm² − explainedNorm²), or `undefined` if cancellation would make that inaccurate. */
export function subtractNorms(totalNorm: number, explainedNorm: number): number | undefined {
  const difference = totalNorm ** 2 - explainedNorm ** 2;
  return difference >= 1e-6 * totalNorm ** 2 ? Math.sqrt(difference) : undefined;
}
