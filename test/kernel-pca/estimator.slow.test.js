import { describe, expect, test } from 'vitest';
import fixtures from '../fixtures/kernel-pca.json';
import {
  centerColumns,
  createDiagonalMatrix,
  createMatrix,
  dot,
  fromRows,
  getColumn,
  getRow,
  mapElements,
  maxAbs,
  multiply,
  multiplyTransposed,
  range,
  sum,
  transpose,
} from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import {
  makeAnisotropicData,
  makeNoiseMatrix,
  makeOrthonormalRows,
  makeUnreadableMatrix,
} from '../support/data.js';
import { makeCircle } from '../support/designs.js';
import { expectClose, expectError, expectSameBits, relativeTolerance } from '../support/expect.js';

const computeKernelMatrix = (a, b, kernel) =>
  createMatrix(a.rows, b.rows, (i, j) => kernel(getRow(a, i), getRow(b, j)));
const getSquaredDistance = (a, b) => sum(a.map((value, i) => (value - b[i]) ** 2));
const trainRows = fromRows(fixtures.train);
const newRows = fromRows(fixtures.test);

describe.each(BACKENDS)('KernelPCA on $name', ({ library: { KernelPCA, PCA }, settings }) => {
  useSettings(settings);

  describe.each(['auto', 'eigen', 'iterative'])('with the solver %s', (solver) => {
    test('finds both eigenvalues of each equal pair on a circle', async () => {
      const { matrix, eigenvalues } = makeCircle(150, 2);
      const model = await KernelPCA.fit(matrix, { kernel: 'rbf', gamma: 2, nComponents: 6, solver });
      expectClose(model.eigenvalues, eigenvalues, relativeTolerance(1e-8));
    });

    test('a zero eigenvalue has zero scores, also in transform', async () => {
      const rows = [
        [1, 1],
        [0, 0],
      ];
      for (const options of [{}, { kernel: 'poly', degree: 1, gamma: 1 }]) {
        const { model, scores } = await KernelPCA.fitTransform(rows, { ...options, nComponents: 2, solver });
        const expected = [Math.SQRT1_2, 0, -Math.SQRT1_2, 0];
        expectClose(model.eigenvalues, [1, 0]);
        expectClose(scores, expected);
        expectClose(await model.transform(rows), expected);
      }
    });

    test.each(['rbf', 'laplacian'])('%s distances are accurate far from the origin', async (kernel) => {
      const model = await KernelPCA.fit([[1e9], [1e9 + 1]], { kernel, gamma: 1, solver });
      expectClose(model.eigenvalues, [1 - 1 / Math.E], 1e-15);
    });

    test.each([4, 130])('selects the algebraically largest eigenvalues, for %i rows', async (size) => {
      // DCT vectors of nonzero frequency are centered.
      const axes = createMatrix(
        size,
        3,
        (i, j) => Math.sqrt(2 / size) * Math.cos((Math.PI * (j + 1) * (i + 0.5)) / size),
      );
      const matrix = multiplyTransposed(multiply(axes, createDiagonalMatrix([3, 1, -5])), axes);
      const options = { kernel: 'precomputed', solver };
      expectClose((await KernelPCA.fit(matrix, { ...options, nComponents: 2 })).eigenvalues, [3, 1]);
      expectClose((await KernelPCA.fit(matrix, options)).eigenvalues, [3, 1]);
      await expectError(
        KernelPCA.fit(matrix, { ...options, nComponents: size }),
        'NOT_POSITIVE',
        /only 2 components/,
      );
    });
  });

  test('reports the number of positive eigenvalues of a sigmoid kernel', async () => {
    const options = { kernel: 'sigmoid', gamma: 1 };
    const { nComponents } = await KernelPCA.fit(trainRows, options);
    expect(nComponents).toBeLessThan(59);
    await expectError(
      KernelPCA.fit(trainRows, { ...options, nComponents: 60 }),
      'NOT_POSITIVE',
      `only ${nComponents} components exist`,
    );
  });

  test('a precomputed kernel gives the scores of the same kernel by name', async () => {
    const expected = fixtures.cases.find(({ options }) => options.kernel === 'laplacian');
    const gamma = expected.options.gamma ?? 1 / 5;
    const kernel = (a, b) => Math.exp(-gamma * sum(a.map((value, i) => Math.abs(value - b[i]))));
    const { model, scores } = await KernelPCA.fitTransform(
      computeKernelMatrix(trainRows, trainRows, kernel),
      {
        kernel: 'precomputed',
        nComponents: 4,
      },
    );
    expectClose(scores, expected.scores, 1e-10);
    expectClose(
      await model.transform(computeKernelMatrix(newRows, trainRows, kernel)),
      expected.testScores,
      1e-10,
    );
  });

  test('equals PCA for each form of the linear kernel', async () => {
    const data = makeAnisotropicData(40, 6);
    const pca = await PCA.fitTransform(data);
    for (const [input, options] of [
      [data, {}],
      [data, { kernel: 'poly', degree: 1, gamma: 1, coef0: 0 }],
      [computeKernelMatrix(data, data, dot), { kernel: 'precomputed' }],
    ]) {
      const { model, scores } = await KernelPCA.fitTransform(input, options);
      expectClose(model.explainedVariance, pca.model.explainedVariance, relativeTolerance(1e-10));
      expectClose(model.explainedVarianceRatio, pca.model.explainedVarianceRatio, relativeTolerance(1e-10));
      const signs = range(6, (j) => Math.sign(dot(getColumn(scores, j), getColumn(pca.scores, j))));
      expectClose(
        mapElements(scores, (value, _, j) => value * signs[j]),
        pca.scores,
        1e-9,
      );
    }
  });

  test.each([{ kernel: 'linear' }, { kernel: 'rbf', gamma: 0.5 }])(
    'is invariant to an offset of 2³⁰: $kernel',
    async (options) => {
      const data = mapElements(makeNoiseMatrix(50, 3), (value) => Math.round(value * 1024) / 1024);
      const [unshifted, shifted] = await Promise.all(
        [0, 2 ** 30].map((offset) =>
          KernelPCA.fitTransform(
            mapElements(data, (value) => value + offset),
            { ...options, nComponents: 3 },
          ),
        ),
      );
      expectClose(shifted.scores, unshifted.scores, 1e-11);
    },
  );

  test('inverseTransform reconstructs points near (1, 1)', async () => {
    const data = mapElements(centerColumns(makeNoiseMatrix(30, 2)), (value) => 1 + value / 10);
    for (const scale of [false, true]) {
      const { model, scores } = await KernelPCA.fitTransform(data, {
        fitInverseTransform: true,
        alpha: 1e-8,
        scale,
      });
      expectClose(await model.inverseTransform(scores), data, 1e-6);
    }
  });

  test('scale standardizes the training rows and new rows', async () => {
    const mean = range(5, (j) => sum(getColumn(trainRows, j)) / 60);
    const deviation = range(5, (j) => Math.hypot(...getColumn(centerColumns(trainRows), j)) / Math.sqrt(59));
    const standardize = (matrix) => mapElements(matrix, (value, _, j) => (value - mean[j]) / deviation[j]);
    for (const kernel of ['linear', 'poly', 'rbf', 'cosine']) {
      const expected = await (
        await KernelPCA.fit(standardize(trainRows), { kernel, nComponents: 3 })
      ).transform(standardize(newRows));
      expectClose(
        await (await KernelPCA.fit(trainRows, { kernel, nComponents: 3, scale: true })).transform(newRows),
        expected,
        1e-9,
      );
    }
  });

  test("gamma: 'median' uses the median distance between distinct rows", async () => {
    // The distances are 1, 1, 2, 3, 3, and one zero.
    const rows = [[0], [0], [1], [3]];
    expect((await KernelPCA.fit(rows, { kernel: 'rbf', gamma: 'median' })).gamma).toBe(1 / 4);
    expect((await KernelPCA.fit(rows, { kernel: 'laplacian', gamma: 'median' })).gamma).toBe(1 / 2);
  });

  test('keeps the fewest components whose cumulative ratio exceeds a fraction', async () => {
    const axes = transpose(makeOrthonormalRows(4, 4, 1));
    const signs = createMatrix(8, 4, (i, j) => (i >> 1 === j ? [4, 3, 2, 1][j] * (i % 2 ? 1 : -1) : 0));
    const data = multiply(signs, axes);
    // The variance ratios are 16, 9, 4 and 1 divided by 30.
    for (const [fraction, count] of [
      [0.5, 1],
      [0.6, 2],
      [0.9, 3],
      [0.99, 4],
    ]) {
      for (const options of [
        {},
        { kernel: 'poly', degree: 1 },
        { kernel: 'poly', degree: 1, landmarks: 8 },
      ]) {
        expect((await KernelPCA.fit(data, { ...options, nComponents: fraction })).nComponents).toBe(count);
      }
    }
  });

  test.each(['linear', 'rbf', 'poly', 'cosine', 'sigmoid'])(
    'identical rows have zero scores: %s',
    async (kernel) => {
      const rows = range(9, () => [0.1, 0.7]);
      for (const nComponents of [undefined, 0.9, 2]) {
        const { model, scores } = await KernelPCA.fitTransform(rows, { kernel, nComponents });
        expect(maxAbs([...model.eigenvalues, ...model.explainedVarianceRatio, ...scores.data])).toBe(0);
        expect(maxAbs((await model.transform([[5, 1]])).data)).toBe(0);
      }
    },
  );

  describe('with landmarks', () => {
    test.each(fixtures.cases.filter(({ options }) => options.kernel !== 'sigmoid'))(
      'is exact when every row is a landmark: $name',
      async ({ options, ...expected }) => {
        const { model, scores } = await KernelPCA.fitTransform(trainRows, { ...options, landmarks: 60 });
        expectClose(model.eigenvalues, expected.eigenvalues, relativeTolerance(1e-8));
        expectClose(scores, expected.scores, 1e-7 * maxAbs(scores.data));
        expectClose(await model.transform(newRows), expected.testScores, 1e-7 * maxAbs(scores.data));
      },
    );

    test('is exact when the landmarks span the feature space', async () => {
      // Quadratics in two variables have six dimensions.
      const data = makeAnisotropicData(100, 2);
      const options = { kernel: 'poly', degree: 2, fitInverseTransform: true, nComponents: 2 };
      const [exact, actual] = await Promise.all(
        [undefined, 12].map((landmarks) => KernelPCA.fitTransform(data, { ...options, landmarks })),
      );
      expectClose(actual.scores, exact.scores, 1e-8);
      expectClose(actual.model.explainedVarianceRatio, exact.model.explainedVarianceRatio, 1e-10);
      expectClose(
        await actual.model.inverseTransform(exact.scores),
        await exact.model.inverseTransform(exact.scores),
        1e-6,
      );
    });

    test('gives centered, uncorrelated scores that depend on the seed', async () => {
      const data = makeAnisotropicData(2500, 8);
      const options = { kernel: 'rbf', nComponents: 3, landmarks: 40 };
      const { model, scores } = await KernelPCA.fitTransform(data, options);
      expectClose(
        range(3, (j) => sum(getColumn(scores, j))),
        [0, 0, 0],
        1e-9,
      );
      expectClose(
        multiplyTransposed(transpose(scores), transpose(scores)),
        createDiagonalMatrix(model.eigenvalues),
        1e-8 * model.eigenvalues[0],
      );
      expectSameBits((await KernelPCA.fit(data, options)).eigenvalues, model.eigenvalues);
      expect((await KernelPCA.fit(data, { ...options, seed: 1 })).eigenvalues).not.toEqual(model.eigenvalues);
      await expectError(
        KernelPCA.fit(data, { ...options, landmarks: 3, nComponents: 0.99 }),
        'INVALID_OPTION',
        /more landmarks/,
      );
    });
  });

  test.each([
    [{ kernel: 'rbf', nComponents: 2 }, 80_000, /60,000 rows.*landmarks/],
    [{ kernel: 'rbf' }, 9000, /landmarks.*nComponents/],
    [{ kernel: 'rbf', nComponents: 2, solver: 'eigen' }, 9000, /"eigen".*landmarks/],
    [{ nComponents: 1, fitInverseTransform: true }, 16_000, /inverse.*landmarks/],
  ])('rejects %j on %i rows without reading them', async (options, rows, message) => {
    const unreadable = makeUnreadableMatrix(rows, 2);
    await expectError(KernelPCA.fit(unreadable, options), 'TOO_LARGE', message);
  });

  test.each([
    [{ kernel: 'gaussian' }, /kernel must be/],
    [{ whiten: true }, /no option "whiten"/],
    [{ nComponents: 61 }, /at most 60/],
    [{ landmarks: 61 }, /landmarks is 61/],
    [{ landmarks: 5, nComponents: 6 }, /number of landmarks/],
    [{ kernel: 'sigmoid', landmarks: 5 }, /positive definite/],
    [{ kernel: 'poly', gamma: 'median' }, /rbf and laplacian/],
  ])('rejects the options %j', (options, message) =>
    expectError(KernelPCA.fit(trainRows, options), 'INVALID_OPTION', message),
  );

  test('rejects an invalid kernel matrix or kernel value, and names the cause', async () => {
    const options = { kernel: 'precomputed' };
    const distances = computeKernelMatrix(trainRows, trainRows, getSquaredDistance);
    await expectError(KernelPCA.fit(trainRows, options), 'SHAPE_MISMATCH', /square/);
    await expectError(
      KernelPCA.fit(
        [
          [1, 2],
          [3, 4],
        ],
        options,
      ),
      'INVALID_INPUT',
      /symmetric/,
    );
    await expectError(KernelPCA.fit(distances, { ...options, scale: true }), 'INVALID_OPTION', /precomputed/);
    await expectError(KernelPCA.fit(trainRows, { kernel: 'poly', degree: 900 }), 'OVERFLOW', /degree/);
    await expectError(
      KernelPCA.fit(trainRows, { kernel: 'poly', degree: 0.5, coef0: -9 }),
      'OVERFLOW',
      /negative/,
    );
    const model = await KernelPCA.fit(trainRows, { kernel: 'rbf', nComponents: 1 });
    await expectError(model.transform([[0, 0, Infinity, 0, 0]]), 'NOT_FINITE', /column 2/);
    await expectError(model.inverseTransform([[0]]), 'INVALID_OPTION', /fitInverseTransform/);
  });
});
