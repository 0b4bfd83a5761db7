import type { Cancellable } from '../../core/call.js';
import { clearTimer, setTimer, type Timer } from '../../core/platform.js';
import { type Executor, type PendingTask, submitTask, type Task } from './executor.js';
import { Queue } from './queue.js';

/** A shorter backlog would end before a worker had started. */
const SPAWN_DELAY_MS = 10;

/**
 * Single-threaded engines for tasks whose primary executor is busy. They start when there is a backlog. A result has
 * the same bits on any engine.
 */
export class EnginePool {
  readonly #executors: readonly Executor[];
  /** The waiting tasks of each primary executor, least recently served first. */
  readonly #backlogs: { readonly primary: Executor; readonly queue: Queue<PendingTask> }[];
  #spawnTimer: Timer | undefined;
  /** After an engine has failed to start, no other is tried until the backlog has ended. */
  #hasSpawnFailed = false;
  #onEmpty: (() => void) | undefined;

  constructor(executors: readonly Executor[], primaries: readonly Executor[]) {
    this.#executors = executors;
    this.#backlogs = primaries.map((primary) => ({ primary, queue: new Queue() }));
    for (const executor of [...executors, ...primaries])
      executor.onIdle = () => this.#waitingCount > 0 && this.#dispatch();
  }

  /** Runs `task` on `primary` or on an engine of the pool, whichever is free first. */
  submit<T>(primary: Executor, task: Task<T>, call: Cancellable): Promise<T> {
    if (primary.isIdle && this.#waitingCount === 0) return primary.submit(task, call);
    const result = submitTask(
      this.#backlogs.find((backlog) => backlog.primary === primary)!.queue,
      task,
      call,
    );
    this.#dispatch();
    return result;
  }

  /** Ends the pool's engines, once every waiting task has been given to an executor. */
  async close(): Promise<void> {
    if (this.#waitingCount > 0) await new Promise<void>((resolve) => (this.#onEmpty = resolve));
    await Promise.all(this.#executors.map((executor) => executor.close()));
  }

  get #waitingCount(): number {
    return this.#backlogs.reduce((count, { queue }) => count + queue.size, 0);
  }

  #dispatch(): void {
    const running = this.#executors.filter(({ engine }) => engine);
    for (const executor of running) {
      const index = this.#backlogs.findIndex(({ queue }) => queue.size > 0);
      if (index < 0 || !executor.isIdle) continue;
      const [backlog] = this.#backlogs.splice(index, 1);
      this.#backlogs.push(backlog);
      executor.enqueue(backlog.queue.dequeue()!);
    }
    // A running pool has the cores, and needs the calling thread free to write its inputs.
    for (const { primary, queue } of running.length > 0 ? [] : this.#backlogs)
      if (primary.isIdle && queue.size > 0) primary.enqueue(queue.dequeue()!);

    if (this.#waitingCount === 0) {
      clearTimer(this.#spawnTimer);
      this.#spawnTimer = undefined;
      this.#hasSpawnFailed = false;
      this.#onEmpty?.();
    } else if (running.length < this.#executors.length && !this.#hasSpawnFailed) {
      this.#spawnTimer ??= setTimer(() => this.#startEngines(), SPAWN_DELAY_MS);
    }
  }

  /** An executor gets no task until its engine has started, so an engine that cannot start fails no call. */
  #startEngines(): void {
    this.#spawnTimer = undefined;
    if (this.#hasSpawnFailed) return;
    for (const executor of this.#executors.filter(({ engine }) => !engine).slice(0, this.#waitingCount)) {
      if (executor.isIdle)
        executor.submit(() => undefined).catch(() => (this.#hasSpawnFailed = this.#waitingCount > 0));
    }
  }
}
