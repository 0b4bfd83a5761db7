// The option `missing`, as it applies before any job runs.
import type { Call } from '../core/call.js';
import { createInvalidElementError } from '../core/errors.js';
import { type Batch, getFlatData, type MatrixReader, selectRows } from '../core/matrix-reader.js';
import { findIndices, forEachChunk } from '../core/yield.js';
import type { Missing } from './options.js';

/** The index of the first non-finite value from `start` on, or the length if there is none. */
function findNonFinite(values: Float64Array, start: number): number {
  const { length } = values;
  let i = start;
  // A sum is finite only if each of its terms is.
  for (; i + 8 <= length; i += 8) {
    const first = values[i] + values[i + 1] + (values[i + 2] + values[i + 3]);
    const total = first + (values[i + 4] + values[i + 5] + (values[i + 6] + values[i + 7]));
    if (total - total !== 0) break;
  }
  while (i < length && Number.isFinite(values[i])) i++;
  return i;
}

/** The indices of the rows with no missing value. It rejects an infinite element, and under `'error'` a missing one. */
export async function findCompleteRows(
  call: Call,
  reader: MatrixReader,
  missing: Missing,
): Promise<Uint32Array> {
  const { rows, cols } = reader;
  const isIncomplete = new Uint8Array(rows);
  let buffer: Float64Array | undefined;
  const readChunk = (start: number, end: number): Float64Array => {
    const flat = getFlatData(reader);
    if (flat) return flat.subarray(start, end);
    const chunk = (buffer ??= new Float64Array(end - start)).subarray(0, end - start);
    reader.read(start, chunk);
    return chunk;
  };
  // A sparse matrix has no missing values, and its reader rejects a stored NaN.
  await forEachChunk(reader.packed ? 0 : rows * cols, (start, end) => {
    call.throwIfStopped();
    const chunk = readChunk(start, end);
    for (let i = findNonFinite(chunk, 0); i < chunk.length; i = findNonFinite(chunk, i + 1)) {
      const row = Math.floor((start + i) / cols);
      if (missing === 'error' || !Number.isNaN(chunk[i]))
        throw createInvalidElementError(chunk[i], row, (start + i) % cols);
      isIncomplete[row] = 1;
    }
  });
  return findIndices(rows, (row) => !isIncomplete[row]);
}

/**
 * Hands `use` the rows that jobs are to see. Under `'drop'` those are the complete ones. Otherwise it calls `use`
 * synchronously with all of them, and the job rejects or imputes the missing values.
 */
export function applyMissingPolicy<T>(
  call: Call,
  batch: Batch,
  missing: Missing | undefined,
  use: (batch: Batch) => Promise<T>,
): Promise<T> {
  if (missing !== 'drop') return use(batch);
  const { data, weights } = batch;
  return findCompleteRows(call, data, missing).then((keptRows) =>
    use({ data: selectRows(data, keptRows), weights: weights && selectRows(weights, keptRows), keptRows }),
  );
}
