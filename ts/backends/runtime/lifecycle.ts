import { ScreeError } from '../../core/errors.js';
import type { ProgressCallback } from '../wasm/progress-reporter.js';

/** The lifetime of one engine. When any of its threads fails they all end, and its pending requests reject. */
export class EngineLifecycle {
  /** Receives the progress of the running request. */
  onProgress: ProgressCallback | undefined;
  #error: ScreeError | undefined;
  readonly #pendingRejections = new Set<(error: ScreeError) => void>();
  readonly #cleanups: (() => unknown)[] = [];
  #terminated: Promise<unknown> | undefined;

  get hasEnded(): boolean {
    return this.#error !== undefined;
  }

  throwIfEnded(): void {
    if (this.#error) throw this.#error;
  }

  /** Runs `cleanup` when the engine ends, or now if it has ended. */
  addCleanup(cleanup: () => unknown): void {
    if (this.hasEnded) cleanup();
    else this.#cleanups.push(cleanup);
  }

  /** Settles as `response` does, or rejects when the engine ends: a comlink call never settles if its worker dies. */
  guard<T>(response: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#error) reject(this.#error);
      else this.#pendingRejections.add(reject);
      void response.then(resolve, reject).then(() => this.#pendingRejections.delete(reject));
    });
  }

  /** Ends the engine, and resolves once its threads have terminated. Only the first `error` is kept. */
  async end(error = new ScreeError('ENGINE_FAILED', 'The engine was stopped.')): Promise<void> {
    this.#error ??= error;
    this.#terminated ??= Promise.all(this.#cleanups.splice(0).map((cleanup) => cleanup()));
    for (const reject of this.#pendingRejections) reject(this.#error);
    this.#pendingRejections.clear();
    await this.#terminated;
  }
}
