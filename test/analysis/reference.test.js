// The analysis gives the same results on the WebAssembly backend and on the reference.
import * as scree from 'scree';
import * as analysis from 'scree/analysis';
import * as reference from 'scree/reference';
import { expect, test } from 'vitest';
import { withSettings } from '../support/backends.js';
import { makeAnisotropicData } from '../support/data.js';
import { expectClose, expectError } from '../support/expect.js';

const rows = makeAnisotropicData(60, 5);
rows.data[17] += 50;

const DATA_FUNCTIONS = [
  ['bootstrap', { nComponents: 2, replicates: 30 }],
  ['robustFit', { nComponents: 2 }],
  ['crossValidate', { scale: true }],
  ['selectComponents', { score: ({ test }) => test.data.at(-1) }],
  ['parallelAnalysis', { iterations: 20 }],
];

/** Expects the same structure, with numbers equal up to rounding error. */
function expectAgreement(actual, expected, path = 'result') {
  if (typeof expected === 'number')
    return expectClose(actual, expected, 1e-8 * (1 + Math.abs(expected)), path);
  if (typeof expected !== 'object') return expect(actual, path).toBe(expected);
  expect(Object.keys(actual), path).toEqual(Object.keys(expected));
  // The reference has only one solver.
  for (const key of Object.keys(expected).filter((key) => key !== 'solver'))
    expectAgreement(actual[key], expected[key], `${path}.${key}`);
}

test.each(DATA_FUNCTIONS)(
  '%s of scree/reference agrees with that of scree/analysis',
  async (name, options) => {
    expectAgreement(await reference[name](rows, options), await analysis[name](rows, options));
    expect(scree).not.toHaveProperty(name);
  },
);

test.each([
  ['loadings', () => []],
  ['describeVariables', () => []],
  ['varimax', () => []],
  ['covariance', () => []],
  ['precision', () => []],
  ['principalAngles', (model) => [model.truncate(1)]],
  ['calibrate', () => [rows]],
  ['diagnose', () => [rows, { training: true }]],
  ['describeRows', () => [rows]],
  ['distanceShares', () => [rows]],
  ['logLikelihood', () => [rows]],
  ['impute', () => [[[1, NaN, 3, 4, 5]]]],
])('%s agrees between the models of the two backends', async (name, getArguments) => {
  const [actual, expected] = await Promise.all(
    [reference, scree].map(async ({ PCA }) => {
      const model = await PCA.fit(rows, { nComponents: 3 });
      return analysis[name](model, ...getArguments(model));
    }),
  );
  expectAgreement(actual, expected);
});

test('the functions of scree/reference do not use the WebAssembly engine', async () => {
  // This makes every job of the engine fail.
  await withSettings({ worker: true, workerUrl: new URL('./absent-worker.js', import.meta.url) });
  await expectError(analysis.crossValidate(rows), 'ENGINE_FAILED');
  for (const [name, options] of DATA_FUNCTIONS)
    await expect(reference[name](rows, options)).resolves.toBeDefined();
  const { model } = await reference.robustFit(rows, { nComponents: 2 });
  expect((await analysis.diagnose(model, rows)).outliers).toContain(3);
});
