// The tests that run in each test framework. They must pass with real timers, and with fake ones that never advance.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { configure, engineInfo, KernelPCA, Moments, PCA, ScreeError, SharedMatrix, shutdown } from 'scree';
import { calibrate, diagnose } from 'scree/analysis';
import { makeCosineRows } from '../smoke-test.js';

const smallRows = makeCosineRows(40, 3);
const largeRows = makeCosineRows(2000, 150);
const options = { nComponents: 2 };

/** A cosine of amplitude a has variance a²/2, and the first two amplitudes are 1 and 1/2. */
function assertVariances({ explainedVariance, nSamples }) {
  const correction = nSamples / (nSamples - 1);
  assert.ok(Math.abs(explainedVariance[0] - correction / 2) < 1e-6, String(explainedVariance));
  assert.ok(Math.abs(explainedVariance[1] - correction / 8) < 1e-6, String(explainedVariance));
}

async function runWithSettings(settings, task) {
  configure(settings);
  try {
    await task();
  } finally {
    configure(Object.fromEntries(Object.keys(settings).map((name) => [name, undefined])));
  }
}

export const SCENARIOS = {
  async 'a small fit'() {
    assertVariances(await PCA.fit(smallRows, options));
  },

  async "a fit in a worker returns arrays of the caller's realm"() {
    const { model, scores } = await PCA.fitTransform(largeRows, options);
    assertVariances(model);
    const { t2 } = await diagnose(await calibrate(model, largeRows), largeRows);
    for (const array of [model.explainedVariance, model.mean, model.components.data, scores.data, t2])
      assert.ok(array instanceof Float64Array);
  },

  'models that are fitted in a worker round-trip through JSON': () =>
    runWithSettings({ worker: true }, async () => {
      for (const [estimator, value] of [
        [PCA, await PCA.fit(smallRows, options)],
        [KernelPCA, await KernelPCA.fit(smallRows, { ...options, kernel: 'rbf' })],
        [Moments, await Moments.of(smallRows)],
      ]) {
        const json = JSON.stringify(value);
        assert.equal(JSON.stringify(estimator.fromJSON(json)), json);
      }
    }),

  async 'many small fits at once'() {
    const rows = makeCosineRows(400, 20);
    const models = await Promise.all(Array.from({ length: 40 }, () => PCA.fit(rows, options)));
    models.forEach(assertVariances);
  },

  async 'a stream'() {
    async function* readBatches() {
      for (let start = 0; start < largeRows.length; start += 500) yield largeRows.slice(start, start + 500);
    }
    assertVariances(await PCA.fitStream(readBatches(), options));
  },

  async 'a stream of single rows'() {
    async function* readRows() {
      yield* smallRows;
    }
    assertVariances(await PCA.fitStream(readRows(), options));
  },

  async 'a shared matrix'() {
    const matrix = await SharedMatrix.allocate(40, 3);
    matrix.data.set(smallRows.flat());
    assert.ok(matrix.data instanceof Float64Array);
    assertVariances(await PCA.fit(matrix, options));
    matrix.dispose();
  },

  async 'a cancellation in the middle of a fit'() {
    const controller = new AbortController();
    const onProgress = ({ phase }) => phase !== 'copy' && controller.abort();
    await assert.rejects(PCA.fit(largeRows, { solver: 'svd', signal: controller.signal, onProgress }), {
      name: 'AbortError',
    });
    assertVariances(await PCA.fit(largeRows, options));
  },

  'an error from a worker': () =>
    runWithSettings({ worker: true }, async () => {
      const error = await PCA.fit([...smallRows, [1, 2, NaN]]).catch((error) => error);
      assert.ok(error instanceof ScreeError && error instanceof Error);
      assert.equal(error.code, 'NOT_FINITE');
    }),

  async "a workerUrl of Node's URL class"() {
    const path = createRequire(join(process.cwd(), 'scenarios.js')).resolve('scree/worker.js');
    await runWithSettings({ worker: true, workerUrl: pathToFileURL(path) }, async () =>
      assertVariances(await PCA.fit(smallRows, options)),
    );
  },

  async 'a shutdown waits for a fit, and the engine restarts'() {
    const fit = PCA.fit(largeRows, options);
    await shutdown();
    assertVariances(await fit);
    assert.equal((await engineInfo()).sharedMemory, true);
    await shutdown();
  },
};
