import { engineInfo, KernelPCA, Moments, PCA, SharedMatrix } from 'scree';
import { describe, expect, test } from 'vitest';
import { range, sliceRows } from '../support/algebra.js';
import { HAS_SHARED_MEMORY, withSettings } from '../support/backends.js';
import { makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError, expectSameBits, expectSameModel } from '../support/expect.js';
import { watchWorkers } from '../support/workers.js';

describe('96 MB of rows under a limit of 80 MiB', () => {
  const rows = 300_001;
  const cols = 40;
  const data = makeNoiseMatrix(rows, cols);
  const training = sliceRows(data, 0, 60);
  const limitMemory = () => withSettings({ maxMemory: 80 * 2 ** 20, threads: 2 });

  /** Expects each row of the result to equal that of a call that is too small for batches. */
  async function expectSameAsUnbatched(input, mapRows) {
    const actual = await mapRows(input);
    for (let start = 0; start < rows; start += 50_000) {
      const end = Math.min(rows, start + 50_000);
      const expected = await mapRows(sliceRows(input, start, end));
      const actualSlice = sliceRows(actual, start, end).data;
      expect(actualSlice.findIndex((value, i) => !(Math.abs(value - expected.data[i]) <= 1e-12))).toBe(-1);
    }
    return actual;
  }

  test.each([
    ['PCA', PCA, { whiten: true }],
    ['KernelPCA', KernelPCA, { kernel: 'rbf', fitInverseTransform: true }],
  ])('are transformed and inverse-transformed by %s', async (_, estimator, options) => {
    await limitMemory();
    const model = await estimator.fit(training, { nComponents: 2, ...options });
    const scores = await expectSameAsUnbatched(data, (slice) => model.transform(slice));
    await expectSameAsUnbatched(scores, (slice) => model.inverseTransform(slice));
  });

  test.each([
    ['plain', {}],
    ['weighted and scaled', { weights: range(rows, (i) => i % 3), scale: true }],
  ])('are fitted block by block, %s', async (_, options) => {
    await withSettings({});
    const expected = await PCA.fit(data, { ...options, solver: 'svd' });
    await limitMemory();
    const fractions = [];
    const onProgress = ({ fraction }) => fractions.push(fraction);
    const { model, scores } = await PCA.fitTransform(data, { ...options, nComponents: 3, onProgress });
    expectSameModel(model, expected);
    expectClose(sliceRows(scores, rows - 9), await model.transform(sliceRows(data, rows - 9)));
    expect(new Set(fractions).size).toBeGreaterThan(8);
  });

  test('have their reconstruction errors', async () => {
    await limitMemory();
    const model = await PCA.fit(training, { nComponents: 2 });
    await expectSameAsUnbatched(data, async (slice) => ({
      cols: 1,
      data: await model.reconstructionError(slice),
    }));
  });

  test('are written to out, report progress and the index of an invalid row, and can be cancelled', async () => {
    await limitMemory();
    const model = await PCA.fit(training, { nComponents: 2 });
    const invalid = { ...data, data: data.data.with(250_000 * cols + 7, NaN) };
    await expectError(model.transform(invalid), 'NOT_FINITE', /row 250000, column 7/i);

    const controller = new AbortController();
    const abortEarly = ({ fraction }) => fraction > 0.2 && controller.abort('cancelled');
    await expect(model.transform(data, { signal: controller.signal, onProgress: abortEarly })).rejects.toBe(
      'cancelled',
    );

    const out = await SharedMatrix.allocate(rows, 2);
    const fractions = [];
    await model.transform(data, { out, onProgress: ({ fraction }) => fractions.push(fraction) });
    expectSameBits(out, await model.transform(data));
    expect(new Set(fractions).size).toBeGreaterThan(3);
    out.dispose();
  });
});

test('a small input whose result exceeds the memory limit is inverse-transformed in batches', async () => {
  await withSettings({ maxMemory: 2 ** 27, worker: true, threads: 2 });
  // This fit gives the engine a staging buffer, which the scores then fit in.
  const model = await PCA.fit(makeNoiseMatrix(100, 200), { nComponents: 1 });
  const scores = makeNoiseMatrix(90_000, 1);
  const actual = await model.inverseTransform(scores);
  expectClose(sliceRows(actual, 89_990), await model.inverseTransform(sliceRows(scores, 89_990)));
});

describe('the QR factor of a stream', () => {
  // Under this limit every block after the first has 4,096 rows.
  const SETTINGS = { maxMemory: 2 ** 24, worker: true, threads: 2 };
  const batch = makeNoiseMatrix(4096, 64);

  test.runIf(HAS_SHARED_MEMORY)('stays in the engine after the first blocks', async () => {
    await withSettings(SETTINGS);
    const blockInputs = [];
    watchWorkers().onRequest = ({ inputs }) => blockInputs.push(inputs);
    await Moments.ofStream(() => Array(6).fill(batch));
    expect(blockInputs).toHaveLength(7);
    const { address } = blockInputs[2].factor;
    expect(address).toBeGreaterThan(0);
    for (const inputs of blockInputs.slice(2))
      expect(inputs).toMatchObject({ factor: { address }, out: { address } });
  });

  test('survives the end of its engine between blocks', async () => {
    await withSettings(SETTINGS);
    const expected = await Moments.ofStream(() => Array(6).fill(batch));
    await withSettings(SETTINGS);
    const workers = watchWorkers();
    const actual = await Moments.ofStream(async function* () {
      for (let index = 0; index < 6; index++) {
        yield batch;
        if (index !== 3) continue;
        // Jobs run in order, so no block is pending after this one.
        await PCA.fit(makeNoiseMatrix(10, 2));
        [...workers.live][0].kill();
        await expect.poll(() => engineInfo().then(() => workers.spawnCount)).toBe(HAS_SHARED_MEMORY ? 4 : 2);
      }
    });
    expect(actual.toJSON()).toEqual(expected.toJSON());
  });

  test('is freed when the stream fails', async () => {
    await withSettings(SETTINGS);
    // The factor takes 0.5 MB, so a leak would reach the limit.
    const wideBatch = makeNoiseMatrix(2200, 256);
    for (let round = 0; round < 30; round++) {
      const failing = Moments.ofStream(function* () {
        yield wideBatch;
        throw new Error('disconnected');
      });
      await expectError(failing, 'SOURCE_FAILED');
    }
    expect((await Moments.of(wideBatch)).nSamples).toBe(2200);
  });
});
