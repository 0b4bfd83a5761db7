// What differs between the web and Node, Deno or Bun.

/** A run-time lookup hides Node's modules from bundlers that build for the web. */
export function getWorkerThreads(): typeof import('node:worker_threads') | undefined {
  return globalThis.process?.getBuiltinModule?.('node:worker_threads');
}

/** Bound at import, so that fake timers which a test installs later neither hold back nor clear these timers. */
export const setTimer = globalThis.setTimeout;
export const clearTimer = globalThis.clearTimeout;
export type Timer = ReturnType<typeof setTimer>;

let clock: { now(): number } | undefined;

/** Monotonic milliseconds. Fake timers replace the global `performance`, but not the one in Node's module. */
export function readClock(): number {
  clock ??= globalThis.process?.getBuiltinModule?.('node:perf_hooks')?.performance ?? performance;
  return clock.now();
}

let collectionTimers: Timer[] = [];

/**
 * A dead engine's memory is freed only once this thread has collected its handle. V8 does not count what other
 * threads added to that memory, so an idle program might never collect. It does count a large buffer, which
 * costs no real memory as long as it is not written to.
 */
export function requestGarbageCollection(): void {
  for (const timer of collectionTimers) clearTimer(timer);
  const allocate = (): unknown => {
    try {
      return new ArrayBuffer(2 ** 28);
    } catch {
      // V8 collects garbage before it fails an allocation.
      return undefined;
    }
  };
  // The call that used the engine may still hold a reference to it for a short time.
  collectionTimers = [100, 200, 1000].map((delay) => setTimer(allocate, delay));
  for (const timer of collectionTimers) timer.unref?.();
}

/**
 * Resolves in a later task of the event loop. A timer is the last resort: fake timers replace `setTimeout` and `setImmediate`,
 * and browsers delay nested timers.
 */
export function waitForNextTask(): Promise<unknown> {
  const { process } = globalThis;
  // Electron runs Node's event loop on demand, and `scheduler.yield` does not wake it.
  const scheduler =
    !process?.versions?.electron && process?.getBuiltinModule?.('node:timers/promises')?.scheduler;
  if (scheduler) return scheduler.yield();
  if (typeof MessageChannel === 'undefined') return new Promise((resolve) => setTimer(resolve));
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}
