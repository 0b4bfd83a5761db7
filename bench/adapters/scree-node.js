// Extends scree.js with the measurements that require Node.
import { writeFile } from 'node:fs/promises';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { KernelPCA, PCA, SharedMatrix, engineInfo } from 'scree';
import { loadMatrix } from './matrix-file.js';
import { methods as portableMethods, tasks } from './scree.js';

/** @import { Job, Shape } from '../lib/protocol.js' */

export { tasks };

/** @param {Job} job */
const createTask = async ({ task, data, options, inputFormat }) =>
  tasks[task](await loadMatrix(data), options, inputFormat);

/**
 * Peak RSS is a high-water mark, so this is valid only as the first call of a process.
 * @param {Shape} shape
 * @param {() => Promise<() => unknown>} prepareCall Loads the data, and returns the call to measure.
 */
async function measurePeakRss({ rows, cols }, prepareCall) {
  const initialRss = process.memoryUsage.rss();
  await engineInfo();
  const idleRss = process.memoryUsage.rss();
  const run = await prepareCall();
  const start = performance.now();
  await run();
  const elapsedMs = performance.now() - start;
  const dataBytes = rows * cols * Float64Array.BYTES_PER_ELEMENT;
  const peakRss = process.resourceUsage().maxRSS * 1024;
  return {
    elapsedMs,
    dataBytes,
    engineBytes: idleRss - initialRss,
    overheadBytes: peakRss - idleRss - dataBytes,
  };
}

export const methods = {
  ...portableMethods,

  /** @param {{ job: Job }} params */
  measureMemory: ({ job }) => measurePeakRss(job.data, async () => (await createTask(job)).run),

  /** @param {{ job: Job }} params */
  measureSharedMatrixMemory: ({ job: { data, options } }) =>
    measurePeakRss(data, async () => {
      const shared = await SharedMatrix.allocate(data.rows, data.cols);
      await loadMatrix(data, shared.data);
      return () => PCA.fit(shared, options);
    }),

  /**
   * Returns the longest event-loop delay during each of `roundCount` fits, in milliseconds.
   * @param {{ job: Job, roundCount: number }} params
   */
  async measureEventLoopDelays({ job, roundCount }) {
    const { run } = await createTask(job);
    // Collects the garbage from building the input, so that it is not attributed to the fit.
    globalThis.gc?.();
    const maxDelays = [];
    for (let round = 0; round < roundCount; round++) {
      const histogram = monitorEventLoopDelay({ resolution: 1 });
      histogram.enable();
      // The monitor records a delay only between two of its ticks.
      await sleep(10);
      await run();
      await sleep(10);
      histogram.disable();
      maxDelays.push(histogram.max / 1e6);
    }
    return maxDelays;
  },

  /**
   * Fits a Kernel PCA once, and writes its scores to `file`.
   * @param {{ job: Job, file: string }} params
   */
  async saveKernelScores({ job, file }) {
    const matrix = await loadMatrix(job.data);
    const start = performance.now();
    const { model, scores } = await KernelPCA.fitTransform(matrix, job.options);
    const elapsedMs = performance.now() - start;
    await writeFile(file, scores.data);
    return {
      elapsedMs,
      eigenvalues: Array.from(model.eigenvalues),
      scores: { file, rows: scores.rows, cols: scores.cols },
    };
  },
};
