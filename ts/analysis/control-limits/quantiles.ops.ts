// The quantiles of T² and Q for normal rows, given the spectrum of the training rows.
import type { QuantileEstimate } from './importance-sampling.ops.js';
import { simulateNewRows, simulateTrainingRows } from './leave-one-out.ops.js';
import type { SpectrumParameters } from './measure-spectrum.ops.js';
import {
  binSpectrum,
  findSphereQuantile,
  getEigenvalues,
  hasMean,
  type Spectrum,
  sumPowers,
} from './spectrum.ops.js';

/** With ν degrees of freedom, `t2` is in units of ν and `q` in units of ν times the model's residual variance. */
export interface RelativeLimits {
  readonly t2: number;
  readonly q: number;
}

export interface LimitParameters extends SpectrumParameters {
  readonly alpha: number;
  /** The upper `alpha` quantile of the standard normal distribution. */
  readonly normalScore: number;
  /** The limits of T² for components that do not depend on the rows, from the F and Beta distributions. */
  readonly classicalT2: { readonly newRows: number; readonly trainingRows: number };
  /** The minimum ratio of the limit of T² to its mean, which is that of χ² with one degree of freedom per component. */
  readonly minT2Ratio: number;
  /**
   * The source of the spectrum: a full decomposition, Lanczos quadrature, or a parametric fit to a sample (`'sample'`).
   * `'reweight'` decomposes the unweighted rows, and multiplies their limits by the ratio of the weighted to the
   * unweighted leave-one-out statistics.
   */
  readonly method: 'decompose' | 'lanczos' | 'sample' | 'reweight';
  /** Whether to compute the limits for new rows, which may need a simulation. */
  readonly estimatesNewRows: boolean;
  /** Whether to correct for the observed variance of Q. It is off for training rows, whose outliers inflate that. */
  readonly correctsDispersion: boolean;
  readonly hasResidual: boolean;
  /** Each column's fraction of its variance in the residual, if the column scales were estimated from the rows. */
  readonly residualFractions: Float64Array | undefined;
}

/** Below this relative perturbation of the components by one row, a first-order correction replaces the simulation. */
const MAX_FIRST_ORDER_PERTURBATION = 0.01;
const TIE_TOLERANCE = 1e-9;

/** Returns the quantile of a training row's Q, which is exact for normal rows. */
function findTrainingQQuantile({ kept, residual }: Spectrum, normalScore: number): number {
  const eigenvalues = [...residual, { value: 0, count: sumPowers(kept, 0) }];
  return findSphereQuantile(eigenvalues, normalScore) / sumPowers(residual, 1);
}

export function findTrainingLimits(
  spectrum: Spectrum,
  { alpha, normalScore, classicalT2, method }: LimitParameters,
): RelativeLimits {
  const { kept, residual } = spectrum;
  const tied = residual.filter(({ value }) => value > (1 - TIE_TOLERANCE) * kept.at(-1)!.value);
  if (tied.length > 0 && method !== 'sample') {
    // The solver may align a tied component with any row, so each statistic is bounded by including all of them.
    const findBound = (getValue: (value: number) => number): number => {
      const eigenvalues = [...kept, ...residual].map(({ value, count }) => ({
        value: getValue(value / tied[0].value),
        count,
      }));
      return (
        (1 + TIE_TOLERANCE) *
        findSphereQuantile(
          eigenvalues.sort((a, b) => b.value - a.value),
          normalScore,
        )
      );
    };
    return {
      t2: findBound((ratio) => Number(ratio > 1 - TIE_TOLERANCE)),
      q:
        (findBound((ratio) => (ratio > 1 + TIE_TOLERANCE ? 0 : ratio)) * tied[0].value) /
        sumPowers(residual, 1),
    };
  }
  if (hasMean(getEigenvalues(spectrum))) return simulateTrainingRows(binSpectrum(spectrum), alpha);
  return { t2: classicalT2.trainingRows, q: findTrainingQQuantile(spectrum, normalScore) || 0 };
}

/**
 * Returns a lower bound on the mean T² of new rows, which leave-one-out underestimates if eigenvalues tie. A component's
 * population standard deviation is at least that of the noise, and at least the sample's minus Gordon's bound.
 */
function computeMinMeanT2(
  { kept, residual }: Spectrum,
  { degreesOfFreedom, mean, whiteningScales }: LimitParameters,
): number {
  let trace = sumPowers(residual, 1);
  const noiseVariance = trace / (mean.length - whiteningScales.length);
  let total = 0;
  for (const { value, count } of kept.toReversed()) {
    trace += value * count;
    const std = Math.max(0, Math.sqrt(value) - Math.sqrt(trace / degreesOfFreedom));
    total += (count * Math.max(noiseVariance, std ** 2)) / value;
  }
  return total / degreesOfFreedom;
}

export function findNewRowQuantiles(
  spectrum: Spectrum,
  parameters: LimitParameters,
): Record<'t2' | 'q', QuantileEstimate> {
  const { alpha, normalScore, classicalT2, degreesOfFreedom, mean, whiteningScales } = parameters;
  const { kept } = spectrum;
  const residual = spectrum.residual.filter(({ value }) => value > 0);
  const nullity = sumPowers(spectrum.residual, 0) - sumPowers(residual, 0);
  const extended = { kept, residual: [...residual, { value: 0, count: nullity + 1 }] };
  const gainsRank = nullity === 0 && degreesOfFreedom + 0.5 < mean.length;
  // First-order perturbation theory: removing a row mixes kept and residual eigenvectors, and moves variance to Q.
  let t2Perturbation = 0;
  let qPerturbation = 0;
  for (const upper of kept) {
    for (const lower of residual) {
      const coupling = (upper.count * lower.count * lower.value) / Math.abs(upper.value - lower.value);
      t2Perturbation += coupling / degreesOfFreedom / whiteningScales.length;
      qPerturbation += (coupling * upper.value) / degreesOfFreedom / sumPowers(residual, 1);
    }
  }
  if (
    hasMean(getEigenvalues(spectrum)) ||
    !(Math.max(t2Perturbation, qPerturbation) < MAX_FIRST_ORDER_PERTURBATION)
  ) {
    // The simulation adds one mean boundary row and holds the column scales fixed. Both shorten the tail if components
    // mix. The exponents on alpha that compensate are empirical, and bench/false-alarms.js validates them.
    const mixing = Math.min(1, 6 * t2Perturbation);
    const weighting = parameters.method === 'reweight' ? 0.1 : 0;
    const scaling = parameters.residualFractions ? 2 / Math.max(11, degreesOfFreedom) : 0;
    const t2Exponent =
      mixing *
      (1 / Math.max(11, degreesOfFreedom) +
        scaling +
        weighting +
        (parameters.method === 'sample' ? 0.05 : 0));
    const concentration = sumPowers(residual, 2) / sumPowers(residual, 1) ** 2 - 1 / sumPowers(residual, 0);
    const qExponent =
      ((scaling ? 30 : 18) * concentration * spectrum.residual[0].value) /
        kept.at(-1)!.value /
        degreesOfFreedom || 0;
    const { t2, q } = simulateNewRows(extended, gainsRank, alpha, (level) => ({
      t2: level ** (1 + t2Exponent),
      q: level * Math.min(1, level / 0.05) ** Math.min(0.7, qExponent + weighting),
    }));
    const minMean = hasMean(getEigenvalues(spectrum)) ? 0 : computeMinMeanT2(spectrum, parameters);
    return {
      t2: {
        mean: Math.max(t2.mean, minMean),
        quantile: Math.max(t2.quantile, minMean * parameters.minT2Ratio),
      },
      q,
    };
  }
  const fraction = findTrainingQQuantile(gainsRank ? spectrum : extended, normalScore);
  return {
    t2: {
      quantile: classicalT2.newRows * (1 - t2Perturbation) ** 2,
      mean: whiteningScales.length / degreesOfFreedom,
    },
    q: { quantile: (fraction / (1 - fraction)) * (1 + qPerturbation) ** 2, mean: 1 / degreesOfFreedom },
  };
}
