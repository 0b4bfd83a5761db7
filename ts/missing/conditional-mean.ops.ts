// Imputes each missing value by its conditional mean under probabilistic PCA, given the rest of its row.
import { createInvalidElementError } from '../core/errors.js';
import type { LinearAlgebra } from '../core/linalg.js';
import { type DenseMatrix, getRows, type RowSlice, sliceRows, transpose, zeros } from '../core/matrix.js';
import { axpy, solveLeastSquares } from '../core/small-systems.js';
import { type Standardization, standardizeRows, withStandardization } from '../core/standardization.js';
import { RELATIVE_NOISE_FLOOR } from '../core/tolerances.js';
import { dot, scaleRows } from '../core/vectors.js';

export interface Imputer extends Standardization {
  /** For each component, the fraction of its variance that is not noise. */
  readonly shrinkage: Float64Array;
  /** The standard deviation of each component's scores. It recovers the precision of a `shrinkage` that is nearly 1. */
  readonly stds?: Float64Array | undefined;
}

/** Keeps a row solvable when its observed entries do not determine its scores. */
const MIN_NOISE_RATIO = 1e-14;
/** A shrinkage closer to 1 than this holds too few digits of its noise ratio. */
const MIN_ACCURATE_NOISE_RATIO = 1e-9;
/** Below this Cholesky pivot, the normal equations lose too many digits and the row is solved by QR. */
const MIN_PIVOT = 1e-8;
/** The square root of a smaller noise ratio would be lost in the rounding error of the components. */
const MIN_RESOLVED_NOISE_RATIO = 1e-22;

export function computeShrinkageFactors(stds: Float64Array, noiseStd: number): Float64Array {
  return stds.map((std) => (std > noiseStd ? 1 - Math.max(MIN_NOISE_RATIO, (noiseStd / std) ** 2) : 0));
}

/**
 * `1 − shrinkage`. A very small ratio is recomputed from the next one, since all components have the same noise
 * variance.
 */
function computeNoiseRatios({ shrinkage, stds }: Imputer, rank: number): Float64Array {
  const ratios = shrinkage.map((fraction) => 1 - fraction);
  for (let a = rank - 2; stds && a >= 0; a--) {
    const isNextRoundingError = stds[a + 1] <= RELATIVE_NOISE_FLOOR * stds[0];
    if (shrinkage[a] < 1 - MIN_ACCURATE_NOISE_RATIO || isNextRoundingError) continue;
    ratios[a] = Math.max(MIN_RESOLVED_NOISE_RATIO, ratios[a + 1] * (stds[a + 1] / stds[a]) ** 2);
  }
  return ratios;
}

/** The row-major indices of the missing entries, in ascending order. It throws on an infinite entry. */
export function findMissingIndices({ data, cols, firstRow = 0 }: RowSlice): Uint32Array {
  let count = 0;
  for (let i = 0; i < data.length; i++) {
    if (Math.abs(data[i]) === Infinity)
      throw createInvalidElementError(data[i], firstRow + Math.floor(i / cols), i % cols);
    count += +Number.isNaN(data[i]);
  }
  const indices = new Uint32Array(count);
  for (let i = 0, length = 0; length < count; i++) {
    // Missing values occur at random, so a branch would often be mispredicted.
    indices[length] = i;
    length += +Number.isNaN(data[i]);
  }
  return indices;
}

/** As `solveConditionalMeans` but by QR, which does not square the condition number. It overwrites `row`, which is standardized. */
function solveIllConditionedRow(
  components: readonly Float64Array[],
  noiseRatios: Float64Array,
  row: Float64Array,
  columns: Uint32Array,
): Float64Array {
  const cols = row.length;
  for (const j of columns) row[j] = 0;
  if (columns.length > components.length) {
    // The ridge regression of the observed entries on the components.
    const vectors = getRows(zeros(components.length + 1, cols + components.length));
    const target = vectors.pop()!;
    target.set(row);
    vectors.forEach((vector, a) => {
      vector.set(components[a]);
      for (const j of columns) vector[j] = 0;
      vector[cols + a] = Math.sqrt(noiseRatios[a] / Math.max(1 - noiseRatios[a], Number.EPSILON));
    });
    const scores = solveLeastSquares(vectors, target);
    return Float64Array.from(columns, (j) =>
      scores.reduce((total, score, a) => total + score * components[a][j], 0),
    );
  }
  // The values that minimize the row's Mahalanobis distance, through the square root of the precision matrix.
  const applyWhitening = (vector: Float64Array): Float64Array => {
    components.forEach((component, a) =>
      axpy((Math.sqrt(noiseRatios[a]) - 1) * dot(component, vector), component, vector),
    );
    return vector;
  };
  const vectors = getRows(zeros(columns.length, cols));
  vectors.forEach((vector, i) => (vector[columns[i]] = -1));
  return solveLeastSquares(vectors.map(applyWhitening), applyWhitening(row));
}

/** Overwrites the entries of `matrix` at `indices` with their conditional means. */
export function imputeMissingValues(
  linalg: LinearAlgebra,
  matrix: DenseMatrix,
  indices: Uint32Array,
  components: DenseMatrix,
  imputer: Imputer,
): void {
  const { cols, data } = matrix;
  const { mean, meanRemainder, scale, shrinkage } = imputer;
  const rank = shrinkage.findLastIndex((fraction) => fraction > 0) + 1;
  if (rank === 0) return indices.forEach((index) => (data[index] = mean[index % cols]));
  const noiseRatios = computeNoiseRatios(imputer, rank);
  const basis = sliceRows(components, 0, rank);
  const shrunkBasis = scaleRows(
    basis,
    noiseRatios.map((ratio) => Math.sqrt(1 - ratio)),
    linalg.allocate(rank, cols),
  );
  const pivots = linalg.solveConditionalMeans(matrix, indices, transpose(shrunkBasis), imputer);
  for (let row = 0, end = 0; row < pivots.length; row++) {
    if (pivots[row] >= MIN_PIVOT) continue;
    let start = end;
    while (indices[start] < row * cols) start++;
    for (end = start; indices[end] < (row + 1) * cols;) end++;
    const columns = indices.subarray(start, end).map((index) => index - row * cols);
    const standardized = standardizeRows(
      withStandardization(sliceRows(matrix, row, row + 1), imputer),
      zeros(1, cols),
    );
    const values = solveIllConditionedRow(getRows(basis), noiseRatios, standardized.data, columns);
    columns.forEach((j, i) => (data[row * cols + j] = mean[j] + (meanRemainder[j] + values[i] * scale[j])));
  }
}

export function copyMatrix(linalg: LinearAlgebra, matrix: RowSlice): RowSlice {
  const copy = linalg.allocate(matrix.rows, matrix.cols);
  copy.data.set(matrix.data);
  return { ...copy, firstRow: matrix.firstRow };
}

/** An imputed copy of `data`, or `data` itself if it is complete or the model has no `shrinkage`. */
export function imputeIfMissing(
  linalg: LinearAlgebra,
  { data, components }: { readonly data: DenseMatrix; readonly components: DenseMatrix },
  model: Omit<Imputer, 'shrinkage'> & { readonly shrinkage?: Float64Array | undefined },
): RowSlice {
  const { shrinkage } = model;
  if (!shrinkage || linalg.allFinite(data.data)) return data;
  const copy = copyMatrix(linalg, data);
  imputeMissingValues(linalg, copy, findMissingIndices(data), components, { ...model, shrinkage });
  return copy;
}

/** The cost of imputing one row, in flops. */
export function estimateImputationFlops(cols: number, componentCount: number): number {
  return cols * (componentCount + 8) ** 2;
}
