// A precomputed kernel's total variance, when its negative eigenvalues are too small for Lanczos to find.
import * as fc from 'fast-check';
import { KernelPCA } from 'scree';
import { expect, test } from 'vitest';
import { createMatrix, range, sum } from '../support/algebra.js';
import { expectClose, relativeTolerance } from '../support/expect.js';

/** An uncentered matrix that has `eigenvalues` once centered. Its eigenvectors are the DCT-II basis. */
function makeKernel(size, eigenvalues, scale = 1) {
  const cosineSums = range(2 * size, (lag) =>
    sum(eigenvalues.map((value, m) => value * Math.cos((Math.PI * (m + 1) * lag) / size))),
  );
  const offsets = range(size, (i) => Math.sin(i));
  return createMatrix(
    size,
    size,
    (i, j) =>
      (scale * (cosineSums[Math.abs(i - j)] + cosineSums[i + j + 1] + offsets[i] + offsets[j])) / size,
  );
}

/** Eigenvalues that decay from 1 as a power law. */
const makeSpectrum = (rank) => range(rank, (m) => (m + 1) ** -1.5);

async function expectTotal(kernel, expected, options) {
  const model = await KernelPCA.fit(kernel, { kernel: 'precomputed', ...options });
  expectClose(model.totalVariance, expected / (kernel.rows - 1), relativeTolerance(1e-9));
  return model;
}

test.each([1, 2, 20, 0.5, undefined])(
  'one small negative eigenvalue is not subtracted from the total, with nComponents %s',
  async (nComponents) => {
    const positive = makeSpectrum(598);
    const kernel = makeKernel(600, [...positive, -1e-4]);
    const model = await expectTotal(kernel, sum(positive), { nComponents });
    expectClose(model.explainedVarianceRatio[0], 1 / sum(positive), relativeTolerance(1e-8));
  },
);

test('an iterative fit applies the threshold of −1e-5 at any size, rank and scale', async () => {
  const property = fc.property(
    fc.integer({ min: 120, max: 400 }),
    fc.constantFrom(0.05, 0.3, 1),
    fc.constantFrom(0, -1e-7, -0.9e-5, -1.1e-5, -1e-4),
    fc.constantFrom(1e-100, 1, 1e100),
    async (size, rankFraction, negative, scale) => {
      const positive = makeSpectrum(Math.floor(rankFraction * (size - 2)));
      const expected = sum(positive) + (negative < -1e-5 ? 0 : negative);
      const kernel = makeKernel(size, [...positive, negative], scale);
      const model = await expectTotal(kernel, scale * expected, { nComponents: 1, solver: 'iterative' });
      expect(model.solver).toBe('iterative');
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a constant kernel has no variance', async () => {
  for (const value of [0, 1]) {
    const kernel = createMatrix(200, 200, () => value);
    const model = await KernelPCA.fit(kernel, { kernel: 'precomputed', nComponents: 1, solver: 'iterative' });
    expectClose(model.totalVariance, 0);
  }
});
