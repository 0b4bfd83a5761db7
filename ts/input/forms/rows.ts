// An array of rows, each an array or a typed array.
import { formatValue } from '../../core/errors.js';
import type { MatrixReader } from '../../core/matrix-reader.js';
import { isList } from '../../core/options.js';
import {
  checkShape,
  copyList,
  createInputError,
  createReadMethod,
  createShapeError,
  type FillRows,
  toNumber,
} from '../elements.js';
import { rejectArrowDecimal } from './arrow-values.js';

/** Row `index` of `input`, which must be a list, and have `length` entries if that is given. */
function getCheckedRow(input: readonly unknown[], index: number, length?: number): ArrayLike<unknown> {
  const row = input[index];
  if (!isList(row)) {
    const hint = typeof row === 'number' ? ' For a single row, pass [row].' : '';
    throw createInputError(`Row ${index} is ${formatValue(row)}, but must be an array of numbers.${hint}`);
  }
  if (length === undefined && !Array.isArray(row)) rejectArrowDecimal(row, index);
  if (length === undefined || row.length === length) return row;
  throw createShapeError(`Row ${index} has ${row.length} columns, but row 0 has ${length}.`);
}

export function createRowsReader(input: readonly unknown[], allowMissing: boolean): MatrixReader {
  const { rows, cols } = checkShape(input.length, input.length > 0 ? getCheckedRow(input, 0).length : 0);
  const read = (start: number, target: Float64Array): void => {
    let index = Math.floor(start / cols);
    for (let offset = 0, column = start % cols; offset < target.length; offset += cols - column, column = 0) {
      const row = getCheckedRow(input, index++, cols);
      const count = Math.min(cols - column, target.length - offset);
      copyList(row, column, count, target, offset, start, cols, allowMissing);
    }
  };
  return { rows, cols, origin: input, read };
}

/** The matrix whose columns are the arrays of `input`. */
export function createTransposedRowsReader(input: readonly unknown[], allowMissing: boolean): MatrixReader {
  const { rows, cols } = checkShape(input.length > 0 ? getCheckedRow(input, 0).length : 0, input.length);
  const fillRows: FillRows = (startRow, endRow, target) => {
    for (let j = 0; j < cols; j++) {
      const list = getCheckedRow(input, j, rows);
      for (let i = startRow, index = j; i < endRow; i++, index += cols) {
        const value = list[i];
        target[index] = typeof value === 'number' ? value : toNumber(value, j, i, allowMissing);
      }
    }
  };
  return { rows, cols, origin: input, read: createReadMethod(rows, cols, fillRows, true) };
}
