/** @import { DenseMatrix } from '../lib/protocol.js' */

/** @param {DenseMatrix} matrix */
export const getRowViews = ({ data, rows, cols }) =>
  Array.from({ length: rows }, (_, row) => data.subarray(row * cols, (row + 1) * cols));

/**
 * Returns a view of the rows from `start` up to `end`, which is clamped to the row count.
 * @param {DenseMatrix} matrix
 * @param {number} start
 * @param {number} [end]
 * @returns {DenseMatrix}
 */
export function sliceRows({ data, rows, cols }, start, end = rows) {
  return { data: data.subarray(start * cols, end * cols), rows: Math.min(end, rows) - start, cols };
}

/** @param {Float64Array} values */
export const sumSquares = (values) => values.reduce((sum, value) => sum + value * value, 0);

/** @param {DenseMatrix} matrix */
export const getColumnVariances = ({ data, rows, cols }) =>
  Array.from({ length: cols }, (_, j) => {
    const column = new Float64Array(rows).map((_, i) => data[i * cols + j]);
    const mean = column.reduce((sum, value) => sum + value) / rows;
    return sumSquares(column.map((value) => value - mean)) / (rows - 1);
  });

/**
 * @param {DenseMatrix} packed Each row has its column indices, followed by as many values.
 * @param {number | undefined} cols
 */
export function unpackCsr(packed, cols) {
  if (cols === undefined) throw new Error('A sparse job requires options.sparseColumnCount.');
  const { rows } = packed;
  const rowLength = packed.cols / 2;
  const indices = new Int32Array(rows * rowLength);
  const data = new Float64Array(rows * rowLength);
  getRowViews(packed).forEach((row, i) => {
    indices.set(row.subarray(0, rowLength), i * rowLength);
    data.set(row.subarray(rowLength), i * rowLength);
  });
  return { data, indices, indptr: new Int32Array(rows + 1).map((_, i) => i * rowLength), rows, cols };
}
