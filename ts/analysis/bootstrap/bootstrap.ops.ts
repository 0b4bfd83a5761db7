// Confidence intervals for a PCA. The replicates give the sampling error. The bias of the eigenvalues comes from the
// sample spectrum, because resampling misestimates it at ties and when the column count is comparable to the row count.
import { runInScope } from '../../core/copy.js';
import { createOverflowError } from '../../core/finite.js';
import type { LinearAlgebra } from '../../core/linalg.js';
import { type DenseMatrix, getRow, getRows, tabulate, zeros } from '../../core/matrix.js';
import { defineOperation } from '../../core/operation.js';
import { createRandomGenerator } from '../../core/random.js';
import { isNonConstant } from '../../core/standardization.js';
import {
  createFilledVector,
  createIndexRange,
  cumulativeSum,
  dot,
  scaleVector,
  sum,
} from '../../core/vectors.js';
import { fitInMemory, type InMemoryFitParameters } from '../../pca/solvers/in-memory.ops.js';
import type { PcaState } from '../../pca/spectrum.ops.js';
import { computeScores } from '../../pca/transform.ops.js';
import { forEachColumn } from '../../statistics/median.ops.js';
import type { RowInputs } from '../projection.ops.js';
import {
  estimateRefitCost,
  expandCounts,
  findWeightedRow,
  refit,
  selectQuantile,
  withoutProgress,
} from '../resampling.ops.js';
import type { Interval } from './bootstrap.js';
import { type EigenvalueRange, estimateEigenvalueRange, type SampleSpectrum } from './eigenvalue-bias.ops.js';

interface BootstrapParameters {
  /** For the replicates. It may request more components than the model has, since their order can change. */
  readonly fitParameters: InMemoryFitParameters;
  /** How many sample eigenvalues the bias correction computes. It takes the others as equal. */
  readonly spectrumLength: number;
  readonly replicates: number;
  readonly level: number;
}

/** The bootstrap distribution of one component. Each array has an entry for each replicate. */
interface ComponentDraws {
  /** The kurtosis of the model's scores. */
  readonly kurtosis: number;
  /** The studentized log ratio of the replicate's variance along the model's component to the model's own. */
  readonly varianceErrors: Float64Array;
  /** The studentized difference in the log odds of the variance ratio. */
  readonly ratioErrors: Float64Array;
  /** The cosine between the model's component and the replicate's matching one. */
  readonly cosines: Float64Array;
  /** The matching component, as replicates × features. */
  readonly loadings: DenseMatrix;
}

/** Keeps logarithms finite when a replicate has no variance along a component. */
const MIN_RATIO = 1e-30;
/** Above this total weight, and 4 draws for each row, drawing one observation at a time is too slow. */
const MAX_MULTINOMIAL_DRAW_COUNT = 100_000;

const computeLogOdds = (ratio: number): number =>
  Math.log(Math.max(ratio, MIN_RATIO) / Math.max(1 - ratio, Number.EPSILON));

/** Uses Knuth's product method, or for a large `mean` the normal approximation (Box and Muller). */
function drawPoisson(mean: number, random: () => number): number {
  if (mean > 30) {
    const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    return Math.max(0, mean + Math.sqrt(mean) * normal);
  }
  const threshold = Math.exp(-mean);
  let count = 0;
  for (let product = random(); product > threshold; product *= random()) count++;
  return count;
}

/**
 * Returns a function that draws how often each row occurs in one bootstrap sample. Integer weights give the same draws
 * as repeated rows, up to the total weight at which the Poisson bootstrap replaces the multinomial one.
 */
function createCountSampler(
  rowCount: number,
  weights: Float64Array | undefined,
  seed: number,
): () => Float64Array {
  const random = createRandomGenerator(seed);
  const cumulativeWeights = weights && cumulativeSum(weights);
  const totalWeight = cumulativeWeights?.at(-1) ?? rowCount;
  if (weights && totalWeight > Math.max(MAX_MULTINOMIAL_DRAW_COUNT, 4 * rowCount))
    return () => weights.map((weight) => drawPoisson(weight, random));
  return () => {
    const counts = new Float64Array(rowCount);
    for (let remaining = Math.round(totalWeight); remaining > 0; remaining--) {
      const position = random() * totalWeight;
      counts[cumulativeWeights ? findWeightedRow(cumulativeWeights, position) : Math.floor(position)]++;
    }
    return counts;
  };
}

/** Greedily matches each of `components` to a row of `candidates`, in descending order of absolute cosine. */
function forEachMatch(
  components: DenseMatrix,
  candidates: DenseMatrix,
  visit: (component: number, candidate: number, cosine: number) => void,
): void {
  const { data: cosines, cols } = tabulate(components.rows, candidates.rows, (i, j) =>
    dot(getRow(components, i), getRow(candidates, j)),
  );
  const isComponentMatched = new Uint8Array(components.rows);
  const isCandidateMatched = new Uint8Array(cols);
  for (const pair of createIndexRange(cosines.length).sort(
    (a, b) => Math.abs(cosines[b]) - Math.abs(cosines[a]),
  )) {
    const component = Math.floor(pair / cols);
    const candidate = pair % cols;
    if (isComponentMatched[component] || isCandidateMatched[candidate]) continue;
    isComponentMatched[component] = isCandidateMatched[candidate] = 1;
    visit(component, candidate, cosines[pair]);
  }
}

/** Returns the moments of `scores` under the frequencies `counts`. Constant scores get the normal kurtosis. */
function computeScoreMoments(
  scores: Float64Array,
  counts: Float64Array,
  totalCount: number,
  center: boolean,
): { variance: number; kurtosis: number } {
  // The scores of all the rows have mean 0, so these power sums cancel only if a sample is nearly constant.
  let sum1 = 0;
  let sum2 = 0;
  let sum3 = 0;
  let sum4 = 0;
  for (let row = 0; row < scores.length; row++) {
    const score = scores[row];
    const weighted = counts[row] * score;
    const square = score * score;
    sum1 += weighted;
    sum2 += weighted * score;
    sum3 += weighted * square;
    sum4 += weighted * score * square;
  }
  const mean = center ? sum1 / totalCount : 0;
  const centralSum2 = sum2 - mean * sum1;
  const centralSum4 = sum4 - mean * (4 * sum3 - mean * (6 * sum2 - 3 * mean * sum1));
  if (centralSum2 <= 1e-6 * sum2 + MIN_RATIO * totalCount) return { variance: 0, kurtosis: 3 };
  return {
    variance: centralSum2 / (totalCount - 1),
    kurtosis: Math.max(1, (centralSum4 / centralSum2) * (totalCount / centralSum2)),
  };
}

/** Returns the eigenvalues as fractions of the total variance. Those that the fit did not compute are taken as equal. */
function getSampleSpectrum(state: PcaState, center: boolean): SampleSpectrum {
  const {
    stds,
    totalStd,
    residualStd,
    columnStds,
    mean,
    scale,
    noiseFloor,
    nSamples,
    activeRowCount = nSamples,
  } = state;
  const nonConstantStds = columnStds.filter((std, j) => isNonConstant(std * scale[j], mean[j]));
  const rank = Math.min(nonConstantStds.length, Math.ceil(activeRowCount!) - Number(center));
  const eigenvalues = nonConstantStds.map((_, k) => {
    const std = stds[k] ?? residualStd / Math.sqrt(rank - stds.length);
    return k < rank && std > noiseFloor ? (std / totalStd) ** 2 : 0;
  });
  return { eigenvalues, degreesOfFreedom: nSamples! - Number(center) };
}

/** Refits each bootstrap sample. `fullFit` is the fit of all the rows. */
function drawReplicates(
  linalg: LinearAlgebra,
  { data, weights, components }: RowInputs,
  { fitParameters, replicates }: BootstrapParameters,
  fullFit: PcaState,
): ComponentDraws[] {
  const { center, seed } = fitParameters;
  // The scores are in units of the total standard deviation, so their variances are variance ratios.
  const totalStd = fullFit.totalStd || 1;
  const whiteningScales = createFilledVector(components.rows, totalStd);
  const scores = getRows(zeros(components.rows, data.rows));
  const updateScores = ({ scale }: PcaState): void =>
    linalg.withAllocationScope(() =>
      forEachColumn(
        computeScores(withoutProgress(linalg), { data, components }, { ...fullFit, scale, whiteningScales }),
        (column, k) => scores[k].set(column),
      ),
    );
  updateScores(fullFit);
  const rowWeights = weights?.data ?? createFilledVector(data.rows, 1);
  const estimates = scores.map((column) => computeScoreMoments(column, rowWeights, sum(rowWeights), center));
  // The variance of a sample variance is proportional to the kurtosis minus this offset.
  const kurtosisOffset = 1 - Math.max(2 / (fullFit.nSamples! - 1), Number.EPSILON);
  const draws = estimates.map(({ kurtosis }) => ({
    kurtosis,
    varianceErrors: new Float64Array(replicates),
    ratioErrors: new Float64Array(replicates),
    cosines: new Float64Array(replicates),
    loadings: zeros(replicates, data.cols),
  }));
  const drawCounts = createCountSampler(data.rows, weights?.data, seed);
  for (let replicate = 0; replicate < replicates; replicate++) {
    linalg.reportProgress('iterate', (0.95 * replicate) / replicates);
    const counts = drawCounts();
    const totalCount = sum(counts);
    const indices = weights ? createIndexRange(data.rows) : expandCounts(counts);
    const state = refit(linalg, data, indices, fitParameters, weights && counts);
    if (fitParameters.scale === true) updateScores(state);
    const totalVariance = Math.max((state.totalStd / totalStd) ** 2, MIN_RATIO);
    forEachMatch(components, state.components, (k, candidate, cosine) => {
      const { varianceErrors, ratioErrors, cosines, loadings } = draws[k];
      const estimate = estimates[k];
      const { variance, kurtosis } = computeScoreMoments(scores[k], counts, totalCount, center);
      const studentization = Math.sqrt((estimate.kurtosis - kurtosisOffset) / (kurtosis - kurtosisOffset));
      varianceErrors[replicate] =
        studentization * Math.log((variance + MIN_RATIO) / (estimate.variance + MIN_RATIO));
      ratioErrors[replicate] =
        studentization * (computeLogOdds(variance / totalVariance) - computeLogOdds(estimate.variance));
      cosines[replicate] = Math.abs(cosine);
      scaleVector(getRow(state.components, candidate), cosine < 0 ? -1 : 1, getRow(loadings, replicate));
    });
  }
  return draws;
}

/**
 * Passes to `setBounds` the bounds of each loading of `component`, times the replicate's entry of `factors`. A replicate
 * is cos θ · v + r for the model's component v. The error of v shrinks its loadings by the same cos θ, so the true
 * ones are bounded by both the replicate and (v + r) / cos θ. `inflation` widens r for a small sample.
 */
function boundLoadings(
  component: Float64Array,
  { cosines, loadings }: ComponentDraws,
  inflation: number,
  tailProbability: number,
  factors: Float64Array,
  setBounds: (feature: number, lower: number, upper: number) => void,
): void {
  const lowerDraws = new Float64Array(cosines.length);
  const upperDraws = new Float64Array(cosines.length);
  forEachColumn(loadings, (column, j) => {
    for (let i = 0; i < column.length; i++) {
      const residual = inflation * (column[i] - cosines[i] * component[j]);
      const shrunk = cosines[i] * component[j] + residual;
      const corrected = (component[j] + residual) / Math.max(cosines[i], Number.EPSILON);
      lowerDraws[i] = factors[i] * Math.max(-1, Math.min(shrunk, corrected, 1));
      upperDraws[i] = factors[i] * Math.min(1, Math.max(shrunk, corrected, -1));
    }
    setBounds(
      j,
      selectQuantile(lowerDraws, tailProbability),
      selectQuantile(upperDraws, 1 - tailProbability),
    );
  });
}

/**
 * Returns bootstrap-t intervals about `min` and `max`: for the variance, as a fraction of the sample's total, and for
 * the variance ratio. `inflation` widens the errors for the degrees of freedom that earlier components used.
 */
function boundVariance(
  { min, max }: EigenvalueRange,
  { varianceErrors, ratioErrors }: ComponentDraws,
  inflation: number,
  level: number,
): Record<'variance' | 'ratio', Interval<number>> {
  const getFactor = (probability: number): number =>
    Math.min(1 / MIN_RATIO, Math.exp(-inflation * selectQuantile(varianceErrors.slice(), probability)));
  const ratioError = inflation * selectQuantile(ratioErrors.map(Math.abs), level);
  const shiftLogOdds = (ratio: number, shift: number): number =>
    ratio === 0 || ratio >= 1 ? Math.min(ratio, 1) : 1 / (1 + Math.exp(-computeLogOdds(ratio) - shift));
  return {
    variance: {
      lower: min && min * Math.min(1, getFactor((1 + level) / 2)),
      upper: max && max * Math.max(1, getFactor((1 - level) / 2)),
    },
    ratio: { lower: shiftLogOdds(min, -ratioError), upper: shiftLogOdds(max, ratioError) },
  };
}

function createInterval<Bound>(createBound: () => Bound): Interval<Bound> {
  return { lower: createBound(), upper: createBound() };
}

/** The bounds of the loadings are features × components. `separated` is 1 where a component's direction is identified. */
export const bootstrapOperation = defineOperation({
  name: 'bootstrap',
  run(linalg, inputs: RowInputs, parameters: BootstrapParameters) {
    const { fitParameters, spectrumLength, replicates, level } = parameters;
    const { rows: count, cols } = inputs.components;
    linalg.reportProgress('iterate', 0);
    const fullFit = runInScope(
      linalg,
      () =>
        fitInMemory(withoutProgress(linalg), inputs, { ...fitParameters, nComponents: spectrumLength }).state,
    );
    const { totalStd } = fullFit;
    const spectrum = getSampleSpectrum(fullFit, fitParameters.center);
    const { degreesOfFreedom } = spectrum;
    const variances = createInterval(() => new Float64Array(count));
    const ratios = createInterval(() => new Float64Array(count));
    const unit = createInterval(() => zeros(cols, count));
    const scaled = createInterval(() => zeros(cols, count));
    const separated = new Float64Array(count);
    // Standardized columns have a fixed total variance, so each variance is proportional to its ratio.
    const isTotalFixed = fitParameters.scale === true && !fitParameters.hasRobustScale;
    // Rows that dominate one component's scores also distort the components after it.
    let maxKurtosis = 0;
    drawReplicates(linalg, inputs, parameters, fullFit).forEach((draws, k) => {
      maxKurtosis = Math.max(maxKurtosis, draws.kurtosis);
      const range = estimateEigenvalueRange(spectrum, k, maxKurtosis, 1 - level);
      const inflation = Math.sqrt((degreesOfFreedom + 1) / Math.max(1, degreesOfFreedom - k));
      const { variance, ratio } = boundVariance(range, draws, inflation, level);
      const { lower, upper } = isTotalFixed ? ratio : variance;
      ratios.lower[k] = Math.min(ratio.lower, 1 / (k + 1));
      ratios.upper[k] = Math.min(ratio.upper, 1 / (k + 1));
      variances.lower[k] = totalStd ** 2 * lower;
      variances.upper[k] = totalStd ** 2 * upper;
      separated[k] = Number(range.isSeparated);

      const writeLoadings = (
        output: Interval<DenseMatrix>,
        factors: Float64Array,
        maxMagnitude: number,
      ): void => {
        const setBounds = (j: number, lower: number, upper: number): void => {
          output.lower.data[j * count + k] = lower;
          output.upper.data[j * count + k] = upper;
        };
        const residualInflation = 1 + draws.kurtosis / degreesOfFreedom;
        if (range.isSeparated)
          boundLoadings(
            getRow(inputs.components, k),
            draws,
            residualInflation,
            (1 - level) / 2,
            factors,
            setBounds,
          );
        else for (let j = 0; j < cols; j++) setBounds(j, -maxMagnitude, maxMagnitude);
      };
      const std = totalStd * Math.sqrt(range.max);
      const stds = draws.varianceErrors.map((error) => std * Math.exp((inflation * error) / 2));
      writeLoadings(unit, createFilledVector(replicates, 1), 1);
      writeLoadings(scaled, stds, totalStd * Math.sqrt(upper));
    });
    // A replicate's scores can overflow under its own column scales, though those of the model do not.
    for (const bound of ['lower', 'upper'] as const) {
      for (const values of [variances[bound], ratios[bound], unit[bound].data, scaled[bound].data])
        if (!values.every(Number.isFinite)) throw createOverflowError();
    }
    return { variances, ratios, unit, scaled, separated };
  },
  estimateCost({ data, components, weights }, { fitParameters, replicates, spectrumLength }) {
    const fullFit = estimateRefitCost(data, { ...fitParameters, nComponents: spectrumLength }, 1);
    return {
      flopCount: fullFit.flopCount + estimateRefitCost(data, fitParameters, replicates).flopCount,
      workspaceLength: fullFit.workspaceLength + data.rows * (components.rows + (weights ? data.cols : 0)),
    };
  },
});
