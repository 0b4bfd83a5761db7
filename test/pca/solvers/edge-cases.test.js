// Degenerate, ill-conditioned and badly scaled inputs, on every solver.
import { describe, expect, test } from 'vitest';
import {
  centerColumns,
  computeCovariance,
  createDiagonalMatrix,
  createIdentityMatrix,
  createMatrix,
  getElement,
  getRow,
  mapElements,
  range,
  sum,
  transpose,
} from '../../support/algebra.js';
import { SOLVER_CASES, useSettings } from '../../support/backends.js';
import { makeAnisotropicData, makeMatrixWithSpectrum, makeNoiseMatrix } from '../../support/data.js';
import {
  expectAccuracyContract,
  expectClose,
  expectError,
  expectOrthonormalRows,
} from '../../support/expect.js';

const { SQRT1_2 } = Math;

describe.each(SOLVER_CASES)('$name', ({ library, settings, solver }) => {
  useSettings(settings);
  const fit = (data, options) => library.PCA.fit(data, { solver, ...options });
  const fitTransform = (data, options) => library.PCA.fitTransform(data, { solver, ...options });

  test('four points give the closed-form model', async () => {
    // prettier-ignore
    const points = [[1, 2], [2, 1], [4, 5], [5, 4]];
    const { model, scores } = await fitTransform(points);
    expectClose(model.mean, [3, 3]);
    expectClose(model.explainedVariance, [6, 2 / 3]);
    expectClose(model.explainedVarianceRatio, [0.9, 0.1]);
    expectClose(model.singularValues, [Math.sqrt(18), Math.SQRT2]);
    expectClose(model.components, [SQRT1_2, SQRT1_2, SQRT1_2, -SQRT1_2]);
    expectClose(getRow(transpose(scores), 0), [-3 * SQRT1_2, -3 * SQRT1_2, 3 * SQRT1_2, 3 * SQRT1_2]);
    const rankOneModel = await fit(points, { nComponents: 1 });
    expectClose(
      (await rankOneModel.inverseTransform(await rankOneModel.transform(points))).row(0),
      [1.5, 1.5],
    );
    expectClose(sum(await rankOneModel.reconstructionError(points)), 2);
  });

  test.each([1, 3, 7])(
    'with %i components, reconstruction errors sum to the discarded variance and the scores are uncorrelated',
    async (nComponents) => {
      const values = [9, 7, 5, 4, 3, 2, 1, 0.5];
      const { matrix } = makeMatrixWithSpectrum(60, 8, values);
      const variances = values.map((value) => value ** 2 / 59);
      const { model, scores } = await fitTransform(matrix, { nComponents });
      expectClose(sum(await model.reconstructionError(matrix)), 59 * sum(variances.slice(nComponents)), 1e-9);
      expectClose(computeCovariance(scores), createDiagonalMatrix(variances.slice(0, nComponents)), 1e-9);
      const whitened = await fitTransform(matrix, { nComponents, whiten: true });
      expectClose(computeCovariance(whitened.scores), createIdentityMatrix(nComponents), 1e-9);
    },
  );

  test('inverseTransform rejects a non-finite score, and a row that overflows', async () => {
    const { model } = await fitTransform(makeAnisotropicData(20, 3), {
      nComponents: 2,
      scale: [1e9, 1e9, 1e9],
    });
    const makeScores = (lastScore) => [...Array(600).fill([1, 2]), [1, lastScore]];
    await expectError(model.inverseTransform(makeScores(NaN)), 'NOT_FINITE', /Row 600, column 1 is NaN/);
    await expectError(model.inverseTransform(makeScores(1e305)), 'OVERFLOW');
  });

  test('inverseTransform undoes whitening, scaling and centering', async () => {
    const data = makeAnisotropicData(40, 6);
    const { model, scores } = await fitTransform(data, { whiten: true, scale: true });
    expectClose(await model.inverseTransform(scores), data);
  });

  test('singular values from 1 to 1e-12 meet the accuracy contract', async () => {
    const expected = makeMatrixWithSpectrum(200, 5, [1, 1e-3, 1e-6, 1e-9, 1e-12]);
    expectAccuracyContract(await fit(expected.matrix), expected);
  });

  test('a column that is the sum of two others whitens to 0', async () => {
    const base = makeAnisotropicData(100, 2);
    const data = createMatrix(100, 3, (i, j) =>
      j < 2 ? getElement(base, i, j) : getElement(base, i, 0) + getElement(base, i, 1),
    );
    const { model, scores } = await fitTransform(data, { whiten: true });
    for (const actual of [scores, await model.transform(data)]) {
      expectClose(
        getRow(transpose(actual), 2),
        range(100, () => 0),
        0,
      );
    }
  });

  test('a constant column has a scale of 1', async () => {
    // prettier-ignore
    const data = [[1, 5, 2], [2, 5, 4], [3, 5, 7]];
    const { model, scores } = await fitTransform(data, { scale: true });
    const correlation = 5 / Math.sqrt(76 / 3);
    expectClose(model.explainedVariance, [1 + correlation, 1 - correlation, 0]);
    expect(model.scale[1]).toBe(1);
    expectClose(await model.inverseTransform(scores), data);
  });

  test('the scores of a single column keep its sign', async () => {
    const { scores } = await fitTransform(range(10, (i) => [i]));
    expectClose(
      scores,
      range(10, (i) => i - 4.5),
    );
  });

  test('two opposite rows have rank 1', async () => {
    const first = [-0.5, -0.5, 1, -1.5, 1.5, 0];
    expectClose((await fit([first, first.map((value) => -value)])).explainedVariance, [12, 0]);
  });

  test('the rows ±eᵢ have equal variances', async () => {
    const model = await fit(createMatrix(6, 3, (i, j) => (i % 3 === j ? (i < 3 ? 1 : -1) : 0)));
    expectClose(model.explainedVariance, [0.4, 0.4, 0.4]);
    expectOrthonormalRows(model.components);
  });

  test.each([
    [5, 3],
    [3, 50],
    [300, 40],
  ])('%i × %i identical rows have zero variance', async (rows, cols) => {
    const { model, scores } = await fitTransform(
      createMatrix(rows, cols, (_, j) => 0.1 * j),
      { nComponents: 2, whiten: true, scale: true },
    );
    expectClose([...model.explainedVariance, ...model.explainedVarianceRatio], [0, 0, 0, 0], 0);
    expectClose(
      scores,
      range(2 * rows, () => 0),
      0,
    );
    expectOrthonormalRows(model.components);
  });

  test.each([1e150, 1e-150, 1e-200])(
    'data of magnitude %d meets the accuracy contract',
    async (magnitude) => {
      const expected = makeMatrixWithSpectrum(50, 6, [6, 5, 4, 3, 2, 1]);
      const data = mapElements(expected.matrix, (value) => value * magnitude);
      const { model, scores } = await fitTransform(data, { whiten: true });
      const { components, singularValues } = model;
      expectAccuracyContract(
        { components, singularValues: singularValues.map((value) => value / magnitude) },
        expected,
      );
      expectClose(
        model.explainedVarianceRatio,
        expected.singularValues.map((value) => value ** 2 / 91),
      );
      expectClose(computeCovariance(scores), createIdentityMatrix(6), 1e-10);
      expectClose(await model.inverseTransform(scores), data, 1e-12 * magnitude);
      expectClose((await fit(data, { scale: true })).totalVariance, 6);
    },
  );

  test('a variance that overflows float64 is rejected', async () => {
    await expectError(
      fit(mapElements(centerColumns(makeNoiseMatrix(20, 3)), (value) => value * 1e200)),
      'OVERFLOW',
      /Divide/,
    );
  });
});
