// Arrow tables and record batches of apache-arrow and flechette, recognized by their members.
import { formatValue } from '../../core/errors.js';
import { isObject } from '../../core/options.js';
import { createInputError, toFiniteNumber } from '../elements.js';
import {
  type Column,
  type CopyColumn,
  createTable,
  createWidthError,
  readListItem,
  type Table,
} from '../table.js';
import {
  type ArrowChunk,
  type ArrowField,
  type ArrowVector,
  checkArrowField,
  createScalarDecoder,
  findInterval,
  getListLength,
  getListSize,
  getListStart,
  getPlainValues,
  getTypeName,
  isArrowVector,
  isListType,
  isValid,
} from './arrow-values.js';

export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string }[]; readonly metadata?: unknown };
  getChildAt(index: number): unknown;
}

export function isArrowTable(input: unknown): input is ArrowTable {
  return isObject(input) && typeof input.getChildAt === 'function' && isObject(input.schema);
}

/** `chunkStart` is the table's row index of the chunk's first entry. */
function createScalarCopy(
  name: string,
  chunk: ArrowChunk,
  chunkStart: number,
  allowMissing: boolean,
): CopyColumn {
  const values = chunk.nullCount ? undefined : getPlainValues(chunk);
  const decode = values ? undefined : createScalarDecoder(chunk);
  return (startRow, endRow, target, offset, stride) => {
    for (let row = startRow; row < endRow; row++, offset += stride) {
      const value = values ? values[row - chunkStart] : decode!(row - chunkStart);
      target[offset] = Number.isFinite(value) ? value! : toFiniteNumber(value, row, name, allowMissing);
    }
  };
}

/** The list length of a column, and the row that determines it. */
interface ListWidth {
  readonly width: number;
  readonly row: number;
}

function createListCopy(
  name: string,
  chunk: ArrowChunk,
  chunkStart: number,
  allowMissing: boolean,
  { width, row: firstRow }: ListWidth,
): CopyColumn {
  const isFixed = getListSize(chunk.type) !== undefined;
  const [items] = chunk.children;
  const values = items.nullCount ? undefined : getPlainValues(items);
  const decode = createScalarDecoder(items);
  return (startRow, endRow, target, offset, stride, itemIndex) => {
    const firstItem = itemIndex ?? 0;
    const count = itemIndex === undefined ? width : 1;
    for (let row = startRow; row < endRow; row++, offset += stride) {
      const index = row - chunkStart;
      if (!isValid(chunk, index)) {
        target.fill(toFiniteNumber(null, row, name, allowMissing), offset, offset + count);
        continue;
      }
      if (!isFixed && getListLength(chunk, index) !== width) {
        throw createWidthError(name, row, `a list of ${getListLength(chunk, index)}`, firstRow, width);
      }
      const sourceIndex = (isFixed ? index * width : getListStart(chunk, index)) + firstItem;
      for (let j = 0; j < count; j++) {
        const value = values ? values[sourceIndex + j] : decode(sourceIndex + j);
        target[offset + j] = Number.isFinite(value)
          ? value!
          : readListItem(value, row, name, firstItem + j, allowMissing);
      }
    }
  };
}

/** The declared list length, or else that of the first list that is not null. */
function findListWidth({ type, data }: ArrowVector): ListWidth | undefined {
  const width = getListSize(type);
  if (width !== undefined) return { width, row: 0 };
  let row = 0;
  for (const chunk of data) {
    for (let index = 0; index < chunk.length; index++, row++) {
      if (isValid(chunk, index)) return { width: getListLength(chunk, index), row };
    }
  }
  return undefined;
}

export function createArrowColumn(
  name: string,
  vector: ArrowVector,
  allowMissing: boolean,
  metadata?: ArrowField['metadata'],
): Column | undefined {
  const { type } = vector;
  checkArrowField({ name, type, metadata });
  const list = isListType(type) ? findListWidth(vector) : undefined;
  // A producer that infers types gives a scalar type to a batch of null lists.
  const isAllNull =
    getTypeName(type) === 'Null' || vector.data.every((chunk) => chunk.nullCount === chunk.length);
  if (isListType(type) ? !list : isAllNull) {
    toFiniteNumber(null, 0, name, allowMissing);
    return undefined;
  }
  const copies: CopyColumn[] = [];
  const chunkEnds: number[] = [];
  for (const chunk of vector.data) {
    if (chunk.length === 0) continue;
    const start = chunkEnds.at(-1) ?? 0;
    copies.push(
      list
        ? createListCopy(name, chunk, start, allowMissing, list)
        : createScalarCopy(name, chunk, start, allowMissing),
    );
    chunkEnds.push(start + chunk.length);
  }
  const copy: CopyColumn = (startRow, endRow, target, offset, stride, itemIndex) => {
    for (
      let row = startRow, index = findInterval(chunkEnds, chunkEnds.length, startRow);
      row < endRow;
      index++
    ) {
      const stop = Math.min(endRow, chunkEnds[index]);
      copies[index](row, stop, target, offset + (row - startRow) * stride, stride, itemIndex);
      row = stop;
    }
  };
  return { width: list?.width, copy: copies.length === 1 ? copies[0] : copy };
}

/** The columns in which pandas stored a data frame's index. A range index has no column, and is listed as an object. */
function getPandasIndexColumns({ metadata }: ArrowTable['schema']): unknown[] {
  const text = (metadata as ArrowField['metadata'])?.get?.('pandas');
  if (text === undefined) return [];
  try {
    return Array.from((JSON.parse(text) as { index_columns?: unknown[] }).index_columns ?? []);
  } catch {
    throw createInputError(
      'The Arrow table has pandas metadata that is not a JSON object. Select its features with the option columns.',
    );
  }
}

export function createArrowTable(table: ArrowTable): Table {
  const fields = table.schema.fields as readonly ArrowField[];
  const names = fields.map((field) => field.name);
  const indices = new Map(names.map((name, index) => [name, index]));
  const duplicates = new Set(names.filter((name, index) => indices.get(name) !== index));
  const getColumn: Table['getColumn'] = (name, allowMissing) => {
    if (duplicates.has(name))
      throw createInputError(`Several columns are named ${formatValue(name)}. Rename them.`);
    const index = indices.get(name)!;
    const vector = table.getChildAt(index);
    if (isArrowVector(vector) && vector.length === table.numRows)
      return createArrowColumn(name, vector, allowMissing, fields[index].metadata);
    throw createInputError(
      `The Arrow table's column ${formatValue(name)} is not a vector of numRows entries. Tables of flechette, and of apache-arrow 7 or later, are supported.`,
    );
  };
  return {
    ...createTable(table, table.numRows, names, getColumn),
    getDefaultNames() {
      const indexColumns = getPandasIndexColumns(table.schema);
      return names.filter((name) => !indexColumns.includes(name));
    },
  };
}
