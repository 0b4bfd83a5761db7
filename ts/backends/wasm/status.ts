import { type CrateError, PHASE_NAMES } from './generated/abi.js';
import type { Phase } from '../../core/call.js';
import { ScreeError } from '../../core/errors.js';
import { createKernelOverflowError, createSingularRidgeError } from '../../core/kernel-linalg.js';

/** The phases by the numbers under which the crate reports them. */
export const PHASES: readonly Phase[] = PHASE_NAMES;

/** The caller sees the signal's reason instead. */
export function createCancelledError(): ScreeError {
  return new ScreeError('ENGINE_FAILED', 'The call was stopped.');
}

export function createCrateError(error: CrateError): ScreeError {
  switch (error) {
    case 'cancelled':
      return createCancelledError();
    case 'noConvergence':
      return new ScreeError(
        'NO_CONVERGENCE',
        'The solver did not converge. Try another solver, or a looser tol.',
      );
    case 'overflow':
      return createKernelOverflowError();
    case 'notPositiveDefinite':
      return createSingularRidgeError();
  }
}
