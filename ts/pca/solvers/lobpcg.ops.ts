// The steps of LOBPCG for rows that are read in passes. The Rayleigh–Ritz step uses QR and an SVD, so that the
// Gram matrix is never formed.
import type { LinearAlgebra, SolverOptions } from '../../core/linalg.js';
import { countElements, type DenseMatrix, getRow, type Shape, sliceRows } from '../../core/matrix.js';
import { type Cost, defineOperation } from '../../core/operation.js';
import { withIdentityStandardization, withStandardization } from '../../core/standardization.js';
import { getAdditionError } from '../../core/summation.js';
import { getEigenpairTolerances } from '../../core/tolerances.js';
import { norm, scaleRows } from '../../core/vectors.js';
import {
  countStoredElements,
  getObservedMatrix,
  type Observations,
} from '../../statistics/column-statistics.ops.js';
import type { FitStatistics } from '../../statistics/fit-statistics.ops.js';
import { buildModelState, type PcaState, type SolvedSpectrum } from '../spectrum.ops.js';

/** An orthonormal basis B, and the sums of one pass over the rows: one row of numbers, which starts as zeros. */
export interface PassMatrices {
  readonly basis: DenseMatrix;
  readonly accumulator: DenseMatrix;
}

export function getAccumulatorLength({ rows, cols }: Shape): number {
  return rows * (rows + 2 * cols);
}

interface PassSums {
  /** The R factor of `A · Bᵀ`, for the weighted, standardized data A. */
  readonly qrFactor: DenseMatrix;
  /** `B · Aᵀ · A` */
  readonly products: DenseMatrix;
  /** The rounding error of `products`, which is added with the next block. */
  readonly compensation: Float64Array;
}

function getPassSums({ basis: { rows, cols }, accumulator: { data } }: PassMatrices): PassSums {
  return {
    qrFactor: { rows, cols: rows, data: data.subarray(0, rows * rows) },
    products: { rows, cols, data: data.subarray(rows * rows, rows * (rows + cols)) },
    compensation: data.subarray(rows * (rows + cols)),
  };
}

export function estimateRitzCost(blockSize: number, cols: number): Cost {
  return { flopCount: 100 * blockSize * blockSize * cols, workspaceLength: 3 * blockSize * cols };
}

/** An orthonormal basis that starts with the rows of `start`, if given, and continues with random ones. */
export const createInitialBasisOperation = defineOperation({
  name: 'createInitialBasis',
  run(
    linalg,
    { start }: { start?: DenseMatrix | undefined },
    { rows, cols, seed }: Shape & { seed: number },
  ): DenseMatrix {
    const basis = linalg.allocate(rows, cols);
    basis.data.fill(0);
    if (start) basis.data.set(start.data);
    linalg.orthonormalize(basis, seed);
    return basis;
  },
  estimateCost: (_, { rows, cols }) => estimateRitzCost(rows, cols),
});

/** Adds one block of `rowCount` rows to `accumulator`, in place. That can be as large as the block, so it is not copied. */
export const accumulateBlockOperation = defineOperation({
  name: 'accumulateBlock',
  run(
    linalg,
    inputs: Observations & PassMatrices,
    { statistics }: { statistics: FitStatistics; rowCount: number },
  ): DenseMatrix {
    const data = withStandardization(getObservedMatrix(inputs), statistics, statistics.scaleFactor);
    const { qrFactor, products, compensation } = getPassSums(inputs);
    const scores = linalg.allocate(data.matrix.rows, inputs.basis.rows);
    const rootWeights = inputs.weights?.data.map(Math.sqrt);
    linalg.project(data, inputs.basis, scores);
    if (rootWeights) scaleRows(scores, rootWeights);
    qrFactor.data.set(linalg.updateQrFactor(withIdentityStandardization(scores), qrFactor, false).data);
    if (rootWeights) scaleRows(scores, rootWeights);
    const terms = linalg.multiplyTransposed(data, scores).data;
    const totals = products.data;
    for (let i = 0; i < totals.length; i++) {
      const previous = totals[i];
      const term = terms[i] + compensation[i];
      totals[i] = previous + term;
      compensation[i] = getAdditionError(previous, term, totals[i]);
    }
    return inputs.accumulator;
  },
  estimateCost: (inputs, { rowCount }) => ({
    flopCount: 8 * countStoredElements(inputs) * inputs.basis.rows,
    workspaceLength: countElements(inputs.basis) + rowCount * inputs.basis.rows,
  }),
});

/**
 * Errors of a singular value, relative to σ₁, that are accepted however small the value is. The first is the target.
 * The second, still within the contract, applies once rounding error has stopped the residual from falling.
 */
const ERROR_FLOOR = 2e-14;
const STAGNANT_ERROR_FLOOR = 8e-14;

interface RitzParameters extends SolverOptions {
  readonly count: number;
  readonly blockSize: number;
  readonly isStagnant: boolean;
}

export interface RitzUpdate {
  readonly basis: DenseMatrix;
  readonly singularValues: Float64Array;
  /** The largest ratio of a residual to its tolerance. At 1 or below, `basis` holds the converged components. */
  readonly residualRatio: number;
}

export const updateRitzBasisOperation = defineOperation({
  name: 'updateRitzBasis',
  run: updateRitzBasis,
  estimateCost: ({ basis }, { blockSize }) => estimateRitzCost(blockSize, basis.cols),
});

/**
 * The Rayleigh–Ritz step. The next basis is the leading `blockSize` Ritz vectors, their residuals and their search
 * directions, unless the first `count` have converged.
 */
function updateRitzBasis(
  linalg: LinearAlgebra,
  matrices: PassMatrices,
  { count, blockSize, tol, seed, isStagnant }: RitzParameters,
): RitzUpdate {
  const { basis } = matrices;
  const { qrFactor, products } = getPassSums(matrices);
  const { singularValues, vt } = linalg.svd(qrFactor);
  const next = linalg.allocate(Math.min(basis.rows + blockSize, 3 * blockSize), basis.cols);
  const [vectors, residuals, directions] = [0, 1, 2].map((block) =>
    sliceRows(next, block * blockSize, (block + 1) * blockSize),
  );
  const origin = new Float64Array(basis.cols);
  const coefficients = sliceRows(vt, 0, blockSize);
  linalg.reconstruct(coefficients, products, origin, residuals);
  // The residual is the part of a product that is orthogonal to the basis.
  const projections = linalg.allocate(blockSize, basis.rows);
  linalg.project(withIdentityStandardization(residuals), basis, projections);
  linalg.reconstruct(projections, basis, origin, vectors);
  for (let i = 0; i < residuals.data.length; i++) residuals.data[i] -= vectors.data[i];
  linalg.reconstruct(coefficients, basis, origin, vectors);

  // Some eigenvalue lies within the residual r of each Ritz value σ², so σ has an error of at most min(r / σ, √r).
  const tolerances = getEigenpairTolerances(tol);
  const relativeError = Math.min(tolerances.residual, tolerances.value);
  const floor = (isStagnant ? STAGNANT_ERROR_FLOOR : ERROR_FLOOR) * singularValues[0];
  const leadingValues = singularValues.subarray(0, count);
  const residualRatio = leadingValues.reduce((max, value, i) => {
    const tolerance = Math.max(relativeError * value ** 2, floor * value, floor ** 2, Number.MIN_VALUE);
    return Math.max(max, norm(getRow(residuals, i)) / tolerance);
  }, 0);
  if (residualRatio <= 1)
    return { basis: sliceRows(next, 0, count), singularValues: leadingValues, residualRatio };
  if (basis.rows > blockSize) {
    for (let i = 0; i < blockSize; i++) getRow(coefficients, i).fill(0, 0, blockSize);
    linalg.reconstruct(coefficients, basis, origin, directions);
  }
  linalg.orthonormalize(next, seed);
  return { basis: next, singularValues, residualRatio };
}

/** Builds the model from converged components, whose count is final. */
export const buildModelOperation = defineOperation({
  name: 'buildModel',
  run(
    _,
    { components }: { components: DenseMatrix },
    {
      statistics,
      singularValues,
      residualNorm,
      epsilon,
    }: {
      statistics: FitStatistics;
      singularValues: Float64Array;
      residualNorm: number;
      epsilon: number | undefined;
    },
  ): PcaState {
    const spectrum: SolvedSpectrum = {
      statistics,
      singularValues,
      components,
      solver: 'iterative',
      computeResidualNorm: () => residualNorm,
    };
    return buildModelState(spectrum, { nComponents: components.rows, epsilon }).state;
  },
  estimateCost: ({ components }) => ({ flopCount: 100 * countElements(components), workspaceLength: 0 }),
});
