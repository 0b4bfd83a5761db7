// Backends and solvers as cases for `describe.each`, and helpers that configure the engine.
import * as scree from 'scree';
import * as reference from 'scree/reference';
import { afterAll, beforeAll, inject, onTestFinished } from 'vitest';

const DEFAULT_SETTINGS = {
  threads: undefined,
  maxMemory: undefined,
  worker: undefined,
  workerUrl: undefined,
  relaxedSimd: undefined,
};

export const HAS_SHARED_MEMORY = inject('sharedMemory');
export const SOLVERS = ['auto', 'svd', 'eigen', 'iterative'];

/** Small jobs run on the calling thread by default, so each case sets `worker` explicitly. */
export const BACKENDS = [
  { name: 'a worker', library: scree, settings: { worker: true } },
  { name: 'the calling thread', library: scree, settings: { worker: false } },
  { name: 'the reference', library: reference, settings: {} },
];
export const [WORKER, CALLING_THREAD, REFERENCE] = BACKENDS;

/** Every solver in a worker, and the reference backend, which has one solver. */
export const SOLVER_CASES = [
  ...SOLVERS.map((solver) => ({ ...WORKER, name: `the solver ${solver}`, solver })),
  { ...REFERENCE, solver: 'auto' },
];

function applySettings(settings) {
  scree.configure({ ...DEFAULT_SETTINGS, ...settings });
  return scree.shutdown();
}

/** Applies `settings` to the enclosing `describe` block. */
export function useSettings(settings) {
  beforeAll(() => applySettings(settings));
  afterAll(() => applySettings({}));
}

/** Shuts down the engine, and applies `settings` until the current test ends. */
export function withSettings(settings) {
  onTestFinished(() => applySettings({}));
  return applySettings(settings);
}

/** Returns a SharedMatrix with the given shape and data, which is disposed when the test ends. */
export async function createSharedMatrix({ rows, cols, data }) {
  const shared = await scree.SharedMatrix.allocate(rows, cols);
  onTestFinished(() => shared.dispose());
  if (data) shared.data.set(data);
  return shared;
}

/** Returns call options that abort with `reason` at the first progress report of `phase`. */
export function createAbortAtPhase(phase, reason = new Error(`stopped in ${phase}`)) {
  const controller = new AbortController();
  const onProgress = (progress) => progress.phase === phase && controller.abort(reason);
  return { reason, options: { signal: controller.signal, onProgress } };
}
