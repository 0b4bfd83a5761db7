// Upper quantiles of a function on the unit sphere, by importance sampling. The proposal is an angular central Gaussian
// distribution (Tyler, 1987), fitted by the cross-entropy method (Rubinstein, 1997).
import { randomGamma } from 'd3-random';
import { createRandomGenerator } from '../../core/random.js';
import { createFilledVector, dot, sum } from '../../core/vectors.js';

const SAMPLE_COUNT = 600;
/** Successive pilot runs use successive slices of the samples. */
const PILOT_SAMPLE_COUNT = SAMPLE_COUNT / 4;
/** The fraction of the samples that the next proposal is fitted to. */
const ELITE_FRACTION = 0.2;
/** Weights are truncated at this fraction of the tail probability (Ionides, 2008). */
const MAX_RELATIVE_WEIGHT = 0.1;
/** The number of samples around the quantile that are passed to `Statistic.update`. */
const BOUNDARY_COUNT = 8;
const MAX_PILOT_COUNT = 8;
/**
 * The sampler is fitted to each of these values of alpha in turn, and serves all those since the previous one. No
 * sample depends on the requested alpha, so the quantile is monotonic in it.
 */
const ALPHA_LEVELS = [0.05, 0.01, 1e-3, 1e-4, 1e-6, 1e-9];

/** A function of a unit vector u, whose argument `squares` holds the sum of u² in each bin. */
export interface Statistic {
  evaluate(squares: Float64Array): number;
  /** Maps a uniform sample in place, before any other use. */
  transform(squares: Float64Array, sampleIndex: number): void;
  /** Returns the tail probability to use for `alpha`. It must be increasing. */
  getTailProbability(alpha: number): number;
  /** Receives the samples around the current quantile, if the function depends on them. */
  update?(boundary: readonly Float64Array[]): void;
}

export interface QuantileEstimate {
  readonly quantile: number;
  readonly mean: number;
}

interface Sample {
  readonly value: number;
  /** The likelihood ratio, divided by the sample count. */
  readonly weight: number;
  readonly index: number;
}

function findQuantileIndex(samples: readonly Sample[], tailProbability: number): number {
  let tail = 0;
  const index = samples.findIndex(
    ({ weight }) =>
      (tail += Math.min(weight, (MAX_RELATIVE_WEIGHT * tailProbability * SAMPLE_COUNT) / samples.length)) >=
      tailProbability,
  );
  return index < 0 ? samples.length - 1 : index;
}

/** Returns a quantile estimator for the sphere whose dimensions are in bins of `counts`. `values` sets the seed. */
export function createQuantileEstimator(
  counts: Float64Array,
  values: Float64Array,
): (statistic: Statistic, alpha: number) => QuantileEstimate {
  const binCount = counts.length;
  const dimension = sum(counts);
  // A fixed seed would give all models of one shape the same sampling error, and so bias their mean rate.
  const gamma = randomGamma.source(createRandomGenerator(Math.round(200 * Math.log1p(sum(values)))));
  const variates = new Float64Array(SAMPLE_COUNT * binCount);
  counts.forEach((count, bin) => {
    const drawVariate = gamma(count / 2);
    for (let i = bin; i < variates.length; i += binCount) variates[i] = drawVariate() + Number.MIN_VALUE;
  });
  const squares = new Float64Array(binCount);

  return (statistic, alpha) => {
    let variances = createFilledVector(binCount, 1);
    /** Writes sample `index` of the proposal to `squares`, and returns Σ u² / variance. */
    const loadSample = (index: number): number => {
      let variateTotal = 0;
      let total = 0;
      for (let bin = 0, i = index * binCount; bin < binCount; bin++, i++) {
        variateTotal += variates[i];
        total += squares[bin] = variates[i] * variances[bin];
      }
      for (let bin = 0; bin < binCount; bin++) squares[bin] /= total;
      return variateTotal / total;
    };
    /** Returns `count` samples from index `start`, in descending order of the statistic. */
    const drawSamples = (start: number, count: number): Sample[] => {
      const logDeterminant = dot(counts, variances.map(Math.log));
      const samples: Sample[] = [];
      for (let index = start; index < start + count; index++) {
        const logRatio = (logDeterminant + dimension * Math.log(loadSample(index))) / 2;
        statistic.transform(squares, index);
        samples.push({ value: statistic.evaluate(squares), weight: Math.exp(logRatio) / count, index });
      }
      return samples.sort((a, b) => b.value - a.value);
    };
    /** One step of Tyler's fixed-point iteration towards `elite`, with tempered weights. */
    const fitProposal = (elite: readonly Sample[]): void => {
      const moments = createFilledVector(binCount, 0);
      let totalWeight = 0;
      for (const { index, weight } of elite) {
        const factor = Math.sqrt(weight) / loadSample(index);
        squares.forEach((square, bin) => (moments[bin] += factor * square));
        totalWeight += Math.sqrt(weight);
      }
      variances = variances.map((variance, bin) => {
        const ratio = (moments[bin] * dimension) / (totalWeight * counts[bin] * variance);
        // James-Stein shrinkage: a change within sampling error would only add variance to the weights.
        const squaredScore = Math.log(ratio) ** 2 * Math.max(0.5, counts[bin] / 2) * elite.length;
        return ratio > 0 ? variance * ratio ** Math.max(0, 1 - 2 / squaredScore) : variance;
      });
    };

    let samples = drawSamples(0, PILOT_SAMPLE_COUNT);
    const mean = samples.reduce((total, { value, weight }) => total + value * weight, 0);
    let quantile = 0;
    for (const level of ALPHA_LEVELS) {
      for (let pilot = 1; ; pilot++) {
        const index = findQuantileIndex(samples, statistic.getTailProbability(level));
        const start = Math.max(0, index - BOUNDARY_COUNT / 2);
        statistic.update?.(
          samples.slice(start, start + BOUNDARY_COUNT).map((sample) => {
            loadSample(sample.index);
            statistic.transform(squares, sample.index);
            return squares.slice();
          }),
        );
        const eliteCount = ELITE_FRACTION * samples.length;
        if (index < eliteCount) fitProposal(samples.slice(0, eliteCount));
        if (pilot === MAX_PILOT_COUNT || (pilot > 1 && index >= eliteCount / 2)) break;
        samples = drawSamples((pilot * PILOT_SAMPLE_COUNT) % SAMPLE_COUNT, PILOT_SAMPLE_COUNT);
      }
      samples = drawSamples(0, SAMPLE_COUNT);
      const index = findQuantileIndex(samples, statistic.getTailProbability(Math.max(alpha, level)));
      quantile = Math.max(quantile, samples[index].value);
      if (level <= alpha) break;
    }
    return { quantile, mean };
  };
}
