// Rules that choose the number of components from the whole spectrum.
import { isNonConstant, type Standardization } from '../core/standardization.js';
import { TIE_TOLERANCE } from '../core/tolerances.js';
import { norm } from '../core/vectors.js';
import type { CountRule } from './component-count.ops.js';

/** A variance below this fraction of the largest is the solver's rounding error. */
const MIN_RELATIVE_VARIANCE = 1e-24;

interface RuleContext extends Pick<Standardization, 'mean' | 'scale'> {
  readonly columnStds: Float64Array;
  /** Needed for `'mle'`. */
  readonly nSamples: number | undefined;
  /** The largest rank that the row count allows. */
  readonly maxRank: number;
  /** The noise floor of a standard deviation, relative to the first. */
  readonly relativeNoiseFloor: number;
}

/** `singularValues` are all of them, in any unit. The result is at least 1. */
export function countByRule(rule: CountRule, singularValues: Float64Array, context: RuleContext): number {
  const [largest] = singularValues;
  if (largest === 0) return 1;
  const { columnStds, mean, scale, nSamples, maxRank, relativeNoiseFloor } = context;
  // Constant columns would add zeros, which say nothing about the other columns.
  const nonConstantCount = columnStds.filter((std, j) => isNonConstant(std * scale[j], mean[j])).length;
  const variances = singularValues
    .slice(0, Math.min(nonConstantCount, maxRank))
    .map((value) => (value / largest) ** 2);
  if (variances.length <= 1) return 1;
  if (rule === 'elbow') return findElbow(variances);
  if (rule === 'mle')
    return findMinkaRank(variances, nSamples!, Math.max(MIN_RELATIVE_VARIANCE, relativeNoiseFloor ** 2));
  const meanVariance = (norm(singularValues) / largest) ** 2 / nonConstantCount;
  return Math.max(1, variances.filter((variance) => variance > meanVariance * (1 + TIE_TOLERANCE)).length);
}

/** The index of the variance farthest below the line from the first variance to the last. */
function findElbow(variances: Float64Array): number {
  const slope = (variances[0] - variances[variances.length - 1]) / (variances.length - 1);
  const getDistance = (index: number): number => variances[0] - slope * index - variances[index];
  let elbow = 1;
  for (let index = 2; index < variances.length; index++)
    if (getDistance(index) > getDistance(elbow) + TIE_TOLERANCE) elbow = index;
  return elbow;
}

/** Maximizes Minka's (2000) Laplace approximation to the evidence, with each sum updated from the previous rank. */
function findMinkaRank(sampleVariances: Float64Array, n: number, minVariance: number): number {
  const variances = sampleVariances.map((variance) => Math.max(variance, minVariance));
  const size = variances.length;
  const areTied = (i: number, j: number): boolean =>
    variances[i] - variances[j] <= TIE_TOLERANCE * variances[i];
  // Element m is log Γ(m / 2).
  const logGamma = new Float64Array(size + 1);
  logGamma[1] = Math.log(Math.PI) / 2;
  for (let m = 3; m <= size; m++) logGamma[m] = logGamma[m - 2] + Math.log(m / 2 - 1);
  const suffixSums = new Float64Array(size + 1);
  for (let i = size - 1; i >= 0; i--) suffixSums[i] = suffixSums[i + 1] + variances[i];

  let bestRank = 1;
  let maxEvidence = -Infinity;
  let logPrior = 0;
  let logVarianceSum = 0;
  let signalLogHessian = 0;
  for (let rank = 1; rank < size; rank++) {
    const last = rank - 1;
    const noiseRank = size - rank;
    logPrior += logGamma[size - last] - ((size - last) / 2) * Math.log(Math.PI) - Math.LN2;
    logVarianceSum += Math.log(variances[last]);
    // The likelihood is invariant under a rotation of a tied pair, so that pair is omitted in place of adding log 0.
    for (let j = rank; j < size; j++)
      if (!areTied(last, j)) signalLogHessian += Math.log(n * (variances[last] - variances[j]));
    for (let i = 0; i < last; i++)
      if (!areTied(i, last)) signalLogHessian += Math.log(1 / variances[last] - 1 / variances[i]);
    if (areTied(last, rank)) continue;
    const noiseVariance = suffixSums[rank] / noiseRank;
    let logHessian = signalLogHessian;
    for (let i = 0; i < rank; i++) logHessian += noiseRank * Math.log(1 / noiseVariance - 1 / variances[i]);
    const parameterCount = size * rank - (rank * (rank - 1)) / 2;
    const deviance = n * (logVarianceSum + noiseRank * Math.log(noiseVariance));
    const evidence =
      logPrior + (parameterCount * Math.log(2 * Math.PI) - deviance - logHessian - rank * Math.log(n)) / 2;
    if (evidence > maxEvidence) {
      bestRank = rank;
      maxEvidence = evidence;
    }
  }
  return bestRank;
}
