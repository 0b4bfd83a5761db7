// Draws subsets of rows and refits them.
import { quickselect } from 'simple-statistics';
import { runInScope } from '../core/copy.js';
import type { LinearAlgebra } from '../core/linalg.js';
import { countElements, type DenseMatrix, type Shape } from '../core/matrix.js';
import { type Cost, SCALAR_FLOPS } from '../core/operation.js';
import { sum } from '../core/vectors.js';
import { estimateFitCost, fitInMemory, type InMemoryFitParameters } from '../pca/solvers/in-memory.ops.js';
import type { PcaState } from '../pca/spectrum.ops.js';

/** The overhead of one fit. */
const FIT_OVERHEAD_FLOPS = 2e6;

/** Returns `linalg` for one step of an operation that reports its own progress. */
export function withoutProgress(linalg: LinearAlgebra): LinearAlgebra {
  return { ...linalg, reportProgress: () => undefined };
}

/** Fits the rows of `data` at `indices`. `weights` has an entry for each index. */
export function refit(
  linalg: LinearAlgebra,
  data: DenseMatrix,
  indices: Uint32Array,
  parameters: InMemoryFitParameters,
  weights?: Float64Array,
): PcaState {
  return runInScope(linalg, () => {
    const inputs = {
      data: linalg.gatherRows(data, indices),
      weights: weights && linalg.allocate(weights.length, 1),
    };
    inputs.weights?.data.set(weights!);
    return fitInMemory(withoutProgress(linalg), inputs, parameters).state;
  });
}

/** Estimates the cost of `fitCount` fits, each of a copy of the rows. */
export function estimateRefitCost(data: Shape, parameters: InMemoryFitParameters, fitCount: number): Cost {
  const { flopCount, workspaceLength } = estimateFitCost(data, parameters);
  return {
    flopCount: fitCount * (flopCount + SCALAR_FLOPS * countElements(data) + FIT_OVERHEAD_FLOPS),
    workspaceLength: workspaceLength + countElements(data),
  };
}

/** Returns the first row whose cumulative weight exceeds `position`, by binary search. */
export function findWeightedRow(cumulativeWeights: Float64Array, position: number): number {
  let low = 0;
  let high = cumulativeWeights.length - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (cumulativeWeights[middle] > position) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Returns each row's index, repeated by its count. Sorted indices are fast to gather. */
export function expandCounts(counts: Float64Array): Uint32Array {
  const indices = new Uint32Array(sum(counts));
  // A loop over each row's copies mispredicts its branch, so write each row's first copy and take a running maximum.
  for (let row = 0, start = 0; start < indices.length; start += counts[row++] | 0) indices[start] = row;
  for (let index = 1, row = indices[0]; index < indices.length; index++) {
    const difference = indices[index] - row;
    indices[index] = row += difference & ~(difference >> 31);
  }
  return indices;
}

/**
 * Returns the interpolated quantile of `draws`, which it reorders. A new draw is below the ith smallest of n with
 * probability i / (n + 1), so this is Hyndman and Fan's type 6.
 */
export function selectQuantile(draws: Float64Array, probability: number): number {
  const index = Math.max(0, Math.min(draws.length - 1, probability * (draws.length + 1) - 1));
  const below = Math.floor(index);
  const above = Math.ceil(index);
  quickselect(draws as unknown as number[], above);
  quickselect(draws as unknown as number[], below, 0, above);
  return draws[below] + (index - below) * (draws[above] - draws[below]);
}
