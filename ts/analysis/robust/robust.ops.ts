// Selects the rows that a robust fit starts from, after ROBPCA (Hubert, Rousseeuw and Vanden Branden, 2005): take
// the least outlying rows, then refit to those whose score and orthogonal distances are within robust cutoffs.
import { runInScope } from '../../core/copy.js';
import { requireFinite } from '../../core/finite.js';
import type { LinearAlgebra } from '../../core/linalg.js';
import type { DenseMatrix } from '../../core/matrix.js';
import { defineOperation } from '../../core/operation.js';
import { sampleIndices } from '../../core/random.js';
import { createFilledVector, createIndexRange, cumulativeSum, norm, sum } from '../../core/vectors.js';
import type { InMemoryFitParameters } from '../../pca/solvers/in-memory.ops.js';
import type { PcaState } from '../../pca/spectrum.ops.js';
import { computeMedian, computeMedianAndMad } from '../../statistics/median.ops.js';
import {
  computeDistances,
  correctForLeverage,
  type Distances,
  getMinQLimit,
  type ProjectionParameters,
  type RowInputs,
} from '../projection.ops.js';
import { estimateRefitCost, findWeightedRow, refit, withoutProgress } from '../resampling.ops.js';
import { selectSmallest } from './mcd.ops.js';
import { computeOutlyingness } from './outlyingness.ops.js';

/** The quantiles of one tail probability. */
export interface Cutoff {
  /** That of the standard normal distribution. */
  readonly zScore: number;
  /** That of T², divided by its median. */
  readonly t2Ratio: number;
}

interface InlierSearchParameters {
  readonly fitParameters: InMemoryFitParameters;
  /** The minimum fraction of the total weight that the search from each start selects. */
  readonly coverage: number;
  /** The minimum fraction in the result, which is the intersection of those selections. */
  readonly minCoverage: number;
  /** How many observations the sample is drawn from: the row count, or with weights at least their sum. */
  readonly observationCount: number;
  /** How many observations the search uses. */
  readonly sampleSize: number;
  /** The cutoff of the search, which must exclude every outlier. */
  readonly strict: Cutoff;
  /** The cutoff of the result, which must not shrink the variances. */
  readonly lenient: Cutoff;
}

/** A fit of a subset of the sample. An outlier score is the larger of a row's T² and Q, as a multiple of its cutoff. */
interface SubsetFit {
  /** The outlier scores of the sample's rows. */
  readonly sampleScores: Float64Array;
  computeOutlierScores(data: DenseMatrix): Float64Array;
}

const ROUND_COUNT = 3;
const TRIM_THRESHOLD = 2.5;
/** The standard deviation of a standard normal variable that is truncated at ±`TRIM_THRESHOLD`. */
const TRUNCATED_NORMAL_STD = 0.9546;

/** The cube root of Q is nearly normal (Wilson and Hilferty), so its mean and standard deviation are estimated by trimming. */
function estimateQCutoff(q: Float64Array, { zScore }: Cutoff): number {
  const roots = q.map(Math.cbrt);
  let { median: location, mad: scale } = computeMedianAndMad(roots.slice());
  for (let round = 0; round < ROUND_COUNT && scale > 0; round++) {
    const trimmed = roots.filter((root) => Math.abs(root - location) <= TRIM_THRESHOLD * scale);
    if (trimmed.length < 2) break;
    location = sum(trimmed) / trimmed.length;
    scale =
      norm(trimmed.map((root) => root - location)) / Math.sqrt(trimmed.length - 1) / TRUNCATED_NORMAL_STD;
  }
  return (location + zScore * scale) ** 3;
}

/** A fit of the central rows underestimates the variances, so T² is compared with its own trimmed median. */
function estimateMedianT2(t2: Float64Array, { t2Ratio }: Cutoff): number {
  let median = Infinity;
  for (let round = 0; round < ROUND_COUNT; round++)
    median = computeMedian(t2.filter((value) => value <= median * t2Ratio));
  return median;
}

/** Fits the rows of `sample` at `subset`, and estimates the cutoffs of T² and Q from the whole sample. */
function fitSubset(
  linalg: LinearAlgebra,
  sample: DenseMatrix,
  subset: Uint32Array,
  cutoff: Cutoff,
  { fitParameters, lenient }: InlierSearchParameters,
): SubsetFit {
  // An `epsilon` makes the fit return `whiteningScales`.
  const state = refit(linalg, sample, subset, { ...fitParameters, epsilon: 0 }) as PcaState &
    ProjectionParameters;
  const computeRowDistances = (data: DenseMatrix): Distances =>
    runInScope(linalg, () =>
      computeDistances(withoutProgress(linalg), { data, components: state.components }, state),
    );
  const { t2, q } = computeRowDistances(sample);
  for (const row of subset) q[row] = correctForLeverage(q[row], t2[row], subset.length);
  const maxQ = Math.max(estimateQCutoff(q, cutoff), getMinQLimit(state));
  const inlierT2 = t2.filter((_, row) => q[row] <= maxQ);
  const maxT2 = cutoff.t2Ratio * estimateMedianT2(inlierT2, lenient);
  const toScores = ({ t2, q }: Distances): Float64Array =>
    q.map((value, row) => Math.max(value && value / maxQ, t2[row] && t2[row] / maxT2));
  return {
    sampleScores: toScores({ t2, q }),
    computeOutlierScores: (data) => toScores(computeRowDistances(data)),
  };
}

/** Returns the outlier score up to which rows are selected: 1, or more if that selects less than `coverage` of the weight. */
function findThreshold(
  scores: Float64Array,
  coverage: number,
  weights = createFilledVector(scores.length, 1),
): number {
  // The margin keeps rounding error from requiring one more row.
  const minWeight = coverage * sum(weights) * (1 - 1e-12);
  let selectedWeight = 0;
  for (let row = 0; row < scores.length; row++) if (scores[row] <= 1) selectedWeight += weights[row];
  let threshold = 1;
  if (selectedWeight >= minWeight) return threshold;
  const excludedRows = createIndexRange(scores.length).filter((row) => scores[row] > 1);
  for (const row of excludedRows.sort((a, b) => scores[a] - scores[b])) {
    threshold = scores[row];
    if ((selectedWeight += weights[row]) >= minWeight) break;
  }
  return threshold;
}

/** Returns the rows of a random sample of the observations. A row can occur as often as its weight. */
function drawSample(
  weights: Float64Array | undefined,
  { observationCount, sampleSize, fitParameters }: InlierSearchParameters,
): Uint32Array {
  const observations = sampleIndices(observationCount, sampleSize, fitParameters.seed);
  if (!weights) return observations;
  const cumulativeWeights = cumulativeSum(weights);
  const spacing = cumulativeWeights.at(-1)! / observationCount;
  return observations.map((index) => findWeightedRow(cumulativeWeights, (index + 0.5) * spacing));
}

/** Returns 1 for each row that is selected, and 0 for the others. */
export const findInliersOperation = defineOperation({
  name: 'findInliers',
  run(linalg, inputs: Pick<RowInputs, 'data' | 'weights'>, parameters: InlierSearchParameters) {
    const { data } = inputs;
    const weights = inputs.weights?.data;
    const { fitParameters, coverage, minCoverage, sampleSize, strict, lenient } = parameters;
    linalg.reportProgress('iterate', 0);
    requireFinite(linalg, data.data, data);
    const sampledRows = drawSample(weights, parameters);
    const sample = linalg.gatherRows(data, sampledRows);
    const subsetSize = Math.ceil(coverage * sampleSize);
    const starts = Object.values(
      runInScope(linalg, () => computeOutlyingness(linalg, sample, fitParameters, subsetSize)),
    );
    // Outliers can mask themselves from either start, so a row must be an inlier under both.
    const maxScores = new Float64Array(data.rows);
    starts.forEach((outlyingness, start) => {
      let subset = selectSmallest(outlyingness, subsetSize);
      for (let round = 1; round <= ROUND_COUNT; round++) {
        linalg.reportProgress('iterate', (start + round / (ROUND_COUNT + 2)) / starts.length);
        const { sampleScores } = fitSubset(linalg, sample, subset, strict, parameters);
        const threshold = findThreshold(sampleScores, coverage);
        subset = createIndexRange(sampleSize).filter((row) => sampleScores[row] <= threshold);
      }
      const { sampleScores, computeOutlierScores } = fitSubset(linalg, sample, subset, lenient, parameters);
      const scores = !weights && sampleSize === data.rows ? sampleScores : computeOutlierScores(data);
      sampledRows.forEach((row, index) => (scores[row] = sampleScores[index]));
      const threshold = findThreshold(scores, coverage, weights);
      for (let row = 0; row < data.rows; row++)
        maxScores[row] = Math.max(maxScores[row], scores[row] <= threshold ? 1 : scores[row]);
    });
    const threshold = findThreshold(maxScores, minCoverage, weights);
    return maxScores.map((score) => Number(score <= threshold));
  },
  estimateCost({ data }, { fitParameters, sampleSize }) {
    // The search costs about as much as 100 fits of the sample.
    const search = estimateRefitCost({ rows: sampleSize, cols: data.cols }, fitParameters, 100);
    return {
      flopCount: search.flopCount + estimateRefitCost(data, fitParameters, 1).flopCount,
      workspaceLength: 2 * search.workspaceLength + 500 * sampleSize,
    };
  },
});
