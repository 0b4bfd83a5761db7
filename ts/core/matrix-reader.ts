import type { Call } from './call.js';
import { checkSize, type DenseMatrix, type Shape, zeros } from './matrix.js';
import { forEachChunk } from './yield.js';

/** A matrix in any accepted form, to be read in chunks. */
export interface MatrixReader extends Shape {
  /** What the caller passed. A `SharedMatrix` here is read in place, without `read`. */
  readonly origin: unknown;
  /** The input behind a transposed or column-permuted view, which must be retained but not read in place. */
  readonly base?: unknown;
  readonly columnNames?: readonly string[];
  /** Set if a table's column has no value, so that its list length is unknown. Every row is then incomplete. */
  readonly hasUnknownWidth?: boolean;
  /** The selected fields that no record has. */
  readonly absentFields?: readonly string[];
  /** The CSR arrays of a sparse matrix as one row, which `unpackCsr` reads. */
  readonly packed?: MatrixReader;
  /** All elements, if they lie in one `Float64Array`. Read it through {@link getFlatData}. */
  readonly flat?: Float64Array | undefined;
  /** Fills `target` with the elements from index `start` on, in row-major order. */
  read(start: number, target: Float64Array): void;
}

/** Rows with their weights. */
export interface Batch {
  readonly data: MatrixReader;
  /** One column. */
  readonly weights: MatrixReader | undefined;
  /** If rows were dropped, the index in the input of each remaining row. */
  readonly keptRows?: Uint32Array | undefined;
}

/** The elements without a copy, unless their buffer has been transferred since the call began. */
export function getFlatData({ flat, rows, cols }: MatrixReader): Float64Array | undefined {
  return flat?.length === rows * cols ? flat : undefined;
}

export function createMatrixReader(matrix: DenseMatrix): MatrixReader {
  const { rows, cols, data } = matrix;
  return {
    rows,
    cols,
    origin: matrix,
    flat: data,
    read: (start, target) => target.set(data.subarray(start, start + target.length)),
  };
}

export function readAll(reader: MatrixReader): DenseMatrix {
  checkSize(reader.rows, reader.cols, 'The data');
  const matrix = zeros(reader.rows, reader.cols);
  reader.read(0, matrix.data);
  return matrix;
}

/** Fills `target` with the rows from `firstRow` on, without blocking the thread. */
export function copyRows(
  reader: MatrixReader,
  firstRow: number,
  target: DenseMatrix,
  call: Call,
): Promise<void> {
  return forEachChunk(target.data.length, (start, end) => {
    call.throwIfStopped();
    reader.read(firstRow * reader.cols + start, target.data.subarray(start, end));
  });
}

/** A reader of the rows at `indices`, which do not decrease. As many indices as rows select all of them. */
export function selectRows(reader: MatrixReader, indices: Uint32Array): MatrixReader {
  if (indices.length === reader.rows) return reader;
  const { cols, columnNames } = reader;
  const read: MatrixReader['read'] = (start, target) => {
    const flat = getFlatData(reader);
    for (let offset = 0; offset < target.length;) {
      const row = Math.floor((start + offset) / cols);
      const column = (start + offset) % cols;
      // Consecutive rows are read together.
      let length = cols - column;
      for (let i = row + 1; offset + length < target.length && indices[i] === indices[i - 1] + 1; i++)
        length += cols;
      const index = indices[row] * cols + column;
      if (flat) target.set(flat.subarray(index, index + Math.min(length, target.length - offset)), offset);
      else reader.read(index, target.subarray(offset, offset + length));
      offset += length;
    }
  };
  return { rows: indices.length, cols, origin: undefined, read, ...(columnNames && { columnNames }) };
}
