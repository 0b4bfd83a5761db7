// The sign convention: the first element of largest magnitude in each vector is positive.
import { type DenseMatrix, getRow } from '../core/matrix.js';
import { TIE_TOLERANCE } from '../core/tolerances.js';
import { findMaxAbs } from '../core/vectors.js';

function getSign(data: Float64Array, start: number, stride: number, maxAbs: number): number {
  let index = start;
  while (Math.abs(data[index]) < maxAbs * (1 - TIE_TOLERANCE)) index += stride;
  return data[index] < 0 ? -1 : 1;
}

export function getRowSigns(matrix: DenseMatrix): Float64Array {
  return new Float64Array(matrix.rows).map((_, i) =>
    getSign(matrix.data, i * matrix.cols, 1, findMaxAbs(getRow(matrix, i))),
  );
}

export function getColumnSigns({ data, cols }: DenseMatrix): Float64Array {
  const maxima = new Float64Array(cols);
  for (let start = 0; start < data.length; start += cols) {
    for (let j = 0; j < cols; j++) {
      const magnitude = Math.abs(data[start + j]);
      if (magnitude > maxima[j]) maxima[j] = magnitude;
    }
  }
  return maxima.map((maxAbs, j) => getSign(data, j, cols, maxAbs));
}
