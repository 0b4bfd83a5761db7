// QR factorizations by Givens rotations and by Gram–Schmidt.
import { type DenseMatrix, getRow, getRows, zeros } from '../../core/matrix.js';
import { createRandomGenerator } from '../../core/random.js';
import { axpy } from '../../core/small-systems.js';
import { dot, norm } from '../../core/vectors.js';

/** In a matrix of norm near 1, a smaller element is dropped, since its rotation could underflow. */
const MIN_ROTATED_ELEMENT = 1e-40;

/** Applies a plane rotation to the vectors `a` and `b` (xROT, with the sine negated). */
export function applyRotation(a: Float64Array, b: Float64Array, cosine: number, sine: number): void {
  for (let i = 0; i < a.length; i++) {
    const first = a[i];
    a[i] = cosine * first - sine * b[i];
    b[i] = sine * first + cosine * b[i];
  }
}

/** The square R factor of `rows`, by Givens rotations. It overwrites `rows`. */
export function computeRFactor(rows: readonly Float64Array[], cols: number): DenseMatrix {
  const factor = zeros(cols, cols);
  for (const row of rows) {
    for (let j = 0; j < cols; j++) {
      if (Math.abs(row[j]) < MIN_ROTATED_ELEMENT) continue;
      const pivotRow = getRow(factor, j).subarray(j);
      const radius = Math.hypot(pivotRow[0], row[j]);
      applyRotation(pivotRow, row.subarray(j), pivotRow[0] / radius, -row[j] / radius);
    }
  }
  return factor;
}

/** One pass of modified Gram–Schmidt: subtracts from `vector` its projection on each unit vector of `basis`. */
export function projectOut(vector: Float64Array, basis: readonly Float64Array[]): void {
  for (const direction of basis) axpy(-dot(vector, direction), direction, vector);
}

export function orthonormalize(matrix: DenseMatrix, seed: number): void {
  const random = createRandomGenerator(seed);
  getRows(matrix).forEach((row, index, rows) => {
    // Cancellation magnifies rounding error, so a row that loses half of its norm is reorthogonalized.
    for (let pass = 0, normRatio = 0; normRatio < 0.5; pass++) {
      if (norm(row) === 0 || pass % 4 === 3) row.set(row.map(() => random() - 0.5));
      const normBefore = norm(row);
      projectOut(row, rows.slice(0, index));
      const normAfter = norm(row);
      if (normAfter > 0) row.set(row.map((value) => value / normAfter));
      normRatio = normAfter / normBefore;
    }
  });
}
