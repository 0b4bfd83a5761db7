import { ScreeError } from '../core/errors.js';
import { requireFinite } from '../core/finite.js';
import type { LinearAlgebra } from '../core/linalg.js';
import { countElements, type DenseMatrix } from '../core/matrix.js';
import { defineOperation, estimateEighCost, estimateEighFlops } from '../core/operation.js';
import { INPUT_ERROR_TOLERANCE } from '../core/tolerances.js';
import { findMaxAbs, scaleColumns, scaleRows } from '../core/vectors.js';
import { getRowSigns } from '../model/signs.ops.js';

/** Blocks of this many rows keep the transposed elements in cache. */
const BLOCK_SIZE = 16;

/** Returns (A + Aᵀ) / 2. An asymmetry beyond rounding error is `INVALID_INPUT`. */
export function symmetrize(linalg: LinearAlgebra, matrix: DenseMatrix): DenseMatrix {
  requireFinite(linalg, matrix.data, matrix);
  const { rows: size, data } = matrix;
  const tolerance = INPUT_ERROR_TOLERANCE * findMaxAbs(data);
  const result = linalg.allocate(size, size);
  const averaged = result.data;
  for (let blockStart = 0; blockStart < size; blockStart += BLOCK_SIZE) {
    const blockEnd = Math.min(blockStart + BLOCK_SIZE, size);
    for (let j = 0; j < blockEnd; j++) {
      for (let i = Math.max(blockStart, j); i < blockEnd; i++) {
        const lower = data[i * size + j];
        const upper = data[j * size + i];
        if (Math.abs(upper - lower) > tolerance) {
          const elements = `row ${i}, column ${j} is ${lower} and row ${j}, column ${i} is ${upper}`;
          throw new ScreeError('INVALID_INPUT', `The matrix must be symmetric, but ${elements}.`);
        }
        averaged[i * size + j] = averaged[j * size + i] = lower + (upper - lower) / 2;
      }
    }
  }
  return result;
}

function computeEigh(
  linalg: LinearAlgebra,
  { data }: { data: DenseMatrix },
): ReturnType<LinearAlgebra['eigh']> {
  const { values, vectors } = linalg.eigh(symmetrize(linalg, data));
  requireFinite(linalg, values, data);
  return { values, vectors: scaleRows(vectors, getRowSigns(vectors)) };
}

function computeSvd(
  linalg: LinearAlgebra,
  { data }: { data: DenseMatrix },
): ReturnType<LinearAlgebra['svd']> {
  requireFinite(linalg, data.data, data);
  const { u, singularValues, vt } = linalg.svd(data);
  requireFinite(linalg, singularValues, data);
  const signs = getRowSigns(vt);
  return { u: scaleColumns(u, signs), singularValues, vt: scaleRows(vt, signs) };
}

export const eighOperation = defineOperation({
  name: 'eigh',
  run: computeEigh,
  estimateCost: ({ data }) => estimateEighCost(data),
});

export const svdOperation = defineOperation({
  name: 'svd',
  run: computeSvd,
  estimateCost({ data }) {
    const rank = Math.min(data.rows, data.cols);
    return {
      flopCount: 8 * countElements(data) * rank + 2 * estimateEighFlops(rank),
      workspaceLength: 3 * countElements(data) + 3 * rank * rank,
    };
  },
});
