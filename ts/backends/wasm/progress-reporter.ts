import type { Phase } from '../../core/call.js';
import { createCancelledError, PHASES } from './status.js';

export type ProgressCallback = (phase: Phase, fraction: number) => void;

/** The minimum increase of an operation's progress that is reported. */
const MIN_PROGRESS_STEP = 0.01;

/** Forwards the progress of a session's requests: the crate's, unless the operation reports its own. */
export class ProgressReporter {
  readonly #cancelledFlag: Uint32Array;
  readonly #onProgress: ProgressCallback;
  readonly #isTerminated: (() => boolean) | undefined;
  #isObserved = false;
  /** The last fraction that the operation reported. */
  #operationFraction = -Infinity;

  constructor(cancelledFlag: Uint32Array, onProgress: ProgressCallback, isTerminated?: () => boolean) {
    this.#cancelledFlag = cancelledFlag;
    this.#onProgress = onProgress;
    this.#isTerminated = isTerminated;
  }

  /** Returns the observer for the crate, or `undefined` if this request needs none. */
  startRequest(isObserved: boolean): this | undefined {
    this.#isObserved = isObserved;
    this.#operationFraction = -Infinity;
    return isObserved || this.#isTerminated ? this : undefined;
  }

  /** Called by the crate. */
  report(phaseIndex: number, fraction: number): void {
    if (this.#isObserved && this.#operationFraction < 0) this.#onProgress(PHASES[phaseIndex], fraction);
    this.#pollTermination();
  }

  /** Called by an operation between its steps. Throws if the request has been cancelled. */
  reportOperationProgress(phase: Phase, fraction: number): void {
    if (this.#isObserved && fraction >= this.#operationFraction + MIN_PROGRESS_STEP) {
      this.#operationFraction = fraction;
      this.#onProgress(phase, fraction);
    }
    this.#pollTermination();
    if (Atomics.load(this.#cancelledFlag, 0)) throw createCancelledError();
  }

  #pollTermination(): void {
    if (this.#isTerminated?.()) this.#cancelledFlag[0] = 1;
  }
}
