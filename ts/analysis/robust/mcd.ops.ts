// The minimum covariance determinant subset of a small sample, by FAST-MCD (Rousseeuw and Van Driessen, 1999).
import { sampleIndices } from '../../core/random.js';
import { createIndexRange } from '../../core/vectors.js';

interface Candidate {
  readonly subset: Uint32Array;
  readonly logDeterminant: number;
  /** The squared Mahalanobis distance of every row under the subset's mean and scatter matrix. */
  readonly distances: Float64Array;
}

/** Added to each pivot of the scatter matrix, so that a subset in a hyperplane has a finite determinant. */
const RIDGE = 1e-12;
const FINALIST_COUNT = 5;
const MAX_STEP_COUNT = 20;

/** Returns the indices of the `count` smallest values and of any that equal the last of them, in ascending order. */
export function selectSmallest(values: Float64Array, count: number): Uint32Array {
  const threshold = values.toSorted()[count - 1];
  return createIndexRange(values.length).filter((index) => values[index] <= threshold);
}

/** Whitens `columns` by modified Gram-Schmidt, with the inner product of the rows in `subset`. */
function evaluateSubset(columns: Float64Array[], subset: Uint32Array, workspace: Float64Array[]): Candidate {
  const rowCount = columns[0].length;
  const distances = new Float64Array(rowCount);
  let logDeterminant = 0;
  /** Returns the mean of `a`, or of `a · b`, over the subset. */
  const computeMean = (a: Float64Array, b?: Float64Array): number => {
    let total = 0;
    for (let i = 0; i < subset.length; i++) total += b ? a[subset[i]] * b[subset[i]] : a[subset[i]];
    return total / subset.length;
  };
  columns.forEach((column, j) => {
    const residual = workspace[j];
    const mean = computeMean(column);
    for (let row = 0; row < rowCount; row++) residual[row] = column[row] - mean;
    for (let previous = 0; previous < j; previous++) {
      const basis = workspace[previous];
      const coefficient = computeMean(residual, basis);
      for (let row = 0; row < rowCount; row++) residual[row] -= coefficient * basis[row];
    }
    const pivot = computeMean(residual, residual) + RIDGE;
    logDeterminant += Math.log(pivot);
    const factor = 1 / Math.sqrt(pivot);
    for (let row = 0; row < rowCount; row++) distances[row] += (residual[row] *= factor) ** 2;
  });
  return { subset, logDeterminant, distances };
}

/**
 * Returns each row's squared distance under the best subset of `subsetSize` rows that `startCount` random starts reach.
 * `columns` must be whitened.
 */
export function computeMcdDistances(
  columns: Float64Array[],
  subsetSize: number,
  startCount: number,
  seed: number,
): Float64Array {
  const workspace = columns.map((column) => column.slice());
  /** Applies C-steps, none of which increases the determinant. */
  const concentrate = (start: Candidate, stepCount: number): Candidate => {
    let candidate = start;
    for (let step = 0, previous = NaN; step < stepCount && candidate.logDeterminant !== previous; step++) {
      previous = candidate.logDeterminant;
      candidate = evaluateSubset(columns, selectSmallest(candidate.distances, subsetSize), workspace);
    }
    return candidate;
  };
  const compareDeterminants = (a: Candidate, b: Candidate): number => a.logDeterminant - b.logDeterminant;
  return Array.from({ length: startCount }, (_, start) => {
    const subset = sampleIndices(columns[0].length, columns.length + 1, seed + start);
    return concentrate(evaluateSubset(columns, subset, workspace), 2);
  })
    .sort(compareDeterminants)
    .slice(0, FINALIST_COUNT)
    .map((candidate) => concentrate(candidate, MAX_STEP_COUNT))
    .sort(compareDeterminants)[0].distances;
}
