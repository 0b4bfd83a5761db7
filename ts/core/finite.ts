import { createInvalidElementError, ScreeError } from './errors.js';
import type { LinearAlgebra } from './linalg.js';
import type { RowSlice } from './matrix.js';

export function createOverflowError(): ScreeError {
  return new ScreeError(
    'OVERFLOW',
    'The result is too large for a 64-bit float. Divide the data by a constant.',
  );
}

/** The error for a non-finite result. It names the first non-finite element of the input, or else reports overflow. */
export function createNonFiniteError({ data, cols, firstRow = 0 }: RowSlice): ScreeError {
  const index = data.findIndex((value) => !Number.isFinite(value));
  return index < 0
    ? createOverflowError()
    : createInvalidElementError(data[index], firstRow + Math.floor(index / cols), index % cols);
}

/** NaN and Infinity propagate, so this checks `result`, which is usually smaller than `input`. */
export function requireFinite(linalg: LinearAlgebra, result: Float64Array, input: RowSlice): void {
  if (!linalg.allFinite(result)) throw createNonFiniteError(input);
}
