import * as fc from 'fast-check';
import { PCA } from 'scree';
import { describe, expect, test } from 'vitest';
import { createMatrix, mapElements, range, repeatRows, toSparse } from '../../support/algebra.js';
import { BACKENDS, createAbortAtPhase, useSettings, withSettings } from '../../support/backends.js';
import { createRandom, makeSparseData } from '../../support/data.js';
import { expectClose, expectSameBits, expectSameModel, relativeTolerance } from '../../support/expect.js';

const base = makeSparseData(300, 130, 0.05);
const { uniform } = createRandom(3);
const CASES = [
  ['default options', base, {}],
  [
    'scaling, with empty and constant columns',
    mapElements(base, (value, _, j) => [0, 0.1][j] ?? value),
    { scale: true },
  ],
  ['no centering', base, { center: false }],
  ['a variance fraction', base, { nComponents: 0.7 }],
  ['columns offset by 1e9', mapElements(base, (value, _, j) => (j % 40 ? value : 1e9 + uniform())), {}],
  [
    'a column of timestamps and zeros',
    mapElements(base, (value, i, j) => (j || i % 9 === 0 ? value : 1.7e9 + i)),
    {},
  ],
  ['columns from 1 down to 1e-12', mapElements(base, (value, _, j) => value * 1e-3 ** Math.min(j, 4)), {}],
  ['rank 2', mapElements(base, (value, _, j) => (j < 2 ? value : 0)), {}],
  ['only zeros', mapElements(base, () => 0), {}],
  ['elements near underflow', mapElements(base, (value) => value * 1e-140), {}],
  ['one-hot rows, whose variances repeat', createMatrix(260, 130, (i, j) => Number(i % 130 === j)), {}],
  ['more columns than incremental QR accepts', makeSparseData(90, 4200, 0.01), {}],
  ['all components', makeSparseData(40, 20, 0.2), { nComponents: undefined }],
  ['all components of wide rows', makeSparseData(12, 4200, 0.02), { nComponents: undefined }],
  ['the solver svd', base, { solver: 'svd' }],
];

describe.each(BACKENDS)('on $name', ({ library, settings }) => {
  useSettings(settings);

  test.each(CASES)('a sparse fit equals the dense fit with %s', async (_, data, options) => {
    const expected = await PCA.fit(data, { ...options, nComponents: undefined, solver: 'svd' });
    const { model, scores } = await library.PCA.fitTransform(toSparse(data), { nComponents: 6, ...options });
    expectSameModel(model, expected);
    expectClose(scores, await model.transform(data), 1e-13 * expected.singularValues[0], 'scores');
    if (options.nComponents < 1)
      expect(model.nComponents).toBe(expected.cumulativeVarianceRatio.findIndex((total) => total > 0.7) + 1);
  });

  test.each([1, 1e-7])(
    'weights equal repeated rows, with all but one column scaled by %d',
    async (factor) => {
      const weights = range(300, (i) => (i % 3 ? 0 : 1 + (i % 4)));
      const data = mapElements(base, (value, i, j) => (j > 0 ? factor * value : weights[i] && 1e9 + (i % 7)));
      const repeated = repeatRows(data, weights);
      const model = await library.PCA.fit(toSparse(data), { weights, nComponents: 5 });
      expectSameModel(model, await PCA.fit(repeated, { solver: 'svd' }));
    },
  );
});

test('random shapes and densities agree with the dense fit', async () => {
  const dimension = fc.integer({ min: 2, max: 160 });
  const checkCase = async (rows, cols, density, scale, seed) => {
    const data = makeSparseData(rows, cols, density, seed);
    const nComponents = Math.min(rows, cols, 1 + (seed % 9));
    expectSameModel(
      await PCA.fit(toSparse(data), { nComponents, scale }),
      await PCA.fit(data, { scale, solver: 'svd' }),
    );
  };
  await fc.assert(
    fc.property(
      dimension,
      dimension,
      fc.constantFrom(0.002, 0.05, 0.5, 1),
      fc.boolean(),
      fc.nat(),
      checkCase,
    ),
    { seed: 1, numRuns: 60 },
  );
});

/** Row i holds `1 / (1 + column)` in column `i % cols`. The dense matrix would take 40 GB. */
function makeLargeCsr(rows = 100_000, cols = 50_000) {
  const indices = Uint32Array.from(range(rows, (i) => i % cols));
  return {
    data: Float64Array.from(indices, (j) => 1 / (1 + j)),
    indices,
    indptr: range(rows + 1),
    rows,
    cols,
  };
}

test('a large sparse matrix is not densified, and gives the same bits on any thread count', async () => {
  const fits = [];
  for (const threads of [1, 3]) {
    await withSettings({ maxMemory: 2 ** 27, threads });
    fits.push(await PCA.fitTransform(makeLargeCsr(), { nComponents: 3, center: false }));
  }
  expectClose(
    fits[0].model.singularValues,
    [1, 1 / 2, 1 / 3].map((value) => value * Math.SQRT2),
    relativeTolerance(1e-8),
  );
  expectClose(fits[0].scores.row(50_001), [0, 1 / 2, 0], 1e-6);
  expectSameBits(fits[0].scores, fits[1].scores);
});

test('a fit can be cancelled', async () => {
  const { reason, options } = createAbortAtPhase('iterate');
  await expect(PCA.fit(makeLargeCsr(), { nComponents: 30, ...options })).rejects.toBe(reason);
});
