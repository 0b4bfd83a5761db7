// The components of a Kernel PCA, from a PCA of the rows or from the eigenpairs of the kernel matrix.
import { ScreeError } from '../core/errors.js';
import type { KernelFunction, KernelSpectrum } from '../core/kernel-linalg.js';
import { isDirectSolver, type LinearAlgebra } from '../core/linalg.js';
import { type DenseMatrix, getRows, sliceRows } from '../core/matrix.js';
import { isFraction } from '../core/options.js';
import type { Standardized } from '../core/standardization.js';
import { DEFAULT_TOL, KERNEL_EIGENVALUE_ABSOLUTE_ERROR } from '../core/tolerances.js';
import { scaleRows, sum } from '../core/vectors.js';
import { solveForFraction } from '../model/component-count.ops.js';
import { fitPca } from '../pca/solvers/in-memory.ops.js';
import type { KernelFitParameters } from './fit.ops.js';
import { isPositiveDefinite } from './kernels.ops.js';
import type { KernelState } from './state.js';
import { createEigenvalueSumGetter, getNegativeTolerance } from './total-variance.ops.js';

/**
 * A negative eigenvalue of a positive definite kernel measures the rounding error of its elements, which grows with
 * the column count. The same error gives positive eigenvalues of about that magnitude.
 */
const MEASURED_NOISE_FACTOR = 4;
/** Up to this size the solver is dense, so that all components cost little more than a few. */
const MAX_DENSE_ROW_COUNT = 300;
/** Lanczos looks for this many components first, when `nComponents` is a fraction. */
const INITIAL_KERNEL_COUNT = 12;

export interface KernelProblem {
  /** Without it, `data` is the symmetric kernel matrix. */
  readonly kernel?: KernelFunction;
  readonly data: Standardized;
  readonly landmarks?: DenseMatrix | undefined;
}

export interface KernelComponents extends Pick<
  KernelState,
  'eigenvalues' | 'eigenvalueSum' | 'coefficients' | 'shift' | 'solver'
> {
  /** The training scores of the first components, as rows, if the eigenvectors give them. */
  readonly leadingScores?: DenseMatrix;
}

/** The relative threshold is also scikit-learn's. */
function zeroSmallEigenvalues(values: Float64Array, noise = 0): Float64Array {
  const threshold = Math.max(KERNEL_EIGENVALUE_ABSOLUTE_ERROR * values[0], noise);
  return values.map((value) => (value > threshold ? value : 0));
}

export function countPositive(values: Float64Array): number {
  return values.filter((value) => value > 0).length;
}

/** The components of the linear kernel by PCA, which is more accurate than forming the Gram matrix. */
export function computeLinearComponents(
  linalg: LinearAlgebra,
  data: DenseMatrix,
  parameters: KernelFitParameters,
): KernelComponents {
  const { rows, cols } = data;
  const { nComponents } = parameters;
  const { state } = fitPca(
    linalg,
    { data },
    {
      ...parameters,
      nComponents: Math.min(nComponents ?? cols, rows, cols),
      center: true,
      epsilon: 0,
      withScores: false,
    },
  );
  // Unlike `stds`, the whitening scales are zero below the noise floor.
  const values = zeroSmallEigenvalues(state.whiteningScales!.map((std) => std ** 2 * (rows - 1)));
  const positiveCount = countPositive(values);
  const count =
    nComponents === undefined || isFraction(nComponents) ? Math.max(1, positiveCount) : nComponents;
  const eigenvalues = new Float64Array(count);
  eigenvalues.set(values.subarray(0, positiveCount));
  const coefficients = linalg.allocate(count, cols);
  coefficients.data.fill(0).set(sliceRows(state.components, 0, positiveCount).data);
  const eigenvalueSum = Math.max(state.totalStd ** 2 * (rows - 1), eigenvalues[0]);
  return { eigenvalues, eigenvalueSum, coefficients, shift: state.mean, solver: state.solver };
}

export function computeKernelComponents(
  linalg: LinearAlgebra,
  problem: KernelProblem,
  parameters: KernelFitParameters,
): KernelComponents {
  const getEigenvalueSum = createEigenvalueSumGetter(linalg, problem);
  const { spectrum, count } = solveForComponents(linalg, problem, parameters, getEigenvalueSum);
  const { values, noise, means: shift, solver } = spectrum;
  const eigenvalues = zeroSmallEigenvalues(values, noise).subarray(0, count);
  if (values[count - 1] < -getNegativeTolerance(spectrum)) {
    throw new ScreeError(
      'NOT_POSITIVE',
      `The kernel is indefinite: eigenvalue ${count} is ${values[count - 1]}, and only ${countPositive(eigenvalues)} components exist. Lower nComponents.`,
    );
  }
  const common = { eigenvalues, eigenvalueSum: getEigenvalueSum(spectrum), shift, solver };
  const vectors = sliceRows(spectrum.vectors, 0, count);
  if (problem.landmarks) return { ...common, coefficients: scaleRows(vectors, eigenvalues.map(Math.sign)) };

  // With coefficients that sum to zero, a new row's kernel values need no centering by their own mean.
  for (const vector of getRows(vectors)) {
    const mean = sum(vector) / vector.length;
    for (let i = 0; i < vector.length; i++) vector[i] -= mean;
  }
  const singularValues = eigenvalues.map(Math.sqrt);
  const coefficients = scaleRows(
    vectors,
    singularValues.map((value) => value && 1 / value),
    linalg.allocate(count, vectors.cols),
  );
  // `transform` magnifies the kernel's rounding error by 1 / √λ. Where its scores would then differ from √λ · v by
  // more than the contract allows, it must compute the training scores too.
  const noiseFloor = Math.max(noise / vectors.cols, Number.EPSILON * eigenvalues[0]);
  const leadingCount = singularValues.filter(
    (value) => noiseFloor < 5e-12 * value * singularValues[0],
  ).length;
  return {
    ...common,
    coefficients,
    leadingScores: scaleRows(sliceRows(vectors, 0, leadingCount), singularValues),
  };
}

/** Resolves `nComponents` to a count, and computes at least that many eigenpairs. */
function solveForComponents(
  linalg: LinearAlgebra,
  { kernel, data, landmarks }: KernelProblem,
  parameters: KernelFitParameters,
  getEigenvalueSum: (spectrum: KernelSpectrum) => number,
): { spectrum: KernelSpectrum; count: number } {
  const { nComponents, maxCount, solver } = parameters;
  const solve = (count: number): KernelSpectrum => {
    const spectrum = linalg.decomposeKernel(kernel, data, landmarks, count, parameters);
    if (!kernel || !isPositiveDefinite(kernel)) return spectrum;
    return { ...spectrum, noise: Math.max(spectrum.noise, -MEASURED_NOISE_FACTOR * spectrum.minValue) };
  };
  if (nComponents !== undefined && !isFraction(nComponents))
    return { spectrum: solve(nComponents), count: nComponents };
  const getRatios = (spectrum: KernelSpectrum): Float64Array => {
    const total = getEigenvalueSum(spectrum);
    return zeroSmallEigenvalues(spectrum.values, spectrum.noise).map((value) => value && value / total);
  };
  const solvesAll =
    !nComponents || landmarks || isDirectSolver(solver) || data.matrix.rows <= MAX_DENSE_ROW_COUNT;
  const initialCount = solvesAll ? maxCount : INITIAL_KERNEL_COUNT;
  const { solution: spectrum, count } = solveForFraction(
    nComponents ?? Infinity,
    { initialCount, maxCount },
    solve,
    getRatios,
  );
  const ratios = getRatios(spectrum);
  const explained = sum(ratios);
  const hasAllVariance = explained === 0 || (!landmarks && ratios.includes(0));
  if (nComponents && !hasAllVariance && explained < nComponents - DEFAULT_TOL) {
    throw new ScreeError(
      'INVALID_OPTION',
      `The option nComponents is ${nComponents}, but the ${maxCount} available components explain ${explained.toPrecision(3)} of the variance. Lower nComponents, or use more landmarks.`,
    );
  }
  return { spectrum, count: count ?? Math.max(1, countPositive(ratios)) };
}
