// Columns of JavaScript values, which declare no type: each cell is a number, a list of numbers, or missing.
import { createInvalidElementError, formatValue } from '../../core/errors.js';
import { isList, isObject } from '../../core/options.js';
import { createInputError, toFiniteNumber } from '../elements.js';
import { type Column, type CopyColumn, createWidthError, readListItem } from '../table.js';
import { isArrowVector, readArrowVector, rejectArrowDecimal } from './arrow-values.js';

/** Node's `Buffer` is a `Uint8Array`, but declares binary data. */
export function isNodeBuffer(value: object): boolean {
  return 'readUInt8' in value;
}

/** The items of `cell`, or `undefined` if it is not a list. */
export function getListItems(cell: unknown, row: number, name: string): ArrayLike<unknown> | undefined {
  if (Array.isArray(cell)) return cell;
  if (!isObject(cell)) return undefined;
  if (isArrowVector(cell)) return readArrowVector(cell, name);
  if (!isList(cell)) return undefined;
  rejectArrowDecimal(cell, row, name);
  if (!isNodeBuffer(cell)) return cell;
  throw createInputError(
    `Row ${row}, column ${formatValue(name)} is a Buffer, which is binary data. Decode it, or drop the column.`,
  );
}

/** Reads a cell that is not a finite number. `undefined` is an absent field, which is a missing value. */
export function readCell(cell: unknown, row: number, name: string, allowMissing: boolean): number {
  if (cell !== undefined) return toFiniteNumber(cell, row, name, allowMissing);
  if (allowMissing) return NaN;
  throw createInvalidElementError(null, row, name, 'absent');
}

export function isMissing(cell: unknown): boolean {
  return cell === null || cell === undefined || Number.isNaN(cell);
}

/** A column that is read one cell at a time. Its first cell that is not missing sets its width. */
export function createCellColumn(
  name: string,
  rows: number,
  getCell: (row: number) => unknown,
  allowMissing: boolean,
): Column | undefined {
  let firstRow = 0;
  let firstCell: unknown;
  for (; firstRow < rows && isMissing((firstCell = getCell(firstRow))); firstRow++) {
    readCell(firstCell, firstRow, name, allowMissing);
  }
  if (firstRow === rows) return undefined;
  const width = getListItems(firstCell, firstRow, name)?.length;
  if (width === undefined) {
    const copy: CopyColumn = (startRow, endRow, target, offset, stride) => {
      for (let row = startRow; row < endRow; row++, offset += stride) {
        const cell = getCell(row);
        target[offset] = Number.isFinite(cell) ? (cell as number) : readCell(cell, row, name, allowMissing);
      }
    };
    return { width, copy };
  }
  const copy: CopyColumn = (startRow, endRow, target, offset, stride, itemIndex) => {
    const firstItem = itemIndex ?? 0;
    const count = itemIndex === undefined ? width : 1;
    for (let row = startRow; row < endRow; row++, offset += stride) {
      const cell = getCell(row);
      if (isMissing(cell)) {
        target.fill(readCell(cell, row, name, allowMissing), offset, offset + count);
        continue;
      }
      const list = getListItems(cell, row, name);
      if (list?.length !== width)
        throw createWidthError(name, row, formatValue(list ?? cell), firstRow, width);
      for (let j = 0; j < count; j++) {
        const value = list[firstItem + j];
        target[offset + j] = Number.isFinite(value)
          ? (value as number)
          : readListItem(value, row, name, firstItem + j, allowMissing);
      }
    }
  };
  return { width, copy };
}
