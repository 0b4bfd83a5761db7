import * as fc from 'fast-check';
import { PCA } from 'scree';
import * as reference from 'scree/reference';
import { describe, expect, test } from 'vitest';
import { mapElements, range, repeatRows, splitIntoBatches, toRows, toSparse } from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { makeAnisotropicData, makeMatrixWithSpectrum } from '../support/data.js';
import { expectAccuracyContract, expectClose, expectError, expectSameModel } from '../support/expect.js';

describe.each(BACKENDS)('on $name', ({ library, settings }) => {
  useSettings(settings);

  test('integer weights equal repeated rows for dense, sparse and streamed input', async () => {
    const cases = fc.record({
      counts: fc.array(fc.nat(4), { maxLength: 30, size: 'max' }),
      cols: fc.integer({ min: 1, max: 20 }),
      offset: fc.constantFrom(0, 1e9),
      options: fc.record({ center: fc.boolean(), scale: fc.boolean() }),
    });
    const checkCase = async ({ counts, cols, offset, options }) => {
      const weights = [...counts, 1, 2];
      const data = mapElements(makeAnisotropicData(weights.length, cols), (value, _, j) =>
        j === 3 ? 0.1 : value + offset,
      );
      const expected = await reference.PCA.fit(repeatRows(data, weights), options);
      const { model, scores } = await library.PCA.fitTransform(data, { ...options, weights });
      expectSameModel(model, expected);
      expectClose(scores, await model.transform(data), 0);
      expectSameModel(await library.PCA.fit(toSparse(data), { ...options, weights }), expected);
      expectSameModel(
        await library.PCA.fitStream(splitIntoBatches(data, 4), { ...options, weights }),
        expected,
      );
    };
    await fc.assert(fc.property(cases, checkCase), { seed: 1, numRuns: 50 });
  });

  test('weights preserve singular values down to 1e-12', async () => {
    const expected = makeMatrixWithSpectrum(500, 9, [1, 1e-3, 1e-6, 1e-9, 1e-12]);
    const model = await library.PCA.fit(expected.matrix, { weights: range(500, () => 2.25) });
    expectAccuracyContract(model, {
      ...expected,
      singularValues: expected.singularValues.map((value) => 1.5 * value),
    });
  });
});

test('fractional weights are frequency weights', async () => {
  // The mean is 3, and the variance is (0.5 · 9 + 1.5 · 1) / (2 − 1).
  const model = await PCA.fit([[0], [4], [1e200]], { weights: [0.5, 1.5, 0] });
  expect(model.nSamples).toBe(2);
  expectClose([model.mean[0], model.explainedVariance[0]], [3, 6]);
});

test('the noise variance uses the row count when it exceeds the weight sum, also after saving', async () => {
  const data = makeAnisotropicData(40, 10);
  const model = await PCA.fit(data, { weights: range(40, () => 0.0625), nComponents: 4 });
  const unweighted = await PCA.fit(data, { nComponents: 4 });
  expectClose(
    PCA.fromJSON(JSON.stringify(model)).noiseVariance,
    (unweighted.noiseVariance * 39 * 0.0625) / 1.5,
  );
});

test('weights from an array, a column and a callback agree', async () => {
  const data = makeAnisotropicData(50, 2);
  const weights = range(50, (i) => i % 4);
  const { explainedVariance } = await PCA.fit(data, { weights });
  const records = toRows(data).map(([x, y], i) => ({ x, y, n: BigInt(weights[i]) }));
  const named = { columns: ['x', 'y'], weights: 'n' };
  for (const model of [
    await PCA.fit(records, named),
    await PCA.fitStream([records.slice(0, 9), records.slice(9)], named),
    await PCA.fitStream(splitIntoBatches(data, 7), {
      weights: ({ rows }, firstRow) => weights.slice(firstRow, firstRow + rows),
    }),
  ]) {
    expectClose(model.explainedVariance, explainedVariance);
  }
});

test.each([
  [[1, 1], 'INVALID_OPTION', /2 entries, but there are .*3 rows/],
  [[1, 1, 1, 1], 'INVALID_OPTION', /4 entries, but there are 3 rows/],
  [[1, -1, 3], 'INVALID_OPTION', /row 1 is -1/],
  [[1, NaN, 3], 'INVALID_OPTION', /row 1 is NaN/],
  [[0.2, 0.3, 0.5], 'INVALID_OPTION', /sum to at least 2, got 1\./],
  [[0, 0, 5], 'INVALID_INPUT', /only 1 row/],
  [[1e308, 1e308, 1], 'OVERFLOW', /too large/],
  ['n', 'INVALID_OPTION', /not a table/],
  [(batch) => batch.absent.weights, 'SOURCE_FAILED', /function weights failed/],
  [() => [1], 'INVALID_OPTION', /length 3/],
])('the weights %j are rejected', async (weights, code, message) => {
  await expectError(PCA.fit(makeAnisotropicData(3, 2), { weights }), code, message);
  await expectError(PCA.fitStream([makeAnisotropicData(3, 2)], { weights }), code, message);
});

test('a row of weight 0 must still be finite', () =>
  expectError(PCA.fit([[1], [NaN], [2]], { weights: [1, 0, 1] }), 'NOT_FINITE', /Row 1, column 0/));
