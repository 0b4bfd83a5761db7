// The script of every worker. An engine's coordinator runs its session, and the others serve the crate's thread pool.
import { type Endpoint, expose, transfer } from 'comlink';
import * as operations from '../operations.js';
import type { Phase } from '../../core/call.js';
import type { AnyOperation } from '../../core/operation.js';
import { getWorkerThreads } from '../../core/platform.js';
import type { HeapBlock } from '../wasm/heap.js';
import { createMemory, createWordView } from '../wasm/memory.js';
import {
  instantiateCrate,
  type OperationRequest,
  type Reply,
  Session,
  type SessionOptions,
} from '../wasm/session.js';
import { createTerminationProbe } from './termination-probe.js';

/** Posted outside comlink, which would leak a port for each callback that it proxied. */
export interface ProgressMessage {
  readonly progress: [Phase, number];
}

const endpoint = (getWorkerThreads()?.parentPort ?? globalThis) as Endpoint;
const operationsByName = new Map<string, AnyOperation>(
  Object.values(operations).map((operation) => [operation.name, operation]),
);
let session: Session;

const api = {
  /** Without `options.memory`, which only an isolated page can send, the worker creates its own. */
  startSession(
    options: Omit<SessionOptions, 'memory'> & { memory: WebAssembly.Memory | undefined },
    probeUrl: string | undefined,
  ): { memoryLimit: number; flagsAddress: number } {
    const { memory, memoryLimit } = options.memory
      ? (options as SessionOptions)
      : createMemory(options.memoryLimit);
    session = new Session(
      { ...options, memory, memoryLimit },
      (...progress) => endpoint.postMessage({ progress }),
      probeUrl === undefined ? undefined : createTerminationProbe(probeUrl),
    );
    return { memoryLimit, flagsAddress: session.getFlagsAddress() };
  },

  /** Returns only after a trap. */
  serve(
    module: WebAssembly.Module,
    memory: WebAssembly.Memory,
  ): { trap: string; failedAllocationBytes: number } {
    const crate = instantiateCrate(module, memory);
    const failedAllocationBytes = createWordView(memory, crate.getFailedAllocationSizeAddress());
    let trap = 'a thread left the thread pool';
    try {
      crate.serve();
    } catch (error) {
      trap = String(error);
    }
    return { trap, failedAllocationBytes: failedAllocationBytes[0] };
  },

  run(request: Omit<OperationRequest, 'operation'> & { operation: string }): Reply<unknown> {
    const buffers: ArrayBuffer[] = [];
    const reply = session.run({ ...request, operation: operationsByName.get(request.operation)! }, buffers);
    return transfer(reply, buffers);
  },

  allocate: (lengths: readonly number[], isZeroed: boolean): Reply<HeapBlock[]> =>
    session.allocate(lengths, isZeroed),
  release: (blocks: readonly HeapBlock[]): void => session.release(blocks),
  write: (address: number, chunk: Float64Array): void => session.write(address, chunk),
  prefault: (resultLength: number, inputLength: number): void => session.prefault(resultLength, inputLength),
  getMemorySize: (): number => session.getMemorySize(),
};

export type WorkerApi = typeof api;

expose(api, endpoint);
