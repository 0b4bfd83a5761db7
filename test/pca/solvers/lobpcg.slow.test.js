import { PCA } from 'scree';
import { describe, expect, test, vi } from 'vitest';
import { mapElements, range, repeatRows, splitIntoBatches } from '../../support/algebra.js';
import { withSettings } from '../../support/backends.js';
import { makeAnisotropicData, makeMatrixWithSpectrum, makeNoiseMatrix } from '../../support/data.js';
import {
  expectAccuracyContract,
  expectClose,
  expectError,
  expectSameModel,
  relativeTolerance,
} from '../../support/expect.js';

describe('data with more columns than incremental QR accepts', () => {
  const cols = 4100;
  // This limit prevents an in-memory fit.
  const limitMemory = () => withSettings({ maxMemory: 2 ** 25, threads: 2 });

  test('is rejected from a single-pass source', async () => {
    const next = vi.fn(() => ({ value: makeAnisotropicData(10, cols) }));
    await expectError(
      PCA.fitStream({ [Symbol.iterator]: () => ({ next }) }),
      'TOO_LARGE',
      /4100 columns.*function/,
    );
    expect(next.mock.calls.length).toBeLessThan(4);
  });

  test('is fitted in memory if it has few rows', async () => {
    const expected = makeMatrixWithSpectrum(30, cols, [3, 2, 1]);
    const openSource = vi.fn(() => splitIntoBatches(expected.matrix, 7));
    expectAccuracyContract(await PCA.fitStream(openSource), expected);
    expect(openSource).toHaveBeenCalledTimes(2);
  });

  test.each([
    ['decaying', range(60, (i) => 1 / (1 + i)), 4],
    ['ill-conditioned', [1, 1e-3, 1e-6, 1e-9, 1e-12], 7],
    ['repeated', [...range(12, () => 2), ...range(40, (i) => 1 - i / 50)], 13],
  ])('meets the accuracy contract with LOBPCG, on %s singular values', async (_, values, nComponents) => {
    await limitMemory();
    const expected = makeMatrixWithSpectrum(270, cols, values);
    const model = await PCA.fitStream(() => splitIntoBatches(expected.matrix, 50), { nComponents });
    expect(model.solver).toBe('iterative');
    expectAccuracyContract(model, expected);
    const residual = values.slice(nComponents).reduce((total, value) => total + value ** 2, 0);
    expectClose(model.noiseVariance, residual / 269 / (270 - nComponents), (value) => 1e-7 * value + 1e-28);
  });

  test('supports weights, scaling, an offset and a variance fraction', async () => {
    const data = mapElements(
      makeMatrixWithSpectrum(
        270,
        cols,
        range(60, (i) => 1e3 * 0.8 ** i),
      ).matrix,
      (value) => value + 1e9,
    );
    const weights = range(270, (i) => i % 3);
    const repeated = repeatRows(data, weights);
    const expected = await PCA.fit(repeated, { scale: true, solver: 'svd' });
    await limitMemory();
    const model = await PCA.fitStream(splitIntoBatches(data, 50), {
      weights,
      scale: true,
      nComponents: 0.995,
    });
    expect(model.solver).toBe('iterative');
    expect(model.nComponents).toBe(expected.cumulativeVarianceRatio.findIndex((total) => total > 0.995) + 1);
    expectSameModel(model, expected);
  });

  test('is processed in blocks if an in-memory matrix exceeds maxMemory', async () => {
    await limitMemory();
    const expected = makeMatrixWithSpectrum(1100, cols, [5, 3, 1]);
    const { model, scores } = await PCA.fitTransform(expected.matrix, { nComponents: 2 });
    expectAccuracyContract(model, expected);
    expectClose(Math.hypot(...range(1100, (i) => scores.get(i, 1))), 3, relativeTolerance(1e-10));
  });

  test.each([
    ['is exhausted', (iterator) => () => iterator, /0 of its 270 rows/],
    [
      'yields different values',
      (_, seed = 0) =>
        () => [makeNoiseMatrix(270, cols, seed++)],
      /other values/,
    ],
  ])('is rejected if the reopened source %s', async (_, openSource, message) => {
    await limitMemory();
    await expectError(
      PCA.fitStream(openSource([makeNoiseMatrix(270, cols)].values()), { nComponents: 2 }),
      'INVALID_INPUT',
      message,
    );
  });
});
