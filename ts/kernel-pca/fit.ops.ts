// Kernel PCA (Schölkopf, Smola and Müller, 1998), exact or by the Nyström approximation.
import { createKernelOverflowError, createSingularRidgeError } from '../core/kernel-linalg.js';
import type { LinearAlgebra, SolverOptions } from '../core/linalg.js';
import { type DenseMatrix, getRow, sliceRows } from '../core/matrix.js';
import { defineOperation, estimateEighFlops } from '../core/operation.js';
import { sampleRows } from '../core/random.js';
import {
  createIdentityStandardization,
  type Scale,
  type Standardized,
  withIdentityStandardization,
  withStandardization,
} from '../core/standardization.js';
import { createFilledVector, scaleColumns, scaleRows } from '../core/vectors.js';
import { symmetrize } from '../decomposition/decomposition.ops.js';
import { getColumnSigns } from '../model/signs.ops.js';
import { computeStandardization } from '../statistics/fit-statistics.ops.js';
import {
  estimateKernelFlops,
  getKernelFunction,
  isProjection,
  type Kernel,
  needsKernelMatrix,
  preprocessRows,
} from './kernels.ops.js';
import {
  computeKernelComponents,
  computeLinearComponents,
  countPositive,
  type KernelComponents,
} from './spectrum.ops.js';
import type { KernelState, Preimage } from './state.js';
import { computeKernelScores } from './transform.ops.js';

export interface KernelFitParameters extends SolverOptions, Omit<Kernel, 'gamma'> {
  /** By default, every component with a positive eigenvalue. */
  readonly nComponents: number | undefined;
  /** The most components that the solver can compute at this size. */
  readonly maxCount: number;
  readonly gamma: number | 'median';
  readonly scale: Scale;
  readonly landmarks: number | undefined;
  /** The ridge penalty of the pre-image, or `undefined` to fit none. */
  readonly alpha: number | undefined;
  readonly withScores: boolean;
}

const MEDIAN_SAMPLE_SIZE = 1000;
/** A blocked transpose of this many rows at a time keeps both matrices in cache. */
const TRANSPOSE_BLOCK_SIZE = 8;

export const fitKernelPcaOperation = defineOperation({
  name: 'fitKernelPca',
  run: fitKernelPca,
  estimateCost({ data: { rows, cols } }, { kernel, landmarks = rows, nComponents, alpha }) {
    const size = needsKernelMatrix(kernel) ? landmarks : Math.min(rows, cols);
    const inverseSize = alpha === undefined ? 0 : landmarks;
    const maxSize = Math.max(size, inverseSize);
    return {
      flopCount: estimateKernelFlops(rows * maxSize, cols + maxSize) + estimateEighFlops(maxSize),
      workspaceLength:
        (nComponents === undefined ? 5 * size * size : (rows + 4 * size) * Math.ceil(nComponents)) +
        inverseSize ** 2,
    };
  },
});

function fitKernelPca(
  linalg: LinearAlgebra,
  { data }: { data: DenseMatrix },
  parameters: KernelFitParameters,
): { state: KernelState; scores: DenseMatrix | undefined } {
  const { kernel, degree, coef0, scale, landmarks, alpha, seed } = parameters;
  const { rows, cols } = data;
  const centering = computeStandardization(linalg, data, scale);
  // The centered linear kernel is translation invariant. Others may not be, so only `scale` centers their rows.
  const standardization =
    scale !== false || kernel === 'linear' ? centering : createIdentityStandardization(cols);
  const standardized = withStandardization(data, standardization);
  const gamma =
    parameters.gamma === 'median' ? computeMedianGamma(linalg, standardized, parameters) : parameters.gamma;
  const kernelFunction = getKernelFunction({ ...parameters, gamma });
  const support = isProjection(kernel)
    ? sliceRows(data, 0, 0)
    : sampleRows(linalg, data, landmarks ?? rows, seed);

  const computeComponents = (): KernelComponents => {
    if (kernel === 'linear') {
      const components = computeLinearComponents(linalg, data, {
        ...parameters,
        scale: standardization.scale,
      });
      // `standardization` has subtracted the mean already.
      return { ...components, shift: new Float64Array(cols) };
    }
    if (kernel === 'cosine') {
      const { matrix } = preprocessRows(linalg, kernel, standardized);
      return computeLinearComponents(linalg, matrix, { ...parameters, scale: false });
    }
    const problem =
      kernel === 'precomputed'
        ? { data: { ...standardized, matrix: symmetrize(linalg, data) } }
        : { data: standardized, kernel: kernelFunction, landmarks: landmarks ? support : undefined };
    return computeKernelComponents(linalg, problem, parameters);
  };
  const { leadingScores, ...components } = computeComponents();
  const state = {
    kernel,
    gamma,
    degree,
    coef0,
    ...standardization,
    ...components,
    nSamples: rows,
    landmarks,
    support,
  };
  const scores = computeTrainingScores(linalg, data, state, leadingScores);
  const signs = getColumnSigns(scores);
  scaleRows(state.coefficients, signs);
  scaleColumns(scores, signs);

  let preimage: Preimage | undefined;
  if (alpha !== undefined) {
    const inputs = preprocessRows(linalg, kernel, withIdentityStandardization(scores)).matrix;
    const inputSupport = sampleRows(linalg, inputs, landmarks ?? rows, seed);
    // The targets are centered, since the ridge penalty would otherwise shrink their mean.
    const targets = withStandardization(data, { ...centering, scale: createFilledVector(cols, 1) });
    const coefficients = linalg.solveKernelRidge(
      kernelFunction,
      inputs,
      landmarks ? inputSupport : undefined,
      targets,
      alpha,
    );
    if (!linalg.allFinite(coefficients.data)) throw createSingularRidgeError();
    preimage = { support: inputSupport, coefficients, mean: centering.mean };
  }
  return { state: { ...state, preimage }, scores: parameters.withScores ? scores : undefined };
}

/** Transposes `leadingScores` into the first columns, and transforms `data` for the other non-zero components. */
function computeTrainingScores(
  linalg: LinearAlgebra,
  data: DenseMatrix,
  state: KernelState,
  leadingScores: DenseMatrix | undefined,
): DenseMatrix {
  const { support, coefficients, eigenvalues } = state;
  const transformRows = (start: number, end: number): DenseMatrix =>
    computeKernelScores(linalg, { data, support, coefficients: sliceRows(coefficients, start, end) }, state);
  const count = eigenvalues.length;
  if (!leadingScores) return transformRows(0, count);
  const { rows } = data;
  const { rows: leadingCount, data: leading } = leadingScores;
  const scores = linalg.allocate(rows, count);
  const target = scores.data.fill(0);
  for (let start = 0; start < leadingCount; start += TRANSPOSE_BLOCK_SIZE) {
    const end = Math.min(start + TRANSPOSE_BLOCK_SIZE, leadingCount);
    for (let i = 0; i < rows; i++)
      for (let j = start; j < end; j++) target[i * count + j] = leading[j * rows + i];
  }
  const positiveCount = countPositive(eigenvalues);
  if (leadingCount === positiveCount) return scores;
  const trailing = transformRows(leadingCount, positiveCount);
  for (let i = 0; i < rows; i++) target.set(getRow(trailing, i), i * count + leadingCount);
  return scores;
}

/** The median heuristic: the reciprocal of the median of the kernel's metric over pairs of unequal rows. */
function computeMedianGamma(
  linalg: LinearAlgebra,
  data: Standardized,
  parameters: KernelFitParameters,
): number {
  const { rows, data: distances } = linalg.computeKernelMatrix(
    { ...getKernelFunction({ ...parameters, gamma: 0 }), elementwise: 'identity' },
    { ...data, matrix: sampleRows(linalg, data.matrix, MEDIAN_SAMPLE_SIZE, parameters.seed) },
  );
  // Compacts the positive elements of the lower triangle in place.
  let count = 0;
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < i; j++) if (distances[i * rows + j] > 0) distances[count++] = distances[i * rows + j];
  }
  // If all rows are equal, any gamma gives the same kernel.
  if (count === 0) return 1;
  const sorted = distances.slice(0, count).sort();
  const gamma = 2 / (sorted[(count - 1) >> 1] + sorted[count >> 1]);
  if (gamma > 0 && gamma < Infinity) return gamma;
  throw createKernelOverflowError();
}
