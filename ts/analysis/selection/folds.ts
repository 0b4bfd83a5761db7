// Assigns rows to the folds of a cross-validation.
import { max, sumSimple } from 'simple-statistics';
import { formatValue, ScreeError } from '../../core/errors.js';
import { anyOf, integerInRange, isList } from '../../core/options.js';
import { sum } from '../../core/vectors.js';
import { forEachChunk } from '../../core/yield.js';
import type { CallContext } from '../../input/call-context.js';
import type { PCAOptions } from '../../pca/options.js';
import type { Sample } from '../resampling.js';
import { assignFoldsOperation } from './folds.ops.js';

/** The option that the cross-validated functions share. */
export interface FoldOptions {
  /** The number of random folds, or a label for each row's fold. The default is 5. */
  folds?: number | ArrayLike<number | string> | undefined;
}

export const FOLDS_RULE = anyOf(integerInRange(2), {
  expected: "an array with each row's fold",
  accepts: isList,
});

/** Integer weights are split into at most about this many observations. */
const MAX_OBSERVATION_COUNT = 2 ** 22;

/** The units in which weighted rows are assigned to folds. A row may have several observations, or none. */
export interface Observations {
  /** Each observation's row in the sample, in ascending order. */
  readonly rows: Float64Array;
  readonly weights: Float64Array;
}

export interface Folds {
  /** Each observation's fold, from 0. */
  readonly assignments: Float64Array;
  /** Absent without weights, where each row is one observation. */
  readonly observations: Observations | undefined;
  /** The total weight of each fold. */
  readonly foldWeights: number[];
  /** The smallest number of training rows of any fold. */
  readonly minTrainingRowCount: number;
  /** The same, with each row counted as often as its weight if the weights are integers. */
  readonly minTrainingSize: number;
}

function rejectFolds(problem: string): never {
  throw new ScreeError('INVALID_OPTION', `The option folds ${problem}.`);
}

/** `rowCount` is that of the input, before any rows are dropped. */
export function checkFoldLabels({ folds }: FoldOptions, rowCount: number): void {
  if (typeof folds === 'object' && folds.length !== rowCount)
    rejectFolds(`has ${folds.length} entries, but there are ${rowCount} rows`);
}

/** Splits each weight into observations of weight `maxWeight` and a remainder. */
async function createObservations(rowWeights: Float64Array, maxWeight: number): Promise<Observations> {
  const rows: number[] = [];
  const weights: number[] = [];
  await forEachChunk(rowWeights.length, (start, end) => {
    for (let row = start; row < end; row++) {
      for (let remainder = rowWeights[row]; remainder > 0; remainder -= maxWeight) {
        rows.push(row);
        weights.push(Math.min(remainder, maxWeight));
      }
    }
  });
  return { rows: Float64Array.from(rows), weights: Float64Array.from(weights) };
}

/**
 * Integer weights are assigned to random folds as the repeated rows would be. Other weights do not count observations,
 * so each row then stays in one fold.
 */
export async function createFolds(
  call: CallContext<FoldOptions & PCAOptions>,
  { data, keptRows, weights }: Sample,
): Promise<Folds> {
  const { folds = 5, seed = 0 } = call.options;
  const totalWeight = weights ? sum(weights) : data.rows;
  const hasIntegerWeights = weights?.every(Number.isSafeInteger);
  const isRandom = typeof folds === 'number';
  const maxWeight = isRandom && hasIntegerWeights ? Math.ceil(totalWeight / MAX_OBSERVATION_COUNT) : Infinity;
  const observations = weights && (await createObservations(weights, maxWeight));
  const count = observations?.rows.length ?? data.rows;
  if (isRandom && folds > count) rejectFolds(`is ${folds}, but there are only ${count} rows`);
  const labels = isRandom
    ? await call.runStage(assignFoldsOperation.createJob({}, { count, folds, seed }))
    : folds;

  const assignments = new Float64Array(count);
  const foldByLabel = new Map<unknown, number>();
  const foldWeights: number[] = [];
  // For each fold, the number of rows that have all of their observations in it.
  const exclusiveRowCounts: number[] = [];
  let rowCount = 0;
  let isExclusive = true;
  await forEachChunk(count, (start, end) => {
    for (let i = start; i < end; i++) {
      const row = observations?.rows[i] ?? i;
      const labelIndex = isRandom ? i : (keptRows?.[row] ?? row);
      const label: unknown = labels[labelIndex];
      if (typeof label !== 'string' && !Number.isFinite(label))
        rejectFolds(`must hold numbers or strings, but entry ${labelIndex} is ${formatValue(label)}`);
      if (!foldByLabel.has(label)) {
        foldByLabel.set(label, foldWeights.push(0) - 1);
        exclusiveRowCounts.push(0);
      }
      const fold = (assignments[i] = foldByLabel.get(label)!);
      foldWeights[fold] += observations?.weights[i] ?? 1;
      isExclusive = observations?.rows[i - 1] !== row || (isExclusive && assignments[i - 1] === fold);
      if (observations?.rows[i + 1] === row) continue;
      rowCount++;
      if (isExclusive) exclusiveRowCounts[fold]++;
    }
  });
  const minTrainingRowCount = rowCount - max(exclusiveRowCounts);
  if (minTrainingRowCount < 2)
    rejectFolds(
      `leaves ${minTrainingRowCount} of ${rowCount} rows for training in one fold, but a fit needs 2`,
    );
  const minTrainingSize = hasIntegerWeights ? totalWeight - max(foldWeights) : minTrainingRowCount;
  return { assignments, observations, foldWeights, minTrainingRowCount, minTrainingSize };
}

/** Returns the weighted mean over the folds, and its standard error, of each of `length` values. */
export function averageOverFolds(
  foldWeights: number[],
  length: number,
  getValue: (fold: number, index: number) => number,
): Record<'means' | 'standardErrors', Float64Array> {
  const totalWeight = sumSimple(foldWeights);
  const fractions = foldWeights.map((weight) => weight / totalWeight);
  const means = new Float64Array(length).map((_, index) =>
    fractions.reduce((mean, fraction, fold) => mean + getValue(fold, index) * fraction, 0),
  );
  const standardErrors = means.map(
    (mean, index) =>
      fractions.reduce(
        (std, fraction, fold) => Math.hypot(std, (getValue(fold, index) - mean) * Math.sqrt(fraction)),
        0,
      ) / Math.sqrt(fractions.length - 1),
  );
  return { means, standardErrors };
}
