// The imputation rank, the variance of the missing values, and columns of very different scale.
import * as fc from 'fast-check';
import { PCA } from 'scree';
import { impute, summary } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import { createMatrix, getElement, mapElements, range, sum } from '../support/algebra.js';
import { CALLING_THREAD, useSettings } from '../support/backends.js';
import { makeNoiseMatrix } from '../support/data.js';
import { captureError, expectClose, expectError, relativeTolerance } from '../support/expect.js';
import { createPopulation, withMissingValues } from '../support/simulations.js';

useSettings(CALLING_THREAD.settings);

/** Returns data of `rank` plus noise, whose column scales increase geometrically over `decades`. */
function makeFactorData({ rows, cols, rank, noiseDeviation = 0.1, decades = 0, seed = 0 }) {
  const signal = range(rank, () => Math.sqrt(cols));
  const data = createPopulation(cols, signal, { seed, noise: () => noiseDeviation }).draw(rows);
  return mapElements(data, (value, _, j) => value * 10 ** ((decades * j) / (cols - 1)));
}

const fitImputing = (data, options) => PCA.fit(data, { missing: 'impute', ...options });
const getImputationFact = (model) => new Map(summary(model).facts).get('Imputation');

/** Runs one step of regularized iterative PCA (Josse and Husson), using the full SVD. */
async function reconstructWithShrinkage(completed, rank) {
  const { rows, cols } = completed;
  const { model, scores } = await PCA.fitTransform(completed, { solver: 'svd' });
  const variances = model.explainedVariance;
  const factor = (rows * cols) / Math.min(cols, rows - 1) / ((rows - 1 - rank) * (cols - rank));
  const noiseVariance = Math.min(factor * sum(variances.slice(rank)), variances[rank]);
  return model.inverseTransform(
    mapElements(scores, (score, _, a) => (a < rank ? score * (1 - noiseVariance / variances[a]) : 0)),
  );
}

describe('a requested rank', () => {
  test.each([
    { rows: 40, cols: 20, rank: 8, decades: 3, fraction: 0.3 },
    { rows: 15, cols: 60, rank: 3, decades: 0, fraction: 0.5 },
    { rows: 15, cols: 60, rank: 3, decades: 3, fraction: 0.4 },
    { rows: 12, cols: 5, rank: 2, decades: 3, fraction: 0.2 },
    { rows: 50, cols: 4, rank: 3, decades: 0, fraction: 0.3 },
    { rows: 200, cols: 12, rank: 4, decades: 3, fraction: 0.05 },
  ])('is a fixed point at rank $rank for $rows × $cols with $fraction missing', async (shape) => {
    for (const seed of range(3)) {
      const data = withMissingValues(makeFactorData({ ...shape, seed }), shape.fraction, seed);
      const model = await fitImputing(data, { nComponents: shape.rank, tol: 1e-8 });
      expect(getImputationFact(model)).toBe(`rank ${shape.rank}, as requested`);
      const completed = await impute(model, data);
      const reconstructed = await reconstructWithShrinkage(completed, shape.rank);
      const { scale } = await PCA.fit(completed, { scale: true, nComponents: 1 });
      const residuals = mapElements(data, (value, i, j) =>
        Number.isNaN(value) ? (getElement(reconstructed, i, j) - getElement(completed, i, j)) / scale[j] : 0,
      );
      expectClose(residuals, new Float64Array(data.data.length), 1e-5, `seed ${seed}`);
    }
  });

  test('recovers nearly exact data whose columns differ in scale by 1,000', async () => {
    for (const seed of range(4)) {
      const shape = { rows: 40, cols: 20, rank: 8, noiseDeviation: 1e-3, decades: 3, seed };
      const expected = makeFactorData(shape);
      const data = withMissingValues(expected, 0.25, seed);
      const actual = await impute(await fitImputing(data, { nComponents: 8 }), data);
      const errors = mapElements(
        actual,
        (value, i, j) => (value - getElement(expected, i, j)) / 10 ** ((3 * j) / 19),
      );
      expect(Math.hypot(...errors.data) / Math.sqrt(0.25 * 800), `seed ${seed}`).toBeLessThan(0.05);
    }
  });

  test('is rejected if it has more parameters than observed values, and the error gives the maximum rank', async () => {
    // 100 values are missing, 5 in each row. (19 − k)(10 − k) is 112 at k = 3, and 90 at k = 4.
    const data = mapElements(makeFactorData({ rows: 20, cols: 10, rank: 2 }), (value, i, j) =>
      (3 * i + j + (i >= 10 ? j >> 1 : 0) * 2) % 10 < 5 ? NaN : value,
    );
    expect(data.data.filter(Number.isNaN).length).toBe(100);
    await expectError(fitImputing(data, { nComponents: 6 }), 'INVALID_OPTION', /is 6.*too few.*is 3\./);
    expect(getImputationFact(await fitImputing(data, { nComponents: 3 }))).toBe('rank 3, as requested');
  });

  test('is rejected if it does not converge, and the error gives a rank that converges', async () => {
    // Each of the largest columns is a component, so its missing values are nearly unconstrained.
    const shape = { rows: 20, cols: 8, rank: 2, noiseDeviation: 1, decades: 8, seed: 4 };
    const data = withMissingValues(makeFactorData(shape), 0.35, shape.seed);
    const error = await captureError(fitImputing(data, { nComponents: 3, tol: 1e-8 }));
    expect(error.code).toBe('NO_CONVERGENCE');
    const nComponents = Number(/rank 3 did not converge.*to converge is (\d)/.exec(error.message)[1]);
    expect(getImputationFact(await fitImputing(data, { nComponents, tol: 1e-8 }))).toMatch(
      `rank ${nComponents},`,
    );
  });

  test('imputes the same values when constant columns are appended', async () => {
    const data = withMissingValues(makeFactorData({ rows: 40, cols: 6, rank: 2, noiseDeviation: 1 }), 0.1);
    const appendConstants = (matrix) =>
      createMatrix(40, 26, (i, j) => (j < 6 ? getElement(matrix, i, j) : 7));
    for (const nComponents of [2, 6]) {
      const options = { nComponents, tol: 1e-10 };
      const expected = await impute(await fitImputing(data, options), data);
      expectClose(
        await impute(await fitImputing(appendConstants(data), options), appendConstants(data)),
        appendConstants(expected),
        1e-7,
      );
    }
  });
});

test('the summary reports an automatically selected rank, also after saving', async () => {
  const data = withMissingValues(makeFactorData({ rows: 200, cols: 12, rank: 3 }), 0.1);
  for (const nComponents of [undefined, 12, 0.9999]) {
    const model = PCA.fromJSON(JSON.stringify(await fitImputing(data, { nComponents })));
    expect(getImputationFact(model)).toBe('rank 3, chosen by generalised cross-validation');
  }
  expect(getImputationFact(await fitImputing(data, { nComponents: 0.2 }))).toMatch(/^rank 1: .*at least/);
  expect(getImputationFact(await PCA.fit(makeNoiseMatrix(9, 3)))).toBeUndefined();
});

test.each([
  { rows: 400, cols: 20, fraction: 0.1 },
  { rows: 400, cols: 20, fraction: 0.4 },
  { rows: 30, cols: 200, fraction: 0.3 },
])(
  'the residual variance of $rows × $cols with $fraction missing matches that of the complete data',
  async (shape) => {
    const complete = makeFactorData({ ...shape, rank: 3, noiseDeviation: 0.5 });
    const expected = await PCA.fit(complete, { nComponents: 3 });
    const actual = await fitImputing(withMissingValues(complete, shape.fraction), { nComponents: 3 });
    expectClose(actual.noiseVariance, expected.noiseVariance, relativeTolerance(0.07));
    expectClose(summary(actual).unexplainedRatio, summary(expected).unexplainedRatio, relativeTolerance(0.1));
    expectClose(summary(actual).unexplainedRatio + sum(actual.explainedVarianceRatio), 1);
  },
);

test('a variance fraction selects the fewest components whose corrected ratios exceed it', async () => {
  const data = withMissingValues(makeFactorData({ rows: 100, cols: 10, rank: 3, noiseDeviation: 1 }), 0.2);
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 30, max: 99 }), async (percent) => {
      const { cumulativeVarianceRatio } = await fitImputing(data, { nComponents: percent / 100 });
      expect(cumulativeVarianceRatio.at(-1)).toBeGreaterThan(percent / 100);
      const nextModel = await fitImputing(data, { nComponents: cumulativeVarianceRatio.at(-1) - 1e-6 });
      expect(nextModel.nComponents).toBe(cumulativeVarianceRatio.length);
    }),
    { seed: 1, numRuns: 15 },
  );
});
