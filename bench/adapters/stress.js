// Measures scree under cancellation, concurrency and long use. Each measurement needs a new process.
import { setTimeout as sleep } from 'node:timers/promises';
import { PCA, configure, engineInfo } from 'scree';

/**
 * @import { PCAOptions, Phase, Progress } from 'scree'
 * @import { Shape } from '../lib/protocol.js'
 */

const CPU_WINDOW_MS = 300;
const MEMORY_SAMPLE_COUNT = 8;

/** @param {Shape} shape Column j has a standard deviation proportional to 1 / (1 + j). */
const createRandomMatrix = ({ rows, cols }) => ({
  rows,
  cols,
  data: new Float64Array(rows * cols).map((_, index) => (Math.random() - 0.5) / (1 + (index % cols))),
});

/** @param {() => Promise<unknown>} run */
async function measureTime(run) {
  const start = performance.now();
  const initialUsage = process.cpuUsage();
  await run();
  const { user, system } = process.cpuUsage(initialUsage);
  return { elapsedMs: performance.now() - start, cpuMs: (user + system) / 1000 };
}

function measureRetainedMemory() {
  globalThis.gc?.();
  const { rss, heapUsed, external } = process.memoryUsage();
  return { rss, liveBytes: heapUsed + external };
}

export const methods = {
  /**
   * Aborts a fit `abortDelayMs` after it reports `phase`, or in the progress callback itself if that is 0.
   * @param {{ shape: Shape, phase: Phase, options: PCAOptions, abortDelayMs: number, roundCount: number }} params
   */
  async measureCancellation({ shape, phase, options, abortDelayMs, roundCount }) {
    const matrix = createRandomMatrix(shape);
    const samples = [];
    for (let round = 0; round < roundCount; round++) {
      const controller = new AbortController();
      const { signal } = controller;
      let hasReachedPhase = false;
      let abortTime = NaN;
      const abortFit = () => {
        abortTime = performance.now();
        controller.abort();
      };
      /** @param {Progress} progress */
      const onProgress = (progress) => {
        if (progress.phase !== phase || hasReachedPhase) return;
        hasReachedPhase = true;
        if (abortDelayMs) setTimeout(abortFit, abortDelayMs);
        else abortFit();
      };
      try {
        await PCA.fitTransform(matrix, { ...options, signal, onProgress });
        throw new Error(`The fit finished without being cancelled in phase '${phase}'.`);
      } catch (error) {
        if (error !== signal.reason) throw error;
      }
      const latencyMs = performance.now() - abortTime;
      const { cpuMs } = await measureTime(() => sleep(CPU_WINDOW_MS));
      samples.push({ latencyMs, trailingCpuMs: cpuMs });
    }
    return samples;
  },

  /**
   * Returns the latencies of one-row transforms during a long fit, in milliseconds.
   * @param {{ shape: Shape }} params
   */
  async measureTransformLatencies({ shape }) {
    const matrix = createRandomMatrix(shape);
    const model = await PCA.fit(matrix, { nComponents: 50 });
    const singleRow = [matrix.data.subarray(0, matrix.cols)];
    await model.transform(singleRow);
    let isFitting = true;
    const longFit = PCA.fit(matrix, { solver: 'svd' }).finally(() => (isFitting = false));
    const latencies = [];
    while (isFitting) {
      latencies.push((await measureTime(() => model.transform(singleRow))).elapsedMs);
      await sleep(5);
    }
    await longFit;
    return latencies;
  },

  /** @param {{ shape: Shape, fitCount: number }} params */
  async measureConcurrentFits({ shape, fitCount }) {
    const matrix = createRandomMatrix(shape);
    const fitConcurrently = () => Promise.all(Array.from({ length: fitCount }, () => PCA.fit(matrix)));
    const fitSequentially = async () => {
      for (let i = 0; i < fitCount; i++) await PCA.fit(matrix);
    };
    await fitConcurrently();
    return { concurrent: await measureTime(fitConcurrently), sequential: await measureTime(fitSequentially) };
  },

  /** @param {{ worker: boolean | 'auto', callCount: number }} params */
  async measureMemoryGrowth({ worker, callCount }) {
    configure({ worker });
    const matrix = createRandomMatrix({ rows: 100, cols: 8 });
    const invalidMatrix = { ...matrix, data: matrix.data.with(9, NaN) };
    const model = await PCA.fit(matrix);
    const ignoreError = () => {};
    const calls = [
      () => PCA.fitTransform(matrix),
      () => model.transform(matrix),
      () => PCA.fit(invalidMatrix).catch(ignoreError),
      () => {
        const controller = new AbortController();
        return PCA.fit(matrix, { signal: controller.signal, onProgress: () => controller.abort() }).catch(
          ignoreError,
        );
      },
    ];
    const samples = [];
    for (let callNumber = 1; callNumber <= callCount; callNumber++) {
      await calls[callNumber % calls.length]();
      if (callNumber % (callCount / MEMORY_SAMPLE_COUNT) === 0) samples.push(measureRetainedMemory());
    }
    return samples;
  },

  /** @param {{ shape: Shape, idleMs: number }} params */
  async measureMemoryRelease({ shape, idleMs }) {
    await engineInfo();
    const initialRss = process.memoryUsage.rss();
    const length = shape.rows * shape.cols;
    // Int8 input is widened to float64 as it is copied in, so nearly all of the memory belongs to the engine.
    await PCA.fit({ ...shape, data: new Int8Array(length).fill(1, 0.4 * length) }, { nComponents: 2 });
    const peakRss = process.memoryUsage.rss();
    await sleep(idleMs);
    return { initialRss, peakRss, finalRss: process.memoryUsage.rss() };
  },

  /**
   * Returns the times of `roundCount` warm fits, in milliseconds.
   * @param {{ threads: number, shape: Shape, options: PCAOptions, roundCount: number }} params
   */
  async timeFitsWithThreads({ threads, shape, options, roundCount }) {
    configure({ threads });
    const matrix = createRandomMatrix(shape);
    const fit = () => PCA.fit(matrix, options);
    await fit();
    const times = [];
    for (let round = 0; round < roundCount; round++) times.push((await measureTime(fit)).elapsedMs);
    return times;
  },
};
