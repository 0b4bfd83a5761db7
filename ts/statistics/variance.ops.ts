// Quantities that follow from the standard deviations of the components.
import { norm } from '../core/vectors.js';

/** The square root of the variance that the first `count` components do not explain. */
export function getResidualStd(state: { stds: Float64Array; residualStd: number }, count: number): number {
  return Math.hypot(state.residualStd, norm(state.stds.subarray(count)));
}

/** The fraction of the total variance that a standard deviation explains. Rounding does not take it past 1. */
export function getVarianceRatio(std: number, totalStd: number): number {
  return Math.min(1, std && (std / totalStd) ** 2);
}
