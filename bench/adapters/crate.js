// The shipped binary without the API around it: its GEMM, its SYRK, and the peak rate of its microkernel.
import { readFileSync } from 'node:fs';
import { Worker, isMainThread, workerData } from 'node:worker_threads';
import { createCallers } from '../../ts/backends/wasm/generated/abi.ts';
import { createGlue } from '../../ts/backends/wasm/generated/glue.js';

const crate = createGlue();
if (!isMainThread) {
  crate.initSync(workerData);
  crate.serve();
}

const MICROKERNEL_REPEAT_COUNT = 200_000;
const memory = new WebAssembly.Memory({ initial: 32, maximum: 2 ** 14, shared: true });

/**
 * @param {number} rows
 * @param {number} cols
 */
function allocateFilledMatrix(rows, cols) {
  const address = crate.allocate(rows * cols);
  new Float64Array(memory.buffer, address, rows * cols).forEach((_, i, array) => (array[i] = Math.sin(i)));
  return { address, rows, cols };
}

/** @type {Record<string, () => number>} Each routine returns its flop count. */
let routines;

export const methods = {
  /** @param {{ binary: string, threads: number, size: number, rows: number, cols: number }} parameters */
  startPool({ binary, threads, size, rows, cols }) {
    const file = new URL(`../../ts/backends/wasm/generated/${binary}.wasm`, import.meta.url);
    const shared = { module: new WebAssembly.Module(readFileSync(file)), memory };
    for (let i = 1; i < threads; i++) new Worker(new URL(import.meta.url), { workerData: shared });
    crate.initSync(shared);
    crate.startPool(threads);
    const callers = createCallers(crate, memory, (error) => new Error(`The crate failed: ${error}.`));
    const gemmArguments = {
      left: allocateFilledMatrix(size, size),
      right: allocateFilledMatrix(size, size),
      out: allocateFilledMatrix(size, size),
    };
    const syrkArguments = { matrix: allocateFilledMatrix(rows, cols), out: allocateFilledMatrix(cols, cols) };
    routines = {
      microkernel: () =>
        callers.repeatMicrokernel({ threadCount: threads, repeatCount: MICROKERNEL_REPEAT_COUNT }),
      gemm() {
        callers.gemm(gemmArguments);
        return 2 * size ** 3;
      },
      syrk() {
        callers.syrk(syrkArguments);
        return rows * cols * (cols + 1);
      },
    };
    for (const runRoutine of Object.values(routines)) runRoutine();
    return true;
  },

  /** @param {{ routine: string }} parameters */
  measureGflops({ routine }) {
    const start = performance.now();
    const flopCount = routines[routine]();
    return flopCount / (performance.now() - start) / 1e6;
  },
};
