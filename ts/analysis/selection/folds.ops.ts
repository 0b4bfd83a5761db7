import { shuffleInPlace } from 'simple-statistics';
import { defineOperation, SCALAR_FLOPS } from '../../core/operation.js';
import { createRandomGenerator } from '../../core/random.js';
import type { Observations } from './folds.js';

/** Rows with their weights, if any were given. */
interface WeightedRows {
  /** The indices in the sample, in ascending order. */
  readonly rows: Uint32Array;
  readonly weights: Float64Array | undefined;
}

/**
 * Returns the training rows and the test rows of `fold`. A row with several observations can be in both, each time with
 * the total weight of those observations.
 */
export function splitRows(
  assignments: Float64Array,
  observations: Observations | undefined,
  fold: number,
): WeightedRows[] {
  return [false, true].map((isTest) => {
    const rows = new Uint32Array(assignments.length);
    const weights = observations && new Float64Array(assignments.length);
    let count = 0;
    for (let i = 0; i < assignments.length; i++) {
      if ((assignments[i] === fold) !== isTest) continue;
      const row = observations ? observations.rows[i] : i;
      if (count === 0 || rows[count - 1] !== row) rows[count++] = row;
      if (weights) weights[count - 1] += observations.weights[i];
    }
    return { rows: rows.slice(0, count), weights: weights?.slice(0, count) };
  });
}

/** Returns a random fold for each of `count` observations. The sizes of the folds differ by at most 1. */
export const assignFoldsOperation = defineOperation({
  name: 'assignFolds',
  run(_, __: object, { count, folds, seed }: Record<'count' | 'folds' | 'seed', number>) {
    const assignments = new Float64Array(count).map((_, index) => index % folds);
    shuffleInPlace(assignments as unknown as number[], createRandomGenerator(seed));
    return assignments;
  },
  estimateCost: (_, { count }) => ({ flopCount: 10 * SCALAR_FLOPS * count, workspaceLength: 0 }),
});
