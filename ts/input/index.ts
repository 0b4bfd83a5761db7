// Recognizes the form of an input.
import { formatValue, ScreeError } from '../core/errors.js';
import { getListName } from '../core/feature-names.js';
import type { MatrixReader } from '../core/matrix-reader.js';
import { isObject } from '../core/options.js';
import type { Missing } from '../missing/options.js';
import { createInputError } from './elements.js';
import { type ArqueroTable, createArqueroTable, isArqueroTable } from './forms/arquero.js';
import { type ArrowTable, createArrowTable, isArrowTable } from './forms/arrow.js';
import { createColumnTable, findRaggedColumn, isColumn, isColumnObject } from './forms/columns.js';
import { createGetterReader, hasGetter } from './forms/getter.js';
import { createRecordTable, hasField, isRecords } from './forms/records.js';
import { createRowsReader, createTransposedRowsReader } from './forms/rows.js';
import { createSparseReader, isSparseInput } from './forms/sparse.js';
import { createStridedReader } from './forms/strided.js';
import { createPermutedReadMethod, findPermutation } from './permute.js';
import { createTableReader, type Table } from './table.js';
import { isTransposed, TRANSPOSED, type TransposedMatrix } from './transpose.js';

export type NumberList = ArrayLike<number | null> | ArrayLike<bigint>;

type DeclaredShape =
  | { readonly rows: number; readonly cols: number }
  | { readonly shape: ArrayLike<number> }
  | { readonly dims: ArrayLike<number> };

// Tensor libraries type these fields loosely, so they are checked when they are read.
interface StridedData {
  /** The elements, in an array or a typed array. */
  readonly data: ArrayLike<unknown> | ArrayBufferView;
  /** The element type, as ONNX names it. */
  readonly type?: string | undefined;
  /** The element type, as NumPy or ndarray names it. */
  readonly dtype?: string | undefined;
  /** `'C'`, the default, or `'F'`. */
  readonly order?: string | readonly number[] | undefined;
  /** Whether the order is column-major, as in a .npy header. */
  readonly fortranOrder?: boolean | undefined;
  /** The row and column strides, in elements. */
  readonly strides?: ArrayLike<number> | undefined;
  /** ndarray's name for `strides`. */
  readonly stride?: ArrayLike<number> | (() => ArrayLike<number>) | undefined;
  /** The index in `data` of the first element. */
  readonly offset?: number | undefined;
}

interface SparseData {
  /** `'csr'`, the default, or `'csc'`. */
  readonly format?: string | undefined;
  /** The stored values. */
  readonly data: NumberList;
  /** The column index (in CSC, the row index) of each stored value. */
  readonly indices: NumberList;
  /** The start in `data` of each row (in CSC, of each column), and then the length of `data`. */
  readonly indptr: NumberList;
}

/**
 * A matrix with one observation in each row, in any supported form: rows, a flat or sparse matrix, a tensor or a
 * table.
 */
export type MatrixLike =
  | readonly NumberList[]
  | ((StridedData | SparseData) & DeclaredShape)
  | { readonly rows: number; readonly columns: number; get(row: number, column: number): number }
  | readonly object[]
  | { readonly [column: string]: { readonly length: number } & object }
  | ArrowTable
  | ArqueroTable
  | TransposedMatrix;

/** With `data`, one of these fields declares a matrix. */
const LAYOUT_FIELDS = ['cols', 'rows', 'dims', 'shape', 'indptr', 'indices', 'format', 'columns'];
const MATRIX_FIELDS = [
  'data',
  ...LAYOUT_FIELDS,
  'strides',
  'stride',
  'order',
  'row',
  'col',
  'coords',
  'index',
];

function hasMatrixLayout(input: Record<string, unknown>): boolean {
  return 'data' in input ? LAYOUT_FIELDS.some((name) => name in input) : 'indptr' in input;
}

function hasFields(input: object, names: readonly string[] | undefined): boolean {
  return names?.every((name) => hasField(input, name) || hasField(input, getListName(name))) ?? false;
}

/**
 * `names` are the columns that the caller selects. They disambiguate a table whose column names are also the fields
 * of a matrix.
 */
export function getTable(input: unknown, names: readonly string[] | undefined): Table | undefined {
  if (Array.isArray(input)) return isRecords(input) ? createRecordTable(input) : undefined;
  if (!isObject(input) || typeof input.cols === 'number') return undefined;
  if (isArrowTable(input)) return createArrowTable(input);
  if (isArqueroTable(input)) return createArqueroTable(input);
  if (!isColumnObject(input)) return undefined;
  // An object whose only field is `data` is a matrix that lacks its shape.
  const hasOnlyData = 'data' in input && Object.keys(input).length === 1;
  if (!hasMatrixLayout(input) && !hasOnlyData) return createColumnTable(input);
  if (findRaggedColumn(input) !== undefined) return undefined;
  // Columns of two entries could be the shape of a tensor, whatever other fields it has.
  const hasOtherColumns =
    input.data?.length !== 2 && Object.keys(input).some((name) => !MATRIX_FIELDS.includes(name));
  return hasOtherColumns || hasFields(input, names) ? createColumnTable(input) : undefined;
}

/** Whether `input`, which is not an array, is one record rather than a matrix or a table. */
export function isSingleRecord(
  input: Record<string, unknown>,
  names: readonly string[] | undefined,
): boolean {
  if (isTransposed(input) || isArrowTable(input) || isArqueroTable(input) || hasGetter(input)) return false;
  if (isColumnObject(input)) return false;
  return !hasMatrixLayout(input) || hasFields(input, names);
}

function createFormError(input: unknown): ScreeError {
  const field =
    isObject(input) &&
    !ArrayBuffer.isView(input) &&
    Object.keys(input).find((name) => !isColumn(input[name]));
  const hint = field
    ? ` Its field ${formatValue(field)} is ${formatValue(input[field])}, but a table by column has only arrays. For a single record, pass [record].`
    : '';
  return createInputError(
    `The data must be an array of rows or records, { data, rows, cols }, a tensor { data, shape }, a sparse matrix, a table by column, an Arrow or arquero table, or an ml-matrix, but is ${formatValue(input)}.${hint}`,
  );
}

function openMatrix(input: unknown, allowMissing: boolean, isTransposedView: boolean): MatrixReader {
  if (Array.isArray(input))
    return (isTransposedView ? createTransposedRowsReader : createRowsReader)(input, allowMissing);
  if (isObject(input)) {
    if (hasGetter(input) && !('cols' in input))
      return createGetterReader(input, allowMissing, isTransposedView);
    if (isSparseInput(input)) return createSparseReader(input, isTransposedView);
    if ('data' in input || 'cols' in input || 'dims' in input || 'shape' in input) {
      return createStridedReader(input, allowMissing, isTransposedView);
    }
  }
  throw createFormError(input);
}

export interface ColumnSelection {
  /** Selects the columns of a table, or names those of a matrix. */
  readonly columns?: readonly string[] | undefined;
  /** The default of `columns` for a table. If `columns` is the same set of names, they are permuted to this order. */
  readonly featureNames?: readonly string[] | undefined;
  /** If it is the name of a column, that column is not a feature by default. */
  readonly weights?: unknown;
  readonly missing?: Missing | undefined;
  /** Set for a batch of a stream, whose other batches may have the fields that these records lack. */
  readonly isBatch?: boolean;
}

function withColumnNames(reader: MatrixReader, columns: readonly string[] | undefined): MatrixReader {
  if (!columns || reader.rows === 0) return reader;
  if (columns.length === reader.cols) return { ...reader, columnNames: [...columns] };
  throw new ScreeError(
    'INVALID_OPTION',
    `The option columns has ${columns.length} names, but the data has ${reader.cols} columns and no column names to select by.`,
  );
}

/** `columns` selects the samples if it names a column of a table, and otherwise names the features. */
function openTransposed(
  view: TransposedMatrix,
  columns: readonly string[] | undefined,
  allowMissing: boolean,
): MatrixReader {
  const base = view[TRANSPOSED];
  const table = getTable(base, columns);
  const sampleNames = table && columns?.some((name) => table.hasColumn(name)) ? columns : undefined;
  const reader = table
    ? createTableReader(table, {
        columns: sampleNames ?? table.getDefaultNames(),
        allowMissing,
        isTransposed: true,
      })
    : openMatrix(base, allowMissing, true);
  const read: MatrixReader['read'] = (start, target) => {
    try {
      reader.read(start, target);
    } catch (error) {
      if (!(error instanceof ScreeError)) throw error;
      throw new ScreeError(error.code, `In the input of transposeMatrix: ${error.message}`);
    }
  };
  return withColumnNames({ ...reader, origin: view, base, read }, sampleNames ? undefined : columns);
}

function openUnpermuted(
  input: unknown,
  { columns, featureNames, weights, isBatch }: ColumnSelection,
  allowMissing: boolean,
): MatrixReader {
  if (isTransposed(input)) return openTransposed(input, columns, allowMissing);
  const table = getTable(input, columns ?? featureNames);
  if (!table) return withColumnNames(openMatrix(input, allowMissing, false), columns);
  const selected = columns ?? featureNames ?? table.getDefaultNames().filter((name) => name !== weights);
  return createTableReader(table, { columns: selected, featureNames, allowMissing, isBatch });
}

/** Recognizes the form and checks the shape. Entries are checked as they are read. */
export function openInput(input: unknown, selection: ColumnSelection = {}): MatrixReader {
  const { columns, featureNames, missing = 'error' } = selection;
  const allowMissing = missing !== 'error';
  const reader = openUnpermuted(input, selection, allowMissing);
  const destinations =
    columns && featureNames && reader.columnNames && findPermutation(reader.columnNames, featureNames);
  if (!destinations) return reader;
  const base = reader.base ?? input;
  const { read, packed } = reader.packed
    ? createSparseReader(base as Record<string, unknown>, isTransposed(input), destinations)
    : { read: createPermutedReadMethod(reader, destinations, allowMissing), packed: undefined };
  // With the input as its origin, a SharedMatrix would be read in place, in its own column order.
  const origin = base === input ? undefined : input;
  return {
    ...reader,
    columnNames: [...featureNames],
    origin,
    base,
    flat: undefined,
    read,
    ...(packed && { packed }),
  };
}
