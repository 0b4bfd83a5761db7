// The fit of dense rows that are all in the engine. Only this solver can scale by medians or impute.
import { requireFinite } from '../../core/finite.js';
import type { Decomposition, LinearAlgebra } from '../../core/linalg.js';
import { countElements, type DenseMatrix, getRow, type Shape, sliceRows } from '../../core/matrix.js';
import { type Cost, defineOperation, estimateEighFlops } from '../../core/operation.js';
import { isFraction } from '../../core/options.js';
import {
  type Standardized,
  withIdentityStandardization,
  withStandardization,
} from '../../core/standardization.js';
import { norm, scaleColumns, sum } from '../../core/vectors.js';
import { estimateImputationFlops, findMissingIndices } from '../../missing/conditional-mean.ops.js';
import { fitWithImputation } from '../../missing/iterative-pca.ops.js';
import {
  getVarianceRatios,
  INITIAL_COUNT_FOR_FRACTION,
  solveForFraction,
} from '../../model/component-count.ops.js';
import { getWhiteningFactors } from '../../model/whitening.ops.js';
import {
  computeDenseStatistics,
  type WeightedColumnStatistics,
} from '../../statistics/column-statistics.ops.js';
import {
  computeFitStatistics,
  type FitStatistics,
  toFitStatistics,
} from '../../statistics/fit-statistics.ops.js';
import { computeRobustScales } from '../../statistics/median.ops.js';
import {
  buildModelState,
  type FitParameters,
  type FitResult,
  type PcaState,
  subtractNorms,
} from '../spectrum.ops.js';
import { computeScores, transform } from '../transform.ops.js';

export interface InMemoryFitParameters extends FitParameters {
  /** Replaces `scale` with each column's median absolute deviation. */
  readonly hasRobustScale: boolean;
  readonly imputes: boolean;
}

interface WeightedRows {
  readonly data: DenseMatrix;
  readonly weights?: DenseMatrix | undefined;
}

/** The number of square matrices of the data's shorter side that each solver is certain to allocate. */
export const WORKSPACE_MATRIX_COUNTS = { auto: 0, iterative: 0, eigen: 1, svd: 3 };
const TYPICAL_IMPUTATION_ITERATIONS = 30;
const MEDIAN_FLOPS_PER_ELEMENT = 600;

export const fitInMemoryOperation = defineOperation({
  name: 'fitInMemory',
  run: fitInMemory,
  estimateCost({ data, weights }, parameters) {
    const cost = estimateFitCost(data, parameters);
    return weights ? { ...cost, workspaceLength: cost.workspaceLength + countElements(data) } : cost;
  },
});

export function estimateFitCost({ rows, cols }: Shape, parameters: InMemoryFitParameters): Cost {
  const { nComponents, rule, solver, withScores, hasRobustScale, imputes } = parameters;
  const rank = Math.min(rows, cols);
  const count = isFraction(nComponents) ? 1 : nComponents;
  const fitFlops = (rows * cols * (rank + 2 * count) + estimateEighFlops(rank)) * (solver === 'auto' ? 1 : 4);
  const scoreRowCount = withScores && !rule ? rows : 0;
  return {
    flopCount:
      (imputes
        ? TYPICAL_IMPUTATION_ITERATIONS * (fitFlops + rows * estimateImputationFlops(cols, count))
        : fitFlops) + (hasRobustScale ? MEDIAN_FLOPS_PER_ELEMENT * rows * cols : 0),
    workspaceLength:
      count * (cols + scoreRowCount) +
      rank * Math.max(4 * count, WORKSPACE_MATRIX_COUNTS[solver] * rank) +
      (imputes ? rows * cols : 0),
    resultLength: isFraction(nComponents) || rule ? undefined : count * Math.max(cols, scoreRowCount),
  };
}

export function fitInMemory(
  linalg: LinearAlgebra,
  { data, weights }: WeightedRows,
  given: InMemoryFitParameters,
): FitResult {
  const fit = (rows: DenseMatrix, parameters: FitParameters): FitResult =>
    weights
      ? fitWeighted(linalg, { data: rows, weights }, parameters)
      : fitPca(linalg, { data: rows }, parameters);
  const medianProgress = given.hasRobustScale ? (given.imputes ? 0.1 : 0.8) : 0;
  const onMedianProgress = (fraction: number): void =>
    linalg.reportProgress('multiply', medianProgress * fraction);
  const parameters = given.hasRobustScale
    ? { ...given, scale: computeRobustScales(data, weights, onMedianProgress) }
    : given;
  if (!given.imputes || linalg.allFinite(data.data)) return fit(data, parameters);

  const missingIndices = findMissingIndices(data);
  const state = fitWithImputation(
    linalg,
    { data, weights, missingIndices, fit: (rows, inner) => fit(rows, inner).state },
    parameters,
    (fraction) => linalg.reportProgress('iterate', medianProgress + (0.95 - medianProgress) * fraction),
  );
  // These are the scores that `transform` gives, and not those of the last iterate.
  const scores = parameters.withScores
    ? transform(linalg, { data, components: state.components }, state)
    : undefined;
  return { state, scores, imputedEntries: missingIndices.length };
}

/** For unweighted rows with no missing value. */
export function fitPca(
  linalg: LinearAlgebra,
  { data }: { data: DenseMatrix },
  parameters: FitParameters,
): FitResult {
  const statistics = computeFitStatistics(linalg, data, parameters);
  const standardized = withStandardization(data, statistics, statistics.scaleFactor);
  const { withScores, nComponents, rule } = parameters;
  const out =
    withScores && !isFraction(nComponents) && !rule ? linalg.allocate(data.rows, nComponents) : undefined;
  const { state, signs, hasScores } = fitStandardized(linalg, standardized, statistics, parameters, out);
  if (!withScores) return { state, scores: undefined };
  const { components, whiteningScales } = state;
  const factors = whiteningScales && getWhiteningFactors(whiteningScales);
  const scores =
    out && hasScores
      ? scaleColumns(
          out,
          signs.map((sign, j) => ((factors?.[j] ?? 1) * sign) / statistics.scaleFactor),
        )
      : computeScores(linalg, { data, components, out }, state);
  // A subnormal standard deviation has no finite reciprocal.
  if (whiteningScales) requireFinite(linalg, scores.data, data);
  return { state, scores };
}

export function fitWeighted(
  linalg: LinearAlgebra,
  { data, weights }: WeightedRows,
  parameters: FitParameters,
): FitResult {
  const { statistics, centered } = computeDenseStatistics(linalg, data, weights);
  const state = fitScatterFactor(linalg, centered.matrix, statistics, parameters);
  if (!parameters.withScores) return { state, scores: undefined };
  const scores = computeScores(linalg, { data, components: state.components }, state);
  requireFinite(linalg, scores.data, data);
  return { state, scores };
}

/** Fits the rows whose scatter matrix about their mean is `factorᵀ · factor`. */
export function fitScatterFactor(
  linalg: LinearAlgebra,
  factor: DenseMatrix,
  columnStatistics: WeightedColumnStatistics,
  parameters: FitParameters,
): PcaState {
  const { mean, weightSum } = columnStatistics;
  const statistics = toFitStatistics(columnStatistics, parameters);
  const matrix = parameters.center
    ? factor
    : appendRow(
        linalg,
        factor,
        mean.map((value) => Math.sqrt(weightSum) * value),
      );
  const scaled = { ...withIdentityStandardization(matrix, statistics.scaleFactor), scale: statistics.scale };
  return fitStandardized(linalg, scaled, statistics, { ...parameters, center: false }).state;
}

/** A copy of `matrix` followed by `row`, and then by `extraRowCount` unspecified rows. */
export function appendRow(
  linalg: LinearAlgebra,
  matrix: DenseMatrix,
  row: Float64Array,
  extraRowCount = 0,
): DenseMatrix {
  const extended = linalg.allocate(matrix.rows + 1 + extraRowCount, matrix.cols);
  extended.data.set(matrix.data);
  getRow(extended, matrix.rows).set(row);
  return extended;
}

/** `data` has the Gram matrix of the standardized rows that `statistics` describes. */
function fitStandardized(
  linalg: LinearAlgebra,
  data: Standardized,
  statistics: FitStatistics,
  parameters: FitParameters,
  scores?: DenseMatrix,
): { state: PcaState; signs: Float64Array; hasScores: boolean } {
  const { rows, cols } = data.matrix;
  const { totalNorm } = statistics;
  const { nComponents } = parameters;
  const maxCount = Math.min(rows, cols);
  const solve = (count: number): Decomposition => linalg.decompose(data, count, parameters, scores);
  const initialCount =
    totalNorm === 0 ? 1 : parameters.solver === 'iterative' ? INITIAL_COUNT_FOR_FRACTION : maxCount;
  const getRatios = ({ singularValues }: Decomposition): Float64Array =>
    getVarianceRatios(singularValues, totalNorm);
  const { singularValues, components, solver, hasScores } = isFraction(nComponents)
    ? solveForFraction(nComponents, { initialCount, maxCount }, solve, getRatios).solution
    : solve(nComponents);

  const computeResidualNorm = (count: number): number => {
    if (singularValues.length === maxCount) return norm(singularValues.subarray(count));
    const difference = subtractNorms(totalNorm, norm(singularValues.subarray(0, count)));
    if (difference !== undefined) return difference;
    const residuals = linalg.allocate(rows, 1);
    linalg.computeSquaredResiduals(data, sliceRows(components, 0, count), residuals);
    return Math.sqrt(sum(residuals.data));
  };
  const { state, signs } = buildModelState(
    { statistics, singularValues, components, solver, computeResidualNorm },
    parameters,
  );
  return { state, signs, hasScores };
}
