// The rules that select a component count: 'elbow', 'kaiser' and 'mle'.
import { Moments, PCA } from 'scree';
import { describe, expect, test } from 'vitest';
import breastCancer from '../../examples/data/breast-cancer.json';
import iris from '../../examples/data/iris.json';
import wine from '../../examples/data/wine.json';
import sklearn from '../fixtures/analysis.json';
import {
  computeCovariance,
  createMatrix,
  getElement,
  mapElements,
  range,
  splitIntoBatches,
  toSparse,
} from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { makeMatrixWithSpectrum, makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError, relativeTolerance } from '../support/expect.js';
import { createPopulation, LOW_RANK_CASES } from '../support/simulations.js';

const RULES = ['elbow', 'kaiser', 'mle'];

describe.each(BACKENDS)('the rules on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);
  const selectCount = async (data, nComponents, options) =>
    (await PCA.fit(data, { nComponents, ...options })).nComponents;

  test.each(LOW_RANK_CASES)(
    'find the $signal.length components of the population',
    async ({ rows, cols, signal }) => {
      for (const seed of range(4)) {
        const data = createPopulation(cols, signal, { seed }).draw(rows);
        for (const rule of RULES)
          expect(await selectCount(data, rule), `${rule}, seed ${seed}`).toBe(signal.length);
      }
    },
  );

  test("'mle' agrees with scikit-learn", async () => {
    for (const [name, { rows }] of Object.entries({ iris, wine, 'breast-cancer': breastCancer }))
      expect(await selectCount(rows, 'mle'), name).toBe(sklearn.mle[name]);
    expect(new Set(sklearn.mleCases.map(({ count }) => count)).size).toBeGreaterThan(3);
    for (const { rows, count } of sklearn.mleCases) expect(await selectCount(rows, 'mle')).toBe(count);
  });

  test('follow their definitions', async () => {
    // The mean variance is 4.1. The chord from 10 to 0.5 takes the values 7.6, 5.3 and 2.9, so it is 3.3 above the
    // third variance.
    const { matrix } = makeMatrixWithSpectrum(11, 5, [100, 70, 20, 10, 5].map(Math.sqrt));
    expect([await selectCount(matrix, 'kaiser'), await selectCount(matrix, 'elbow')]).toEqual([2, 2]);
    // The mean variance is 5.5, and the chord takes the values 7.8, 5.5 and 3.3.
    const other = makeMatrixWithSpectrum(11, 5, [100, 90, 60, 15, 10].map(Math.sqrt)).matrix;
    expect([await selectCount(other, 'kaiser'), await selectCount(other, 'elbow')]).toEqual([3, 3]);
  });

  test.each(RULES)(
    '%s handles equal variances, exact ranks, constant columns and any scale',
    async (rule) => {
      const signedUnitRows = range(6, (i) => range(3, (j) => (i >> 1 === j ? (-1) ** i : 0)));
      const model = await PCA.fit(signedUnitRows, { nComponents: rule });
      expectClose([...model.explainedVariance, model.noiseVariance], [0.4, 0.4]);
      expect(await selectCount(makeMatrixWithSpectrum(40, 9, [5, 5, 4]).matrix, rule)).toBe(3);
      expect(
        await selectCount(
          range(5, () => [1, 2]),
          rule,
        ),
      ).toBe(1);
      expect(await selectCount([[1], [2], [4]], rule)).toBe(1);

      const data = createPopulation(10, [8, 7]).draw(200);
      for (const scaleFactor of [1e-150, 1e150])
        expect(
          await selectCount(
            mapElements(data, (x) => x * scaleFactor),
            rule,
          ),
        ).toBe(2);
      const padded = createMatrix(200, 60, (i, j) => (j < 10 ? getElement(data, i, j) : 7));
      expect(await selectCount(padded, rule)).toBe(2);
      expect(await selectCount(padded, rule, { scale: true })).toBe(
        await selectCount(data, rule, { scale: true }),
      );
    },
  );

  test("'mle' requires a known row count above the column count", async () => {
    await expectError(selectCount(makeNoiseMatrix(5, 8), 'mle'), 'INVALID_OPTION', /more rows than columns/);
    await expectError(PCA.fromCovariance([[1]], { nComponents: 'mle' }), 'INVALID_OPTION', /nSamples/);
  });
});

test.each(RULES)('%s gives the same model from every entry point', async (nComponents) => {
  const data = createPopulation(10, [8, 7, 6]).draw(300);
  const expected = await PCA.fitTransform(data, { nComponents: 3 });
  const { model, scores } = await PCA.fitTransform(data, { nComponents });
  expectClose(scores, expected.scores, 1e-6);
  for (const other of [
    model,
    await PCA.fit(data, { nComponents, solver: 'iterative' }),
    await PCA.fit(toSparse(data), { nComponents }),
    await PCA.fit(data, { nComponents, weights: range(300, () => 1) }),
    await PCA.fitStream(splitIntoBatches(data, 70), { nComponents }),
    await PCA.fromMoments(await Moments.of(data), { nComponents }),
    await PCA.fromCovariance(computeCovariance(data), { nComponents, nSamples: 300 }),
  ]) {
    expectClose(other.explainedVariance, expected.model.explainedVariance, relativeTolerance(1e-8));
    expectClose(other.noiseVariance, expected.model.noiseVariance, relativeTolerance(1e-8));
    expect(other.recipe.chosenBy).toBe(nComponents);
  }
});
