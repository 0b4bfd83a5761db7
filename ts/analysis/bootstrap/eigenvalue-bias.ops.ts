// The population eigenvalues that are compatible with a sample spectrum, apart from the sampling error of a variance.
import { sum } from '../../core/vectors.js';

export interface SampleSpectrum {
  /** The sample eigenvalues in descending order, one for each non-constant column. */
  readonly eigenvalues: Float64Array;
  readonly degreesOfFreedom: number;
}

export interface EigenvalueRange {
  readonly min: number;
  readonly max: number;
  /** False if the sample is compatible with a tie between this eigenvalue and a neighbor. */
  readonly isSeparated: boolean;
}

/**
 * Estimates the common population value of `eigenvalues[start..end)`, whose mean is `mean`. Each eigenvalue l outside
 * that range biases it by the factor 1 + l / (n · (mean − l)) (Lawley, 1956), and dividing by the sum is also
 * consistent when the column count grows with n. The pole is damped within one standard error.
 */
function correctRepulsion(spectrum: SampleSpectrum, mean: number, start: number, end: number): number {
  const { eigenvalues, degreesOfFreedom } = spectrum;
  if (mean === 0) return 0;
  let repulsion = 0;
  for (let j = 0; j < eigenvalues.length; j++) {
    if (j >= start && j < end) continue;
    const ratio = eigenvalues[j] / mean;
    repulsion += (ratio * (1 - ratio)) / ((1 - ratio) ** 2 + (2 * ratio * ratio) / degreesOfFreedom);
  }
  return mean / Math.max(0, 1 + repulsion / degreesOfFreedom);
}

/** Returns the p-value of Mauchly's test that two population eigenvalues are equal. It is exact for normal data. */
function testPairTie(larger: number, smaller: number, degreesOfFreedom: number): number {
  if (larger === 0 || degreesOfFreedom <= 1) return 1;
  return (1 - ((larger - smaller) / (larger + smaller)) ** 2) ** ((degreesOfFreedom - 1) / 2);
}

/**
 * Returns the range of bias-corrected estimates of the eigenvalue at `index`, over the ties that a test at
 * `significance` does not reject. The sample eigenvalues of m tied ones span (1 ± √(m / n))² times their mean
 * (Marchenko and Pastur, 1967), so that mean estimates a tie. `kurtosis` is that of the scores: heavy tails reduce the
 * effective n.
 */
export function estimateEigenvalueRange(
  spectrum: SampleSpectrum,
  index: number,
  kurtosis: number,
  significance: number,
): EigenvalueRange {
  const { eigenvalues, degreesOfFreedom } = spectrum;
  if (index >= eigenvalues.length) return { min: 0, max: 0, isSeparated: false };
  const eigenvalue = eigenvalues[index];
  const kurtosisError = Math.sqrt(24 / degreesOfFreedom);
  const varianceInflation = Math.max(1, (kurtosis - kurtosisError - 1) / 2);
  // Approximates the Tracy-Widom quantile of the extreme eigenvalue of a tie, in units of 1 / √n.
  const margin = Math.sqrt(-Math.log(significance / 2) / 2) - 0.9;
  const findLargestTie = (direction: 1 | -1): { size: number; estimate: number } => {
    const pairStart = Math.min(index, index + direction);
    const pairDegreesOfFreedom = (degreesOfFreedom - pairStart) / varianceInflation;
    // Neighbors in a larger tie are closer than those of a pair, so rejecting the pair rejects every tie.
    const mayTie =
      index + direction in eigenvalues &&
      testPairTie(eigenvalues[pairStart], eigenvalues[pairStart + 1], pairDegreesOfFreedom) > significance;
    let size = 1;
    let mean = eigenvalue;
    let total = eigenvalue;
    for (let count = 2, j = index + direction; mayTie && j in eigenvalues; count++, j += direction) {
      total += eigenvalues[j];
      const radius = (Math.sqrt(count - 1) + margin) * Math.sqrt(varianceInflation / degreesOfFreedom);
      if (count > 2 && direction * (Math.sqrt((eigenvalue * count) / total) - 1) > radius) continue;
      size = count;
      mean = total / count;
    }
    const start = direction === 1 ? index : index + 1 - size;
    return { size, estimate: correctRepulsion(spectrum, mean, start, start + size) };
  };
  const below = findLargestTie(1);
  const above = findLargestTie(-1);
  const untied = correctRepulsion(spectrum, eigenvalue, index, index + 1);
  // The mean of the leading sample eigenvalues is biased upwards (Ky Fan), so it bounds the last of them.
  const leadingMean = sum(eigenvalues.subarray(0, index + 1)) / (index + 1);
  return {
    min: Math.min(untied, below.estimate, leadingMean),
    max: Math.min(Math.max(untied, above.estimate), leadingMean),
    isSeparated: below.size === 1 && above.size === 1,
  };
}
