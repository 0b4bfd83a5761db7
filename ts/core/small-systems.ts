// Linear systems that are too small to amortize a call into the crate.
import { dot } from './vectors.js';

/** `target += alpha · source` (xAXPY) */
export function axpy(alpha: number, source: Float64Array, target: Float64Array): Float64Array {
  for (let i = 0; i < target.length; i++) target[i] += alpha * source[i];
  return target;
}

/**
 * Overwrites `rhs` with `matrix⁻¹ · rhs`, and the lower triangle with its Cholesky factor (xPOSV). Returns the
 * smallest pivot.
 */
export function solveCholesky(matrix: Float64Array, size: number, rhs: Float64Array): number {
  let minPivot = Infinity;
  for (let i = 0; i < size; i++) {
    let residual = rhs[i];
    let pivot = matrix[i * size + i];
    for (let j = 0; j < i; j++) {
      let element = matrix[i * size + j];
      for (let k = 0; k < j; k++) element -= matrix[i * size + k] * matrix[j * size + k];
      // The diagonal holds reciprocals.
      element *= matrix[j * size + j];
      matrix[i * size + j] = element;
      pivot -= element * element;
      residual -= element * rhs[j];
    }
    if (pivot < minPivot) minPivot = pivot;
    matrix[i * size + i] = 1 / Math.sqrt(pivot);
    rhs[i] = residual * matrix[i * size + i];
  }
  for (let i = size - 1; i >= 0; i--) {
    const solved = (rhs[i] *= matrix[i * size + i]);
    for (let j = 0; j < i; j++) rhs[j] -= matrix[i * size + j] * solved;
  }
  return minPivot;
}

/** Minimizes ‖Σ xⱼ · vectors[j] − target‖ by modified Gram–Schmidt QR. Overwrites both arguments. */
export function solveLeastSquares(vectors: Float64Array[], target: Float64Array): Float64Array {
  // The rows of the unit upper triangular factor past the diagonal, each followed by its right-hand side.
  const upperRows = vectors.map((vector, i) => {
    const squaredNorm = dot(vector, vector);
    return [...vectors.slice(i + 1), target].map((other) => {
      const coefficient = dot(vector, other) / squaredNorm;
      axpy(-coefficient, vector, other);
      return coefficient;
    });
  });
  const solution = Float64Array.from(upperRows, (row) => row.pop()!);
  for (let i = vectors.length - 1; i >= 0; i--)
    upperRows[i].forEach((coefficient, j) => (solution[i] -= coefficient * solution[i + 1 + j]));
  return solution;
}
