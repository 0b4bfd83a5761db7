import { anyOf, BOOLEAN, FINITE, integerInRange, oneOf, POSITIVE, type Rules } from '../core/options.js';
import { COLUMN_RULES, type ColumnOptions, FIT_RULES, type FitOptions } from '../model/options.js';
import { type KernelName, KERNELS } from './kernels.ops.js';
import { MAX_DENSE_SIZE } from './plan.js';

/** The options of `KernelPCA.fit` and `KernelPCA.fitTransform`. */
export interface KernelPCAOptions extends FitOptions, ColumnOptions {
  /** The kernel function, by default `'linear'`. With `'precomputed'`, the data is the kernel matrix. */
  kernel?: KernelName | undefined;
  /** The default is 1 / columns. `'median'` is 1 / the median distance between rows, squared for `'rbf'`. */
  gamma?: number | 'median' | undefined;
  /** The exponent of `'poly'`. The default is 3. */
  degree?: number | undefined;
  /** The constant term of `'poly'` and `'sigmoid'`. The default is 1. */
  coef0?: number | undefined;
  /** Whether to fit the kernel ridge regression that `inverseTransform` needs. */
  fitInverseTransform?: boolean | undefined;
  /** The ridge penalty of that regression. The default is 1. */
  alpha?: number | undefined;
  /** Uses the Nyström approximation with this many rows, which are sampled with `seed`. */
  landmarks?: number | undefined;
}

export const KERNEL_RULES: Rules<KernelPCAOptions> = {
  ...FIT_RULES,
  ...COLUMN_RULES,
  kernel: oneOf(...KERNELS),
  gamma: anyOf(POSITIVE, oneOf('median')),
  degree: POSITIVE,
  coef0: FINITE,
  fitInverseTransform: BOOLEAN,
  alpha: POSITIVE,
  landmarks: integerInRange(1, MAX_DENSE_SIZE),
};
