// An object with `rows`, `columns` and `get(row, column)`, such as an ml-matrix.
import type { MatrixReader } from '../../core/matrix-reader.js';
import { checkShape, createReadMethod, toNumber } from '../elements.js';

export function hasGetter(input: Record<string, unknown>): boolean {
  return 'columns' in input && typeof input.get === 'function';
}

export function createGetterReader(
  input: Record<string, unknown>,
  allowMissing: boolean,
  isTransposed: boolean,
): MatrixReader {
  const { rows, cols } = isTransposed
    ? checkShape(input.columns, input.rows)
    : checkShape(input.rows, input.columns);
  const matrix = input as { get(row: number, column: number): unknown };
  const read = createReadMethod(rows, cols, (startRow, endRow, target) => {
    for (let i = startRow, index = 0; i < endRow; i++) {
      for (let j = 0; j < cols; j++) {
        const row = isTransposed ? j : i;
        const column = isTransposed ? i : j;
        target[index++] = toNumber(matrix.get(row, column), row, column, allowMissing);
      }
    }
  });
  return { rows, cols, origin: input, read };
}
