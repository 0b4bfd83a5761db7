// Reorders named columns to match a model's features.
import type { MatrixReader } from '../core/matrix-reader.js';
import { createReadMethod, toFiniteNumber } from './elements.js';
import { areNamesEqual } from './table.js';

/** The index in `expected` of each of `names`, if they are the same set in another order. */
export function findPermutation(
  names: readonly string[],
  expected: readonly string[],
): Uint32Array | undefined {
  if (names.length !== expected.length || areNamesEqual(names, expected)) return undefined;
  const indices = new Map(expected.map((name, index) => [name, index]));
  const destinations = new Uint32Array(names.length);
  for (let j = 0; j < names.length; j++) {
    const index = indices.get(names[j]);
    if (index === undefined) return undefined;
    destinations[j] = index;
    indices.delete(names[j]);
  }
  return destinations;
}

/** A `read` in which column j of `reader` is column `destinations[j]`. */
export function createPermutedReadMethod(
  reader: MatrixReader,
  destinations: Uint32Array,
  allowMissing: boolean,
): MatrixReader['read'] {
  const { rows, cols, columnNames } = reader;
  const rowCopy = new Float64Array(cols);
  return createReadMethod(rows, cols, (startRow, endRow, target) => {
    reader.read(startRow * cols, target);
    for (let row = startRow, offset = 0; row < endRow; row++, offset += cols) {
      for (let j = 0; j < cols; j++) rowCopy[j] = target[offset + j];
      for (let j = 0; j < cols; j++) {
        const value = rowCopy[j];
        // A later check would report the permuted index.
        target[offset + destinations[j]] = Number.isFinite(value)
          ? value
          : toFiniteNumber(value, row, columnNames![j], allowMissing);
      }
    }
  });
}
