// The degrees of freedom that the observed entries of a matrix leave to a low-rank model.
import { ScreeError } from '../core/errors.js';
import type { DenseMatrix } from '../core/matrix.js';
import { sum } from '../core/vectors.js';

/** The counts of missing values, in which each row counts with its weight. */
export interface MissingPattern {
  readonly rowCount: number;
  /** The number of non-constant columns. A constant one has no residual. */
  readonly columnCount: number;
  /** Entry m counts the rows with m missing entries. */
  readonly rowHistogram: Float64Array;
  /** The number of missing entries in each column. */
  readonly countByColumn: Float64Array;
}

export function countMissing(
  indices: Uint32Array,
  cols: number,
  weights: DenseMatrix | undefined,
): Pick<MissingPattern, 'rowHistogram' | 'countByColumn'> {
  const rowHistogram = new Float64Array(cols + 1);
  const countByColumn = new Float64Array(cols);
  for (let i = 0; i < indices.length;) {
    const start = i;
    const row = Math.floor(indices[i] / cols);
    const weight = weights?.data[row] ?? 1;
    while (i < indices.length && indices[i] < (row + 1) * cols)
      countByColumn[indices[i++] - row * cols] += weight;
    rowHistogram[i - start] += weight;
  }
  return { rowHistogram, countByColumn };
}

/** The residual degrees of freedom of a complete matrix. */
export function countDegreesOfFreedom(rowCount: number, columnCount: number, rank: number): number {
  return (rowCount - 1 - rank) * (columnCount - rank);
}

/**
 * The fraction of the residual degrees of freedom that is observed. Each missing entry removes one, while its row and
 * column have any.
 */
export function computeObservedFraction(pattern: MissingPattern, rank: number): number {
  const { rowCount, columnCount, rowHistogram, countByColumn } = pattern;
  if (rank >= Math.min(rowCount - 1, columnCount)) return 0;
  const lostByRows = sum(rowHistogram.map((rows, count) => rows * Math.min(count, columnCount - rank)));
  const lostByColumns = sum(countByColumn.map((count) => Math.min(count, rowCount - 1 - rank)));
  return 1 - Math.min(lostByRows, lostByColumns) / countDegreesOfFreedom(rowCount, columnCount, rank);
}

/** Throws unless the known entries outnumber the parameters of a model of `rank`. */
export function checkRank(pattern: MissingPattern, rank: number): void {
  let maxRank = rank;
  while (maxRank > 0 && computeObservedFraction(pattern, maxRank) <= 0) maxRank--;
  if (maxRank === rank) return;
  const limit = maxRank > 0 ? `The largest rank that they determine is ${maxRank}` : 'They determine no rank';
  throw new ScreeError(
    'INVALID_OPTION',
    `The option nComponents is ${rank}, but the known entries are too few to impute at that rank. ${limit}. Omit nComponents to have the rank chosen.`,
  );
}
