// The accuracy contract, on known spectra and on shapes that select each dense algorithm.
import { PCA } from 'scree';
import { describe, expect, test } from 'vitest';
import { range, sum } from '../../support/algebra.js';
import { SOLVERS, withSettings } from '../../support/backends.js';
import { createRandom, makeMatrixWithSpectrum } from '../../support/data.js';
import { expectAccurateFit, expectClose, expectSameBits, relativeTolerance } from '../../support/expect.js';

const SHAPES = { tall: [1500, 300], wide: [300, 1500], square: [500, 500] };
const SPECTRA = {
  'power law': (i) => 1 / (1 + i),
  'nearly flat': (i) => 1 - 1e-4 * i,
  'steep, down to the rounding error': (i) => 10 ** (-1.3 * i),
  'repeated six times': (i) => 0.7 ** Math.floor(i / 6),
  'one dominant value': (i) => (i === 0 ? 1 : 1e-7 / i),
  'rank 3': (i) => Math.max(0, 3 - i),
};

const makeCase = ([rows, cols], getValue) =>
  makeMatrixWithSpectrum(rows, cols, range(Math.min(rows - 1, cols), getValue), rows);

async function expectFit(exact, options) {
  const { model, phases } = await expectAccurateFit(exact, options);
  const variances = exact.singularValues.map((singularValue) => singularValue ** 2 / (exact.matrix.rows - 1));
  expectClose(model.totalVariance, sum(variances), relativeTolerance(1e-12), 'total variance');
  return { solver: model.solver, phases };
}

describe.each(Object.entries(SHAPES))('%s data', (_, shape) => {
  test.each(Object.entries(SPECTRA))(
    'every solver meets the accuracy contract on the spectrum: %s',
    async (_, getValue) => {
      const expected = makeCase(shape, getValue);
      for (const solver of SOLVERS) await expectFit(expected, { solver, nComponents: 10 });
      await expectFit(expected, { nComponents: 2 });
    },
  );

  test('a spectrum that spans 15 orders of magnitude is refined', async () => {
    const [rows, cols] = shape.map((size) => size / 2);
    const expected = makeCase([rows, cols], (i) => 1e-15 ** (i / Math.min(rows, cols)));
    expect((await expectFit(expected, {})).phases).toContain('refine');
  });

  test('a float32 iteration is verified in float64', async () => {
    const { phases } = await expectFit(makeCase(shape, SPECTRA['power law']), { nComponents: 8 });
    expect(phases).toContain('refine');
  });

  test('the iterative solver converges on repeated values without a fallback', async () => {
    const expected = makeCase(shape, SPECTRA['repeated six times']);
    expect((await expectFit(expected, { solver: 'iterative', nComponents: 8 })).solver).toBe('iterative');
  });
});

test('the default solver iterates for few components of a large matrix', async () => {
  const expected = makeMatrixWithSpectrum(1500, 1400, range(60, SPECTRA['power law']));
  expect((await expectFit(expected, { nComponents: 2 })).solver).toBe('iterative');
});

test('results have the same bits on any thread count, and on the calling thread', async () => {
  const inputs = [
    [900, 260],
    [260, 900],
    [30_000, 12],
  ].map((shape) => makeCase(shape, (i) => 0.9 ** i).matrix);
  const optionSets = [{}, ...SOLVERS.map((solver) => ({ solver, nComponents: 4 }))];
  let expectedResults;
  for (const settings of [...[1, 2, 5].map((threads) => ({ threads, worker: true })), { worker: false }]) {
    await withSettings(settings);
    const results = [];
    for (const data of inputs) {
      for (const options of optionSets) {
        const { model, scores } = await PCA.fitTransform(data, options);
        results.push(scores, model.components, model.singularValues, await model.reconstructionError(data));
      }
    }
    expectedResults ??= results;
    results.forEach((result, i) =>
      expectSameBits(result, expectedResults[i], `${JSON.stringify(settings)}, result ${i}`),
    );
  }
});

test('the scores match the model when float32 passes its check but the Gram matrix may be too inaccurate', async () => {
  for (const seed of [1, 2]) {
    const rows = 100_000;
    const cols = 130;
    const { normal } = createRandom(seed);
    const first = range(cols, normal);
    const second = range(cols, normal);
    const data = { rows, cols, data: new Float64Array(rows * cols) };
    for (let i = 0; i < rows; i++) {
      const firstScore = normal();
      const secondScore = 2e-3 * normal();
      for (let j = 0; j < cols; j++)
        data.data[i * cols + j] = firstScore * first[j] + secondScore * second[j];
    }
    const { model, scores } = await PCA.fitTransform(data, { nComponents: 2 });
    expectClose(scores, await model.transform(data), 1e-10 * model.singularValues[0]);
  }
});
