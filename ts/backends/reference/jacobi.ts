// The SVD and the symmetric eigendecomposition by one-sided Jacobi rotations (xGESVJ). The method is slow and
// accurate, and shares no algorithm with the crate.
import { ScreeError } from '../../core/errors.js';
import type { LinearAlgebra, TruncatedSvd } from '../../core/linalg.js';
import { type DenseMatrix, getRows, tabulate, transpose } from '../../core/matrix.js';
import { dot, findMaxAbs, getPowerOfTwoScale, norm, scaleVector } from '../../core/vectors.js';
import { mapElements, multiplyByTranspose } from './dense.js';
import { applyRotation, computeRFactor, projectOut } from './qr.js';

const MAX_SWEEP_COUNT = 80;
/** In a matrix of norm near 1, a row of smaller norm is rounding error. */
const MIN_ROW_NORM = 1e-20;

/** Rotates pairs of `rows` until all are orthogonal, and applies the same rotations to `accumulator`. */
function orthogonalizeRows(rows: Float64Array[], onSweep: () => void, accumulator?: Float64Array[]): void {
  const tolerance = Number.EPSILON * Math.sqrt(rows[0].length);
  for (let sweep = 0; sweep < MAX_SWEEP_COUNT; sweep++) {
    onSweep();
    let hasRotated = false;
    for (let p = 0; p < rows.length; p++) {
      for (let q = p + 1; q < rows.length; q++) {
        // The 2 × 2 Gram matrix of rows p and q.
        const pp = dot(rows[p], rows[p]);
        const qq = dot(rows[q], rows[q]);
        const pq = dot(rows[p], rows[q]);
        if (Math.min(pp, qq) < MIN_ROW_NORM ** 2 || Math.abs(pq) <= tolerance * Math.sqrt(pp * qq)) continue;
        const cotangent = (qq - pp) / (2 * pq);
        const tangent = (cotangent < 0 ? -1 : 1) / (Math.abs(cotangent) + Math.hypot(1, cotangent));
        const cosine = 1 / Math.sqrt(1 + tangent * tangent);
        applyRotation(rows[p], rows[q], cosine, cosine * tangent);
        if (accumulator) applyRotation(accumulator[p], accumulator[q], cosine, cosine * tangent);
        hasRotated = true;
      }
    }
    if (!hasRotated) return;
  }
  throw new ScreeError(
    'NO_CONVERGENCE',
    `The reference did not converge in ${MAX_SWEEP_COUNT} Jacobi sweeps.`,
  );
}

/** A unit vector orthogonal to `basis`, from the coordinate axis that has the smallest projection on it. */
function findOrthogonalVector(basis: Float64Array[], length: number): Float64Array {
  const vector = new Float64Array(length);
  const leverages = vector.map((_, axis) => basis.reduce((total, other) => total + other[axis] ** 2, 0));
  vector[leverages.reduce((best, leverage, axis) => (leverage < leverages[best] ? axis : best), 0)] = 1;
  projectOut(vector, [...basis, ...basis]);
  scaleVector(vector, 1 / norm(vector));
  return vector;
}

/** For a matrix with rows ≤ cols and a norm near 1, which is overwritten. `order` sorts its rotated rows by norm. */
function computeWideSvd(
  matrix: DenseMatrix,
  onSweep: () => void,
  accumulator?: Float64Array[],
): TruncatedSvd & { order: number[] } {
  const rows = getRows(matrix);
  orthogonalizeRows(rows, onSweep, accumulator);
  const norms = rows.map(norm);
  const order = [...rows.keys()].sort((a, b) => norms[b] - norms[a]);
  const basis: Float64Array[] = [];
  for (const index of order) {
    basis.push(
      norms[index] < 2 * MIN_ROW_NORM
        ? findOrthogonalVector(basis, matrix.cols)
        : rows[index].map((value) => value / norms[index]),
    );
  }
  return {
    singularValues: Float64Array.from(order, (index) => norms[index]),
    components: mapElements(matrix, (_, i, j) => basis[i][j]),
    order,
  };
}

/** The R factor by a binary reduction tree (TSQR), which limits the rotations, and so the error, of each element. */
function computeTallRFactor(rows: Float64Array[], cols: number): DenseMatrix {
  if (rows.length <= 4 * cols + 64) return computeRFactor(rows, cols);
  const middle = rows.length >> 1;
  const halves = [rows.slice(0, middle), rows.slice(middle)];
  return computeRFactor(
    halves.flatMap((half) => getRows(computeTallRFactor(half, cols))),
    cols,
  );
}

/** The singular values and right singular vectors of a matrix with a norm near 1, which is overwritten. */
export function computeRightSvd(matrix: DenseMatrix, onSweep: () => void): TruncatedSvd {
  const { rows, cols } = matrix;
  return computeWideSvd(rows > cols ? computeTallRFactor(getRows(matrix), cols) : matrix, onSweep);
}

export function computeSvd(matrix: DenseMatrix, onSweep: () => void): ReturnType<LinearAlgebra['svd']> {
  const { rows, cols, data } = matrix;
  if (rows > cols) {
    const { u, singularValues, vt } = computeSvd(transpose(matrix), onSweep);
    return { u: transpose(vt), singularValues, vt: transpose(u) };
  }
  const scaleFactor = getPowerOfTwoScale(findMaxAbs(data));
  const scaled = mapElements(matrix, (value) => value * scaleFactor);
  const rotations = getRows(tabulate(rows, rows, (i, j) => Number(i === j)));
  const { singularValues, components, order } = computeWideSvd(scaled, onSweep, rotations);
  return {
    u: tabulate(rows, rows, (i, j) => rotations[order[j]][i]),
    singularValues: singularValues.map((value) => value / scaleFactor),
    vt: components,
  };
}

/** Shifts the matrix to be positive definite, so that its singular vectors are its eigenvectors. */
export function computeEigh(symmetric: DenseMatrix, onSweep: () => void): ReturnType<LinearAlgebra['eigh']> {
  const scaleFactor = getPowerOfTwoScale(findMaxAbs(symmetric.data));
  const scaled = mapElements(symmetric, (value) => value * scaleFactor);
  const shift = 1.25 * norm(scaled.data);
  const shifted = mapElements(scaled, (value, i, j) => value + (i === j ? shift : 0));
  const { components } = computeWideSvd(shifted, onSweep);
  const products = getRows(multiplyByTranspose(components, scaled));
  // The Rayleigh quotient does not have the rounding error of the shift.
  const pairs = getRows(components)
    .map((vector, i) => ({ vector, value: dot(vector, products[i]) / scaleFactor }))
    .sort((a, b) => b.value - a.value);
  return {
    values: Float64Array.from(pairs, (pair) => pair.value),
    vectors: mapElements(components, (_, i, j) => pairs[i].vector[j]),
  };
}
