// Thresholds that several algorithms share. docs/accuracy.md states the contract.

/** The default of the option `tol`, at which the contract holds. */
export const DEFAULT_TOL = 1e-6;

/** The contract allows a singular value σ an error of max(relative · σ, absolute · σ₁). */
export const SINGULAR_VALUE_RELATIVE_ERROR = 1e-8;
export const SINGULAR_VALUE_ABSOLUTE_ERROR = 1e-13;

/** A standard deviation below this fraction of the first one is zero within the contract. */
export const RELATIVE_NOISE_FLOOR = 2 * SINGULAR_VALUE_ABSOLUTE_ERROR;

/** Values that differ by less than this fraction of the larger one are tied, so that rounding cannot order them. */
export const TIE_TOLERANCE = 1e-9;

/** A relative asymmetry or negative eigenvalue below this can be the rounding error of a float32 input. */
export const INPUT_ERROR_TOLERANCE = 1e-5;

/** The contract allows a kernel eigenvalue an error of this fraction of the largest, so a smaller one is zero. */
export const KERNEL_EIGENVALUE_ABSOLUTE_ERROR = 1e-12;

/**
 * The convergence criteria of an iterative eigensolver. `residual` and `value` are at most half of what the contract
 * allows, and `floor` is a fifth. The rest is left for rounding errors, which each solver bounds.
 */
export interface EigenpairTolerances {
  /** The bound on `‖Av − λv‖ / λ`. */
  readonly residual: number;
  /** The bound on an eigenvalue's relative error. */
  readonly value: number;
  /** A residual that is acceptable for any eigenpair, relative to the largest eigenvalue. */
  readonly floor: number;
}

export function getEigenpairTolerances(tol: number): EigenpairTolerances {
  return { residual: tol / 2, value: Math.max(tol, DEFAULT_TOL) / 200, floor: 2e-14 };
}
