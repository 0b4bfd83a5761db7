// Observes the engine's workers, and injects faults into them, by replacing the `Worker` constructor.
import { onTestFinished } from 'vitest';

const workerThreads = globalThis.process?.getBuiltinModule?.('node:worker_threads');
const workerNamespace = workerThreads ?? globalThis;

/** A script that runs `prelude` before the worker's own. */
function withPrelude(prelude, script) {
  if (workerThreads) return `${prelude};\n${script}`;
  const text = `${prelude};\nimportScripts(${JSON.stringify(script)});`;
  return URL.createObjectURL(new Blob([text], { type: 'text/javascript' }));
}

export const LOAD_FAILURE_PRELUDE = 'throw new Error("this worker cannot load")';

/** Replaces the binary's export `name` by the function expression `replacement`, after `normalCallCount` calls. */
const createExportPrelude = (name, replacement, normalCallCount) => `{
  const { Instance, Module } = WebAssembly;
  const replacement = ${replacement};
  let callCount = 0;
  WebAssembly.Instance = function (module, imports) {
    const { exports } = new Instance(module, imports);
    const wrapper = (...args) => (callCount++ < ${normalCallCount} ? exports.${name}(...args) : replacement());
    return { exports: { ...exports, ${name}: wrapper } };
  };
}`;

/** A module whose export `t` executes `unreachable`. */
const TRAP_MODULE_BYTES = '[0,97,115,109,1,0,0,0, 1,4,1,96,0,0, 3,2,1,0, 7,5,1,1,116,0,0, 10,5,1,3,0,0,11]';

/** Makes the binary's export `name` trap, after `normalCallCount` calls. */
export const createTrapPrelude = (name, normalCallCount = 0) =>
  createExportPrelude(
    name,
    `new Instance(new Module(new Uint8Array(${TRAP_MODULE_BYTES}))).exports.t`,
    normalCallCount,
  );

/** Makes the binary's export `name` block until its worker is terminated. */
export const createBlockingPrelude = (name) =>
  createExportPrelude(
    name,
    '() => Atomics.wait(new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer), 0, 0)',
    0,
  );

/**
 * Lasts until the test ends. `prelude` may be set to a function from a new worker's index to code that it runs first,
 * and `onRequest` to a function that receives each request to run an operation.
 */
export function watchWorkers() {
  const OriginalWorker = workerNamespace.Worker;
  const watcher = { spawnCount: 0, live: new Set(), prelude: undefined, onRequest: undefined };
  workerNamespace.Worker = class extends OriginalWorker {
    constructor(script, options) {
      const prelude = watcher.prelude?.(watcher.spawnCount);
      super(prelude ? withPrelude(prelude, script) : script, options);
      watcher.spawnCount++;
      watcher.live.add(this);
      this.requestCount = 0;
    }

    postMessage(message, transfers) {
      if (message.path?.[0] === 'run') {
        this.requestCount++;
        watcher.onRequest?.(message.argumentList[0].value);
      }
      super.postMessage(message, transfers);
    }

    terminate() {
      watcher.live.delete(this);
      return super.terminate();
    }

    /** Node reports any worker's exit. A browser reports a crash that the page did not cause as an error. */
    kill() {
      this.terminate();
      if (!workerThreads) this.dispatchEvent(new ErrorEvent('error', { message: 'killed' }));
    }
  };
  onTestFinished(() => void (workerNamespace.Worker = OriginalWorker));
  return watcher;
}
