// Checks that every function of scree/analysis must pass.
import { PCA as MlPca } from 'ml-pca';
import { KernelPCA, PCA } from 'scree';
import * as analysis from 'scree/analysis';
import { beforeAll, describe, expect, test } from 'vitest';
import { toRows, toSparse } from '../support/algebra.js';
import { createSharedMatrix, withSettings } from '../support/backends.js';
import { makeAnisotropicData, makeNoiseMatrix } from '../support/data.js';
import { captureError, expectClose, expectError, expectSameBits } from '../support/expect.js';
import { withMissingValues } from '../support/simulations.js';

const rows = makeAnisotropicData(300, 8);
let model;
beforeAll(async () => {
  model = await analysis.calibrate(await PCA.fit(rows, { nComponents: 3 }), rows);
});

const MODEL_FUNCTIONS = ['loadings', 'describeVariables', 'varimax', 'covariance', 'precision'];
const ROW_FUNCTIONS = ['describeRows', 'diagnose', 'distanceShares', 'logLikelihood', 'impute'];
const DATA_FUNCTION_OPTIONS = {
  parallelAnalysis: { iterations: 20 },
  crossValidate: {},
  selectComponents: { score: ({ test }) => test.data.at(-1) },
  robustFit: { nComponents: 3 },
  bootstrap: { replicates: 20 },
};
const CALLS = {
  ...Object.fromEntries([
    ...MODEL_FUNCTIONS.map((name) => [name, (_, options) => analysis[name](model, options)]),
    ...[...ROW_FUNCTIONS, 'calibrate'].map((name) => [
      name,
      (data, options) => analysis[name](model, data, options),
    ]),
    ...Object.entries(DATA_FUNCTION_OPTIONS).map(([name, defaults]) => [
      name,
      (data, options) => analysis[name](data, { ...defaults, ...options }),
    ]),
  ]),
  principalAngles: (_, options) => analysis.principalAngles(model, model.truncate(1), options),
};

test('the checks cover every exported function', () => {
  expect([...Object.keys(CALLS), 'summary'].sort()).toEqual(Object.keys(analysis).sort());
});

describe.each(Object.entries(CALLS))('%s', (_, call) => {
  test('gives the same bits on any thread and from a SharedMatrix, which it does not modify', async () => {
    await withSettings({ worker: false });
    const expected = JSON.stringify(await call(rows));
    await withSettings({ worker: true, threads: 3 });
    const shared = await createSharedMatrix(rows);
    expect(JSON.stringify(await call(shared))).toBe(expected);
    expectSameBits(shared, rows);
  });

  test('reports progress, can be cancelled, and rejects unknown options', async () => {
    const fractions = [];
    await call(toSparse(rows), { onProgress: ({ fraction }) => fractions.push(fraction) });
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);
    expect(await captureError(call(rows, { signal: AbortSignal.abort('no') }))).toBe('no');
    await expectError(call(rows, { unknownOption: 1 }), 'INVALID_OPTION', /"unknownOption"/);
  });
});

test.each(ROW_FUNCTIONS)(
  '%s accepts zero rows, and rejects a wrong column count or an infinite element',
  async (name) => {
    const result = await analysis[name](model, []);
    expect((result.q?.data ?? result.q ?? result.distances ?? result.data ?? result).length).toBe(0);
    await expectError(analysis[name](model, [[1, 2]]), 'SHAPE_MISMATCH', /2 columns.*8 features/);
    const invalidRows = toRows(rows).with(7, [1, 2, 3, Infinity, 5, 6, 7, 8]);
    await expectError(analysis[name](model, invalidRows), 'NOT_FINITE', /Row 7, column 3/);
  },
);

test.each([
  [
    'bootstrap',
    (options) =>
      analysis.bootstrap(makeNoiseMatrix(2000, 40), { replicates: 1e5, nComponents: 2, ...options }),
  ],
  [
    'parallelAnalysis',
    (options) => analysis.parallelAnalysis(makeNoiseMatrix(300, 200), { iterations: 1e5, ...options }),
  ],
  [
    'crossValidate',
    (options) => analysis.crossValidate(makeNoiseMatrix(3000, 200), { folds: 3000, ...options }),
  ],
  [
    'imputation',
    (options) =>
      PCA.fit(withMissingValues(makeNoiseMatrix(4000, 100), 0.3), {
        missing: 'impute',
        nComponents: 30,
        ...options,
      }),
  ],
])('a long %s can be cancelled from the calling thread, and the next call succeeds', async (_, startCall) => {
  const controller = new AbortController();
  const onProgress = ({ phase }) =>
    phase === 'iterate' && setTimeout(() => controller.abort('cancelled'), 20);
  expect(await captureError(startCall({ signal: controller.signal, onProgress }))).toBe('cancelled');
  expect((await analysis.crossValidate(rows)).errors).toHaveLength(8);
});

test('bootstrap memory does not grow with the replicate count', async () => {
  // The replicates total 320 MB of rows.
  await withSettings({ maxMemory: 2 ** 25 });
  const { model, explainedVariance } = await analysis.bootstrap(makeAnisotropicData(20_000, 10), {
    replicates: 200,
  });
  expect(explainedVariance.lower[0]).toBeLessThan(model.explainedVariance[0]);
});

test('an unsuitable model is rejected with the cause, and an imported model is accepted', async () => {
  const covarianceModel = await PCA.fromCovariance([
    [2, 1],
    [1, 2],
  ]);
  await expectError(
    analysis.calibrate(covarianceModel, makeAnisotropicData(9, 2)),
    'INVALID_MODEL',
    /number of rows/,
  );
  await expectError(
    analysis.loadings(await KernelPCA.fit(makeAnisotropicData(9, 2))),
    'INVALID_INPUT',
    /A PCA model was expected/,
  );
  await expectError(analysis.loadings(PCA.fit(rows)), 'INVALID_INPUT', /await/);
  const importedModel = PCA.fromJSON(JSON.stringify(new MlPca(toRows(rows))));
  const { cos2 } = await analysis.describeVariables(importedModel.truncate(3));
  expectClose(cos2, (await analysis.describeVariables(model)).cos2, 1e-10);
  expect(String(analysis.summary(importedModel))).toMatch(/Scaling +not recorded/);
});
