// Resolves Kernel PCA's options for the shape of the data, and rejects conflicts and sizes past the limits.
import { ScreeError } from '../core/errors.js';
import { isDirectSolver } from '../core/linalg.js';
import type { MatrixReader } from '../core/matrix-reader.js';
import { checkMaxCount, getScaleOption, getSolverOptions, requireSquare } from '../model/options.js';
import type { KernelFitParameters } from './fit.ops.js';
import { getKernelFunction, isPositiveDefinite, needsKernelMatrix } from './kernels.ops.js';
import type { KernelPCAOptions } from './options.js';

/** The largest order of a dense eigendecomposition, which holds five matrices of that order. */
export const MAX_DENSE_SIZE = 8000;
const MAX_EXACT_SIZE = 60_000;
const MAX_INVERSE_SIZE = 15_000;
const MAX_LANCZOS_COMPONENT_COUNT = 1000;

export function planKernelPcaFit(
  data: MatrixReader,
  options: KernelPCAOptions,
  withScores: boolean,
): KernelFitParameters {
  const { rows, cols } = data;
  const {
    kernel = 'linear',
    gamma = 1 / cols,
    degree = 3,
    coef0 = 1,
    alpha = 1,
    nComponents,
    landmarks,
  } = options;
  const size = landmarks ?? rows;
  const parameters: KernelFitParameters = {
    ...getSolverOptions(options),
    kernel,
    gamma,
    degree,
    // Adding zero turns −0, which JSON cannot hold, into 0.
    coef0: coef0 + 0,
    nComponents,
    maxCount: size > MAX_DENSE_SIZE ? MAX_LANCZOS_COMPONENT_COUNT : size,
    scale: getScaleOption(options, cols),
    landmarks,
    alpha: options.fitInverseTransform ? alpha : undefined,
    withScores,
  };
  if (kernel === 'precomputed') requireSquare(data, 'A precomputed kernel matrix');
  checkMaxCount('landmarks', landmarks ?? 0, rows, 'the number of rows');
  checkMaxCount('nComponents', nComponents ?? 0, size, `the number of ${landmarks ? 'landmarks' : 'rows'}`);
  const conflict = findConflict(parameters);
  if (conflict) throw new ScreeError('INVALID_OPTION', `The option ${conflict}.`);
  if (!landmarks) checkExactFitSize(rows, parameters);
  return parameters;
}

/** The rest of the message "The option …", if two options conflict. */
function findConflict(parameters: KernelFitParameters): string | undefined {
  const { kernel, gamma, scale, landmarks, alpha } = parameters;
  const rowOption = scale ? 'scale' : landmarks ? 'landmarks' : alpha && 'fitInverseTransform';
  if (rowOption && kernel === 'precomputed')
    return `${rowOption} needs the original rows, so it cannot be used with a precomputed kernel`;
  if (gamma === 'median' && kernel !== 'rbf' && kernel !== 'laplacian')
    return `gamma can be "median" only for the rbf and laplacian kernels, not ${kernel}`;
  if (landmarks && !isPositiveDefinite(getKernelFunction({ ...parameters, gamma: 1 })))
    return 'landmarks needs a positive definite kernel, which excludes sigmoid, and poly with a negative coef0 or a fractional degree';
  return undefined;
}

function checkExactFitSize(
  rows: number,
  { kernel, nComponents = Infinity, solver, alpha }: KernelFitParameters,
): void {
  const checkRowCount = (maxRowCount: number, subject: string, alternative = ''): void => {
    if (rows <= maxRowCount) return;
    const advice =
      kernel === 'precomputed'
        ? 'Use fewer rows'
        : 'Set landmarks, such as { landmarks: 1000 }, to approximate the kernel';
    throw new ScreeError(
      'TOO_LARGE',
      `${subject} takes at most ${maxRowCount.toLocaleString('en')} rows, and the data has ${rows}. ${advice}${alternative}.`,
    );
  };
  if (alpha) checkRowCount(MAX_INVERSE_SIZE, 'An exact inverse transform');
  if (!needsKernelMatrix(kernel)) return;
  checkRowCount(MAX_EXACT_SIZE, 'An exact Kernel PCA');
  if (nComponents > MAX_LANCZOS_COMPONENT_COUNT) {
    checkRowCount(
      MAX_DENSE_SIZE,
      `A Kernel PCA with all components, or more than ${MAX_LANCZOS_COMPONENT_COUNT},`,
      ', or set a smaller nComponents',
    );
  }
  if (isDirectSolver(solver))
    checkRowCount(MAX_DENSE_SIZE, `The solver "${solver}"`, ', or leave solver at "auto"');
}
