// A call captures its options, engine settings and small inputs when it is made.
import { configure, Moments, PCA, SharedMatrix, shutdown } from 'scree';
import * as analysis from 'scree/analysis';
import { crossCheck } from 'scree/reference';
import { describe, expect, test } from 'vitest';
import { computeCovariance, createMatrix, getRow, range, toRows, toSparse } from '../support/algebra.js';
import { BACKENDS, createSharedMatrix, useSettings, withSettings } from '../support/backends.js';
import { makeAnisotropicData, makeSparseData } from '../support/data.js';
import { expectError, expectSameBits } from '../support/expect.js';
import { watchWorkers } from '../support/workers.js';

const serialize = (value) => JSON.stringify(value);

/** Overwrites every number, string and boolean in `value`, recursively. */
function overwrite(value) {
  for (const key of Object.keys(value)) {
    if (typeof value[key] === 'object') overwrite(value[key]);
    else if (typeof value[key] === 'number') value[key] = 7;
    else if (typeof value[key] === 'string') value[key] = 'overwritten';
    else if (typeof value[key] === 'boolean') value[key] = !value[key];
  }
}

/** Asserts that overwriting the arguments immediately after the call does not change its result. */
async function expectCaptured(call, ...parameters) {
  const expected = serialize(await call(...structuredClone(parameters)));
  const reused = structuredClone(parameters);
  const pending = call(...reused);
  overwrite(reused);
  expect(serialize(await pending)).toBe(expected);
}

/** Returns CSR in plain arrays. */
function toCsr(matrix) {
  const { data, indices, indptr, ...shape } = toSparse(matrix);
  return { ...shape, data: [...data], indices: [...indices], indptr: [...indptr] };
}

const DATA = makeAnisotropicData(40, 4);
const ROWS = toRows(DATA);
const WEIGHTS = range(40, (i) => 1 + (i % 3));
const RECORDS = ROWS.map(([a, b, c], i) => ({ a, b, c, weight: WEIGHTS[i] }));
const OPTIONS = { nComponents: 2, scale: [1, 2, 3, 4], whiten: { epsilon: 0.5 }, missing: 'drop' };

describe.each(BACKENDS)('on $name, arguments may be overwritten immediately', ({ library, settings }) => {
  useSettings(settings);

  test.each([
    ['rows', ROWS, { ...OPTIONS, weights: WEIGHTS }],
    ['a flat matrix', DATA, OPTIONS],
    ['records with a weight column', RECORDS, { columns: ['a', 'b', 'c'], weights: 'weight' }],
    ['sparse rows', toCsr(makeSparseData(60, 50, 0.2)), { nComponents: 2 }],
    ['sparse rows that are densified', toCsr(makeSparseData(60, 8, 0.3)), {}],
  ])('in a fit of %s', (_, data, options) => expectCaptured(library.PCA.fitTransform, data, options));

  test('in the other fits', async () => {
    await expectCaptured(library.KernelPCA.fitTransform, ROWS, { kernel: 'rbf', scale: [1, 2, 3, 4] });
    await expectCaptured(library.PCA.fromCovariance, computeCovariance(DATA), { mean: [1, 2, 3, 4] });
    await expectCaptured(library.Moments.of, ROWS, { weights: WEIGHTS, missing: 'drop' });
    await expectCaptured(library.PCA.fitStream, [ROWS.slice(0, 9), ROWS.slice(9)], { weights: WEIGHTS });
    await expectCaptured(library.PCA.fitStream, RECORDS, { columns: ['a', 'b'], weights: 'weight' });
    await expectCaptured(library.Moments.ofStream, [DATA, DATA], { missing: 'drop' });
    const moments = await library.Moments.of(ROWS);
    await expectCaptured((options) => library.PCA.fromMoments(moments, options), { scale: [1, 2, 3, 4] });
    await expectCaptured(library.svd, ROWS);
    await expectCaptured(library.eigh, computeCovariance(DATA));
  });

  test("in a model's methods", async () => {
    const model = await library.PCA.fit(RECORDS, { columns: ['a', 'b', 'c'], nComponents: 2 });
    await expectCaptured(model.transform.bind(model), RECORDS, { missing: 'drop' });
    await expectCaptured(model.reconstructionError.bind(model), RECORDS, { columns: ['a', 'b', 'c'] });
    await expectCaptured(model.inverseTransform.bind(model), [[1, 2]]);
    const transformStream = (options) => Array.fromAsync(model.transformStream([RECORDS], options));
    await expectCaptured(transformStream, { columns: ['a', 'b', 'c'] });
  });
});

test('arguments of the analysis functions may be overwritten immediately', async () => {
  const model = await PCA.fit(ROWS, { nComponents: 2 });
  const calibrated = await analysis.calibrate(model, ROWS);
  await expectCaptured(analysis.calibrate.bind(null, model), ROWS, { alpha: 0.1, missing: 'drop' });
  for (const call of [analysis.diagnose, analysis.describeRows, analysis.logLikelihood])
    await expectCaptured(call.bind(null, calibrated), ROWS, { missing: 'drop' });
  await expectCaptured(analysis.robustFit, ROWS, { nComponents: 2, scale: [1, 2, 3, 4] });
  await expectCaptured(analysis.bootstrap, ROWS, { nComponents: 1, replicates: 100 });
  await expectCaptured(analysis.parallelAnalysis, ROWS, { iterations: 20, weights: WEIGHTS });
  await expectCaptured(analysis.crossValidate, ROWS, { folds: range(40, (i) => i % 4) });
  const selectWithScore = (rows, options) =>
    analysis.selectComponents(rows, Object.assign(options, { score: ({ test }) => test.get(0, 0) }));
  await expectCaptured(selectWithScore, ROWS, { candidates: [1, 2] });
  await expectCaptured(crossCheck, ROWS, { nComponents: 2, weights: WEIGHTS });
});

test('options that a class provides through getters are read', async () => {
  class Options {
    get nComponents() {
      return 3;
    }
  }
  expect((await PCA.fit(ROWS, new Options())).nComponents).toBe(3);
});

test.each([{}, { worker: true }])(
  'with %j, one buffer may be reused across pending calls',
  async (settings) => {
    await withSettings(settings);
    for (const rowCount of [1, 100, 4000]) {
      const inputs = range(4, (seed) => makeAnisotropicData(rowCount, 100, seed));
      const model = await PCA.fit(makeAnisotropicData(200, 100), { nComponents: 30 });
      const expected = [];
      for (const input of inputs) expected.push(await model.transform(input));
      const buffer = createMatrix(rowCount, 100, () => 0);
      const pending = inputs.map((input) => (buffer.data.set(input.data), model.transform(buffer)));
      buffer.data.fill(NaN);
      (await Promise.all(pending)).forEach((scores, i) => expectSameBits(scores, expected[i]));
    }
  },
);

test('an invalid element of a small input is reported, also when it is copied directly to the engine', async () => {
  const rows = toRows(makeAnisotropicData(300, 100));
  await PCA.fit(rows, { nComponents: 1 });
  rows[250][3] = 'x';
  await expectError(PCA.fit(rows, { nComponents: 1 }), 'INVALID_INPUT', /250/);
  rows[250][3] = 0;
  expect((await PCA.fit(rows, { nComponents: 1 })).nSamples).toBe(300);
});

describe('a SharedMatrix that is disposed during a call', () => {
  const LARGE = makeAnisotropicData(6000, 100);

  test.each([
    ['a flat view', (x) => PCA.fit({ rows: x.rows, cols: x.cols, data: x.data }, { nComponents: 2 })],
    [
      'views of its rows',
      (x) =>
        PCA.fit(
          range(x.rows, (i) => getRow(x, i)),
          { nComponents: 2 },
        ),
    ],
    ['an array of batches', (x) => PCA.fitStream([x, { rows: x.rows, cols: x.cols, data: x.data }])],
  ])('stays allocated while the call reads %s', async (_, fit) => {
    const expected = serialize(await fit(LARGE));
    const shared = await createSharedMatrix(LARGE);
    const pending = fit(shared);
    shared.dispose();
    // This allocation would reuse the block if it had been freed.
    (await createSharedMatrix({ rows: 6000, cols: 100 })).data.fill(1);
    expect(serialize(await pending)).toBe(expected);
  });

  test('may be the option out of a call that drops rows', async () => {
    const model = await PCA.fit(ROWS, { nComponents: 2 });
    const out = await SharedMatrix.allocate(40, 2);
    const pending = model.transform(ROWS, { out, missing: 'drop' });
    out.dispose();
    expect(await pending).toBe(out);
  });
});

describe('a call that runs several jobs', () => {
  const LARGE = makeAnisotropicData(3000, 800);
  const CALLS = [
    ['a fit that drops rows', () => PCA.fit(LARGE, { nComponents: 2, missing: 'drop' })],
    ['a stream', () => Moments.ofStream(() => [ROWS, ROWS])],
    ['a bootstrap', () => analysis.bootstrap(ROWS, { nComponents: 1, replicates: 100 })],
    ['a cross-check', () => crossCheck(ROWS)],
  ];

  test.each(CALLS)('shutdown resolves after %s, and leaves no worker', async (_, call) => {
    await withSettings({ worker: true });
    const workers = watchWorkers();
    let isSettled = false;
    const pending = call().then(() => (isSettled = true));
    await shutdown();
    expect(isSettled).toBe(true);
    expect(workers.spawnCount).toBeGreaterThan(0);
    expect(workers.live.size).toBe(0);
    await pending;
  });

  test.each(CALLS)('%s keeps its settings after configure', async (_, call) => {
    await withSettings({ worker: true });
    const pending = call();
    configure({ maxMemory: 2 ** 24, workerUrl: 'file:///absent.js' });
    await expect(pending).resolves.toBeDefined();
  });
});
