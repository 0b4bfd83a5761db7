// Probabilistic PCA: the covariance, the precision and the log-likelihood.
import { PCA } from 'scree';
import { covariance, logLikelihood, precision } from 'scree/analysis';
import { describe, test } from 'vitest';
import iris from '../../examples/data/iris.json';
import wine from '../../examples/data/wine.json';
import sklearn from '../fixtures/analysis.json';
import {
  computeCovariance,
  createIdentityMatrix,
  dot,
  getRow,
  mapElements,
  maxAbs,
  multiply,
  range,
  sum,
} from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { makeAnisotropicData, makeMatrixWithSpectrum } from '../support/data.js';
import { expectClose, expectError, relativeTolerance } from '../support/expect.js';

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);

  test.each([
    ['iris', iris],
    ['wine', wine],
  ])(
    'the probabilistic model of %s matches scikit-learn, with and without whitening',
    async (name, { rows }) => {
      for (const { nComponents, ...expected } of sklearn.probabilistic[name]) {
        for (const whiten of [false, true]) {
          const model = await PCA.fit(rows, { nComponents, whiten });
          expectClose(
            await logLikelihood(model, rows.slice(0, 5)),
            expected.logLikelihood,
            relativeTolerance(1e-8),
          );
          expectClose(
            await covariance(model),
            expected.covariance,
            1e-9 * maxAbs(expected.covariance.flat()),
          );
          expectClose(await precision(model), expected.precision, 1e-8 * maxAbs(expected.precision.flat()));
        }
      }
    },
  );

  test('the density is in the units of the data for any scaling', async () => {
    const unscaled = await PCA.fit(iris.rows);
    const scaled = await PCA.fit(iris.rows, { scale: [1, 10, 0.1, 3] });
    expectClose(await logLikelihood(scaled, iris.rows), await logLikelihood(unscaled, iris.rows), 1e-8);
    const model = scaled.truncate(2);
    expectClose(multiply(await covariance(model), await precision(model)), createIdentityMatrix(4), 1e-9);
  });

  test.each([2, 4])(
    'a singular covariance has no density or inverse, with %i components',
    async (nComponents) => {
      for (const offset of [0, 1e9]) {
        const data = mapElements(makeMatrixWithSpectrum(20, 4, [3, 2]).matrix, (x) => x + offset);
        for (const model of [
          await PCA.fit(data, { nComponents }),
          await PCA.fromCovariance(computeCovariance(makeMatrixWithSpectrum(20, 4, [3, 2]).matrix), {
            nComponents,
          }),
        ]) {
          await expectError(precision(model), 'NOT_POSITIVE', /only 2 of its 4 dimensions.*fewer than 2/);
          await expectError(logLikelihood(model, data), 'NOT_POSITIVE');
        }
      }
    },
  );
});

test.each([
  { rows: 8, cols: 30 },
  { rows: 8, cols: 30, weights: range(8, (i) => 1 + (i % 3)) },
  { rows: 30, cols: 8 },
])(
  'the covariance, precision and log-likelihood of a $rows × $cols model preserve the total variance',
  async ({ rows, cols, weights }) => {
    const data = makeAnisotropicData(rows, cols);
    const model = await PCA.fit(data, { nComponents: 3, weights });
    const matrix = await covariance(model);
    const inverse = await precision(model);
    expectClose(sum(range(cols, (j) => matrix.get(j, j))), model.totalVariance, relativeTolerance(1e-10));
    expectClose(multiply(matrix, inverse), createIdentityMatrix(cols), 1e-9);

    const noiseVariance = (model.totalVariance - sum(model.explainedVariance)) / (cols - 3);
    const logDeterminant = sum(model.explainedVariance.map(Math.log)) + (cols - 3) * Math.log(noiseVariance);
    const centered = mapElements(data, (x, _, j) => x - model.mean[j]);
    const products = multiply(centered, inverse);
    const expected = range(
      rows,
      (i) =>
        -(cols * Math.log(2 * Math.PI) + logDeterminant + dot(getRow(products, i), getRow(centered, i))) / 2,
    );
    expectClose(await logLikelihood(model, data), expected, 1e-7);
  },
);
