// Corrections to the control limits for estimated column scales, non-normal rows, weights and imputed values.
import type { LinearAlgebra } from '../../core/linalg.js';
import { type DenseMatrix, getRow } from '../../core/matrix.js';
import { sampleIndices } from '../../core/random.js';
import { createFilledVector, dot, sum } from '../../core/vectors.js';
import type { FitResult } from '../../pca/spectrum.ops.js';
import type { QuantileEstimate } from './importance-sampling.ops.js';
import { createBins, holdOutRow } from './leave-one-out.ops.js';
import { computeMoments, splitSpectrum } from './measure-spectrum.ops.js';
import type { LimitParameters, RelativeLimits } from './quantiles.ops.js';
import { binSpectrum, getEigenvalues, hasMean, type Spectrum, sumPowers } from './spectrum.ops.js';

const MAX_HELD_OUT_ROW_COUNT = 500;

/**
 * A column divided by an estimated standard deviation follows Student's t in a new row. To first order that adds
 * independent noise to each column, in proportion to the part of it that the other columns do not predict.
 */
export function correctForScaling(
  { t2, q }: Record<'t2' | 'q', QuantileEstimate>,
  { residualFractions, degreesOfFreedom, normalScore, whiteningScales, residualStd }: LimitParameters,
): RelativeLimits {
  if (!residualFractions) return { t2: t2.quantile, q: q.quantile };
  const columnCount = residualFractions.length;
  const residualCount = columnCount - whiteningScales.length;
  const inflation = (q.mean * degreesOfFreedom * columnCount) / residualCount;
  const fractions = residualFractions.map((fraction) => Math.min(1, fraction * inflation));
  const uniqueness = (dot(fractions, fractions) / (sum(fractions) || 1)) * (residualCount / columnCount);
  const addedVariance = (2 * uniqueness) / Math.max(1, degreesOfFreedom - 2);
  const addedStd = q.mean * Math.sqrt((12 * uniqueness) / Math.max(1, degreesOfFreedom - 4) / residualCount);
  const precision = sum(whiteningScales.map((std) => (residualStd / std) ** 2));
  const addedT2 = (2 * addedVariance * q.mean * precision) / residualCount;
  return {
    t2: t2.quantile * (1 + addedT2 / t2.mean),
    q:
      (1 + addedVariance) *
      (q.quantile + Math.hypot(q.quantile - q.mean, normalScore * addedStd) - Math.abs(q.quantile - q.mean)),
  };
}

/**
 * Rescales `limit`, that of Q, if the variance of `q` differs from that of normal rows by over three standard errors.
 * Q is taken as a scaled χ² (Box, 1954), whose cube root is normal (Wilson and Hilferty, 1931).
 */
export function correctForDispersion(
  limit: number,
  mean: number,
  { residual }: Spectrum,
  q: Float64Array,
  weights: Float64Array | undefined,
  degreesOfFreedom: number,
): number {
  const concentration = sumPowers(residual, 2) / sumPowers(residual, 1) ** 2;
  const expected = (2 * (degreesOfFreedom * concentration - 1)) / (degreesOfFreedom + 2);
  const observed = computeMoments(q, weights).relativeVariance;
  const kurtosis = 2 + (12 * sumPowers(residual, 4)) / sumPowers(residual, 2) ** 2;
  const rowCount = weights ? sum(weights) ** 2 / dot(weights, weights) : q.length;
  const score = Math.log(observed / expected) / Math.sqrt(kurtosis / rowCount);
  if (!(Math.abs(score) > 3 && Number.isFinite(score)) || hasMean(residual)) return limit;
  const expectedCubeRootVariance = Math.min(4, expected) / 9;
  const cubeRootVariance = Math.min(4, expected * (observed / expected) ** (1 - (3 / score) ** 4)) / 9;
  return (
    mean *
    (1 -
      cubeRootVariance +
      (Math.cbrt(limit / mean) - 1 + expectedCubeRootVariance) *
        Math.sqrt(cubeRootVariance / expectedCubeRootVariance)) **
      3
  );
}

/** Returns the geometric means of the rows' leave-one-out T² and Q. `fullFit` has the scores on every component. */
export function averageHeldOutStatistics(
  fullFit: FitResult,
  weights: Float64Array,
  parameters: LimitParameters,
): RelativeLimits {
  const spectrum = binSpectrum(splitSpectrum(fullFit.state.stds, parameters));
  const bins = getEigenvalues(spectrum);
  const binArrays = createBins(spectrum);
  const total = sum(weights);
  const rows = sampleIndices(weights.length, Math.min(weights.length, MAX_HELD_OUT_ROW_COUNT), 0);
  let logT2 = 0;
  let logQ = 0;
  for (const row of rows) {
    const weight = weights[row];
    const factor = (weight / (total - 1)) * (parameters.centered ? total / (total - weight) : 1);
    const scores = getRow(fullFit.scores!, row);
    const squares = createFilledVector(bins.length, 0);
    for (let bin = 0, a = 0; bin < bins.length; bin++) {
      if (bins[bin].value === 0) squares[bin] = Math.max(Number.EPSILON, 1 - sum(squares));
      else
        for (const end = a + bins[bin].count; a < end; a++)
          squares[bin] += factor * (scores[a] / fullFit.state.stds[a]) ** 2;
    }
    const { t2, q, traceRatio } = holdOutRow(binArrays, squares);
    // The offset keeps the logarithm finite for a row at the mean.
    logT2 += Math.log((t2 * total) / weight + 1e-9);
    logQ += Math.log(((q * traceRatio * total) / (total - 1) / factor || 0) + 1e-9);
  }
  return { t2: Math.exp(logT2 / rows.length), q: Math.exp(logQ / rows.length) };
}

/**
 * Values imputed from noise components inflate those components, and leave-one-out does not remove that bias. If
 * `data` has such values, returns the number of components above the Marchenko-Pastur edge of the noise.
 */
export function findSignalCount(
  linalg: LinearAlgebra,
  data: DenseMatrix,
  parameters: LimitParameters,
): number | undefined {
  const { shrinkage, whiteningScales, residualStd, degreesOfFreedom } = parameters;
  if (!shrinkage || linalg.allFinite(data.data)) return undefined;
  const edge = 1.15 * (1 + Math.sqrt(data.cols / degreesOfFreedom));
  let tailStd = residualStd;
  let count = whiteningScales.length;
  for (; count > 0; count--) {
    tailStd = Math.hypot(tailStd, whiteningScales[count - 1]);
    if (whiteningScales[count - 1] > (edge * tailStd) / Math.sqrt(data.cols - count + 1)) break;
  }
  return shrinkage[count] > 0 ? count : undefined;
}

/** Returns the factors that convert limits for data imputed with `signalCount` components to limits for the model. */
export function computeImputationFactors(
  { kept, residual }: Spectrum,
  { data, cols }: DenseMatrix,
  signalCount: number,
  { whiteningScales, residualStd }: LimitParameters,
): RelativeLimits {
  const missingFraction = data.reduce((count, value) => count + Number(Number.isNaN(value)), 0) / data.length;
  const retainedFraction = Math.max(
    (1 - missingFraction) ** 2,
    1 - (missingFraction * cols) / (cols - signalCount),
  );
  const ratios = Float64Array.from(kept, ({ value }, a) =>
    a < signalCount ? 1 : (value * (residualStd / whiteningScales[a]) ** 2) / retainedFraction,
  );
  return { t2: sum(ratios) / ratios.length, q: sumPowers(residual, 1) / retainedFraction };
}
