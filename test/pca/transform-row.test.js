import * as fc from 'fast-check';
import { PCA } from 'scree';
import { loadModel, ScreeError } from 'scree/model';
import { describe, expect, test } from 'vitest';
import { getRow, mapElements, maxAbs, toRows, toSparse } from '../support/algebra.js';
import { BACKENDS, useSettings, withSettings } from '../support/backends.js';
import { makeAnisotropicData } from '../support/data.js';
import { captureError, expectClose, expectError, expectSameBits } from '../support/expect.js';
import { watchWorkers } from '../support/workers.js';

// Standardizing gives (x − 1) / 2 and (y − 2) / 4, so the row [7, 18] becomes [3, 4].
const FIELDS = {
  components: [
    [0.6, 0.8],
    [-0.8, 0.6],
  ],
  mean: [1, 2],
  scale: [2, 4],
  featureNames: ['x', 'y'],
};

test('transformRow standardizes, projects and whitens', () => {
  expectClose(PCA.fromComponents(FIELDS).transformRow([7, 18]), [5, 0]);
  const whitened = PCA.fromComponents({ ...FIELDS, explainedVariance: [4, 1], whiten: true });
  expectClose(whitened.transformRow([7, 18]), [2.5, 0]);
});

test.each([
  ['a Float32Array', Float32Array.of(7, 18)],
  ['bigints', BigInt64Array.of(7n, 18n)],
  ['a record in another order, with other fields', { id: 'a', y: 18, x: 7 }],
])('transformRow takes %s', (_, row) => expectClose(PCA.fromComponents(FIELDS).transformRow(row), [5, 0]));

test('transformRow reads the lists of a record', async () => {
  const model = PCA.fromComponents({ ...FIELDS, featureNames: ['v[0]', 'v[1]'] });
  expectClose(model.transformRow({ v: Float32Array.of(7, 18) }), [5, 0]);
  expectClose(model.transformRow({ 'v[1]': 18, 'v[0]': 7 }), [5, 0]);
  await expectError(() => model.transformRow({ v: [7, 18, 1] }), 'SHAPE_MISMATCH', /"v" has 3/);
});

test.each([
  [[1], 'SHAPE_MISMATCH', /1 columns.*2 features/],
  [[1, NaN], 'NOT_FINITE', /"y" is NaN/],
  [[null, 1], 'NOT_FINITE', /"x" is null/],
  [{ x: 1 }, 'NOT_FINITE', /"y" is undefined/],
  [['7', 1], 'INVALID_INPUT', /"x" is "7"/],
  [
    [
      [1, 2],
      [3, 4],
    ],
    'INVALID_INPUT',
    /an array of length 2/,
  ],
  [5, 'INVALID_INPUT', /array of numbers or a record/],
])('transformRow rejects %j, and the next call works', async (row, code, message) => {
  const model = PCA.fromComponents(FIELDS);
  await expectError(() => model.transformRow(row), code, message);
  expectClose(model.transformRow([7, 18]), [5, 0]);
});

test('transformRow rejects an overflow, an unknown option, and a record without feature names', async () => {
  const model = PCA.fromComponents({ components: FIELDS.components });
  await expectError(() => model.transformRow([1.5e308, 1.5e308]), 'OVERFLOW');
  await expectError(() => model.transformRow([1, 2], { normalise: true }), 'INVALID_OPTION');
  await expectError(() => model.transformRow({ x: 1, y: 2 }), 'INVALID_INPUT', /no featureNames/);
});

test('transformRow agrees with transform on any model', () => {
  const cases = fc.record({
    cols: fc.integer({ min: 1, max: 23 }),
    offset: fc.constantFrom(0, 1e8),
    normalize: fc.boolean(),
    options: fc.record({ center: fc.constant(true), scale: fc.boolean(), whiten: fc.boolean() }),
  });
  const property = fc.asyncProperty(cases, async ({ cols, offset, normalize, options }) => {
    const data = mapElements(makeAnisotropicData(30, cols, cols), (value) => value + offset);
    const model = await PCA.fit(data, options);
    const scores = await model.transform(data, { normalize });
    for (const row of [0, 29])
      expectClose(
        model.transformRow(getRow(data, row), { normalize }),
        scores.row(row),
        1e-12 * maxAbs(scores.data),
      );
  });
  return fc.assert(property, { seed: 1, numRuns: 60 });
});

describe.each(BACKENDS)('normalize on $name', ({ library, settings }) => {
  useSettings(settings);

  test('gives unit rows at any magnitude, and leaves a zero row zero', async () => {
    const model = library.PCA.fromComponents({
      components: [
        [1, 0, 0],
        [0, 1, 0],
      ],
    });
    const rows = [
      [3, 4, 1],
      [0, 0, 9],
      [3e200, -4e200, 0],
      [3e-200, 4e-200, 0],
    ];
    const expected = [
      [0.6, 0.8],
      [0, 0],
      [0.6, -0.8],
      [0.6, 0.8],
    ];
    const dense = { rows: 4, cols: 3, data: rows.flat() };
    for (const input of [rows, toSparse(dense)])
      expectClose(await model.transform(input, { normalize: true }), expected);
    expectClose(
      rows.map((row) => [...model.transformRow(row, { normalize: true })]),
      expected,
    );
    const streamed = [];
    for await (const scores of model.transformStream([rows], { normalize: true }))
      streamed.push(...toRows(scores));
    expectClose(streamed, expected);
  });
});

test('loadModel gives the fields and the scores of the saved model, and starts no engine', async () => {
  const data = makeAnisotropicData(30, 6);
  const model = await PCA.fit(data, { nComponents: 3, scale: true, whiten: true });
  await withSettings({ worker: true });
  const workers = watchWorkers();
  for (const saved of [model.toBytes(), model.toBytes().buffer, model.toJSON(), JSON.stringify(model)]) {
    const loaded = loadModel(saved);
    expect({ ...loaded }).toEqual({ ...model });
    expect(Object.isFrozen(loaded)).toBe(true);
    expectSameBits(loaded.components, model.components);
    loaded.mean.fill(0);
    expectSameBits(loaded.transformRow(getRow(data, 0)), model.transformRow(getRow(data, 0)));
  }
  expect(workers.spawnCount).toBe(0);
  expect(await captureError(() => loadModel('{'))).toBeInstanceOf(ScreeError);
  await expectError(() => loadModel(new Uint8Array(3)), 'INVALID_MODEL');
});
