// Regularized iterative PCA (Josse and Husson, 2012): fit, impute from the fit, and repeat until convergence.
import { runInScope } from '../core/copy.js';
import { ScreeError } from '../core/errors.js';
import type { LinearAlgebra } from '../core/linalg.js';
import type { DenseMatrix } from '../core/matrix.js';
import { isFraction } from '../core/options.js';
import { isNonConstant } from '../core/standardization.js';
import { norm, sum } from '../core/vectors.js';
import type { FitParameters, PcaState } from '../pca/spectrum.ops.js';
import { computeDenseStatistics } from '../statistics/column-statistics.ops.js';
import { getResidualStd, getVarianceRatio } from '../statistics/variance.ops.js';
import { computeShrinkageFactors, copyMatrix, imputeMissingValues } from './conditional-mean.ops.js';
import { solveFixedPoint } from './fixed-point.ops.js';
import {
  checkRank,
  computeObservedFraction,
  countDegreesOfFreedom,
  countMissing,
  type MissingPattern,
} from './pattern.ops.js';

/**
 * The iteration limit at a rank that was selected automatically. Slower convergence means that the rank is poorly
 * determined.
 */
const SHORT_ITERATION_LIMIT = 500;
/**
 * The rank is reselected in this many iterations, since weak components emerge only as the imputed values improve. It
 * is then fixed, to ensure convergence.
 */
const RANK_SELECTION_ITERATIONS = 8;
/** Unscaled columns that need more iterations than this restart from the imputation of the scaled columns. */
const ITERATIONS_BEFORE_RESTART = 60;

interface ImputationProblem {
  readonly data: DenseMatrix;
  readonly weights: DenseMatrix | undefined;
  /** The flat indices of the missing entries, in order. */
  readonly missingIndices: Uint32Array;
  /** Fits the PCA of a complete matrix, with the same weights. */
  readonly fit: (data: DenseMatrix, parameters: FitParameters) => PcaState;
}

function fillWithMeans(matrix: DenseMatrix, { weights, missingIndices }: ImputationProblem): void {
  const { rows, cols, data } = matrix;
  const means = new Float64Array(cols);
  const weightSums = new Float64Array(cols);
  for (let i = 0; i < rows; i++) {
    const weight = weights?.data[i] ?? 1;
    if (weight === 0) continue;
    for (let j = 0; j < cols; j++) {
      const value = data[i * cols + j];
      if (!Number.isNaN(value)) means[j] += (value - means[j]) * (weight / (weightSums[j] += weight));
    }
  }
  const emptyColumn = weightSums.indexOf(0);
  if (emptyColumn >= 0) {
    throw new ScreeError(
      'NOT_FINITE',
      `Column ${emptyColumn} has only missing entries, so it cannot be imputed. Drop the column.`,
    );
  }
  for (let i = 0; i < missingIndices.length; i++) data[missingIndices[i]] = means[missingIndices[i] % cols];
}

/**
 * Generalized cross-validation, from a fit of all components. `isFitted` says that a fit imputed the missing entries,
 * which then have no residual.
 */
function selectRank(state: PcaState, pattern: MissingPattern, maxRank: number, isFitted: boolean): number {
  const missingCount = sum(pattern.countByColumn);
  let bestRank = 0;
  let minError = Infinity;
  for (let rank = 0; rank <= maxRank; rank++) {
    const degreesOfFreedom = countDegreesOfFreedom(pattern.rowCount, pattern.columnCount, rank);
    const error =
      Math.max(getResidualStd(state, rank), state.noiseFloor) /
      (isFitted ? degreesOfFreedom - missingCount : degreesOfFreedom);
    if (degreesOfFreedom <= missingCount || error >= minError) continue;
    bestRank = rank;
    minError = error;
  }
  return bestRank;
}

/** `state` has at least one component beyond `rank`, whose variance caps the noise. */
function computeShrinkage(
  state: PcaState,
  { rowCount, columnCount }: MissingPattern,
  rank: number,
): Float64Array {
  const degreesOfFreedom = countDegreesOfFreedom(rowCount, columnCount, rank);
  const noiseStd =
    getResidualStd(state, rank) *
    Math.sqrt((rowCount * columnCount) / Math.min(columnCount, rowCount - 1) / degreesOfFreedom);
  return computeShrinkageFactors(state.stds.subarray(0, rank), Math.min(noiseStd, state.stds[rank]));
}

/** The iteration limit at a requested rank, which is higher where an iteration is cheap. */
function getIterationLimit({ rows, cols }: DenseMatrix): number {
  return Math.max(2000, Math.min(20_000, Math.round(1e8 / (rows * cols))));
}

function createConvergenceError(rank: number, tol: number, convergingRank: number): ScreeError {
  const advice =
    convergingRank > 0
      ? `The largest rank found to converge is ${convergingRank}. Lower nComponents, scale the columns, or increase tol.`
      : 'Scale the columns, or increase tol.';
  return new ScreeError(
    'NO_CONVERGENCE',
    `Imputation at rank ${rank} did not converge to tol=${tol}: the known entries do not determine the missing ones that closely. ${advice}`,
  );
}

/**
 * Estimates the residual standard deviation after `count` components, and the total one, of the data without missing
 * values. Imputed entries have no noise, so the residual beyond `rank` is divided by its observed degrees of freedom.
 */
function correctStds(
  state: PcaState,
  count: number,
  { pattern, rank, residualStd }: { pattern: MissingPattern; rank: number; residualStd: number },
): Pick<PcaState, 'residualStd' | 'totalStd'> {
  const observedStd = getResidualStd(state, count);
  const fraction = computeObservedFraction(pattern, rank);
  const missingStd = fraction > 0 ? Math.min(observedStd, residualStd) * Math.sqrt(1 / fraction - 1) : 0;
  // With few degrees of freedom the estimate is noisy, and no omitted component exceeds the last retained one.
  const omittedCount = Math.max(0, Math.min(pattern.rowCount - 1, pattern.columnCount) - count);
  const upperBound = Math.max(observedStd, state.stds[count - 1] * Math.sqrt(omittedCount));
  const corrected = Math.min(Math.hypot(observedStd, missingStd), upperBound);
  return {
    residualStd: corrected,
    totalStd: Math.hypot(norm(state.stds.subarray(0, count)), corrected),
  };
}

/**
 * Fits the model of the imputed matrix. The imputation rank is `parameters.nComponents` if that is a count that leaves
 * a residual, and is otherwise selected by generalized cross-validation.
 */
export function fitWithImputation(
  linalg: LinearAlgebra,
  problem: ImputationProblem,
  parameters: FitParameters,
  onProgress: (fraction: number) => void,
): PcaState {
  const { data, weights, missingIndices, fit } = problem;
  const { nComponents, rule, tol, center } = parameters;
  const { cols } = data;
  const complete = copyMatrix(linalg, data);
  fillWithMeans(complete, problem);
  const statistics = runInScope(linalg, () => computeDenseStatistics(linalg, complete, weights).statistics);
  const stds = statistics.norm.map((columnNorm) => columnNorm / Math.sqrt(statistics.weightSum));
  // A constant column keeps its mean, since `scale` would magnify the rounding error of imputed values to unit variance.
  const nonConstantMask = stds.map((std, j) => Number(isNonConstant(std, statistics.mean[j])));
  const indices = nonConstantMask.includes(0)
    ? missingIndices.filter((index) => nonConstantMask[index % cols])
    : missingIndices;
  const columnCount = center ? sum(nonConstantMask) : cols;
  const pattern = { rowCount: statistics.weightSum, columnCount, ...countMissing(indices, cols, weights) };
  const fullRank = Math.min(statistics.activeRowCount, Math.ceil(statistics.weightSum) - 1, columnCount);

  // The solver's own error must stay below the residual at which the iteration stops.
  const innerParameters = {
    ...parameters,
    rule: undefined,
    withScores: false,
    tol: Math.max(1e-12, tol / 100),
  };
  const allComponents = { ...innerParameters, nComponents: Math.min(statistics.activeRowCount, cols) };
  let shrinkage: Float64Array = new Float64Array(0);
  let residualStd = 0;
  let minResidual = 1;
  const fitAndImpute = (fitParameters: FitParameters, getRank: (state: PcaState) => number): void => {
    onProgress(Math.min(1, Math.log(minResidual) / Math.log(tol)));
    const state = runInScope(linalg, () => fit(complete, fitParameters));
    shrinkage = computeShrinkage(state, pattern, getRank(state));
    residualStd = getResidualStd(state, shrinkage.length);
    linalg.withAllocationScope(() =>
      imputeMissingValues(linalg, complete, indices, state.components, { ...state, shrinkage }),
    );
  };
  const factors = new Float64Array(indices.length);
  for (let i = 0; i < indices.length; i++) factors[i] = 1 / stds[indices[i] % cols];
  const getValues = (): Float64Array => {
    const values = new Float64Array(indices.length);
    for (let i = 0; i < indices.length; i++) values[i] = complete.data[indices[i]];
    return values;
  };
  const iterateAtRank = (
    rank: number,
    start: Float64Array,
    maxIterations: number,
    scale = innerParameters.scale,
  ): boolean => {
    const fitParameters = { ...innerParameters, scale, nComponents: rank + 1 };
    return solveFixedPoint(start, {
      evaluate(values) {
        for (let i = 0; i < indices.length; i++) complete.data[indices[i]] = values[i];
        fitAndImpute(fitParameters, () => rank);
        return getValues();
      },
      factors,
      onResidual: (residual) => (minResidual = Math.min(minResidual, residual)),
      tol,
      maxIterations,
    });
  };
  const means = getValues();
  const solveAtRank = (rank: number, start: Float64Array, maxIterations: number): boolean => {
    if (parameters.scale !== false) return iterateAtRank(rank, start, maxIterations);
    if (iterateAtRank(rank, start, ITERATIONS_BEFORE_RESTART)) return true;
    // A column of large variance is a component of its own, which reproduces whatever values it starts from.
    iterateAtRank(rank, means, ITERATIONS_BEFORE_RESTART, true);
    return iterateAtRank(rank, getValues(), maxIterations);
  };

  if (!rule && !isFraction(nComponents) && nComponents < fullRank) {
    checkRank(pattern, nComponents);
    if (!solveAtRank(nComponents, means, getIterationLimit(data))) {
      let rank = nComponents - 1;
      while (rank > 0 && !solveAtRank(rank, means, SHORT_ITERATION_LIMIT)) rank--;
      throw createConvergenceError(nComponents, tol, rank);
    }
  } else {
    for (let iteration = 0; iteration < RANK_SELECTION_ITERATIONS; iteration++)
      fitAndImpute(allComponents, (state) => selectRank(state, pattern, fullRank - 1, iteration > 0));
    // At rank 0 the imputed values are the column means, which converge at once.
    for (let rank = shrinkage.length; !solveAtRank(rank, getValues(), SHORT_ITERATION_LIMIT); rank >>= 1)
      if (rank === 0) throw createConvergenceError(rank, tol, 0);
  }

  const imputation = { pattern, rank: shrinkage.length, residualStd };
  const selectCountForFraction = (): number => {
    const state = runInScope(linalg, () => fit(complete, allComponents));
    const index = state.stds.findIndex((_, last) => {
      const corrected = correctStds(state, last + 1, imputation);
      return 1 - getVarianceRatio(corrected.residualStd, corrected.totalStd) > nComponents;
    });
    return index + 1;
  };
  const fitted = fit(complete, {
    ...parameters,
    nComponents: isFraction(nComponents) ? selectCountForFraction() : nComponents,
    withScores: false,
  });
  const count = fitted.components.rows;
  const corrected = correctStds(fitted, count, imputation);
  return {
    ...fitted,
    ...corrected,
    // A model that omits some of the imputing components must count them as noise.
    shrinkage:
      count < imputation.rank
        ? computeShrinkageFactors(fitted.stds, corrected.residualStd / Math.sqrt(columnCount - count))
        : fitted.stds.map((_, index) => shrinkage[index] ?? 0),
  };
}
