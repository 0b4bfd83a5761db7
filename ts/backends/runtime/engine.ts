// The calling thread's requests to one engine.
import type { Call } from '../../core/call.js';
import { ScreeError } from '../../core/errors.js';
import type { MatrixReader } from '../../core/matrix-reader.js';
import { clearTimer, requestGarbageCollection, setTimer, type Timer } from '../../core/platform.js';
import { MatrixStorage } from '../../core/storage.js';
import { forEachChunk } from '../../core/yield.js';
import type { BinaryName } from '../wasm/binary.js';
import type { HeapBlock } from '../wasm/heap.js';
import { type ControlFlags, createFloat64View } from '../wasm/memory.js';
import type { ProgressCallback } from '../wasm/progress-reporter.js';
import { explainCrash, type OperationRequest, type Reply, type Session } from '../wasm/session.js';
import type { EngineLifecycle } from './lifecycle.js';
import type { WorkerKind } from './sharing.js';
import type { StagingBuffer } from './staging.js';

/** How long a cancelled job has to notice its flag before its engine is ended. */
const CANCELLATION_TIMEOUT_MS = 25;

type Awaitable<T> = T | Promise<T>;

/** A session on this thread, or a proxy for one in a worker. */
export type SessionProxy = {
  [Name in Exclude<keyof Session, 'getFlagsAddress'>]: (
    ...args: Parameters<Session[Name]>
  ) => Awaitable<ReturnType<Session[Name]>>;
};

export interface EngineProperties {
  readonly binary: BinaryName;
  readonly threadCount: number;
  /** Why the engine has one thread only. */
  readonly limitation: string | undefined;
  /** In bytes. */
  readonly memoryLimit: number;
  /** Absent, as `flags` is, if the worker cannot share it with this thread. */
  readonly memory: WebAssembly.Memory | undefined;
  readonly flags: ControlFlags | undefined;
  /** Absent if the engine computes on the calling thread. */
  readonly workers?: { readonly kind: WorkerKind; setKeepAlive(isEnabled: boolean): void };
  /** An input of up to this many elements is cheaper to embed in a request than to write beforehand. */
  readonly maxEmbeddedLength: number;
}

export class Engine {
  readonly properties: EngineProperties;
  readonly lifecycle: EngineLifecycle;
  /** The blocks that outlive a job: those of shared matrices and resident matrices. */
  readonly residentBlocks = new Set<HeapBlock>();
  stagingBuffer: StagingBuffer | undefined;
  /** Whether the memory has held a call's data. */
  isUsed = false;
  /** Set by `enableZeroing`. */
  zeroesMemory = false;
  readonly #session: SessionProxy;

  constructor(session: SessionProxy, properties: EngineProperties, lifecycle: EngineLifecycle) {
    this.#session = session;
    this.properties = properties;
    this.lifecycle = lifecycle;
  }

  /** Runs an operation. A stopped call rejects only once the engine has stopped writing to `out`. */
  async run(request: OperationRequest, call: Call, onProgress?: ProgressCallback): Promise<unknown> {
    const { lifecycle } = this;
    const cancelled = this.properties.flags?.cancelled;
    if (call.isStopped) void this.release(request.temporaryBlocks);
    call.throwIfStopped();
    let timeout: Timer | undefined;
    call.onStop = () => {
      if (!cancelled) return void lifecycle.end();
      Atomics.store(cancelled, 0, 1);
      timeout = setTimer(() => void lifecycle.end(), CANCELLATION_TIMEOUT_MS);
    };
    lifecycle.onProgress = onProgress;
    if (cancelled) Atomics.store(cancelled, 0, 0);
    try {
      return this.#unwrap(await this.#send((session) => session.run(request)));
    } finally {
      if (timeout) clearTimer(timeout);
      call.onStop = lifecycle.onProgress = undefined;
      if (lifecycle.hasEnded && 'out' in request.inputs) await lifecycle.end();
    }
  }

  /** Allocates one block for each of `lengths`, or none. */
  async allocate(lengths: readonly number[], isZeroed = false): Promise<HeapBlock[]> {
    return this.#unwrap(await this.#send((session) => session.allocate(lengths, isZeroed)));
  }

  /** Allocates zeros that outlive a job: in the engine's memory if that is shared, and otherwise in an array. */
  async allocateStorage(length: number, isSharedMatrix: boolean): Promise<MatrixStorage> {
    const { memory } = this.properties;
    if (!memory) return new MatrixStorage(new Float64Array(length), false);
    const [block] = await this.allocate([length], true);
    this.residentBlocks.add(block);
    const free = (): void => {
      this.residentBlocks.delete(block);
      void this.release([block]);
      if (this.lifecycle.hasEnded) requestGarbageCollection();
    };
    const data = createFloat64View(memory, block.address, length);
    return new MatrixStorage(data, isSharedMatrix, { engine: this, block, free });
  }

  /** Frees `blocks` before any later request runs. It waits for the reply only if they are to be zeroed. */
  async release(blocks: readonly HeapBlock[]): Promise<void> {
    const released = this.#post((session) => session.release(blocks));
    if (this.zeroesMemory) await released;
  }

  /** Fills `block` with the elements of `reader` from `readerOffset` on. `beforeChunk` may throw to stop it. */
  write(
    { address, length }: HeapBlock,
    reader: MatrixReader,
    readerOffset: number,
    beforeChunk: (chunkLength: number) => void,
  ): Promise<void> {
    const { memory } = this.properties;
    const view = memory && createFloat64View(memory, address, length);
    return forEachChunk(length, (start, end) => {
      beforeChunk(end - start);
      const chunk = view?.subarray(start, end) ?? new Float64Array(end - start);
      reader.read(readerOffset + start, chunk);
      if (!view) void this.#post((session) => session.write(address + 8 * start, chunk));
    });
  }

  /** Has the worker allocate the next request's result while this thread writes `inputLength` elements. */
  prefault(resultLength: number, inputLength: number): void {
    if (this.properties.workers) void this.#post((session) => session.prefault(resultLength, inputLength));
  }

  /** The bytes that the memory has grown to. */
  getMemorySize(): Promise<number> {
    return this.#send((session) => session.getMemorySize());
  }

  /** A session returns its errors as replies, so an exception means that the engine has crashed. */
  async #send<T>(message: (session: SessionProxy) => Awaitable<T>): Promise<T> {
    const { lifecycle, properties } = this;
    try {
      lifecycle.throwIfEnded();
      const response = message(this.#session);
      return properties.workers ? await lifecycle.guard(response as Promise<T>) : response;
    } catch (cause) {
      const error = cause instanceof ScreeError ? cause : explainCrash(cause, 0, properties.memoryLimit);
      void lifecycle.end(error);
      throw error;
    }
  }

  /** Never rejects: messages arrive in order, so a crash fails the next request. */
  #post(message: (session: SessionProxy) => Awaitable<void>): Promise<void> {
    return this.#send(message).catch(() => undefined);
  }

  #unwrap<T>(reply: Reply<T>): T {
    if ('value' in reply) return reply.value;
    const error = new ScreeError(reply.code, reply.message);
    if (reply.isFatal) void this.lifecycle.end(error);
    throw error;
  }
}
