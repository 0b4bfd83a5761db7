// The options, fields and methods that are specific to PCA.
import { describe, expect, test } from 'vitest';
import savedV1 from '../fixtures/saved-pca-v1.json';
import {
  computeCovariance,
  createDiagonalMatrix,
  createMatrix,
  getRow,
  mapElements,
  range,
  sum,
  transpose,
} from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { makeAnisotropicData, makeMatrixWithSpectrum } from '../support/data.js';
import {
  expectAccuracyContract,
  expectClose,
  expectError,
  expectSameBits,
  relativeTolerance,
} from '../support/expect.js';

// With 11 rows the variances are 40, 10, 0.4 and 0.1.
const exact = makeMatrixWithSpectrum(11, 4, [20, 10, 2, 1]);
const MEAN = [1, -2, 3, 0];
const data = mapElements(exact.matrix, (value, _, j) => value + MEAN[j]);
const TOTAL_VARIANCE = 50.5;

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);

  test('fit returns every field with its exact value', async () => {
    const model = await PCA.fit(data, { nComponents: 2, solver: 'svd' });
    expect(model).toMatchObject({ nComponents: 2, nSamples: 11, nFeatures: 4, solver: 'svd' });
    const expected = {
      mean: MEAN,
      scale: [1, 1, 1, 1],
      singularValues: [20, 10],
      explainedVariance: [40, 10],
      explainedVarianceRatio: [40 / TOTAL_VARIANCE, 10 / TOTAL_VARIANCE],
      cumulativeVarianceRatio: [40 / TOTAL_VARIANCE, 50 / TOTAL_VARIANCE],
      totalVariance: TOTAL_VARIANCE,
      noiseVariance: 0.25,
    };
    for (const [field, value] of Object.entries(expected)) expectClose(model[field], value, 1e-11, field);
    expectAccuracyContract(model, exact);
  });

  test('all components are kept by default', async () => {
    expect(await PCA.fit(data)).toMatchObject({ nComponents: 4, noiseVariance: 0 });
    expect((await PCA.fit(makeAnisotropicData(3, 8))).nComponents).toBe(3);
  });

  test('a noise variance far below the total variance has a small relative error', async () => {
    const model = await PCA.fit(makeMatrixWithSpectrum(11, 3, [1, 1e-7, 1e-7]).matrix, { nComponents: 1 });
    expectClose(model.noiseVariance, 1e-15, relativeTolerance(1e-7));
  });

  test.each([
    [0.01, 1],
    [0.79, 1],
    [40 / TOTAL_VARIANCE, 2],
    [0.995, 3],
    [1 - 1e-15, 4],
  ])(
    'the fraction %d keeps the fewest components whose cumulative ratio exceeds it',
    async (nComponents, count) => {
      const { model, scores } = await PCA.fitTransform(data, { nComponents });
      expect([model.nComponents, scores.cols]).toEqual([count, count]);
      expect((await PCA.fromCovariance(computeCovariance(data), { nComponents })).nComponents).toBe(count);
    },
  );

  test('center: false decomposes the uncentered data', async () => {
    const { model, scores } = await PCA.fitTransform(createDiagonalMatrix([3, 4], 3, 2), { center: false });
    expectClose(model.mean, [0, 0], 0);
    expectClose(model.singularValues, [4, 3]);
    expectClose(scores, [0, 3, 4, 0, 0, 0]);
  });

  test('scale divides by the standard deviations, or by the given divisors', async () => {
    const covariance = computeCovariance(data);
    const deviations = range(4, (j) => Math.sqrt(getRow(covariance, j)[j]));
    const model = await PCA.fit(data, { scale: true });
    expectClose(model.scale, deviations);
    expectClose(model.totalVariance, 4);
    const scale = [2, 0.5, 3, 1e-3];
    const scaledData = mapElements(data, (value, _, j) => value * scale[j]);
    expectAccuracyContract(await PCA.fit(scaledData, { scale }), exact);
  });

  test('whiten adds epsilon to each variance', async () => {
    const { scores } = await PCA.fitTransform(data, { whiten: { epsilon: 10 } });
    expectClose(
      computeCovariance(scores),
      createDiagonalMatrix([40, 10, 0.4, 0.1].map((value) => value / (value + 10))),
    );
  });

  test('reconstructionError is the squared distance from the reconstruction', async () => {
    const model = await PCA.fit(data, { nComponents: 2 });
    const rows = createMatrix(
      3,
      4,
      (i, j) => MEAN[j] + 5 * getRow(exact.axes, 0)[j] + i * getRow(exact.axes, 3)[j],
    );
    expectClose(await model.reconstructionError(rows), [0, 1, 4]);
  });

  test('truncate returns a model with fewer components, and leaves the original unchanged', async () => {
    const full = await PCA.fitTransform(data, { whiten: true });
    const truncated = full.model.truncate(1);
    expect([truncated.nComponents, full.model.nComponents]).toEqual([1, 4]);
    expectClose(truncated.noiseVariance, 3.5);
    expectClose(truncated.explainedVarianceRatio, [40 / TOTAL_VARIANCE]);
    expectClose(await truncated.transform(data), getRow(transpose(full.scores), 0));
    expectClose(sum(await truncated.reconstructionError(data)), 105, 1e-10);
    for (const count of [0, 5, 1.5])
      await expectError(() => full.model.truncate(count), 'INVALID_OPTION', /from 1 to 4/);
  });

  test.each([{}, { scale: true }, { whiten: true, nComponents: 2 }])(
    'fromCovariance with %j equals a fit of the rows',
    async (options) => {
      const { model, scores } = await PCA.fitTransform(data, options);
      const derived = await PCA.fromCovariance(computeCovariance(data), {
        ...options,
        mean: MEAN,
        nSamples: 11,
      });
      for (const field of ['components', 'explainedVariance', 'singularValues', 'scale', 'noiseVariance']) {
        expectClose(derived[field], model[field], 1e-10, field);
      }
      expectClose(await derived.transform(data), scores, 1e-10);
    },
  );

  test('fromCovariance without nSamples has no row count or singular values, also after saving', async () => {
    const model = await PCA.fromCovariance(createDiagonalMatrix([1, 9]));
    for (const candidate of [model, PCA.fromJSON(JSON.stringify(model))]) {
      expect(candidate).toMatchObject({ nSamples: undefined, singularValues: undefined });
      expectClose(candidate.explainedVariance, [9, 1]);
    }
  });

  test('fromCovariance rejects a matrix that is not a covariance matrix', async () => {
    await expectError(PCA.fromCovariance(data), 'SHAPE_MISMATCH', /square/);
    await expectError(PCA.fromCovariance(makeAnisotropicData(3, 3)), 'INVALID_INPUT', /symmetric/);
    await expectError(
      PCA.fromCovariance(createDiagonalMatrix([1, -1])),
      'NOT_POSITIVE',
      /negative eigenvalue -1/,
    );
    await expectError(
      PCA.fromCovariance(createDiagonalMatrix([1, 1]), { mean: [0] }),
      'INVALID_OPTION',
      /mean has 1 entries/,
    );
  });

  test.each([
    [{ nComponents: 0 }, /nComponents must be a whole number of at least 1, or a fraction.*but is 0/],
    [{ nComponents: 1.5 }, /nComponents must be.*but is 1.5/],
    [{ nComponents: '2' }, /nComponents must be.*but is "2"/],
    [{ nComponents: 5 }, /at most 4, the smaller of 11 rows and 4 columns/],
    [{ center: 1 }, /center must be true or false/],
    [{ scale: [1, 1, 0, 1] }, /scale must be.*positive/],
    [{ scale: [1, 1] }, /scale has 2 entries, but there are 4 columns/],
    [{ whiten: { epsilon: -1 } }, /whiten must be.*epsilon/],
    [{ solver: 'full' }, /solver must be "auto" or "svd" or "eigen" or "iterative"/],
    [{ tol: 0 }, /tol must be/],
    [{ seed: -1 }, /seed must be/],
    [{ signal: {} }, /signal must be an AbortSignal/],
    [{ onProgress: true }, /onProgress must be a function/],
  ])('the option %j is rejected', (options, message) =>
    expectError(PCA.fit(data, options), 'INVALID_OPTION', message),
  );

  test('a seed gives identical results, and a looser tol is met', async () => {
    const large = makeMatrixWithSpectrum(
      200,
      60,
      range(60, (i) => 0.9 ** i),
    );
    const options = { solver: 'iterative', nComponents: 2, tol: 1e-3, seed: 5 };
    const model = await PCA.fit(large.matrix, options);
    expectSameBits((await PCA.fit(large.matrix, options)).components, model.components);
    expectClose(model.singularValues, [1, 0.9], 1e-3);
  });

  test('a model saved in format version 1 is loaded', async () => {
    // It was fitted to the rows (1, 2), (2, 1), (4, 5) and (5, 4), with whitening.
    const model = PCA.fromJSON(savedV1);
    expectClose(model.explainedVariance, [6, 2 / 3]);
    expectClose(await model.transform([[1, 2]]), [-Math.sqrt(0.75), -Math.sqrt(0.75)]);
  });
});
