// A table by column: a plain object whose fields are arrays or Arrow vectors of one length.
import { formatValue, type ScreeError } from '../../core/errors.js';
import { isList } from '../../core/options.js';
import { createShapeError } from '../elements.js';
import { type Column, type CopyColumn, createTable, type Table } from '../table.js';
import { isArrowVector } from './arrow-values.js';
import { createArrowColumn } from './arrow.js';
import { createCellColumn, readCell } from './cells.js';

type Columns = Record<string, { readonly length: number }>;

export function isColumn(value: unknown): boolean {
  return isList(value) || isArrowVector(value);
}

/** The arrays in an instance of a class are its internal state, not columns. */
export function isColumnObject(input: Record<string, unknown>): input is Columns {
  const prototype: unknown = Object.getPrototypeOf(input);
  if (prototype !== null && Object.getPrototypeOf(prototype) !== null) return false;
  let hasColumns = false;
  for (const name in input) {
    if (!isColumn(input[name])) return false;
    hasColumns = true;
  }
  return hasColumns;
}

/** The name of a column whose length differs from that of the first. */
export function findRaggedColumn(input: Columns): string | undefined {
  const names = Object.keys(input);
  return names.find((name) => input[name].length !== input[names[0]].length);
}

/** `values` is an array, a typed array or an Arrow vector. */
export function createColumn(name: string, values: unknown, allowMissing: boolean): Column | undefined {
  if (isArrowVector(values)) return createArrowColumn(name, values, allowMissing);
  const list = values as ArrayLike<unknown>;
  if (Array.isArray(list) && !Number.isFinite(list[0])) {
    return createCellColumn(name, list.length, (row) => list[row], allowMissing);
  }
  const { length } = list;
  const copy: CopyColumn = (startRow, endRow, target, offset, stride) => {
    // Every entry of a transferred buffer would read as an absent value.
    if (list.length !== length)
      throw createLengthError(name, list.length, `had ${length} when the call began`);
    for (let row = startRow; row < endRow; row++, offset += stride) {
      const value = list[row];
      target[offset] = Number.isFinite(value) ? (value as number) : readCell(value, row, name, allowMissing);
    }
  };
  return { width: undefined, copy };
}

function createLengthError(name: string, length: number, expectation: string): ScreeError {
  return createShapeError(
    `In a table by column, ${formatValue(name)} has ${length} entries, but ${expectation}.`,
  );
}

export function createColumnTable(input: Columns): Table {
  const names = Object.keys(input);
  const rows = input[names[0]].length;
  const raggedName = findRaggedColumn(input);
  if (raggedName !== undefined) {
    throw createLengthError(
      raggedName,
      input[raggedName].length,
      `${formatValue(names[0])} has ${rows}. For a single record, pass [record]`,
    );
  }
  return createTable(input, rows, names, (name, allowMissing) =>
    createColumn(name, input[name], allowMissing),
  );
}
