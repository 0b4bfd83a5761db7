// The WebAssembly backend, and the settings that it runs under.
import type { Backend } from '../../core/backend.js';
import { checkOptions } from '../../core/options.js';
import type { BinaryName } from '../wasm/binary.js';
import { Scheduler, WasmConnection } from './scheduler.js';
import { SETTING_RULES, type Settings } from './settings.js';
import { startInlineEngine, startWorkerEngine } from './start.js';

let settings: Settings = {};
let scheduler: Scheduler | undefined;

export function getScheduler(): Scheduler {
  return (scheduler ??= new Scheduler(settings, { startInlineEngine, startWorkerEngine }));
}

export const wasmBackend: Backend = { connect: () => new WasmConnection(wasmBackend, getScheduler()) };

/**
 * Changes the engine's settings for later calls, and replaces the engine. Pending calls finish under the old settings.
 *
 * @param changes - The settings to change. `undefined` restores a default, and an absent setting is unchanged.
 * @throws `INVALID_OPTION` for an unknown setting or an invalid value. No setting is changed then.
 * @example
 * ```js
 * configure({ threads: 2, maxMemory: 2 ** 30 });
 * ```
 */
export function configure(changes: Settings): void {
  checkOptions(changes, SETTING_RULES);
  // A URL object is mutable.
  const workerUrl = 'workerUrl' in changes ? changes.workerUrl?.toString() : settings.workerUrl;
  settings = { ...settings, ...changes, workerUrl };
  void shutdown();
}

let closing: Promise<unknown> | undefined;

/**
 * Ends the workers once the pending calls have settled. A later call starts new ones, and models stay usable.
 * Awaiting it in a stream's source or in a callback of a pending call deadlocks.
 *
 * @returns A promise that resolves when every worker has terminated. It never rejects.
 * @example
 * ```js
 * await shutdown();
 * ```
 */
export async function shutdown(): Promise<void> {
  closing = Promise.all([closing, scheduler?.close()]).then(() => undefined);
  scheduler = undefined;
  await closing;
}

/** What {@link engineInfo} resolves to. */
export interface EngineInfo {
  /** The number of threads that compute a large job. */
  readonly threads: number;
  /** The WebAssembly binary in use. `'relaxed'` has fused multiply-add. */
  readonly binary: BinaryName;
  /** Whether a `SharedMatrix` is read and written in place. */
  readonly sharedMemory: boolean;
  /**
   * Why there is one thread only: the page is not isolated or not a secure context, there is no `SharedArrayBuffer`,
   * or `worker` is `false`. Otherwise `undefined`.
   */
  readonly limitation: string | undefined;
  /** The memory limit in bytes. It is lower than the setting if the device refused to reserve that much. */
  readonly maxMemory: number;
}

/**
 * Describes the engine, and starts it if it is not running. A running engine answers at once, even during a job.
 *
 * @throws `ENGINE_FAILED` if the engine cannot start, and `OUT_OF_MEMORY` if its memory cannot be reserved.
 * @example
 * ```js
 * const { threads, limitation } = await engineInfo();
 * ```
 */
export async function engineInfo(): Promise<EngineInfo> {
  const { main } = getScheduler();
  const { properties } = main.engine ?? (await main.submit((engine) => engine));
  const { threadCount, binary, memory, limitation, memoryLimit } = properties;
  return {
    threads: threadCount,
    binary,
    sharedMemory: memory !== undefined,
    limitation,
    maxMemory: memoryLimit,
  };
}
