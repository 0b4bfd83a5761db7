// The kernel functions by name, and their properties.
import type { KernelFunction } from '../core/kernel-linalg.js';
import type { LinearAlgebra } from '../core/linalg.js';
import { type Standardized, standardizeRows, withIdentityStandardization } from '../core/standardization.js';
import { normalizeRows } from '../core/vectors.js';

export const KERNELS = ['linear', 'poly', 'rbf', 'sigmoid', 'cosine', 'laplacian', 'precomputed'] as const;
/** The values of the option `kernel`. */
export type KernelName = (typeof KERNELS)[number];

export interface Kernel {
  readonly kernel: KernelName;
  readonly gamma: number;
  readonly degree: number;
  readonly coef0: number;
}

/** Any other kernel is the dot product of its preprocessed rows. */
const NONLINEAR_KERNELS: Partial<Record<KernelName, Pick<KernelFunction, 'metric' | 'elementwise'>>> = {
  poly: { metric: 'dot', elementwise: 'power' },
  rbf: { metric: 'squaredDistance', elementwise: 'exp' },
  sigmoid: { metric: 'dot', elementwise: 'tanh' },
  laplacian: { metric: 'manhattanDistance', elementwise: 'exp' },
};

export function getKernelFunction({ kernel, gamma, degree, coef0 }: Kernel): KernelFunction {
  return { metric: 'dot', elementwise: 'identity', ...NONLINEAR_KERNELS[kernel], gamma, degree, coef0 };
}

/** Whether every matrix of this kernel is positive semidefinite. */
export function isPositiveDefinite({ elementwise, coef0, degree }: KernelFunction): boolean {
  return elementwise === 'power' ? coef0 >= 0 && Number.isInteger(degree) : elementwise !== 'tanh';
}

/** Whether a score is a linear projection of the preprocessed row, so that the model keeps no training rows. */
export function isProjection(kernel: KernelName): boolean {
  return !NONLINEAR_KERNELS[kernel];
}

/** The linear and cosine kernels are solved as a PCA, with no kernel matrix. */
export function needsKernelMatrix(kernel: KernelName): boolean {
  return kernel !== 'linear' && kernel !== 'cosine';
}

/** The arguments of the kernel function: the standardized rows, which for the cosine kernel have unit norm. */
export function preprocessRows(linalg: LinearAlgebra, kernel: KernelName, data: Standardized): Standardized {
  if (kernel !== 'cosine') return data;
  const { rows, cols } = data.matrix;
  const normalized = standardizeRows(data, linalg.allocate(rows, cols));
  return withIdentityStandardization(normalizeRows(normalized));
}

/** The flops of `count` kernel values between rows of `cols` columns. */
export function estimateKernelFlops(count: number, cols: number): number {
  return count * (3 * cols + 40);
}
