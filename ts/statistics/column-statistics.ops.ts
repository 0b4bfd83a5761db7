// Column means and norms of rows that may be weighted, sparse, or given in blocks.
import { type CsrMatrix, type DenseOrCsrMatrix, isSparse, unpackCsr } from '../core/csr.js';
import { createNonFiniteError, createOverflowError, requireFinite } from '../core/finite.js';
import type { ColumnStatistics, LinearAlgebra } from '../core/linalg.js';
import { countElements, type DenseMatrix, getRows, type RowSlice, sliceRows, zeros } from '../core/matrix.js';
import { defineOperation, type JobInputs } from '../core/operation.js';
import {
  type Standardized,
  standardizeRows,
  withIdentityStandardization,
  withStandardization,
} from '../core/standardization.js';
import { addCompensated, getAdditionError, sumCompensated } from '../core/summation.js';
import { createFilledVector, getPowerOfTwoScale } from '../core/vectors.js';

export interface WeightedColumnStatistics extends ColumnStatistics {
  /** The number of rows with a positive weight. */
  readonly activeRowCount: number;
  readonly weightSum: number;
}

/** Either dense `data`, or a sparse matrix as `packed`. */
export interface Observations {
  readonly data?: DenseMatrix | undefined;
  readonly packed?: DenseMatrix | undefined;
  readonly weights?: DenseMatrix | undefined;
}

export function getObservedMatrix({ data, packed, weights }: Observations): DenseOrCsrMatrix {
  return data ?? unpackCsr(packed!, weights);
}

export function countStoredElements({ data, packed }: JobInputs<Observations>): number {
  return countElements((data ?? packed)!);
}

export function createEmptyStatistics(cols: number): WeightedColumnStatistics {
  const [mean, meanRemainder, norm] = getRows(zeros(3, cols));
  return { activeRowCount: 0, weightSum: 0, mean, meanRemainder, norm };
}

/**
 * The pairwise update of Chan, Golub and LeVeque. The outer product of `meanCorrectionRow` is the scatter that the
 * difference between the two means adds.
 */
export function mergeStatistics(
  a: WeightedColumnStatistics,
  b: WeightedColumnStatistics,
): { statistics: WeightedColumnStatistics; meanCorrectionRow: Float64Array } {
  // Updating the mean with the larger weight has the smaller rounding error.
  const [larger, smaller] = a.weightSum >= b.weightSum ? [a, b] : [b, a];
  const weightSum = a.weightSum + b.weightSum;
  const fraction = smaller.weightSum && smaller.weightSum / weightSum;
  const differences = larger.mean.map(
    (mean, j) => fraction && smaller.mean[j] - mean + (smaller.meanRemainder[j] - larger.meanRemainder[j]),
  );
  const increments = differences.map((difference, j) => larger.meanRemainder[j] + fraction * difference);
  const mean = increments.map((increment, j) => larger.mean[j] + increment);
  const meanRemainder = mean.map((total, j) => getAdditionError(larger.mean[j], increments[j], total));
  const meanCorrectionRow = differences.map(
    (difference) => Math.sqrt(larger.weightSum * fraction) * difference,
  );
  const norm = meanCorrectionRow.map((correction, j) => Math.hypot(a.norm[j], b.norm[j], correction));
  if (!norm.every(Number.isFinite) || !Number.isFinite(weightSum)) throw createOverflowError();
  const activeRowCount = a.activeRowCount + b.activeRowCount;
  return { statistics: { activeRowCount, weightSum, mean, meanRemainder, norm }, meanCorrectionRow };
}

/** Partial sums of this many rows bound a mean's error by 512 · ε / 2 = 6e-14 of the mean absolute deviation. */
const MAX_SUM_LENGTH = 512;

/** With fewer columns, a loop over a block of rows is faster than a call of GEMM. */
const MIN_GEMM_COLUMNS = 24;

/** `Σ fractions[i] · (row i − mean)`, in blocks of rows, since one GEMM would add them all in sequence. */
function sumDeviations(
  linalg: LinearAlgebra,
  matrix: DenseMatrix,
  fractions: DenseMatrix,
  mean: Float64Array,
): Float64Array {
  const { rows, cols, data } = matrix;
  const centered = { ...withIdentityStandardization(matrix), mean };
  const coefficients = fractions.data;
  const sums = new Float64Array(2 * cols);
  for (let start = 0; start < rows; start += MAX_SUM_LENGTH) {
    const end = Math.min(rows, start + MAX_SUM_LENGTH);
    if (cols >= MIN_GEMM_COLUMNS) {
      linalg.withAllocationScope(() => {
        const block = { ...centered, matrix: sliceRows(matrix, start, end) };
        const partials = linalg.multiplyTransposed(block, sliceRows(fractions, start, end)).data;
        for (let j = 0; j < cols; j++) addCompensated(sums, 2 * j, partials[j]);
      });
      continue;
    }
    for (let j = 0; j < cols; j++) {
      let partial = 0;
      for (let i = start; i < end; i++) partial += coefficients[i] * (data[i * cols + j] - mean[j]);
      addCompensated(sums, 2 * j, partial);
    }
  }
  return mean.map((_, j) => sums[2 * j] + sums[2 * j + 1]);
}

/** The corrected two-pass algorithm, with a third pass for `meanRemainder`. */
function computeWeightedMean(
  linalg: LinearAlgebra,
  matrix: DenseOrCsrMatrix,
  weights: Float64Array,
  compensatedWeightSum = sumCompensated(weights),
): Omit<WeightedColumnStatistics, 'norm'> {
  const weightSum = compensatedWeightSum[0] + compensatedWeightSum[1];
  if (!Number.isFinite(weightSum)) throw createOverflowError();
  const fractions = linalg.allocate(matrix.rows, 1);
  let activeRowCount = 0;
  for (let i = 0; i < weights.length; i++) {
    fractions.data[i] = weights[i] && weights[i] / weightSum;
    if (weights[i] > 0) activeRowCount++;
  }
  const averageDeviations = (mean: Float64Array): Float64Array =>
    linalg.multiplyTransposed({ ...withIdentityStandardization(matrix), mean }, fractions).data;
  const estimate = averageDeviations(new Float64Array(matrix.cols));
  // The correction makes a constant column's mean exact.
  const mean = averageDeviations(estimate).map((correction, j) => estimate[j] + correction);
  const meanRemainder = isSparse(matrix)
    ? averageDeviations(mean)
    : sumDeviations(linalg, matrix, fractions, mean);
  return { activeRowCount, weightSum, mean, meanRemainder };
}

/** For unweighted rows. It rejects an element that is not finite. */
export function computeFiniteStatistics(
  linalg: LinearAlgebra,
  matrix: RowSlice,
  center: boolean,
): ColumnStatistics {
  const statistics = linalg.computeColumnStatistics(matrix, center);
  if (!statistics.norm.every(Number.isFinite)) throw createNonFiniteError(matrix);
  return statistics;
}

/** `centered` is the centered rows, each times the square root of its weight. */
export function computeDenseStatistics(
  linalg: LinearAlgebra,
  data: RowSlice,
  weights: DenseMatrix | undefined,
): { statistics: WeightedColumnStatistics; centered: Standardized } {
  const { rows, cols } = data;
  if (!weights) {
    const statistics = {
      activeRowCount: rows,
      weightSum: rows,
      ...computeFiniteStatistics(linalg, data, true),
    };
    return { statistics, centered: withCentering(data, statistics) };
  }
  const means = computeWeightedMean(linalg, data, weights.data);
  const weighted = standardizeRows(withCentering(data, means), linalg.allocate(rows, cols), weights.data);
  const { norm } = linalg.computeColumnStatistics(weighted, false);
  requireFinite(linalg, norm, data);
  return { statistics: { ...means, norm }, centered: withIdentityStandardization(weighted) };
}

function withCentering(
  matrix: DenseMatrix,
  { mean, meanRemainder }: Omit<ColumnStatistics, 'norm'>,
): Standardized {
  return withStandardization(matrix, { mean, meanRemainder, scale: createFilledVector(matrix.cols, 1) });
}

/** For each column, the power of two that brings its largest element in a row of positive weight near 1. */
function computeEquilibration(
  { rows, cols, values, indices, indptr }: CsrMatrix,
  weights: Float64Array,
): Float64Array {
  const maxima = new Float64Array(cols);
  for (let i = 0; i < rows; i++) {
    if (weights[i] === 0) continue;
    for (let index = indptr[i]; index < indptr[i + 1]; index++)
      maxima[indices[index]] = Math.max(maxima[indices[index]], Math.abs(values[index]));
  }
  return maxima.map(getPowerOfTwoScale);
}

/** Two compensated sums for each column: of its stored elements' weighted squared deviations, and of their weights. */
function sumStoredSquares(
  { rows, cols, values, indices, indptr }: CsrMatrix,
  weights: Float64Array,
  { mean, meanRemainder }: Omit<ColumnStatistics, 'norm'>,
  factors: Float64Array,
): Float64Array {
  const sums = new Float64Array(4 * cols);
  for (let i = 0; i < rows; i++) {
    const weight = weights[i];
    if (weight === 0) continue;
    for (let index = indptr[i], end = indptr[i + 1]; index < end; index++) {
      const j = indices[index];
      const deviation = (values[index] - mean[j] - meanRemainder[j]) * factors[j];
      addCompensated(sums, 4 * j, weight * deviation * deviation);
      addCompensated(sums, 4 * j + 2, weight);
    }
  }
  return sums;
}

function computeSparseStatistics(linalg: LinearAlgebra, matrix: CsrMatrix): WeightedColumnStatistics {
  const weights = matrix.weights?.data ?? createFilledVector(matrix.rows, 1);
  const weightSum = sumCompensated(weights);
  const means = computeWeightedMean(linalg, matrix, weights, weightSum);
  const computeNorms = (factors: Float64Array): { norm: Float64Array; isInRange: boolean } => {
    const sums = sumStoredSquares(matrix, weights, means, factors);
    const norm = new Float64Array(matrix.cols);
    let isInRange = true;
    for (let j = 0; j < norm.length; j++) {
      // A column that every row stores repeats the additions of `weightSum`, so this is then exactly 0.
      const zerosWeight = Math.max(0, weightSum[0] - sums[4 * j + 2] + (weightSum[1] - sums[4 * j + 3]));
      const mean = means.mean[j] * factors[j];
      const squares = sums[4 * j] + sums[4 * j + 1] + zerosWeight * mean * mean;
      isInRange &&= sums[4 * j + 2] === 0 || (squares > 1e-200 && squares < 1e200);
      norm[j] = Math.sqrt(squares) / factors[j];
    }
    return { norm, isInRange };
  };
  // Columns are equilibrated only if a square may have overflowed or underflowed.
  const unscaled = computeNorms(createFilledVector(matrix.cols, 1));
  const { norm } = unscaled.isInRange ? unscaled : computeNorms(computeEquilibration(matrix, weights));
  return { ...means, norm };
}

/** Adds one block of rows to `statistics`. */
export const accumulateStatisticsOperation = defineOperation({
  name: 'accumulateStatistics',
  run(
    linalg,
    inputs: Observations,
    { statistics, firstRow }: { statistics: WeightedColumnStatistics; firstRow: number },
  ): WeightedColumnStatistics {
    const matrix = getObservedMatrix(inputs);
    const added = isSparse(matrix)
      ? computeSparseStatistics(linalg, matrix)
      : computeDenseStatistics(linalg, { ...matrix, firstRow }, inputs.weights).statistics;
    return mergeStatistics(statistics, added).statistics;
  },
  estimateCost: (inputs, { statistics }) => ({
    flopCount: 100 * countStoredElements(inputs),
    workspaceLength: 16 * statistics.mean.length,
  }),
});
