import type { Cancellable } from '../../core/call.js';
import {
  clearTimer,
  readClock,
  requestGarbageCollection,
  setTimer,
  type Timer,
} from '../../core/platform.js';
import { explainAllocationFailure } from '../../core/runtime-errors.js';
import { getMemorySize } from '../wasm/memory.js';
import type { Engine } from './engine.js';
import { Queue } from './queue.js';

/** WebAssembly memory never shrinks, so by default an engine that has grown to this size is ended when it is idle. */
const LARGE_MEMORY_BYTES = 2 ** 29;
const IDLE_TIMEOUT_MS = 3000;

export type Task<T> = (engine: Engine) => Promise<T> | T;

export interface PendingTask<T = unknown> {
  readonly task: Task<T>;
  readonly call: Cancellable | undefined;
  resolve(value: T): void;
  reject(error: unknown): void;
}

/** Adds `task` to `queue`. If `call` is stopped the promise rejects at once, unless `task` has replaced `onStop`. */
export function submitTask<T>(
  queue: { enqueue(pending: PendingTask): void },
  task: Task<T>,
  call?: Cancellable,
): Promise<T> {
  return new Promise((resolve, reject) => {
    if (call) call.onStop = reject;
    queue.enqueue({ task, call, resolve, reject });
  });
}

/** Runs tasks one at a time on one engine, which is started on demand and replaced after it ends. */
export class Executor {
  onIdle: (() => void) | undefined;
  readonly #startEngine: () => Promise<Engine>;
  readonly #maxIdleBytes: number;
  readonly #idleTimeoutMs: number;
  readonly #queue = new Queue<PendingTask>();
  #engine: Engine | undefined;
  #draining: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  #idleSince = 0;
  #idleTimer: Timer | undefined;

  /** An engine whose memory has reached `maxIdleBytes` is ended after `idleTimeoutMs` without a task. */
  constructor(
    startEngine: () => Promise<Engine>,
    maxIdleBytes = LARGE_MEMORY_BYTES,
    idleTimeoutMs = IDLE_TIMEOUT_MS,
  ) {
    this.#startEngine = startEngine;
    this.#maxIdleBytes = maxIdleBytes;
    this.#idleTimeoutMs = idleTimeoutMs;
  }

  get isIdle(): boolean {
    return !this.#draining;
  }

  /** The engine, if one is running. */
  get engine(): Engine | undefined {
    return this.#engine;
  }

  submit<T>(task: Task<T>, call?: Cancellable): Promise<T> {
    return submitTask(this, task, call);
  }

  enqueue(pending: PendingTask): void {
    this.#queue.enqueue(pending);
    this.#draining ??= this.#drain();
  }

  /** Ends the engine once the queue is empty. A later task starts a new one. */
  async close(): Promise<void> {
    while (this.#draining) await this.#draining;
    this.#engine?.properties.workers?.setKeepAlive(true);
    await (this.#closing = this.#engine?.lifecycle.end() ?? this.#closing);
  }

  async #drain(): Promise<void> {
    // A task never runs in the synchronous part of its call.
    await undefined;
    this.#engine?.properties.workers?.setKeepAlive(true);
    for (let pending; (pending = this.#queue.dequeue());) {
      try {
        pending.call?.throwIfStopped();
        pending.resolve(await pending.task(this.#engine ?? (await this.#replaceEngine())));
      } catch (error) {
        pending.reject(explainAllocationFailure(error));
      }
    }
    this.#draining = undefined;
    this.onIdle?.();
    const properties = this.#engine?.properties;
    if (!properties || !this.isIdle) return;
    properties.workers?.setKeepAlive(false);
    if (properties.memoryLimit < this.#maxIdleBytes) return;
    this.#idleSince = readClock();
    this.#scheduleIdleCheck(this.#idleTimeoutMs);
  }

  async #replaceEngine(): Promise<Engine> {
    const engine = await this.#startEngine();
    this.#engine = engine;
    engine.lifecycle.addCleanup(() => {
      this.#engine = undefined;
      clearTimer(this.#idleTimer);
      this.#idleTimer = undefined;
      const { memory } = engine.properties;
      if (memory && getMemorySize(memory) >= LARGE_MEMORY_BYTES) requestGarbageCollection();
    });
    return engine;
  }

  /** A pending timer is left to run, since resetting it for each task is a measurable part of a tiny call. */
  #scheduleIdleCheck(delayMs: number): void {
    if (this.#idleTimer || !this.#engine) return;
    this.#idleTimer = setTimer(() => void this.#closeIfIdle(), delayMs);
    this.#idleTimer.unref?.();
  }

  async #closeIfIdle(): Promise<void> {
    this.#idleTimer = undefined;
    const engine = this.#engine;
    const idleSince = this.#idleSince;
    if (!engine || !this.isIdle) return;
    const remainingMs = idleSince + this.#idleTimeoutMs - readClock();
    if (remainingMs > 0) return this.#scheduleIdleCheck(remainingMs);
    const bytes = await engine.getMemorySize().catch(() => 0);
    if (bytes < this.#maxIdleBytes || !this.isIdle || idleSince !== this.#idleSince) return;
    // Resident blocks would keep the memory alive anyway.
    if (engine.residentBlocks.size > 0) this.#scheduleIdleCheck(this.#idleTimeoutMs);
    else await this.close();
  }
}
