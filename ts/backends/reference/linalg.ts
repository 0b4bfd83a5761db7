// The numerical primitives in plain TypeScript.
import type { Decomposition, LinearAlgebra } from '../../core/linalg.js';
import {
  type DenseMatrix,
  getElement,
  getRows,
  sliceRows,
  tabulate,
  transpose,
  zeros,
} from '../../core/matrix.js';
import { axpy } from '../../core/small-systems.js';
import { dot, norm, scaleRows } from '../../core/vectors.js';
import {
  mapElements,
  multiplyByTranspose,
  multiplyMatrices,
  reduceRows,
  standardizeMatrix,
} from './dense.js';
import { solveConditionalMeans } from './impute.js';
import { computeEigh, computeRightSvd, computeSvd } from './jacobi.js';
import { createReferenceKernelLinearAlgebra } from './kernel-linalg.js';
import { computeRFactor, orthonormalize } from './qr.js';

function computeMeanDeviation(column: Float64Array, origin: number): number {
  return column.reduce((total, value) => total + (value - origin), 0) / column.length;
}

/** `onSweep` is called before each Jacobi sweep, and may throw to stop the computation. */
export function createReferenceLinearAlgebra(
  onSweep: () => void,
  reportProgress: LinearAlgebra['reportProgress'],
): LinearAlgebra {
  const computeTruncatedSvd = (matrix: DenseMatrix, count: number): Decomposition => {
    const { singularValues, components } = computeRightSvd(matrix, onSweep);
    return {
      singularValues: singularValues.slice(0, count),
      components: sliceRows(components, 0, count),
      solver: 'svd',
      hasScores: false,
    };
  };
  return {
    ...createReferenceKernelLinearAlgebra(onSweep),
    allocate: zeros,
    reportProgress,
    orthonormalize,
    solveConditionalMeans,
    withAllocationScope: (task) => task(),
    allFinite: (values) => values.every(Number.isFinite),
    gatherRows: (matrix, indices) =>
      tabulate(indices.length, matrix.cols, (i, j) => getElement(matrix, indices[i], j)),

    computeColumnStatistics(matrix, center) {
      const columns = transpose(matrix);
      const mean = reduceRows(columns, (column) =>
        center ? column[0] + computeMeanDeviation(column, column[0]) : 0,
      );
      const meanRemainder = reduceRows(columns, (column, j) =>
        center ? computeMeanDeviation(column, mean[j]) : 0,
      );
      const centered = mapElements(columns, (value, j) => value - mean[j] - meanRemainder[j]);
      return { mean, meanRemainder, norm: reduceRows(centered, norm) };
    },

    decompose: (data, count) => computeTruncatedSvd(standardizeMatrix(data), count),

    decomposeSparse(data, count) {
      const rows = standardizeMatrix(data);
      const { weights } = data.matrix;
      return computeTruncatedSvd(weights ? scaleRows(rows, weights.data.map(Math.sqrt)) : rows, count);
    },

    updateQrFactor: (data, factor) =>
      computeRFactor(
        [...getRows(factor).map((row) => row.slice()), ...getRows(standardizeMatrix(data))],
        factor.cols,
      ),

    multiplyTransposed: (data, coefficients) =>
      multiplyMatrices(transpose(coefficients), standardizeMatrix(data)),

    project: (data, components, out) =>
      out.data.set(multiplyByTranspose(standardizeMatrix(data), components).data),

    reconstruct(scores, basis, mean, out) {
      out.data.set(mapElements(multiplyMatrices(scores, basis), (value, _, j) => value + mean[j]).data);
      return out.data.every(Number.isFinite);
    },

    computeSquaredResiduals(data, components, out) {
      const rows = standardizeMatrix(data);
      const projections = multiplyMatrices(multiplyByTranspose(rows, components), components);
      axpy(-1, projections.data, rows.data);
      out.data.set(reduceRows(rows, (residual) => dot(residual, residual)));
    },

    eigh(symmetric, count = symmetric.rows) {
      const { values, vectors } = computeEigh(symmetric, onSweep);
      return { values, vectors: sliceRows(vectors, 0, count) };
    },

    svd: (matrix) => computeSvd(matrix, onSweep),
  };
}
