// An array of records, each of which is one row.
import { formatValue } from '../../core/errors.js';
import { isList, isObject } from '../../core/options.js';
import { createInputError } from '../elements.js';
import { formatNames, type Table } from '../table.js';
import { type ArrowChunk, type ArrowField, checkArrowField, createCellDecoder } from './arrow-values.js';
import { createCellColumn } from './cells.js';

/** A row of apache-arrow keeps its record batch and index under these symbols, and with them its declared types. */
const ARROW_PARENT = Symbol.for('parent');
const ARROW_ROW_INDEX = Symbol.for('rowIndex');

interface ArrowRow {
  readonly [ARROW_PARENT]: ArrowChunk;
  readonly [ARROW_ROW_INDEX]: number;
}

export function isRecords(input: unknown): input is readonly object[] {
  return Array.isArray(input) && isObject(input[0]) && !isList(input[0]);
}

export function isArrowRow(record: object): record is ArrowRow {
  return (record as Partial<ArrowRow>)[ARROW_PARENT]?.type?.children !== undefined;
}

/** A class may keep its fields behind inherited getters, but members such as `constructor` are not fields. */
export function hasField(record: object, name: string): boolean {
  return name in Object.prototype ? Object.hasOwn(record, name) : name in record;
}

function createArrowCellGetter(
  name: string,
  getRecord: (row: number) => Record<string, unknown>,
): (row: number) => unknown {
  let parent: ArrowChunk | undefined;
  let decodeCell: ((index: number) => unknown) | undefined;
  return (row) => {
    const record = getRecord(row);
    if (!isArrowRow(record)) return record[name];
    if (record[ARROW_PARENT] !== parent) {
      const fields: readonly ArrowField[] = record[ARROW_PARENT].type.children!;
      const index = fields.findIndex((field) => field.name === name);
      if (index >= 0) checkArrowField(fields[index]);
      parent = record[ARROW_PARENT];
      decodeCell = index < 0 ? undefined : createCellDecoder(parent.children[index]);
    }
    return decodeCell?.(record[ARROW_ROW_INDEX]);
  };
}

export function createRecordTable(records: readonly object[]): Table {
  const getRecord = (row: number): Record<string, unknown> => {
    const record: unknown = records[row];
    if (isObject(record) && !Array.isArray(record)) return record;
    throw createInputError(`Row ${row} is ${formatValue(record)}, but must be a record, as row 0 is.`);
  };
  const createCellGetter = (name: string): ((row: number) => unknown) => {
    if (isArrowRow(records[0])) return createArrowCellGetter(name, getRecord);
    if (!(name in Object.prototype)) return (row) => getRecord(row)[name];
    return (row) => (hasField(getRecord(row), name) ? getRecord(row)[name] : undefined);
  };
  return {
    origin: records,
    rows: records.length,
    isRecords: true,
    getNames: () => Object.keys(records[0]),
    hasColumn: (name) => records.some((_, row) => hasField(getRecord(row), name)),
    getColumn: (name, allowMissing) =>
      createCellColumn(name, records.length, createCellGetter(name), allowMissing),
    getDefaultNames() {
      // With a default, a numeric id or label would silently become a feature.
      throw createInputError(
        `Records need the option columns, to select from ${formatNames(Object.keys(records[0]))}.`,
      );
    },
  };
}
