import * as fc from 'fast-check';
import { Moments, PCA } from 'scree';
import * as reference from 'scree/reference';
import { describe, expect, test } from 'vitest';
import savedV1 from '../fixtures/saved-moments-v1.json';
import { mapElements, range, sliceRows, splitIntoBatches } from '../support/algebra.js';
import { BACKENDS, createSharedMatrix, useSettings } from '../support/backends.js';
import { createRandom, makeAnisotropicData, makeMatrixWithSpectrum } from '../support/data.js';
import {
  expectAccuracyContract,
  expectClose,
  expectError,
  expectSameModel,
  relativeTolerance,
} from '../support/expect.js';

/** Merges random pairs until one remains, so that every order and grouping can occur. */
async function mergeAtRandom(shards, seed) {
  const remaining = [...shards];
  const { randomInteger } = createRandom(seed);
  const removeRandom = () => remaining.splice(randomInteger(remaining.length), 1)[0];
  while (remaining.length > 1) remaining.push(await removeRandom().merge(removeRandom()));
  return remaining[0];
}

describe.each(BACKENDS)('on $name', ({ library, settings }) => {
  useSettings(settings);

  test('shards merged in any order equal the in-memory fit, with and without a large offset', async () => {
    const cases = fc.record({
      rows: fc.integer({ min: 2, max: 60 }),
      cols: fc.integer({ min: 1, max: 20 }),
      size: fc.integer({ min: 1, max: 25 }),
      offset: fc.constantFrom(0, 1e9),
      options: fc.record({ center: fc.boolean(), scale: fc.boolean() }),
      seed: fc.nat(),
    });
    const checkCase = async ({ rows, cols, size: batchSize, offset, options, seed }) => {
      const data = mapElements(makeAnisotropicData(rows, cols, seed), (value) => value + offset);
      const shards = await Promise.all(
        [[], ...splitIntoBatches(data, batchSize)].map((shard) => library.Moments.of(shard)),
      );
      const model = await library.PCA.fromMoments(await mergeAtRandom(shards, seed), options);
      expectSameModel(model, await reference.PCA.fit(data, options));
    };
    await fc.assert(fc.property(cases, checkCase), { seed: 1, numRuns: 60 });
  });

  test('1,000 merges preserve singular values down to 1e-12', async () => {
    const expected = makeMatrixWithSpectrum(3000, 8, [1, 1e-3, 1e-6, 1e-9, 1e-12]);
    let moments = await library.Moments.of([]);
    for (const batch of splitIntoBatches(expected.matrix, 3))
      moments = await moments.merge(await library.Moments.of(batch));
    expectAccuracyContract(await library.PCA.fromMoments(moments), expected);
  });
});

test('row counts whose product exceeds 2³² stay exact', async () => {
  let moments = await Moments.of([[-1], [1]]);
  for (let i = 0; i < 40; i++) moments = await moments.merge(moments);
  const model = await PCA.fromMoments(await moments.merge(await Moments.of([[-1], [1]])));
  expect(model.nSamples).toBe(2 ** 41 + 2);
  expectClose(model.explainedVariance, [(2 ** 41 + 2) / (2 ** 41 + 1)], relativeTolerance(1e-13));
});

test('the saved size is independent of the row count, and a round trip is exact', async () => {
  const data = makeAnisotropicData(5000, 3);
  const moments = await Moments.ofStream(splitIntoBatches(data, 100), { columns: ['a', 'b', 'c'] });
  expect(moments.toJSON().factor).toHaveLength(9);
  const restored = Moments.fromJSON(JSON.stringify(moments));
  expect(restored).toMatchObject({ nSamples: 5000, nFeatures: 3, featureNames: ['a', 'b', 'c'] });
  expect((await PCA.fromMoments(restored)).toJSON()).toEqual((await PCA.fromMoments(moments)).toJSON());
  expect(Moments.fromJSON(JSON.stringify(await Moments.of([]))).nSamples).toBe(0);
});

test('moments saved in format version 1 are loaded', async () => {
  // The file holds the moments of the rows (1, 2), (2, 1), (4, 5) and (5, 4).
  const model = await PCA.fromMoments(Moments.fromJSON(savedV1));
  expectClose(model.explainedVariance, [6, 2 / 3]);
  expectClose(model.mean, [3, 3]);
  expect(model.featureNames).toEqual(['x', 'y']);
});

test.each([
  [{ version: 2 }, 'NEWER_FORMAT', /Upgrade/],
  [{ nSamples: 5 }, 'INVALID_MODEL', /checksum/],
  [{ featureNames: ['y', 'x'] }, 'INVALID_MODEL', /checksum/],
  [{ factor: [1] }, 'INVALID_MODEL', /factor must be/],
  [{ format: 'scree.pca' }, 'INVALID_MODEL', /scree.moments/],
])('saved moments with %j are rejected', (overrides, code, message) =>
  expectError(() => Moments.fromJSON({ ...savedV1, ...overrides }), code, message),
);

test('incompatible merges, a single row and too many columns are rejected', async () => {
  const moments = Moments.fromJSON(savedV1);
  await expectError(moments.merge(await Moments.of([[1, 2, 3]])), 'SHAPE_MISMATCH', /2 columns.*3/);
  await expectError(
    moments.merge(await Moments.of([{ x: 1, y: 2 }], { columns: ['y', 'x'] })),
    'SHAPE_MISMATCH',
    /"y", "x", and not "x", "y"/,
  );
  await expectError(moments.merge(savedV1), 'INVALID_INPUT', /Moments.fromJSON/);
  await expectError(PCA.fromMoments(await Moments.of([[1, 2]])), 'INVALID_INPUT', /only 1 row/);
  await expectError(Moments.of([range(5000)]), 'TOO_LARGE', /fitStream/);
});

test('a SharedMatrix may be disposed while Moments.of reads it', async () => {
  const data = makeAnisotropicData(100_000, 6);
  const shared = await createSharedMatrix(data);
  const pending = Moments.of(shared);
  shared.dispose();
  (await createSharedMatrix(sliceRows(data, 0))).data.fill(NaN);
  expect((await pending).toJSON()).toEqual((await Moments.of(data)).toJSON());
});
