// The median and the median absolute deviation (MAD).
import { quickselect } from 'simple-statistics';
import { createOverflowError } from '../core/finite.js';
import type { DenseMatrix } from '../core/matrix.js';
import { isNonConstant } from '../core/standardization.js';
import { createFilledVector, createIndexRange, norm, sum } from '../core/vectors.js';

/** Scales the MAD of normal data to its standard deviation. The digits are those of R's `mad`. */
const MAD_TO_STD = 1.4826;
const SAMPLE_SIZE = 1024;
/** The median lies within this many ranks of the middle of a sorted sample, except with probability 1/500. */
const RANK_MARGIN = 50;

/** The mean of the order statistics `low` and `high`, which are equal or adjacent, by quickselect. */
function selectMidpoint(values: Float64Array, low: number, high: number): number {
  quickselect(values as unknown as number[], high);
  if (low === high) return values[high];
  let lower = -Infinity;
  for (let i = 0; i < high; i++) if (values[i] > lower) lower = values[i];
  return lower + (values[high] - lower) / 2;
}

/** It may reorder `values`. */
export function computeMedian(values: Float64Array): number {
  const { length } = values;
  const low = (length - 1) >> 1;
  const high = length >> 1;
  if (length < 8 * SAMPLE_SIZE) return selectMidpoint(values, low, high);
  // Branch mispredictions dominate quickselect, so a branchless pass first keeps only the values between two
  // quantiles of a sample, as in the Floyd–Rivest algorithm.
  const sample = new Float64Array(SAMPLE_SIZE)
    .map((_, i) => values[Math.floor((i * length) / SAMPLE_SIZE)])
    .sort();
  const lowerBound = sample[SAMPLE_SIZE / 2 - RANK_MARGIN];
  const upperBound = sample[SAMPLE_SIZE / 2 + RANK_MARGIN];
  const candidates = new Float64Array(length >> 2);
  let belowCount = 0;
  let count = 0;
  for (let i = 0; i < length && count < candidates.length; i++) {
    const value = values[i];
    const isBelow = +(value < lowerBound);
    candidates[count] = value;
    count += +(value <= upperBound) - isBelow;
    belowCount += isBelow;
  }
  return count < candidates.length && belowCount <= low && high < belowCount + count
    ? selectMidpoint(candidates.subarray(0, count), low - belowCount, high - belowCount)
    : selectMidpoint(values, low, high);
}

/** The median of `values` under positive frequency `weights`. */
function computeWeightedMedian(values: Float64Array, weights: Float64Array): number {
  const order = createIndexRange(values.length).sort((a, b) => values[a] - values[b]);
  const half = sum(weights) / 2;
  let rank = 0;
  let total = weights[order[0]];
  // The margins keep rounding error from deciding an even split.
  while (total < half * (1 - 1e-12)) total += weights[order[++rank]];
  const value = values[order[rank]];
  return total > half * (1 + 1e-12) ? value : value + (values[order[rank + 1]] - value) / 2;
}

/**
 * The median, and the MAD scaled to estimate a standard deviation. If over half of the values are equal, `mad` is
 * the root mean square deviation from the median instead. It overwrites `values`.
 */
export function computeMedianAndMad(
  values: Float64Array,
  weights?: Float64Array,
): { median: number; mad: number } {
  const findMedian = (): number => (weights ? computeWeightedMedian(values, weights) : computeMedian(values));
  const median = findMedian();
  for (let i = 0; i < values.length; i++) values[i] = Math.abs(values[i] - median);
  const mad = MAD_TO_STD * findMedian();
  if (isNonConstant(mad, median)) return { median, mad };
  const weighted = weights ? values.map((value, i) => value * Math.sqrt(weights[i])) : values;
  return { median, mad: norm(weighted) / Math.sqrt(weights ? sum(weights) : values.length) };
}

/** Calls `visit` with a copy of each column. One pass over the rows copies a cache line of 8 columns. */
export function forEachColumn(
  { rows, cols, data }: DenseMatrix,
  visit: (column: Float64Array, index: number) => void,
): void {
  const blockWidth = Math.min(cols, 8);
  const block = new Float64Array(blockWidth * rows);
  for (let left = 0; left < cols; left += blockWidth) {
    const width = Math.min(blockWidth, cols - left);
    for (let i = 0; i < rows; i++)
      for (let j = 0; j < width; j++) block[j * rows + i] = data[i * cols + left + j];
    for (let j = 0; j < width; j++) visit(block.subarray(j * rows, (j + 1) * rows), left + j);
  }
}

/** The MAD of each column, or 1 for a constant one. It skips non-finite elements, which the fit reports or imputes. */
export function computeRobustScales(
  data: DenseMatrix,
  weights: DenseMatrix | undefined,
  onProgress: (fraction: number) => void,
): Float64Array {
  const scales = createFilledVector(data.cols, 1);
  const keptWeights = weights && new Float64Array(data.rows);
  forEachColumn(data, (column, j) => {
    onProgress(j / data.cols);
    let count = 0;
    for (let i = 0; i < column.length; i++) {
      if (!Number.isFinite(column[i]) || weights?.data[i] === 0) continue;
      if (weights) keptWeights![count] = weights.data[i];
      column[count++] = column[i];
    }
    if (count === 0) return;
    const { median, mad } = computeMedianAndMad(column.subarray(0, count), keptWeights?.subarray(0, count));
    if (!Number.isFinite(mad)) throw createOverflowError();
    if (isNonConstant(mad, median)) scales[j] = mad;
  });
  return scales;
}
