import { CONTROL_FLAGS_OFFSETS } from './generated/abi.js';

const PAGE_BYTES = 65536;
/** Covers the coordinator's stack and the static data. */
const INITIAL_PAGE_COUNT = 32;

export const MAX_MEMORY_BYTES = 2 ** 32;
export const MIN_MEMORY_BYTES = 2 ** 24;

/** Shared memory reserves its maximum at once, which a phone may refuse. The maximum is then halved. */
export function createMemory(maxBytes: number): { memory: WebAssembly.Memory; memoryLimit: number } {
  for (let maximum = Math.floor(maxBytes / PAGE_BYTES); ; maximum = Math.floor(maximum / 2)) {
    try {
      return {
        memory: new WebAssembly.Memory({ initial: INITIAL_PAGE_COUNT, maximum, shared: true }),
        memoryLimit: maximum * PAGE_BYTES,
      };
    } catch (error) {
      if (maximum * PAGE_BYTES < 2 * MIN_MEMORY_BYTES) throw error;
    }
  }
}

export function getMemorySize(memory: WebAssembly.Memory): number {
  // Unlike `buffer`, this is never stale.
  return memory.grow(0) * PAGE_BYTES;
}

export function createFloat64View(memory: WebAssembly.Memory, address: number, length: number): Float64Array {
  // After another thread has grown the memory, `buffer` can be stale until this thread grows it too.
  if (memory.buffer.byteLength < address + length * 8) memory.grow(0);
  return new Float64Array(memory.buffer, address, length);
}

export function createWordView(memory: WebAssembly.Memory, address: number): Uint32Array {
  return new Uint32Array(memory.buffer, address, 1);
}

/** The words through which the calling thread controls the crate, since a message cannot interrupt WebAssembly. */
export type ControlFlags = Record<'cancelled' | 'zeroesMemory', Uint32Array>;

export function createControlFlags(memory: WebAssembly.Memory, address: number): ControlFlags {
  return {
    cancelled: createWordView(memory, address + CONTROL_FLAGS_OFFSETS.cancelled),
    zeroesMemory: createWordView(memory, address + CONTROL_FLAGS_OFFSETS.zeroesMemory),
  };
}
