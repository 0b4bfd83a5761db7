import type { DenseMatrix, Shape } from './matrix.js';

/** Compressed sparse rows: row i has the elements from `indptr[i]` up to `indptr[i + 1]`, with no column repeated. */
export interface CsrMatrix extends Shape {
  readonly values: Float64Array;
  readonly indices: Uint32Array;
  readonly indptr: Uint32Array;
  readonly weights: DenseMatrix | undefined;
}

export type DenseOrCsrMatrix = DenseMatrix | CsrMatrix;

export function isSparse(matrix: DenseOrCsrMatrix): matrix is CsrMatrix {
  return 'indices' in matrix;
}

/**
 * A sparse matrix is passed to a job packed into one row: a header of its row, column and nonzero counts, then
 * `values`, then `indices` and `indptr` as 32-bit words.
 */
export const CSR_HEADER_LENGTH = 3;

export function getPackedLength(rows: number, nonzeroCount: number): number {
  return CSR_HEADER_LENGTH + nonzeroCount + Math.ceil((nonzeroCount + rows + 1) / 2);
}

export function viewAsUint32({ buffer, byteOffset, length }: Float64Array): Uint32Array {
  return new Uint32Array(buffer, byteOffset, 2 * length);
}

export function unpackCsr({ data }: DenseMatrix, weights?: DenseMatrix): CsrMatrix {
  const [rows, cols, nonzeroCount] = data;
  const words = viewAsUint32(data.subarray(CSR_HEADER_LENGTH + nonzeroCount));
  return {
    rows,
    cols,
    values: data.subarray(CSR_HEADER_LENGTH, CSR_HEADER_LENGTH + nonzeroCount),
    indices: words.subarray(0, nonzeroCount),
    indptr: words.subarray(nonzeroCount, nonzeroCount + rows + 1),
    weights,
  };
}
