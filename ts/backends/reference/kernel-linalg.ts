// The kernel primitives, on whole kernel matrices and by dense eigendecomposition.
import {
  createKernelOverflowError,
  createSingularRidgeError,
  type KernelFunction,
  type KernelLinearAlgebra,
} from '../../core/kernel-linalg.js';
import { type DenseMatrix, sliceRows, transpose } from '../../core/matrix.js';
import { KERNEL_EIGENVALUE_ABSOLUTE_ERROR } from '../../core/tolerances.js';
import { dot, findMaxAbs, sum } from '../../core/vectors.js';
import {
  mapElements,
  multiplyByTranspose,
  multiplyMatrices,
  reduceRows,
  standardizeMatrix,
} from './dense.js';
import { computeEigh } from './jacobi.js';

const METRICS: Record<KernelFunction['metric'], typeof dot> = {
  dot,
  squaredDistance: (a, b) => a.reduce((total, value, i) => total + (value - b[i]) ** 2, 0),
  manhattanDistance: (a, b) => a.reduce((total, value, i) => total + Math.abs(value - b[i]), 0),
};

function evaluateKernel(
  { metric, elementwise, gamma, coef0, degree }: KernelFunction,
  a: Float64Array,
  b: Float64Array,
): number {
  const x = METRICS[metric](a, b);
  if (elementwise === 'identity') return x;
  if (elementwise === 'exp') return Math.exp(-gamma * x);
  return elementwise === 'tanh' ? Math.tanh(gamma * x + coef0) : (gamma * x + coef0) ** degree;
}

function computeKernelValues(kernel: KernelFunction, left: DenseMatrix, right = left): DenseMatrix {
  const matrix = multiplyByTranspose(left, right, (a, b) => evaluateKernel(kernel, a, b));
  if (Number.isFinite(findMaxAbs(matrix.data) * matrix.data.length + sum(matrix.data))) return matrix;
  throw createKernelOverflowError();
}

function computeColumnMeans(matrix: DenseMatrix): Float64Array {
  return reduceRows(transpose(matrix), (column) => sum(column) / matrix.rows);
}

function subtractRow(matrix: DenseMatrix, row = computeColumnMeans(matrix)): DenseMatrix {
  return mapElements(matrix, (value, _, j) => value - row[j]);
}

/** The second pass removes the rounding error of the first means. */
function centerColumns(matrix: DenseMatrix): DenseMatrix {
  return subtractRow(subtractRow(matrix));
}

export function createReferenceKernelLinearAlgebra(onSweep: () => void): KernelLinearAlgebra {
  /** The Nyström feature map Λ^(−1/2) · Vᵀ of the landmarks' kernel matrix. Rows beyond its numerical rank are 0. */
  const computeFeatureMap = (kernel: KernelFunction, landmarks: DenseMatrix): DenseMatrix => {
    const { values, vectors } = computeEigh(computeKernelValues(kernel, landmarks), onSweep);
    return mapElements(vectors, (value, i) =>
      values[i] > KERNEL_EIGENVALUE_ABSOLUTE_ERROR * values[0] ? value / Math.sqrt(values[i]) : 0,
    );
  };

  /** `rhs · (symmetric + alpha · I)⁻¹` */
  const solveShifted = (rhs: DenseMatrix, symmetric: DenseMatrix, alpha: number): DenseMatrix => {
    const { values, vectors } = computeEigh(symmetric, onSweep);
    if (!(values.at(-1)! + alpha > 0)) throw createSingularRidgeError();
    return multiplyMatrices(
      mapElements(multiplyByTranspose(rhs, vectors), (value, _, j) => value / (values[j] + alpha)),
      vectors,
    );
  };

  return {
    decomposeKernel(kernel, data, landmarks, count) {
      const rows = standardizeMatrix(data);
      const support = standardizeMatrix(data, landmarks);
      const matrix = kernel ? computeKernelValues(kernel, rows, support) : rows;
      const means = computeColumnMeans(matrix);
      const diagonal = reduceRows(rows, (row, i) => (kernel ? evaluateKernel(kernel, row, row) : row[i]));
      const noise = 2 * rows.rows * Number.EPSILON * Math.max(findMaxAbs(matrix.data), findMaxAbs(diagonal));
      const featureMap = landmarks && computeFeatureMap(kernel!, support);
      const features = featureMap && multiplyByTranspose(featureMap, centerColumns(matrix));
      const { values, vectors } = computeEigh(
        features ? multiplyByTranspose(features, features) : centerColumns(transpose(centerColumns(matrix))),
        onSweep,
      );
      const spectrum = {
        values: values.slice(0, count),
        vectors: sliceRows(vectors, 0, count),
        means,
        noise,
        solver: 'eigen',
        trace: sum(diagonal) - sum(means),
        minValue: values.at(-1)!,
        negativeSum: sum(values.map((value) => Math.max(0, -value))),
      } as const;
      if (!featureMap) return spectrum;
      const meanFeatures = reduceRows(featureMap, (row) => dot(row, means));
      return {
        ...spectrum,
        vectors: multiplyMatrices(spectrum.vectors, featureMap),
        trace: sum(diagonal) - rows.rows * dot(meanFeatures, meanFeatures),
        minValue: 0,
        negativeSum: 0,
      };
    },

    computeKernelMatrix: (kernel, data) => computeKernelValues(kernel, standardizeMatrix(data)),

    evaluateExpansion(kernel, data, { support, shift, coefficients }, out) {
      const values = computeKernelValues(kernel, standardizeMatrix(data), standardizeMatrix(data, support));
      out.data.set(multiplyByTranspose(shift ? subtractRow(values, shift) : values, coefficients).data);
    },

    solveKernelRidge(kernel, data, landmarks, targets, alpha) {
      const rhs = transpose(standardizeMatrix(targets));
      const matrix = computeKernelValues(kernel, data, landmarks);
      if (!landmarks) return solveShifted(rhs, matrix, alpha);
      const featureMap = computeFeatureMap(kernel, landmarks);
      const features = multiplyByTranspose(featureMap, matrix);
      return multiplyMatrices(
        solveShifted(multiplyByTranspose(rhs, features), multiplyByTranspose(features, features), alpha),
        featureMap,
      );
    },
  };
}
