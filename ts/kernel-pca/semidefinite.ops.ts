// Tests a centered kernel matrix for semidefiniteness by a shifted Cholesky factorization. It takes at most n³/3 flops
// in GEMM, where Lanczos would need hundreds of steps to resolve a small negative eigenvalue next to many near zero.
import type { LinearAlgebra } from '../core/linalg.js';
import { type DenseMatrix, getRow, getRows, sliceRows } from '../core/matrix.js';
import { withIdentityStandardization } from '../core/standardization.js';
import { scaleRows, sum } from '../core/vectors.js';

/**
 * The shifts to try, as fractions of the tolerance. With the first, the Schur complement of a matrix of low rank
 * vanishes after a few blocks. The second decides any matrix.
 */
const RELATIVE_SHIFTS = [1e-3, 1];

/** Whether no eigenvalue is below `−tolerance`, once `matrix` is centered by its column `means`. */
export function isSemidefinite(
  linalg: LinearAlgebra,
  matrix: DenseMatrix,
  means: Float64Array,
  tolerance: number,
): boolean {
  // In units of the tolerance, sums of squares neither overflow nor underflow.
  const scaleFactor = Math.min(1 / tolerance, Number.MAX_VALUE);
  return RELATIVE_SHIFTS.some((shift) =>
    linalg.withAllocationScope(() => {
      const blockRows = centerLowerTriangle(linalg, matrix, means, scaleFactor);
      for (;;) {
        const schurNorm = linalg.withAllocationScope(() => eliminateBlock(linalg, blockRows, shift));
        if (schurNorm === undefined) return false;
        if (schurNorm <= 1) return true;
        blockRows.shift();
      }
    }),
  );
}

/** The lower triangle of the centered matrix times `scaleFactor`, as block rows that each end with a diagonal block. */
function centerLowerTriangle(
  linalg: LinearAlgebra,
  { rows, data }: DenseMatrix,
  means: Float64Array,
  scaleFactor: number,
): DenseMatrix[] {
  // Balances the eigendecompositions of the pivot blocks against the subtractions in JavaScript.
  const blockSize = 8 * Math.ceil(Math.sqrt(rows) / 3);
  const grandMean = sum(means) / rows;
  const blockRows: DenseMatrix[] = [];
  for (let start = 0; start < rows; start += blockSize) {
    const end = Math.min(start + blockSize, rows);
    const blockRow = linalg.allocate(end - start, end);
    getRows(blockRow).forEach((row, index) => {
      const i = start + index;
      const offset = means[i] - grandMean;
      for (let j = 0; j < end; j++) row[j] = (data[i * rows + j] - means[j] - offset) * scaleFactor;
    });
    blockRows.push(blockRow);
  }
  return blockRows;
}

/**
 * One step of right-looking block Cholesky (xPOTRF), with an eigendecomposition of the pivot block in place of its
 * triangular factor. Returns a bound on the Frobenius norm of the Schur complement, which overwrites the later
 * `blockRows`, or `undefined` if the pivot block plus `shift · I` is not positive definite.
 */
function eliminateBlock(
  linalg: LinearAlgebra,
  blockRows: readonly DenseMatrix[],
  shift: number,
): number | undefined {
  const { rows: width, cols: end } = blockRows[0];
  const start = end - width;
  const rows = blockRows.flatMap(getRows);
  const panel = linalg.allocate(rows.length, width);
  rows.forEach((row, i) => panel.data.set(row.subarray(start, end), i * width));
  const { values, vectors } = linalg.eigh(sliceRows(panel, 0, width));
  if (!(values[width - 1] + shift > 0)) return undefined;
  scaleRows(
    vectors,
    values.map((value) => 1 / Math.sqrt(value + shift)),
  );
  const factor = linalg.allocate(panel.rows, width);
  linalg.project(withIdentityStandardization(panel), vectors, factor);
  const buffer = linalg.allocate(width, panel.rows).data;
  let sumOfSquares = 0;
  for (const { rows: height, cols } of blockRows.slice(1)) {
    const top = cols - height - start;
    const update = sliceRows({ rows: height, cols: cols - end, data: buffer }, 0, height);
    linalg.project(
      withIdentityStandardization(sliceRows(factor, top, top + height)),
      sliceRows(factor, width, top + height),
      update,
    );
    for (let i = 0; i < height; i++)
      sumOfSquares += subtractVector(rows[top + i].subarray(end), getRow(update, i));
  }
  return Math.sqrt(2 * sumOfSquares);
}

/** `target −= source`. Returns the squared norm of the result. */
function subtractVector(target: Float64Array, source: Float64Array): number {
  let sumOfSquares = 0;
  for (let i = 0, { length } = source; i < length; i++) {
    const difference = (target[i] -= source[i]);
    sumOfSquares += difference * difference;
  }
  return sumOfSquares;
}
