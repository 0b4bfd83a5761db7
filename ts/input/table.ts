// Named columns as a matrix. A column of lists gives a feature for each item: `x[0]`, `x[1]` and so on.
import { createInvalidElementError, formatValue, type ScreeError } from '../core/errors.js';
import { getListLengths, getListName } from '../core/feature-names.js';
import type { MatrixReader } from '../core/matrix-reader.js';
import { checkShape, createReadMethod, createShapeError, type FillRows } from './elements.js';

/**
 * Writes a column's rows from `startRow` up to `endRow` into `target`, starting at `offset` and `stride` apart. With
 * `itemIndex`, it writes only that item of each list.
 */
export type CopyColumn = (
  startRow: number,
  endRow: number,
  target: Float64Array,
  offset: number,
  stride: number,
  itemIndex?: number,
) => void;

export interface Column {
  /** The length of each list, or `undefined` for single numbers. */
  readonly width: number | undefined;
  readonly copy: CopyColumn;
}

export interface Table {
  readonly origin: unknown;
  readonly rows: number;
  /** Records have no schema: a field that none of them has may be a column of missing values. */
  readonly isRecords?: boolean;
  getNames(): readonly string[];
  hasColumn(name: string): boolean;
  /** `undefined` if the column has neither a value nor a declared width. */
  getColumn(name: string, allowMissing: boolean): Column | undefined;
  /** The columns to use if the caller selects none. */
  getDefaultNames(): readonly string[];
}

/** A table with a schema, all of whose columns are features by default. */
export function createTable(
  origin: unknown,
  rows: number,
  names: readonly string[],
  getColumn: Table['getColumn'],
): Table {
  const nameSet = new Set(names);
  const getNames = (): readonly string[] => names;
  return {
    origin,
    rows,
    getNames,
    getDefaultNames: getNames,
    hasColumn: (name) => nameSet.has(name),
    getColumn,
  };
}

export interface TableSelection {
  /** Column names, or feature names such as `x[0]`. */
  readonly columns: readonly string[];
  /** The features of a model or of earlier batches. */
  readonly featureNames?: readonly string[] | undefined;
  readonly allowMissing?: boolean;
  /** Whether other batches may have the fields that these records lack. */
  readonly isBatch?: boolean | undefined;
  readonly isTransposed?: boolean;
}

export function formatNames(names: readonly string[]): string {
  return names.slice(0, 12).map(formatValue).join(', ') + (names.length > 12 ? ', …' : '');
}

export function areNamesEqual(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((name, index) => name === b[index]);
}

export function createAbsentColumnError(name: string, hint: string): ScreeError {
  return createShapeError(`The data has no column ${formatValue(name)}. ${hint}`);
}

/** Maps the selected names to column names. `absentFields` are those among them that no record has. */
function resolveFields(
  table: Table,
  { columns, featureNames, allowMissing, isBatch }: TableSelection,
): { fields: string[]; absentFields: string[] } {
  const fields: string[] = [];
  const absentFields: string[] = [];
  for (const name of columns) {
    const listName = getListName(name);
    // A list is looked up at its first item only, since a failed lookup scans every record.
    if (listName !== name && listName === fields.at(-1) && !name.endsWith('[0]')) continue;
    const isPresent = table.hasColumn(name);
    const field = isPresent ? name : listName;
    if (!isPresent && (listName === name || !table.hasColumn(listName))) absentFields.push(field);
    else if (field !== name && !name.endsWith('[0]')) continue;
    fields.push(field);
  }
  if (absentFields.length === 0) return { fields, absentFields };
  // New records for a model may lack some features. Records that have other fields and no feature are misnamed.
  const isMisnamed = absentFields.length === fields.length && table.getNames().length > 0;
  if (table.isRecords && allowMissing && (isBatch || (featureNames && !isMisnamed)))
    return { fields, absentFields };
  throw createAbsentColumnError(absentFields[0], `Its columns are ${formatNames(table.getNames())}.`);
}

function createMissingColumn(width: number | undefined): Column {
  const copy: CopyColumn = (startRow, endRow, target, offset, stride, itemIndex) => {
    const count = itemIndex === undefined ? (width ?? 1) : 1;
    for (let row = startRow; row < endRow; row++, offset += stride) target.fill(NaN, offset, offset + count);
  };
  return { width, copy };
}

/** Gives each column without values the width that the known feature names imply. */
function fillMissingColumns(
  presentColumns: readonly (Column | undefined)[],
  fields: readonly string[],
  { columns, featureNames }: TableSelection,
): Column[] {
  const widths = getListLengths([...columns, ...(featureNames ?? [])]);
  // A single renamed list column has the features that the other columns do not account for.
  const unmatchedFields = fields.filter(
    (name, index) => !presentColumns[index] && !widths.has(name) && !featureNames?.includes(name),
  );
  if (featureNames && unmatchedFields.length === 1) {
    const total = fields.reduce(
      (sum, name, index) => sum + (presentColumns[index]?.width ?? widths.get(name) ?? 1),
      0,
    );
    if (total < featureNames.length) widths.set(unmatchedFields[0], featureNames.length - total + 1);
  }
  return presentColumns.map((column, index) => column ?? createMissingColumn(widths.get(fields[index])));
}

export function createTableReader(table: Table, selection: TableSelection): MatrixReader {
  const { origin } = table;
  const { allowMissing = false } = selection;
  // Without rows, the length of a list may be unknown.
  if (table.rows === 0) {
    if (table.getNames().length > 0) resolveFields(table, selection);
    return { rows: 0, cols: 0, origin, read: () => undefined };
  }
  const { fields, absentFields } = resolveFields(table, selection);
  const presentColumns = fields.map((name) => table.getColumn(name, allowMissing));
  const hasUnknownWidth = presentColumns.includes(undefined);
  const columns = hasUnknownWidth
    ? fillMissingColumns(presentColumns, fields, selection)
    : (presentColumns as Column[]);
  const names: string[] = [];
  columns.forEach(({ width }, index) => {
    if (width === undefined) names.push(fields[index]);
    else for (let itemIndex = 0; itemIndex < width; itemIndex++) names.push(`${fields[index]}[${itemIndex}]`);
  });
  if (!areNamesEqual(fields, selection.columns) && !areNamesEqual(names, selection.columns)) {
    const widths = columns.map(({ width }, index) => `${formatValue(fields[index])} has ${width ?? 1}`);
    throw createShapeError(
      `A list column is used whole, and must match the features ${formatNames(selection.columns)}. In the data, ${widths.join(', ')}.`,
    );
  }
  if (selection.isTransposed) return transposeColumns(table, columns, names.length);
  const { rows, cols } = checkShape(table.rows, names.length);
  const fillRows: FillRows = (startRow, endRow, target) => {
    let offset = 0;
    for (const { width = 1, copy } of columns) {
      copy(startRow, endRow, target, offset, cols);
      offset += width;
    }
  };
  const read = createReadMethod(rows, cols, fillRows, !table.isRecords && columns.length > 1);
  return { rows, cols, columnNames: names, origin, read, hasUnknownWidth, absentFields };
}

function transposeColumns(table: Table, columns: readonly Column[], featureCount: number): MatrixReader {
  const { rows, cols } = checkShape(featureCount, table.rows);
  const features = columns.flatMap(({ width = 1, copy }) =>
    Array.from({ length: width }, (_, itemIndex) => ({ copy, itemIndex })),
  );
  const read = createReadMethod(rows, cols, (startRow, endRow, target) => {
    features
      .slice(startRow, endRow)
      .forEach(({ copy, itemIndex }, index) => copy(0, cols, target, index * cols, 1, itemIndex));
  });
  return { rows, cols, origin: table.origin, read };
}

/** `description` says what the cell in `row` is, and `firstRow` is the row that set `width`. */
export function createWidthError(
  name: string,
  row: number,
  description: string,
  firstRow: number,
  width: number,
): ScreeError {
  return createShapeError(
    `Row ${row}, column ${formatValue(name)} is ${description}, but row ${firstRow} has a list of ${width} in that column.`,
  );
}

/** Reads an item of a list that is not a finite number. Its feature name is formatted only for an error. */
export function readListItem(
  value: unknown,
  row: number,
  name: string,
  itemIndex: number,
  allowMissing: boolean,
): number {
  if (typeof value === 'bigint') return Number(value);
  if (allowMissing && (value === null || Number.isNaN(value))) return NaN;
  throw createInvalidElementError(value, row, `${name}[${itemIndex}]`);
}
