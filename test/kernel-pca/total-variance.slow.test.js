// A kernel's variance ratios are fractions of the sum of its positive eigenvalues.
import { KernelPCA } from 'scree';
import { KernelPCA as ReferenceKernelPCA } from 'scree/reference';
import { test } from 'vitest';
import { createMatrix, range, sum } from '../support/algebra.js';
import { createRandom, makeNoiseMatrix } from '../support/data.js';
import { getWalshSign } from '../support/designs.js';
import { expectClose, relativeTolerance } from '../support/expect.js';

/** Returns a centered kernel matrix with Walsh functions as eigenvectors, and `values` as its nonzero eigenvalues. */
function makeKernelWithSpectrum(size, values) {
  const firstRow = range(
    size,
    (bits) => sum(values.map((value, m) => value * getWalshSign(bits, m + 1))) / size,
  );
  return createMatrix(size, size, (i, j) => firstRow[i ^ j]);
}

/** Returns the kernel of principal coordinates analysis, −d² / 2, for Bray–Curtis distances between random counts. */
function makeBrayCurtisKernel(size) {
  const { randomInteger } = createRandom(size);
  const counts = range(size, () => range(12, () => randomInteger(6) ** 2 + randomInteger(2)));
  return createMatrix(size, size, (i, j) => {
    const difference = sum(counts[i].map((count, k) => Math.abs(count - counts[j][k])));
    return -0.5 * (difference / (sum(counts[i]) + sum(counts[j]))) ** 2;
  });
}

test.each([
  ['one negative eigenvalue', [8, 4, 2, 1, 1, -3]],
  ['a negative trace', [8, 4, 2, 1, 1, -30]],
  ['many small negative eigenvalues', [8, 4, 2, 1, 1, ...range(10, (i) => -1e-3 * (1 + i))]],
  ['no negative eigenvalue', [8, 4, 2, 1, 1]],
])('a kernel with %s has the ratios of its positive spectrum', async (_, values) => {
  for (const [estimator, size] of [
    [ReferenceKernelPCA, 16],
    [KernelPCA, 16],
    [KernelPCA, 512],
  ]) {
    const kernel = makeKernelWithSpectrum(size, values);
    for (const [nComponents, count] of [
      [1, 1],
      [3, 3],
      [0.8, 3],
      [undefined, 5],
    ]) {
      const model = await estimator.fit(kernel, { kernel: 'precomputed', nComponents });
      expectClose(
        model.explainedVarianceRatio,
        values.slice(0, count).map((value) => value / 16),
        1e-9,
      );
      expectClose(model.totalVariance, 16 / (size - 1), relativeTolerance(1e-9));
    }
  }
});

test.each([
  ['Bray–Curtis distances', () => makeBrayCurtisKernel(400), { kernel: 'precomputed' }],
  ['the sigmoid', () => makeNoiseMatrix(400, 6), { kernel: 'sigmoid' }],
  ['poly with a negative coef0', () => makeNoiseMatrix(400, 6), { kernel: 'poly', degree: 2, coef0: -1 }],
  [
    'poly with a fractional degree',
    () => makeNoiseMatrix(400, 3),
    { kernel: 'poly', degree: 1.5, gamma: 0.05 },
  ],
])('the ratios of %s depend on neither nComponents nor solver', async (_, makeData, options) => {
  const data = makeData();
  const { eigenvalues } = await KernelPCA.fit(data, options);
  const expected = eigenvalues.map((value) => value / sum(eigenvalues));
  for (const solver of ['auto', 'iterative', 'eigen']) {
    for (const nComponents of [2, 5, 0.9]) {
      const model = await KernelPCA.fit(data, { ...options, solver, nComponents });
      expectClose(
        model.explainedVarianceRatio,
        expected.slice(0, model.nComponents),
        relativeTolerance(2e-8),
      );
    }
  }
});

test('the ratios with landmarks do not depend on nComponents', async () => {
  const fitWithCount = (nComponents) =>
    KernelPCA.fit(makeNoiseMatrix(300, 4), { kernel: 'rbf', landmarks: 40, nComponents });
  const expected = (await fitWithCount(undefined)).explainedVarianceRatio;
  for (const nComponents of [1, 30, 0.5]) {
    const model = await fitWithCount(nComponents);
    expectClose(model.explainedVarianceRatio, expected.slice(0, model.nComponents), relativeTolerance(1e-8));
  }
});

test('above 4,000 rows a sample estimates the negative eigenvalues', async () => {
  const size = 4096;
  const rows = createMatrix(size, 2, (i, j) => getWalshSign(i, j + 1));
  // On these rows (x·y − 1)² is 3 + 2·x₁x₂·y₁y₂ − 2·x₁y₁ − 2·x₂y₂, which has one positive eigenvalue after
  // centering.
  const model = await KernelPCA.fit(rows, { kernel: 'poly', gamma: 1, coef0: -1, degree: 2, nComponents: 1 });
  expectClose(model.eigenvalues, [2 * size], relativeTolerance(1e-8));
  expectClose(model.explainedVarianceRatio, [1], 0.01);
});
