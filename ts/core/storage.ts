import type { HeapBlock } from '../backends/wasm/heap.js';
import { ScreeError } from './errors.js';
import { forEachChunk } from './yield.js';

/** The storage of each `SharedMatrix` and `ResidentMatrix`, which is not reachable from the public object. */
export const storages = new WeakMap<object, MatrixStorage>();

export function getStorage(value: unknown): MatrixStorage | undefined {
  return storages.get(value as object);
}

/** Numbers the shared matrices in order of allocation. */
let sharedMatrixCount = 0;
/** For each retainer of an input that may hold views, the number of shared matrices that existed before it. */
const viewRetainers = new Map<Retainer, number>();

/** Keeps shared matrices allocated after `dispose()`, until it is released. */
export class Retainer {
  readonly #storages: MatrixStorage[] = [];

  /**
   * A view may be any row of an input, so an input that is not itself a shared
   * matrix retains all of those that exist now.
   */
  retain(value: unknown): void {
    const storage = getStorage(value);
    if (storage) this.add(storage);
    else if (sharedMatrixCount > 0) viewRetainers.set(this, sharedMatrixCount);
  }

  add(storage: MatrixStorage): void {
    storage.retain();
    this.#storages.push(storage);
  }

  release(): void {
    viewRetainers.delete(this);
    for (const storage of this.#storages.splice(0)) storage.release();
  }
}

interface Allocation {
  readonly engine: { readonly zeroesMemory: boolean };
  readonly block: HeapBlock;
  free(): void;
}

/** A block of an engine's memory, which is freed once it is disposed and no call retains it. */
export class MatrixStorage {
  #data: Float64Array;
  #allocation: Allocation | undefined;
  #referenceCount = 1;
  #isDisposed = false;
  #zeroing: Promise<void> | undefined;
  readonly #sharedMatrixIndex: number;

  constructor(data: Float64Array, isSharedMatrix: boolean, allocation?: Allocation) {
    this.#data = data;
    this.#allocation = allocation;
    this.#sharedMatrixIndex = isSharedMatrix ? sharedMatrixCount++ : Infinity;
  }

  get data(): Float64Array {
    if (this.#isDisposed)
      throw new ScreeError('DISPOSED', 'This SharedMatrix has been disposed. Allocate another.');
    return this.#data;
  }

  /** For a call that retains this storage, and so may still write to it after `dispose()`. */
  get retainedData(): Float64Array {
    return this.#data;
  }

  /** The block, if it lies in `engine`. To any other engine `data` is an ordinary array, even after its own has ended. */
  getBlock(engine: object): HeapBlock | undefined {
    return this.#allocation?.engine === engine ? this.#allocation.block : undefined;
  }

  retain(): void {
    this.#referenceCount++;
  }

  release(): void {
    if (--this.#referenceCount > 0) return;
    const allocation = this.#allocation;
    // A disposed matrix that is still referred to must not keep the whole memory alive.
    this.#allocation = undefined;
    this.#data = new Float64Array(0);
    allocation?.free();
  }

  dispose(): void {
    if (this.#isDisposed) return;
    this.#isDisposed = true;
    for (const [retainer, count] of viewRetainers) if (this.#sharedMatrixIndex < count) retainer.add(this);
    this.release();
  }

  /** Zeroes an exposed block on this thread first, since the engine may be too busy to do so before the call ends. */
  zeroAndDispose(): Promise<void> | void {
    if (!this.#allocation?.engine.zeroesMemory) return this.dispose();
    this.#zeroing ??= forEachChunk(this.#data.length, (start, end) => this.#data.fill(0, start, end)).then(
      () => this.dispose(),
    );
    return this.#zeroing;
  }
}
