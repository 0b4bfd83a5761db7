import type { createGlue } from './generated/glue.js';
import { formatMebibytes, ScreeError } from '../../core/errors.js';
import { createFloat64View } from './memory.js';

export type Crate = ReturnType<typeof createGlue>;

/** An allocation of `length` float64 elements in WebAssembly memory. */
export interface HeapBlock {
  readonly address: number;
  readonly length: number;
}

export function createOutOfMemoryError(bytes: number, limit: number): ScreeError {
  const problem = `This needs ${formatMebibytes(bytes)} more memory, which does not fit the limit of ${formatMebibytes(limit)}`;
  return new ScreeError(
    'OUT_OF_MEMORY',
    `${problem}. Use fewer rows or components, dispose of shared matrices, or raise maxMemory.`,
  );
}

/** Arrays in the crate's memory. */
export class Heap {
  readonly crate: Crate;
  readonly memory: WebAssembly.Memory;
  /** In bytes. */
  readonly limit: number;
  /** Growth replaces `memory.buffer`, but the earlier buffers still map the same memory. */
  readonly #buffers = new WeakSet<ArrayBufferLike>();
  #buffer: ArrayBufferLike = new ArrayBuffer(0);
  #temporaries: HeapBlock[] = [];

  constructor(crate: Crate, memory: WebAssembly.Memory, limit: number) {
    this.crate = crate;
    this.memory = memory;
    this.limit = limit;
  }

  allocate(length: number): HeapBlock {
    const address = this.crate.allocate(length);
    if (address === 0) throw createOutOfMemoryError(length * 8, this.limit);
    return { address, length };
  }

  release({ address, length }: HeapBlock): void {
    this.crate.release(address, length);
  }

  createView({ address, length }: HeapBlock): Float64Array {
    if (address + 8 * length > this.#buffer.byteLength) {
      this.#buffer = createFloat64View(this.memory, address, length).buffer;
      this.#buffers.add(this.#buffer);
    }
    return new Float64Array(this.#buffer, address, length);
  }

  /** Allocates an array that lives until {@link releaseTemporaries}. */
  temporary(length: number): Float64Array {
    const block = this.allocate(length);
    this.#temporaries.push(block);
    return this.createView(block);
  }

  releaseTemporaries(keptCount = 0): void {
    for (const block of this.#temporaries.splice(keptCount)) this.release(block);
  }

  /** A step that throws may have trapped, so its arrays are left to the end of the request. */
  withAllocationScope<T>(step: () => T): T {
    const keptCount = this.#temporaries.length;
    const result = step();
    this.releaseTemporaries(keptCount);
    return result;
  }

  #contains(array: Float64Array): boolean {
    return this.#buffers.has(array.buffer);
  }

  /** The address of the concatenation of `parts`. They are copied, unless the only part is in the heap already. */
  addressOf(...parts: Float64Array[]): number {
    return (parts.length === 1 && this.#contains(parts[0]) ? parts[0] : this.concatenate(parts)).byteOffset;
  }

  /** Concatenates `parts` into a temporary array. */
  concatenate(parts: readonly Float64Array[]): Float64Array {
    const result = this.temporary(parts.reduce((length, part) => length + part.length, 0));
    let offset = 0;
    for (const part of parts) {
      result.set(part, offset);
      offset += part.length;
    }
    return result;
  }
}
