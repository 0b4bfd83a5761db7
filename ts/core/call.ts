import type { Connection, ResidentMatrix } from './backend.js';
import type { Job } from './operation.js';
import { FUNCTION, isObject, type Rules } from './options.js';
import { explainAllocationFailure } from './runtime-errors.js';

/** What a call is doing when it reports progress. */
export type Phase = 'copy' | 'multiply' | 'decompose' | 'iterate' | 'refine' | 'project' | 'done';

/** What `onProgress` receives. */
export interface Progress {
  readonly phase: Phase;
  /** The completed fraction of the whole call. It never decreases, and ends at 1. */
  readonly fraction: number;
}

/** The options of every asynchronous call. */
export interface CallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Receives progress reports. If it throws, the call stops and rejects with that error. */
  onProgress?: ((progress: Progress) => void) | undefined;
}

export const CALL_RULES: Rules<CallOptions> = {
  signal: {
    expected: 'an AbortSignal',
    accepts: (value) => isObject(value) && 'aborted' in value && typeof value.addEventListener === 'function',
  },
  onProgress: FUNCTION,
};

/** The start and end of one stage, as fractions of its call's progress. */
export type ProgressRange = readonly [number, number];

const abortListeners = new WeakMap<AbortSignal, { callbacks: Set<() => void>; listener: () => void }>();

/** Calls share one listener on a signal, since Node warns of a leak beyond ten. Returns a function that unsubscribes. */
function subscribeToAbort(signal: AbortSignal, callback: () => void): () => void {
  let entry = abortListeners.get(signal);
  if (!entry) {
    const callbacks = new Set<() => void>();
    entry = { callbacks, listener: () => callbacks.forEach((notify) => notify()) };
    abortListeners.set(signal, entry);
  }
  const { callbacks, listener } = entry;
  if (callbacks.size === 0) signal.addEventListener('abort', listener);
  callbacks.add(callback);
  return () => {
    callbacks.delete(callback);
    if (callbacks.size === 0) signal.removeEventListener('abort', listener);
  };
}

/** The progress of a task, and whether its signal or a throwing `onProgress` has stopped it. */
export class Cancellable {
  /** Set by whatever the task is waiting for, to end that wait early. */
  onStop: ((reason: unknown) => void) | undefined;
  readonly #onProgress: CallOptions['onProgress'];
  #stopState: { reason: unknown } | undefined;
  #fraction = 0;

  constructor(onProgress?: CallOptions['onProgress']) {
    this.#onProgress = onProgress;
  }

  /** Runs `task`. Once this is stopped, it rejects with the reason, whatever `task` returns or throws. */
  async supervise<T>(signal: AbortSignal | undefined, task: () => Promise<T>): Promise<T> {
    if (signal?.aborted) throw signal.reason;
    const unsubscribe = signal && subscribeToAbort(signal, () => this.stop(signal.reason));
    try {
      const result = await task();
      this.reportProgress('done', 1);
      this.throwIfStopped();
      return result;
    } catch (error) {
      throw this.#stopState ? this.#stopState.reason : explainAllocationFailure(error);
    } finally {
      unsubscribe?.();
    }
  }

  get isObserved(): boolean {
    return this.#onProgress !== undefined;
  }

  get isStopped(): boolean {
    return this.#stopState !== undefined;
  }

  throwIfStopped(): void {
    if (this.#stopState) throw this.#stopState.reason;
  }

  /** Never throws, since WebAssembly may be on the stack. */
  reportProgress(phase: Phase, fraction: number): void {
    if (this.#stopState) return;
    this.#fraction = Math.max(this.#fraction, fraction);
    try {
      this.#onProgress?.({ phase, fraction: this.#fraction });
    } catch (error) {
      this.stop(error);
    }
  }

  stop(reason: unknown): void {
    if (this.#stopState) return;
    this.#stopState = { reason };
    this.onStop?.(reason);
  }
}

/** A public call, or one stage of it, which runs jobs on its backend. */
export class Call extends Cancellable {
  /** Runs jobs under the settings that were in force when the call was made. */
  readonly backend: Connection;
  #stages: Set<Call> | undefined;

  constructor(backend: Connection, onProgress: CallOptions['onProgress']) {
    super(onProgress);
    this.backend = backend;
  }

  /** Runs the call's only job, whose progress is that of the call. */
  run<Result>(job: Job<Result>): Promise<Result> {
    return this.backend.run(job, this);
  }

  /** Runs one of several jobs. Its progress fills `range`, if there is one. */
  runStage<Result>(job: Job<Result>, range?: ProgressRange): Promise<Result> {
    return this.stage((stage) => stage.run(job), range);
  }

  /** Runs one of several parts, which stops when this call does. Its progress fills `range`, if there is one. */
  async stage<T>(task: (stage: Call) => Promise<T>, range?: ProgressRange): Promise<T> {
    this.throwIfStopped();
    const [start, end] = range ?? [0, 0];
    const relay = ({ phase, fraction }: Progress): void =>
      this.reportProgress(phase, start + (end - start) * fraction);
    const stage = new Call(this.backend, range && this.isObserved ? relay : undefined);
    const stages = (this.#stages ??= new Set()).add(stage);
    try {
      return await task(stage);
    } finally {
      stages.delete(stage);
    }
  }

  /** A matrix of zeros in the engine's memory, which the caller disposes of. */
  allocate(rows: number, cols: number): Promise<ResidentMatrix> {
    return this.stage((stage) => this.backend.allocate(rows, cols, stage));
  }

  override stop(reason: unknown): void {
    super.stop(reason);
    this.#stages?.forEach((stage) => stage.stop(reason));
  }
}
