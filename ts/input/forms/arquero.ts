// arquero's tables. A filter or an ordering leaves the columns as they are, and selects rows through `indices`.
import { isObject } from '../../core/options.js';
import { createTable, type Table } from '../table.js';
import { checkArrowField, createCellDecoder, isArrowVector, joinChunks } from './arrow-values.js';
import { createCellColumn } from './cells.js';
import { createColumn, isColumn } from './columns.js';

export interface ArqueroTable {
  numRows(): number;
  columnNames(): string[];
  column(name: string): unknown;
  isFiltered(): boolean;
  isOrdered(): boolean;
  indices(): ArrayLike<number>;
}

export function isArqueroTable(input: unknown): input is ArqueroTable {
  return isObject(input) && typeof input.columnNames === 'function' && typeof input.isFiltered === 'function';
}

function createCellGetter(name: string, values: unknown): (row: number) => unknown {
  if (!isArrowVector(values)) return (row) => (values as { at(row: number): unknown }).at(row);
  checkArrowField({ name, type: values.type });
  return joinChunks(values, createCellDecoder);
}

export function createArqueroTable(table: ArqueroTable): Table {
  const rows = table.numRows();
  const indices = table.isFiltered() || table.isOrdered() ? table.indices() : undefined;
  return createTable(table, rows, table.columnNames(), (name, allowMissing) => {
    const values = table.column(name);
    if (!indices && isColumn(values)) return createColumn(name, values, allowMissing);
    const getCell = createCellGetter(name, values);
    return createCellColumn(name, rows, indices ? (row) => getCell(indices[row]) : getCell, allowMissing);
  });
}
