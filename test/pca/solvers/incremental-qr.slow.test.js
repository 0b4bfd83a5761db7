import * as fc from 'fast-check';
import { PCA } from 'scree';
import * as reference from 'scree/reference';
import { describe, expect, test } from 'vitest';
import { mapElements, range, sliceRows, splitIntoBatches } from '../../support/algebra.js';
import { BACKENDS, useSettings, withSettings } from '../../support/backends.js';
import { makeAnisotropicData, makeMatrixWithSpectrum } from '../../support/data.js';
import { expectAccuracyContract, expectClose, expectSameModel } from '../../support/expect.js';

/** Multiples of 1/8 stay exact after any of the tested offsets is added. */
const roundToEighths = (matrix) => mapElements(matrix, (value) => Math.round(8 * value) / 8);

describe.each(BACKENDS)('a stream on $name', ({ library, settings }) => {
  useSettings(settings);

  test('gives the exact model from empty batches and batches with fewer rows than components', async () => {
    const batches = [
      [],
      [[1, 2]],
      { data: [], rows: 0, cols: 2 },
      [
        [2, 1],
        [4, 5],
      ],
      [[5, 4]],
      [],
    ];
    const model = await library.PCA.fitStream(batches);
    expectClose(model.mean, [3, 3]);
    expectClose(model.explainedVariance, [6, 2 / 3]);
    expect(model.nSamples).toBe(4);
  });

  test.each([
    ['well-conditioned', range(12, (i) => 100 / (1 + i))],
    ['ill-conditioned', [1, 1e-3, 1e-6, 1e-9, 1e-12]],
    ['nonzero but below the Gram noise floor', range(12, (i) => 10 ** (-0.6 * i))],
    ['repeated', [2, 2, 2, 1, 1]],
  ])(
    'meets the accuracy contract in either batch order, with singular values that are %s',
    async (_, values) => {
      const expected = makeMatrixWithSpectrum(30_000, 12, values);
      const batches = splitIntoBatches(expected.matrix, 777);
      expectAccuracyContract(await library.PCA.fitStream(batches), expected);
      expectAccuracyContract(await library.PCA.fitStream(batches.toReversed()), expected);
    },
  );

  test.each([1e6, 1e9, 1.7e12])('is invariant to an offset of %d', async (offset) => {
    const data = roundToEighths(makeAnisotropicData(10_000, 5));
    const expected = await reference.PCA.fit(data);
    const shifted = mapElements(data, (value) => value + offset);
    const model = await library.PCA.fitStream(splitIntoBatches(shifted, 300));
    expectAccuracyContract(model, { singularValues: expected.singularValues, axes: expected.components });
    expectClose(
      await model.transform(sliceRows(shifted, 0, 5)),
      await expected.transform(sliceRows(data, 0, 5)),
      1e-10,
    );
  });

  test.each([
    { scale: true },
    { center: false },
    { center: false, scale: true },
    { scale: [1, 2, 3, 4, 5, 6] },
  ])(
    'equals the in-memory fit with %j, on columns of very different scale and a constant column',
    async (options) => {
      const data = mapElements(makeAnisotropicData(9000, 6), (value, _, j) =>
        j === 2 ? 0.1 : value * 1e20 ** (j - 3),
      );
      expectSameModel(
        await library.PCA.fitStream(splitIntoBatches(data, 1000), options),
        await reference.PCA.fit(data, options),
      );
    },
  );

  test('may have fewer rows than columns', async () => {
    const data = makeAnisotropicData(40, 1500);
    const model = await library.PCA.fitStream(splitIntoBatches(data, 7));
    expect(model.nComponents).toBe(40);
    expectSameModel(model, await reference.PCA.fit(data));
  });
});

test('the model has the same bits for any batch boundaries', async () => {
  const data = makeAnisotropicData(50_000, 8);
  const expected = (await PCA.fitStream([data])).toJSON();
  const boundaries = fc
    .array(fc.nat(data.rows), { maxLength: 9 })
    .map((indices) => indices.sort((a, b) => a - b));
  const checkBoundaries = async (indices) => {
    const batches = [0, ...indices].map((start, i) => sliceRows(data, start, indices[i]));
    expect((await PCA.fitStream(batches)).toJSON()).toEqual(expected);
  };
  await fc.assert(fc.property(boundaries, checkBoundaries), { seed: 1, numRuns: 15 });
});

test.each([
  ['Cholesky QR', range(24, (i) => 1 / (1 + i))],
  ['Householder QR', [1, 1e-3, 1e-6, 1e-9, 1e-12]],
])('hundreds of blocks through %s meet the accuracy contract', async (_, values) => {
  await withSettings({ maxMemory: 2 ** 24, threads: 2 });
  const expected = makeMatrixWithSpectrum(10_000, 24, values);
  const copyCount = 400;
  const model = await PCA.fitStream(range(copyCount, () => expected.matrix));
  expect(model.nSamples).toBe(4e6);
  expectAccuracyContract(model, {
    ...expected,
    singularValues: values.map((value) => value * Math.sqrt(copyCount)),
  });
});
