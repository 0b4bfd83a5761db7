// Prepares and times jobs. It runs in Node and in a browser.

/** @import { Adapter, DenseMatrix, Job, MatrixFile, Task, TimingMethods } from '../lib/protocol.js' */

/**
 * @template Value
 * @param {Map<string, Value>} cache
 * @param {object} key Compared by its JSON.
 * @param {() => Value | Promise<Value>} createValue
 */
async function getOrCreate(cache, key, createValue) {
  const serializedKey = JSON.stringify(key);
  const value = cache.get(serializedKey) ?? (await createValue());
  cache.set(serializedKey, value);
  return value;
}

/**
 * @param {Adapter} adapter
 * @param {(data: MatrixFile) => Promise<DenseMatrix>} loadMatrix
 * @returns {(request: { method: string, params: unknown }) => unknown} Executes one request of a runner.
 */
export function createDispatcher({ tasks = {}, methods }, loadMatrix) {
  /** @type {Map<string, Task>} */
  const taskCache = new Map();
  /** @type {Map<string, DenseMatrix>} */
  const matrixCache = new Map();

  /** @param {Job} job */
  async function getTask(job) {
    const matrix = await getOrCreate(matrixCache, job.data, () => loadMatrix(job.data));
    return getOrCreate(taskCache, job, () => tasks[job.task](matrix, job.options, job.inputFormat));
  }

  /** @type {TimingMethods} */
  const timingMethods = {
    async prepareJob({ job }) {
      await getTask(job);
    },

    async timeJob({ job, batchMs = 0 }) {
      const { run, summarize } = await getTask(job);
      const times = [];
      const deadline = performance.now() + batchMs;
      let result;
      do {
        const start = performance.now();
        result = await run();
        times.push(performance.now() - start);
      } while (performance.now() < deadline);
      const { values, solver } = summarize(result);
      return { times, values: Array.from(values), solver };
    },

    releaseJobs() {
      for (const task of taskCache.values()) task.dispose?.();
      taskCache.clear();
      matrixCache.clear();
    },
  };

  const allMethods = { ...methods, ...timingMethods };
  return ({ method, params }) => {
    const handler = Reflect.get(allMethods, method);
    if (!handler) throw new Error(`The adapter has no method '${method}'.`);
    return handler(params);
  };
}
