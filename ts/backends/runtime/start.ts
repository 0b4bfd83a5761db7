// Starts an engine, in workers or on the calling thread.
import { transfer } from 'comlink';
import { getErrorMessage, ScreeError } from '../../core/errors.js';
import { isObject } from '../../core/options.js';
import { waitForNextTask } from '../../core/platform.js';
import { explainAllocationFailure, importModule } from '../../core/runtime-errors.js';
import { yieldToEventLoop } from '../../core/yield.js';
import { chooseBinary, compileBinary } from '../wasm/binary.js';
import { createControlFlags, createMemory, MAX_MEMORY_BYTES } from '../wasm/memory.js';
import type { ProgressCallback } from '../wasm/progress-reporter.js';
import { explainCrash, Session } from '../wasm/session.js';
import { Engine, type EngineProperties, type SessionProxy } from './engine.js';
import { EngineLifecycle } from './lifecycle.js';
import { toCurrentRealm } from './realm.js';
import type { Settings } from './settings.js';
import { findSharingLimitation } from './sharing.js';
import { spawnWorker, type WorkerHandle } from './spawn.js';

/** Runs `createEngine` with a new lifecycle, and explains its errors. */
async function startEngine(
  createEngine: (lifecycle: EngineLifecycle, onProgress: ProgressCallback) => Promise<Engine>,
): Promise<Engine> {
  if (typeof WebAssembly === 'undefined') {
    throw new ScreeError(
      'ENGINE_FAILED',
      "This runtime has no WebAssembly, as under node --jitless or a browser's lockdown mode. Import from 'scree/reference', which needs none.",
    );
  }
  const lifecycle = new EngineLifecycle();
  try {
    return await createEngine(lifecycle, (phase, fraction) => lifecycle.onProgress?.(phase, fraction));
  } catch (cause) {
    void lifecycle.end();
    const explained = explainAllocationFailure(cause);
    if (explained instanceof ScreeError) throw explained;
    // WebKit applies the policy in the worker, from which an error arrives without its class.
    const hint =
      isObject(cause) && cause.name === 'CompileError'
        ? " It needs WebAssembly with SIMD, and a Content-Security-Policy must allow script-src 'wasm-unsafe-eval'."
        : '';
    throw new ScreeError('ENGINE_FAILED', `The engine could not start (${getErrorMessage(cause)}).${hint}`, {
      cause,
    });
  }
}

/** Starts an engine that computes on the calling thread. */
export function startInlineEngine({
  relaxedSimd = true,
  maxMemory = MAX_MEMORY_BYTES,
}: Settings): Promise<Engine> {
  return startEngine(async (lifecycle, onProgress) => {
    const binary = chooseBinary(relaxedSimd);
    const module = await compileBinary(binary);
    const { memory, memoryLimit } = createMemory(maxMemory);
    const session = new Session({ module, memory, memoryLimit, threadCount: 1 }, onProgress);
    const properties: EngineProperties = {
      binary,
      threadCount: 1,
      limitation: 'The setting worker is false, so calls compute on the calling thread alone.',
      memoryLimit,
      memory,
      flags: createControlFlags(memory, session.getFlagsAddress()),
      maxEmbeddedLength: 1 << 10,
    };
    return new Engine(session, properties, lifecycle);
  });
}

async function loadWorkerScript(url: Settings['workerUrl']): Promise<string | URL> {
  if (url !== undefined) return new URL(url, globalThis.location?.href);
  return (await importModule('the worker script', () => import('embedded:worker'))).default;
}

/** Each property access on `api` would create a new comlink proxy, so the methods are read once. */
function createSessionProxy({ api }: WorkerHandle): SessionProxy {
  const { allocate, getMemorySize, prefault, release, run, write } = api;
  return {
    allocate,
    getMemorySize,
    prefault,
    release,
    write: (address, chunk) => write(address, transfer(chunk, [chunk.buffer])),
    run: async (request) => toCurrentRealm(await run({ ...request, operation: request.operation.name })),
  };
}

/** The calling thread spawns every worker, so that it can detect the crash of one while the others are blocked. */
export function startWorkerEngine(settings: Settings, maxThreadCount: number): Promise<Engine> {
  const { relaxedSimd = true, maxMemory = MAX_MEMORY_BYTES, workerUrl } = settings;
  return startEngine(async (lifecycle, onProgress) => {
    const binary = chooseBinary(relaxedSimd);
    // Each step blocks this thread for some milliseconds, and workers that are loading would slow the later ones.
    await yieldToEventLoop();
    const compiling = compileBinary(binary);
    await waitForNextTask();
    const [module, script] = await Promise.all([compiling, loadWorkerScript(workerUrl)]);
    let requestedLimit = maxMemory;
    const onCrash = (cause: unknown, failedAllocationBytes = 0): void =>
      void lifecycle.end(explainCrash(cause, failedAllocationBytes, requestedLimit));
    const workers: WorkerHandle[] = [];
    const addWorker = async (): Promise<void> => {
      await yieldToEventLoop();
      const worker = spawnWorker(script, { onProgress, onCrash });
      lifecycle.addCleanup(() => worker.terminate());
      workers.push(worker);
    };
    await addWorker();
    // Whether memory can be shared depends on the kind of worker that could be created.
    const [coordinator] = workers;
    const { kind } = coordinator;
    const limitation = findSharingLimitation(kind);
    const shared = limitation === undefined ? createMemory(maxMemory) : undefined;
    const memory = shared?.memory;
    const threadCount = shared ? maxThreadCount : 1;
    requestedLimit = shared?.memoryLimit ?? maxMemory;
    while (workers.length < threadCount) await addWorker();
    for (const { api } of workers.slice(1))
      api.serve(module, memory!).then((exit) => onCrash(exit.trap, exit.failedAllocationBytes), onCrash);

    // `workerUrl` implies a policy against blob URLs, which would report each poll as a violation.
    const needsProbe = !shared && kind === 'web' && workerUrl === undefined;
    const probeUrl = needsProbe ? URL.createObjectURL(new Blob([])) : undefined;
    if (probeUrl) lifecycle.addCleanup(() => URL.revokeObjectURL(probeUrl));
    const { memoryLimit, flagsAddress } = await lifecycle.guard(
      coordinator.api.startSession({ module, memory, memoryLimit: requestedLimit, threadCount }, probeUrl),
    );
    const flags = memory && createControlFlags(memory, flagsAddress);
    // A browser is slow to stop a terminated worker, so the job is cancelled as well.
    if (flags) lifecycle.addCleanup(() => Atomics.store(flags.cancelled, 0, 1));
    const setKeepAlive = (isEnabled: boolean): void =>
      workers.forEach((worker) => worker.setKeepAlive(isEnabled));
    const properties: EngineProperties = {
      binary,
      threadCount,
      limitation,
      memoryLimit,
      memory,
      flags,
      workers: { kind, setKeepAlive },
      maxEmbeddedLength: 1 << 14,
    };
    return new Engine(createSessionProxy(coordinator), properties, lifecycle);
  });
}
