import { formatValue, ScreeError } from './errors.js';

export interface Shape {
  readonly rows: number;
  readonly cols: number;
}

/** A row-major matrix. */
export interface DenseMatrix extends Shape {
  readonly data: Float64Array;
}

/** Consecutive rows of the caller's matrix. Error messages add `firstRow` to their row indices. */
export interface RowSlice extends DenseMatrix {
  readonly firstRow?: number | undefined;
}

/** The size limit of one matrix: an allocation in WebAssembly must stay under 2 GiB. */
export const MAX_ELEMENT_COUNT = 268_000_000;

export function checkSize(rows: number, cols: number, subject: string): void {
  if (rows * cols <= MAX_ELEMENT_COUNT) return;
  const limit = `one matrix holds at most ${MAX_ELEMENT_COUNT.toLocaleString('en')} entries`;
  throw new ScreeError(
    'TOO_LARGE',
    `${subject} is ${rows} × ${cols}, and ${limit}. Use fewer rows or components.`,
  );
}

export function countElements({ rows, cols }: Shape): number {
  return rows * cols;
}

export function zeros(rows: number, cols: number): DenseMatrix {
  return { rows, cols, data: new Float64Array(rows * cols) };
}

export function getRow({ data, cols }: DenseMatrix, index: number): Float64Array {
  return data.subarray(index * cols, (index + 1) * cols);
}

export function getRows(matrix: DenseMatrix): Float64Array[] {
  return Array.from({ length: matrix.rows }, (_, index) => getRow(matrix, index));
}

export function sliceRows({ data, cols }: DenseMatrix, start: number, end: number): DenseMatrix {
  return { rows: end - start, cols, data: data.subarray(start * cols, end * cols) };
}

export function fillMatrix(
  matrix: DenseMatrix,
  getValue: (row: number, column: number) => number,
): DenseMatrix {
  for (let i = 0; i < matrix.rows; i++) {
    for (let j = 0; j < matrix.cols; j++) matrix.data[i * matrix.cols + j] = getValue(i, j);
  }
  return matrix;
}

export function tabulate(
  rows: number,
  cols: number,
  getValue: (row: number, column: number) => number,
): DenseMatrix {
  return fillMatrix(zeros(rows, cols), getValue);
}

export function getElement({ data, cols }: DenseMatrix, row: number, column: number): number {
  return data[row * cols + column];
}

export function transpose(matrix: DenseMatrix): DenseMatrix {
  return tabulate(matrix.cols, matrix.rows, (i, j) => getElement(matrix, j, i));
}

function checkIndex(axis: 'row' | 'column', index: number, count: number): void {
  if (Number.isInteger(index) && index >= 0 && index < count) return;
  throw new ScreeError(
    'INVALID_INPUT',
    `There is no ${axis} ${formatValue(index)}: they run from 0 to ${count - 1}.`,
  );
}

/** What {@link Matrix} and `SharedMatrix` have in common. */
export abstract class RowMajorMatrix implements DenseMatrix {
  /** The number of rows. */
  readonly rows: number;
  /** The number of columns. */
  readonly cols: number;
  /** The elements, in row-major order. */
  abstract readonly data: Float64Array;

  protected constructor(rows: number, cols: number) {
    this.rows = rows;
    this.cols = cols;
  }

  /**
   * Returns a view of one row, which shares memory with `data`.
   *
   * @param index - The row, from 0.
   * @throws `INVALID_INPUT` if `index` is out of range.
   * @example
   * ```js
   * const [x, y] = scores.row(0);
   * ```
   */
  row(index: number): Float64Array {
    checkIndex('row', index, this.rows);
    return getRow(this, index);
  }

  /**
   * Returns one element.
   *
   * @param row - The row, from 0.
   * @param column - The column, from 0.
   * @throws `INVALID_INPUT` if either is out of range.
   * @example
   * ```js
   * const loading = model.components.get(0, 3);
   * ```
   */
  get(row: number, column: number): number {
    checkIndex('row', row, this.rows);
    checkIndex('column', column, this.cols);
    return this.data[row * this.cols + column];
  }

  /** Returns a copy as an array of rows. */
  toArray(): number[][] {
    return getRows(this).map((row) => Array.from(row));
  }

  /** Returns `{ rows, cols, data }` with a plain array, which is valid as input. */
  toJSON(): { rows: number; cols: number; data: number[] } {
    return { rows: this.rows, cols: this.cols, data: Array.from(this.data) };
  }
}

/** A result that may lack the rows that `missing: 'drop'` removed. */
export interface Kept {
  /** Under `missing: 'drop'`, the index in the input of each row of the result. */
  readonly keptRows?: Uint32Array;
}

/** Maps indices among the rows that were not dropped to row indices of the input. */
export function toInputIndices(indices: Uint32Array, keptRows: Uint32Array | undefined): Uint32Array {
  return keptRows ? indices.map((index) => keptRows[index]) : indices;
}

export function withKeptRows<Result extends object>(
  result: Result,
  keptRows: Uint32Array | undefined,
): Result & Kept {
  return keptRows ? Object.assign(result, { keptRows }) : result;
}

/** A matrix that a call returns. It owns its memory, and is valid as input. */
export class Matrix extends RowMajorMatrix implements Kept {
  readonly data: Float64Array;
  declare readonly keptRows?: Uint32Array;

  /** @internal */
  constructor({ rows, cols, data }: DenseMatrix) {
    super(rows, cols);
    this.data = data;
  }
}
