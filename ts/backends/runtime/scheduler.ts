// Chooses the engine for each job.
import type { Backend, Connection, ResidentMatrix } from '../../core/backend.js';
import type { Call } from '../../core/call.js';
import type { Cost, Job } from '../../core/operation.js';
import { waitForNextTask } from '../../core/platform.js';
import { Snapshot } from '../../core/snapshot.js';
import { getStorage, type MatrixStorage, storages } from '../../core/storage.js';
import { MAX_MEMORY_BYTES } from '../wasm/memory.js';
import type { Engine } from './engine.js';
import { Executor, type Task } from './executor.js';
import { EnginePool } from './pool.js';
import type { Settings } from './settings.js';
import { stageSnapshot, takePooledSnapshot } from './staging.js';
import { getDefaultThreadCount } from './thread-count.js';
import { runJob } from './transfer.js';
import { enableZeroing } from './zeroing.js';

/** The cost of copying one element, in flops. */
const COPY_FLOPS = 16;
/** The calling thread's cost of one request to a worker and its reply, in flops: about 0.4 ms with cold caches. */
const MESSAGE_FLOPS = 8e6;
/** About 2 ms, which a frame can spare. */
const MAX_TINY_FLOPS = 4e7;
/** About 0.1 s on one thread. */
const MAX_SMALL_FLOPS = 2e9;
/** The memory limit of each engine except the main one. */
const AUXILIARY_MEMORY_BYTES = 2 ** 27;
/** A job's estimate is a lower bound, so a small job's is at most an eighth of that memory. */
const MAX_SMALL_LENGTH = AUXILIARY_MEMORY_BYTES / 8 / 8;

export interface RoutingFacts {
  readonly cost: Cost;
  /** The elements of all of the job's inputs. */
  readonly inputLength: number;
  /** Whether an input or `out` is a shared or resident matrix, which any engine but the main one must copy. */
  readonly isInPlace: boolean;
  readonly hasInlineEngine: boolean;
  readonly isMainIdle: boolean;
}

export interface Route {
  /** The inline engine computes on the calling thread. */
  readonly primary: 'main' | 'inline';
  /** Whether the pool may take the job while `primary` is busy. */
  readonly canUsePool: boolean;
}

export function routeJob({ cost, inputLength, isInPlace, hasInlineEngine, isMainIdle }: RoutingFacts): Route {
  const length = inputLength + cost.workspaceLength;
  const copyFlops = COPY_FLOPS * length;
  const totalFlops = cost.flopCount + copyFlops;
  if (totalFlops > MAX_SMALL_FLOPS || length > MAX_SMALL_LENGTH)
    return { primary: 'main', canUsePool: false };
  if (!hasInlineEngine || totalFlops > MAX_TINY_FLOPS || (isInPlace && isMainIdle))
    return { primary: 'main', canUsePool: !isInPlace };
  // Sending a job away must cost the calling thread less than computing it.
  return { primary: 'inline', canUsePool: !isInPlace && cost.flopCount > copyFlops + MESSAGE_FLOPS };
}

export interface EngineFactory {
  startInlineEngine(settings: Settings): Promise<Engine>;
  startWorkerEngine(settings: Settings, maxThreadCount: number): Promise<Engine>;
}

/** The engines of one set of settings. */
export class Scheduler {
  readonly main: Executor;
  readonly inline: Executor | undefined;
  readonly pool: EnginePool;
  readonly memoryLimit: number;
  #referenceCount = 0;
  #onUnreferenced: (() => void) | undefined;
  /** Set by the first `SharedMatrix`. */
  #zeroesMemory = false;

  constructor(settings: Settings, { startInlineEngine, startWorkerEngine }: EngineFactory) {
    const { worker = 'auto', maxMemory = MAX_MEMORY_BYTES, threads = getDefaultThreadCount() } = settings;
    const auxiliary = { ...settings, maxMemory: Math.min(maxMemory, AUXILIARY_MEMORY_BYTES) };
    this.memoryLimit = maxMemory;
    this.main = new Executor(async () => {
      const engine = await (worker ? startWorkerEngine(settings, threads) : startInlineEngine(settings));
      if (this.#zeroesMemory) enableZeroing(engine);
      return engine;
    });
    this.inline = worker === 'auto' ? new Executor(() => startInlineEngine(auxiliary)) : undefined;
    // The pool adds at most half of `maxMemory`.
    const poolSize = worker ? Math.min(threads, Math.floor(maxMemory / 2 / AUXILIARY_MEMORY_BYTES)) : 0;
    this.pool = new EnginePool(
      Array.from({ length: poolSize }, () => new Executor(() => startWorkerEngine(auxiliary, 1), 0)),
      this.inline ? [this.main, this.inline] : [this.main],
    );
  }

  /** Allocates the storage of a `SharedMatrix`. An engine that has freed data without zeroing it is replaced first. */
  async allocateSharedStorage(length: number): Promise<MatrixStorage> {
    this.#zeroesMemory = true;
    this.retain();
    try {
      for (;;) {
        const storage = await this.main.submit(async (engine) =>
          enableZeroing(engine) ? engine.allocateStorage(length, true) : await engine.lifecycle.end(),
        );
        if (storage) return storage;
      }
    } finally {
      this.release();
    }
  }

  /** Counts a pending call, which may submit jobs until it calls {@link release}. */
  retain(): void {
    this.#referenceCount++;
  }

  release(): void {
    if (--this.#referenceCount === 0) this.#onUnreferenced?.();
  }

  /** Ends every engine after the pending calls have settled. */
  async close(): Promise<void> {
    if (this.#referenceCount > 0) {
      await new Promise<void>((resolve) => (this.#onUnreferenced = resolve));
      // The last call's promise settles some microtasks after its release.
      await waitForNextTask();
    }
    await this.pool.close();
    await Promise.all([this.main.close(), this.inline?.close()]);
  }
}

/** One call's use of a scheduler, which stays open for the call even if `configure` or `shutdown` replaces it. */
export class WasmConnection implements Connection {
  readonly memoryLimit: number;
  readonly #backend: Backend;
  /** Cleared on closing, because a model keeps the connection of the call that fitted it. */
  #scheduler: Scheduler | undefined;
  readonly #cleanups: (() => Promise<void> | void)[] = [];

  constructor(backend: Backend, scheduler: Scheduler) {
    this.memoryLimit = scheduler.memoryLimit;
    this.#backend = backend;
    this.#scheduler = scheduler;
    scheduler.retain();
  }

  connect(): Connection {
    return this.#scheduler ? new WasmConnection(this.#backend, this.#scheduler) : this.#backend.connect();
  }

  run<Result>(job: Job<Result>, call: Call): Promise<Result> {
    // A call that was stopped while it prepared this job must not wait in a queue.
    if (call.isStopped) return new Promise(() => call.throwIfStopped());
    const { main, inline, pool } = this.#scheduler!;
    const outStorage = job.out && getStorage(job.out);
    const outData = outStorage?.retainedData ?? job.out?.data;
    let inputLength = 0;
    let isInPlace = outStorage !== undefined;
    const readers = Object.values(job.inputs);
    for (const { rows, cols, origin } of readers) {
      inputLength += rows * cols;
      isInPlace ||= getStorage(origin) !== undefined;
    }
    const { primary, canUsePool } = routeJob({
      cost: job.cost,
      inputLength,
      isInPlace,
      hasInlineEngine: inline !== undefined,
      isMainIdle: main.isIdle,
    });
    const executor = primary === 'main' ? main : inline!;
    // Only the first input can be the caller's rows.
    const [data] = readers;
    if (data instanceof Snapshot && !data.isTaken) {
      const release = executor.isIdle && executor.engine && stageSnapshot(data, executor.engine);
      this.#cleanups.push(release || takePooledSnapshot(data));
    }
    const task = ((engine) => runJob(engine, job, outData, call)) as Task<Result>;
    return canUsePool ? pool.submit(executor, task, call) : executor.submit(task, call);
  }

  allocate(rows: number, cols: number, call: Call): Promise<ResidentMatrix> {
    return this.#scheduler!.main.submit(async (engine) => {
      call.throwIfStopped();
      // From here the caller must wait for the result, or it would leak.
      call.onStop = undefined;
      engine.isUsed = true;
      const storage = await engine.allocateStorage(rows * cols, false);
      const dispose = storage.zeroAndDispose.bind(storage);
      const matrix = { rows, cols, data: storage.data, dispose };
      storages.set(matrix, storage);
      this.#cleanups.push(dispose);
      return matrix;
    }, call);
  }

  close(): Promise<void> | void {
    for (let cleanup; (cleanup = this.#cleanups.pop());) {
      const pending = cleanup();
      if (pending) return pending.then(() => this.close());
    }
    this.#scheduler!.release();
    this.#scheduler = undefined;
  }
}
