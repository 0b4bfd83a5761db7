import { createGlue } from './generated/glue.js';
import { copyArray, copyResult } from '../../core/copy.js';
import { type ErrorCode, getErrorMessage, ScreeError } from '../../core/errors.js';
import type { LinearAlgebra } from '../../core/linalg.js';
import type { RowSlice } from '../../core/matrix.js';
import { type AnyOperation, runOperation } from '../../core/operation.js';
import { explainAllocationFailure } from '../../core/runtime-errors.js';
import { type Crate, createOutOfMemoryError, Heap, type HeapBlock } from './heap.js';
import { createWasmLinearAlgebra } from './linalg.js';
import { createControlFlags, createWordView, getMemorySize } from './memory.js';
import { PrefaultedBuffer } from './prefault.js';
import { type ProgressCallback, ProgressReporter } from './progress-reporter.js';

/** A matrix that is embedded in the request, or that lies at `address` in the engine's memory. */
export type MatrixArgument = RowSlice | (Omit<RowSlice, 'data'> & { readonly address: number });

export interface OperationRequest {
  readonly operation: AnyOperation;
  readonly inputs: Record<string, MatrixArgument>;
  readonly parameters: unknown;
  /** Released when the operation ends. */
  readonly temporaryBlocks: readonly HeapBlock[];
  /** Whether to report progress. */
  readonly isObserved: boolean;
}

/** An error is sent as data, because a message would lose its class. After a fatal one the engine is unusable. */
export type Reply<T> = { value: T } | { code: ErrorCode; message: string; isFatal: boolean };

export interface SessionOptions {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly memoryLimit: number;
  readonly threadCount: number;
}

export function instantiateCrate(module: WebAssembly.Module, memory: WebAssembly.Memory): Crate {
  const crate = createGlue();
  crate.initSync({ module, memory });
  return crate;
}

/** The part of an engine that runs on the thread of its WebAssembly instance, and serves one request at a time. */
export class Session {
  readonly #heap: Heap;
  readonly #linalg: LinearAlgebra;
  readonly #progress: ProgressReporter;
  readonly #failedAllocationBytes: Uint32Array;
  #prefaulted: PrefaultedBuffer | undefined;

  /** Returns once the other `threadCount − 1` threads are serving. A request stops when `isTerminated` returns true. */
  constructor(
    { module, memory, memoryLimit, threadCount }: SessionOptions,
    onProgress: ProgressCallback,
    isTerminated?: () => boolean,
  ) {
    const crate = instantiateCrate(module, memory);
    crate.startPool(threadCount);
    this.#heap = new Heap(crate, memory, memoryLimit);
    const { cancelled } = createControlFlags(memory, this.getFlagsAddress());
    this.#progress = new ProgressReporter(cancelled, onProgress, isTerminated);
    this.#linalg = createWasmLinearAlgebra(this.#heap, (phase, fraction) =>
      this.#progress.reportOperationProgress(phase, fraction),
    );
    this.#failedAllocationBytes = createWordView(memory, crate.getFailedAllocationSizeAddress());
  }

  /** Every array in the reply is a new one, whose buffer is added to `buffers`. The data of `out` is omitted. */
  run(request: OperationRequest, buffers?: ArrayBuffer[]): Reply<unknown> {
    const { operation, inputs, parameters } = request;
    const heap = this.#heap;
    const reply = this.#catchErrors(() => {
      const matrices: Record<string, RowSlice> = {};
      for (const name in inputs) matrices[name] = this.#toHeapMatrix(inputs[name]);
      heap.crate.setProgressObserver(this.#progress.startRequest(request.isObserved));
      const result = runOperation(operation, this.#linalg, matrices, parameters);
      return copyResult(inputs.out ? { ...(result as object), data: undefined } : result, (array) =>
        this.#copyResultArray(array, buffers),
      );
    });
    if ('value' in reply || !reply.isFatal) {
      heap.releaseTemporaries();
      heap.crate.zeroStack();
      this.release(request.temporaryBlocks);
    }
    return reply;
  }

  /** Allocates one block for each of `lengths`, or none. */
  allocate(lengths: readonly number[], isZeroed: boolean): Reply<HeapBlock[]> {
    const blocks: HeapBlock[] = [];
    const reply = this.#catchErrors(() => {
      for (const length of lengths) blocks.push(this.#heap.allocate(length));
      if (isZeroed) for (const block of blocks) this.#heap.createView(block).fill(0);
      return blocks;
    });
    if ('code' in reply && !reply.isFatal) this.release(blocks);
    return reply;
  }

  /** Every job ends here, whether it ran or not, so this also drops an unused prefaulted array. */
  release(blocks: readonly HeapBlock[]): void {
    this.#takePrefaultedArray();
    for (const block of blocks) this.#heap.release(block);
  }

  /** Receives input where the memory is not shared with the calling thread. */
  write(address: number, chunk: Float64Array): void {
    this.#heap.createView({ address, length: chunk.length }).set(chunk);
  }

  /** Allocates an array for the next request's result while the calling thread writes `inputLength` elements. */
  prefault(resultLength: number, inputLength: number): void {
    this.#prefaulted = new PrefaultedBuffer(resultLength, inputLength);
    this.#heap.crate.setIdleCallback(this.#prefaulted);
  }

  getMemorySize(): number {
    return getMemorySize(this.#heap.memory);
  }

  getFlagsAddress(): number {
    return this.#heap.crate.getControlFlagsAddress();
  }

  #toHeapMatrix(matrix: MatrixArgument): RowSlice {
    const { rows, cols, firstRow } = matrix;
    const data =
      'data' in matrix
        ? this.#heap.concatenate([matrix.data])
        : this.#heap.createView({ address: matrix.address, length: rows * cols });
    return { rows, cols, firstRow, data };
  }

  #copyResultArray(source: Float64Array, buffers: ArrayBuffer[] | undefined): Float64Array {
    const prefaulted =
      this.#prefaulted?.array.length === source.length ? this.#takePrefaultedArray() : undefined;
    prefaulted?.set(source);
    const array = prefaulted ?? copyArray(source);
    // Reading the `buffer` of a short array costs several times as much as creating the array.
    buffers?.push(array.buffer);
    return array;
  }

  #takePrefaultedArray(): Float64Array<ArrayBuffer> | undefined {
    const array = this.#prefaulted?.array;
    if (array) this.#heap.crate.setIdleCallback(undefined);
    this.#prefaulted = undefined;
    return array;
  }

  #catchErrors<T>(task: () => T): Reply<T> {
    try {
      return { value: task() };
    } catch (error) {
      if (error instanceof ScreeError) return { code: error.code, message: error.message, isFatal: false };
      const { code, message } = explainCrash(error, this.#failedAllocationBytes[0], this.#heap.limit);
      return { code, message, isFatal: true };
    }
  }
}

/** When an allocation fails, the crate records its size in bytes and then traps. */
export function explainCrash(cause: unknown, failedAllocationBytes: number, memoryLimit: number): ScreeError {
  if (failedAllocationBytes > 0) return createOutOfMemoryError(failedAllocationBytes, memoryLimit);
  const explained = explainAllocationFailure(cause);
  if (explained instanceof ScreeError) return explained;
  return new ScreeError(
    'ENGINE_FAILED',
    `The engine stopped (${getErrorMessage(cause)}). The next call starts a new one.`,
    { cause },
  );
}
