import { type Endpoint, type Remote, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { getErrorMessage, ScreeError } from '../../core/errors.js';
import { isObject } from '../../core/options.js';
import { getWorkerThreads } from '../../core/platform.js';
import type { WorkerKind } from './sharing.js';
import { createWebWorker } from './trusted-types.js';
import type { ProgressMessage, WorkerApi } from './worker.js';

export interface WorkerHandle {
  readonly kind: WorkerKind;
  readonly api: Remote<WorkerApi>;
  /** Sets whether the worker keeps a Node process running. */
  setKeepAlive(isEnabled: boolean): void;
  terminate(): unknown;
}

export interface WorkerListener {
  onProgress(...progress: ProgressMessage['progress']): void;
  onCrash(cause: unknown): void;
}

type SpawnedWorker = Omit<WorkerHandle, 'api'> & { endpoint: Endpoint };

/** Starts a worker from the embedded script's source, which needs no bundler support, or from the URL of a file. */
export function spawnWorker(script: string | URL, listener: WorkerListener): WorkerHandle {
  const { endpoint, ...handle } = spawnAnyKind(script, listener);
  endpoint.addEventListener('message', (event) => {
    const { progress } = (event as MessageEvent<Partial<ProgressMessage>>).data;
    if (progress) listener.onProgress(...progress);
  });
  return { ...handle, api: wrap<WorkerApi>(endpoint) };
}

/** An Electron renderer has both constructors, and Node's throws there. */
function spawnAnyKind(script: string | URL, listener: WorkerListener): SpawnedWorker {
  const spawners = [
    ...(getWorkerThreads() ? [spawnNodeWorker] : []),
    ...(typeof Worker === 'function' ? [spawnWebWorker] : []),
  ];
  const errors: unknown[] = [];
  for (const spawn of spawners) {
    try {
      return spawn(script, listener);
    } catch (error) {
      // WebKit throws where the other browsers send an error event.
      const isBlocked = isObject(error) && error.name === 'SecurityError';
      errors.push(isBlocked ? new Error(explainLoadFailure(script), { cause: error }) : error);
    }
  }
  const reason = errors.map(getErrorMessage).join('; ') || 'there is no Worker constructor';
  throw new ScreeError(
    'ENGINE_FAILED',
    `No worker could be created (${reason}). To compute on this thread, call configure({ worker: false }).`,
    { cause: errors.at(-1) },
  );
}

function spawnNodeWorker(script: string | URL, listener: WorkerListener): SpawnedWorker {
  const { Worker } = getWorkerThreads()!;
  // Inherited flags and preloads, such as --input-type, can stop a worker from loading.
  const worker = new Worker(script, { eval: typeof script === 'string', execArgv: [], env: {} });
  worker.on('error', (error) => listener.onCrash(error));
  worker.on('messageerror', (error) => listener.onCrash(error));
  worker.on('exit', (code) => listener.onCrash(`a worker exited with code ${code}`));
  return {
    kind: 'node',
    endpoint: nodeEndpoint(worker as never),
    setKeepAlive: (isEnabled) => (isEnabled ? worker.ref() : worker.unref()),
    terminate: () => worker.terminate(),
  };
}

let embeddedScriptUrl: string | undefined;

function getEmbeddedScriptUrl(source: string): string {
  return (embeddedScriptUrl ??= URL.createObjectURL(new Blob([source], { type: 'text/javascript' })));
}

function spawnWebWorker(script: string | URL, listener: WorkerListener): SpawnedWorker {
  const worker = createWebWorker(typeof script === 'string' ? getEmbeddedScriptUrl(script) : script.href);
  const { endpoint, terminate } = createDetachableEndpoint(worker);
  endpoint.addEventListener('error', (event) => {
    event.preventDefault();
    // A script that fails to load gives no message.
    listener.onCrash((event as ErrorEvent).message || explainLoadFailure(script));
  });
  endpoint.addEventListener('messageerror', () => listener.onCrash('a reply could not be deserialized'));
  return { kind: 'web', endpoint, setKeepAlive: () => undefined, terminate };
}

/**
 * comlink holds an endpoint until its proxies are collected, and the endpoint's listeners lead back to those
 * proxies and to the engine's memory. Unless the listeners are removed, none of it is ever freed.
 */
function createDetachableEndpoint(worker: Worker): Pick<SpawnedWorker, 'endpoint' | 'terminate'> {
  const controller = new AbortController();
  return {
    endpoint: {
      postMessage: (message, transfers = []) => worker.postMessage(message, transfers),
      addEventListener: (type, handler) =>
        worker.addEventListener(type, handler, { signal: controller.signal }),
      removeEventListener: (type, handler) => worker.removeEventListener(type, handler),
    },
    terminate() {
      // The default reason would hold the stack, and through it the engine.
      controller.abort('terminated');
      worker.terminate();
    },
  };
}

function explainLoadFailure(script: string | URL): string {
  return typeof script === 'string'
    ? 'its worker could not load; a Content-Security-Policy must allow worker-src blob:, or else set configure({ workerUrl })'
    : `its worker could not load from ${script.href}, which must have the page's origin and Cross-Origin-Embedder-Policy, and be allowed by worker-src`;
}
