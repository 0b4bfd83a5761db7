// The distribution of a row's T² and Q under the PCA of the other rows, given the scatter matrix of all the rows.
import { createFilledVector, dot, scaleVector } from '../../core/vectors.js';
import { createQuantileEstimator, type QuantileEstimate, type Statistic } from './importance-sampling.ops.js';
import { computeUpdateShifts, downdateEigenvalue, separateValues } from './rank-one.ops.js';
import { getEigenvalues, type Spectrum, sumPowers } from './spectrum.ops.js';

/** Larger kept eigenvalues, relative to the largest residual one, are clamped so that Q does not cancel. */
const MAX_RELATIVE_VALUE = 1e7;

/** A spectrum as arrays, in units of its largest residual eigenvalue. The first `keptCount` entries are kept. */
export interface Bins {
  readonly values: Float64Array;
  readonly counts: Float64Array;
  readonly keptCount: number;
}

export function createBins({ kept, residual }: Spectrum): Bins {
  const eigenvalues = [...kept, ...residual];
  const unit = residual[0].value || kept.at(-1)!.value;
  return {
    values: separateValues(
      Float64Array.from(eigenvalues, ({ value }) => Math.min(value / unit, MAX_RELATIVE_VALUE)),
    ),
    counts: Float64Array.from(eigenvalues, ({ count }) => count),
    keptCount: kept.length,
  };
}

function computeResidualTrace({ values, counts, keptCount }: Bins): number {
  let trace = 0;
  for (let i = keptCount; i < values.length; i++) trace += values[i] * counts[i];
  return trace;
}

/** The statistics of the row S^½·u under the PCA of S minus that row's outer product. */
export interface HeldOutRow {
  /** The sum of each squared score over its downdated eigenvalue. */
  readonly t2: number;
  /** The squared residual over the sum of the downdated residual eigenvalues. */
  readonly q: number;
  /** That sum over its value before the downdate. */
  readonly traceRatio: number;
}

/** `squares` holds the sum of u² in each bin. */
export function holdOutRow(bins: Bins, squares: Float64Array): HeldOutRow {
  const { values, keptCount } = bins;
  const squaredNorm = dot(values, squares);
  const fullTrace = computeResidualTrace(bins);
  let t2 = 0;
  let q = squaredNorm;
  let trace = fullTrace - squaredNorm;
  for (let index = 0; index < keptCount; index++) {
    const { value, shift, squaredScore } = downdateEigenvalue(values, squares, index);
    t2 += squaredScore / value;
    q -= squaredScore;
    trace += shift;
  }
  trace = Math.max(trace, Number.EPSILON * fullTrace);
  return { t2, q: Math.max(q, 0) / trace, traceRatio: trace / fullTrace };
}

/**
 * Returns the transform from a uniform u to that of a row with a mean. The coordinate with `meanFraction` δ becomes
 * √(δ / ν) + √(1 − δ) · u, which for a new row holds in the metric of the other rows, u / √(1 − u²).
 */
function createMeanTransform(spectrum: Spectrum, isNewRow: boolean): Statistic['transform'] {
  const eigenvalues = getEigenvalues(spectrum);
  const bin = eigenvalues.findIndex(({ meanFraction }) => meanFraction);
  if (bin < 0) return () => undefined;
  const fraction = eigenvalues[bin].meanFraction!;
  const rowCount = sumPowers(eigenvalues, 0) - Number(isNewRow);
  const variance = (1 - fraction) * (1 + ((isNewRow ? 2 : 0) * fraction) / (rowCount - 1));
  return (squares, sampleIndex) => {
    const complement = Math.max(Number.EPSILON, 1 - squares[bin]);
    const deviation = Math.sqrt((variance * squares[bin]) / (isNewRow ? complement : 1));
    const score = (Math.sqrt(fraction / rowCount) + (sampleIndex % 2 ? deviation : -deviation)) ** 2;
    const square = isNewRow ? score / (1 + score) : Math.min(1, score);
    scaleVector(squares, (1 - square) / complement);
    squares[bin] = square;
  };
}

/** Estimates the upper `alpha` quantiles of a training row's `t2` and `q`. Only a spectrum with a mean needs this. */
export function simulateTrainingRows(spectrum: Spectrum, alpha: number): Record<'t2' | 'q', number> {
  const { values, counts, keptCount } = createBins(spectrum);
  const estimateQuantile = createQuantileEstimator(counts, values);
  const transform = createMeanTransform(spectrum, false);
  const estimate = (weights: Float64Array): number =>
    estimateQuantile(
      { evaluate: (squares) => dot(weights, squares), transform, getTailProbability: (tail) => tail },
      alpha,
    ).quantile;
  const t2 = estimate(values.map((_, bin) => Number(bin < keptCount)));
  values.fill(0, 0, keptCount);
  return { t2, q: estimate(values) / (dot(values, counts) || 1) };
}

/** Returns `observed` with a row added: the mean of the rows `boundary` of `bins`, rescaled to the observed eigenvalues. */
function addBoundaryRow(observed: Bins, bins: Bins, boundary: readonly Float64Array[]): Bins {
  const { values, counts, keptCount } = observed;
  const squaredScores = createFilledVector(values.length, 0);
  for (const squares of boundary) {
    const { traceRatio } = holdOutRow(bins, squares);
    const residualFactor = computeResidualTrace(observed) / computeResidualTrace(bins) / traceRatio || 0;
    for (let i = 0; i < values.length; i++) {
      const { value, squaredScore } = downdateEigenvalue(bins.values, squares, i);
      const binMean = bins.values[i] - (bins.values[i] - value) / Math.max(1, counts[i]);
      squaredScores[i] +=
        (squaredScore * (i < keptCount ? values[i] / binMean : residualFactor)) / boundary.length;
    }
  }
  const shifts = computeUpdateShifts(values, squaredScores);
  return {
    ...observed,
    values: separateValues(values.map((value, i) => value + shifts[i] / Math.max(1, counts[i]))),
  };
}

/**
 * Estimates the mean and the upper `alpha` quantile of a new row's `t2` and `q`.
 *
 * Given the scatter matrix of the training rows and the new row together, the new row is distributed like any
 * held-out row, which is an exact test. The limit is where that test's p-value is `alpha`, so each iteration adds a row
 * at the current limit to the observed spectrum.
 *
 * @param spectrum - Ends in a zero eigenvalue, whose count includes the new row's degree of freedom.
 * @param gainsRank - Whether a new row has a part outside the span of the training rows.
 * @param getTailProbabilities - Maps a value of alpha to the tail probability of each statistic.
 */
export function simulateNewRows(
  spectrum: Spectrum,
  gainsRank: boolean,
  alpha: number,
  getTailProbabilities: (alpha: number) => Record<'t2' | 'q', number>,
): Record<'t2' | 'q', QuantileEstimate> {
  const observed = createBins(spectrum);
  const estimateQuantile = createQuantileEstimator(observed.counts, observed.values);
  const { values } = observed;
  const estimate = (name: 't2' | 'q'): QuantileEstimate => {
    let bins: Bins = { ...observed, values: values.with(-1, gainsRank ? 0.9 * values.at(-2)! : 0) };
    const statistic: Statistic = {
      evaluate: (squares) => holdOutRow(bins, squares)[name] || 0,
      transform: createMeanTransform(spectrum, true),
      getTailProbability: (level) => getTailProbabilities(level)[name],
      update: (boundary) => (bins = addBoundaryRow(observed, bins, boundary)),
    };
    return estimateQuantile(statistic, alpha);
  };
  return { t2: estimate('t2'), q: values[observed.keptCount] ? estimate('q') : { quantile: 0, mean: 0 } };
}
