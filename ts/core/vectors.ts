import { type DenseMatrix, getRow } from './matrix.js';

export function findMaxAbs(values: Float64Array): number {
  let maxAbs = 0;
  for (let i = 0, { length } = values; i < length; i++) {
    const magnitude = Math.abs(values[i]);
    if (magnitude > maxAbs) maxAbs = magnitude;
  }
  return maxAbs;
}

/** The power of two that brings `magnitude` near 1, so that scaling by it is exact. */
export function getPowerOfTwoScale(magnitude: number): number {
  return magnitude === 0 ? 1 : 2 ** Math.max(-1000, Math.min(1000, -Math.round(Math.log2(magnitude))));
}

/** The 2-norm, scaled to avoid intermediate overflow and underflow (xNRM2). */
export function norm(values: Float64Array): number {
  const factor = getPowerOfTwoScale(findMaxAbs(values));
  let sumOfSquares = 0;
  for (let i = 0; i < values.length; i++) sumOfSquares += (values[i] * factor) ** 2;
  return Math.sqrt(sumOfSquares) / factor;
}

export function sum(values: Float64Array): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

export function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

export function cumulativeSum(values: Float64Array): Float64Array {
  let total = 0;
  return values.map((value) => (total += value));
}

/** xSCAL. Here and in `scaleColumns`, adding zero turns −0 into 0. */
export function scaleVector(
  values: Float64Array,
  factor: number,
  out = values,
  start = 0,
  end = values.length,
): void {
  for (let i = start; i < end; i++) out[i] = values[i] * factor + 0;
}

export function scaleRows(matrix: DenseMatrix, factors: Float64Array, out = matrix): DenseMatrix {
  const { data, rows, cols } = matrix;
  for (let i = 0; i < rows; i++) {
    if (factors[i] !== 1 || out !== matrix) scaleVector(data, factors[i], out.data, i * cols, (i + 1) * cols);
  }
  return out;
}

export function scaleColumns(matrix: DenseMatrix, factors: Float64Array, out = matrix): DenseMatrix {
  const { data, cols } = matrix;
  const scaled = out.data;
  for (let start = 0; start < data.length; start += cols) {
    for (let j = 0; j < cols; j++) scaled[start + j] = data[start + j] * factors[j] + 0;
  }
  return out;
}

export function createFilledVector(length: number, value: number): Float64Array {
  return new Float64Array(length).fill(value);
}

export function createIndexRange(length: number): Uint32Array {
  return new Uint32Array(length).map((_, index) => index);
}

/** Divides each row by its 2-norm, in place. A row of zeros has no direction, and stays zero. */
export function normalizeRows(matrix: DenseMatrix): DenseMatrix {
  for (let i = 0; i < matrix.rows; i++) {
    const row = getRow(matrix, i);
    const rowNorm = norm(row) || 1;
    for (let j = 0; j < row.length; j++) row[j] /= rowNorm;
  }
  return matrix;
}
