import * as fc from 'fast-check';
import { PCA } from 'scree';
import { impute, precision } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import {
  createMatrix,
  getElement,
  getRow,
  mapElements,
  maxAbs,
  multiplyTransposed,
  range,
  sliceRows,
  sum,
} from '../support/algebra.js';
import { BACKENDS, CALLING_THREAD, useSettings } from '../support/backends.js';
import { makeAnisotropicData, makeNoiseMatrix } from '../support/data.js';
import { expectClose, relativeTolerance } from '../support/expect.js';
import { createPopulation } from '../support/simulations.js';

useSettings(CALLING_THREAD.settings);

/** Returns data of `rank` plus noise, whose column scales increase geometrically over `decades`. */
function makeFactorData({ rows, cols, rank, noiseDeviation = 0.1, decades = 0, seed = 0 }) {
  const signal = range(rank, () => Math.sqrt(cols));
  const data = createPopulation(cols, signal, { seed, noise: () => noiseDeviation }).draw(rows);
  return mapElements(data, (value, _, j) => value * 10 ** ((decades * j) / (cols - 1)));
}

describe('a model of complete rows imputes the conditional mean for any column scales', () => {
  test('with all components, the result is scale invariant', async () => {
    const data = makeFactorData({ rows: 60, cols: 6, rank: 2 });
    const unscaledModel = await PCA.fit(data);
    const exponents = fc.array(fc.integer({ min: 0, max: 6 }), { minLength: 6, maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(exponents, fc.subarray(range(6), { minLength: 1 }), async (powers, missingColumns) => {
        const rescale = (matrix, sign) =>
          mapElements(matrix, (value, _, j) => value * 10 ** (sign * powers[j]));
        const row = createMatrix(1, 6, (_, j) => (missingColumns.includes(j) ? NaN : getElement(data, 0, j)));
        const actual = await impute(await PCA.fit(rescale(data, 1), { solver: 'svd' }), rescale(row, 1));
        expectClose(rescale(actual, -1), await impute(unscaledModel, row), 1e-4);
      }),
      { seed: 3, numRuns: 40 },
    );
  });

  test('with more missing values than components', async () => {
    // With negligible noise, the conditional mean given column 0 is each column's regression on it.
    const latent = makeNoiseMatrix(50, 2);
    const data = createMatrix(
      50,
      5,
      (i, j) =>
        1e6 * getElement(latent, i, 0) * (j + 1) +
        1e5 * getElement(latent, i, 1) * j * j +
        1e6 * getElement(latent, i, 1),
    );
    const model = await PCA.fit(data, { nComponents: 2 });
    const centered = mapElements(data, (value, _, j) => value - model.mean[j]);
    const computeCrossProduct = (j) =>
      sum(range(50, (i) => getElement(centered, i, 0) * getElement(centered, i, j)));
    const expected = range(5, (j) => model.mean[j] + (1e6 * computeCrossProduct(j)) / computeCrossProduct(0));
    const actual = await impute(model, [[expected[0], null, null, null, null]]);
    expectClose(actual, expected, relativeTolerance(1e-6));
  });
});

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);

  test('a model of complete rows imputes the conditional mean of its normal distribution', async () => {
    const data = makeAnisotropicData(80, 6);
    const property = fc.property(
      fc.integer({ min: 1, max: 6 }),
      fc.subarray(range(6), { minLength: 1 }),
      async (nComponents, missingIndices) => {
        const model = await PCA.fit(data, { nComponents, scale: true });
        const input = Array.from(getRow(data, 0), (x, j) => (missingIndices.includes(j) ? null : x));
        const imputedData = (await impute(model, [input])).row(0);
        const inverse = await precision(model);
        // The gradient of the log density is 0 with respect to each missing value.
        const gradient = missingIndices.map((missingIndex) =>
          sum(range(6, (j) => inverse.get(missingIndex, j) * (imputedData[j] - model.mean[j]))),
        );
        expectClose(
          gradient,
          missingIndices.map(() => 0),
          1e-10,
        );
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 60 });
  });

  test.each([3, 4, 9, 14])('every count of missing values is imputed at rank %i', async (nComponents) => {
    const cols = 23;
    const data = makeFactorData({ rows: 700, cols, rank: nComponents, seed: nComponents });
    const model = await PCA.fit(sliceRows(data, 0, 100), { nComponents, scale: true });
    // Row i lacks i % 24 values, so consecutive rows need systems of different sizes, in both forms.
    const isMissing = (i, j) => (5 * j + 7 * i) % cols < i % (cols + 1);
    const imputed = await impute(
      model,
      mapElements(data, (value, i, j) => (isMissing(i, j) ? NaN : value)),
    );
    const centered = mapElements(imputed, (value, _, j) => value - model.mean[j]);
    const gradients = multiplyTransposed(centered, await precision(model));
    // An observed value is unchanged, and the log density is stationary in a missing one.
    const errors = mapElements(imputed, (value, i, j) =>
      isMissing(i, j) ? getElement(gradients, i, j) : value - getElement(data, i, j),
    );
    expect(maxAbs(errors.data)).toBeLessThan(1e-9);
  });
});
