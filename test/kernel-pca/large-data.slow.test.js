// Kernel PCA at sizes that are too large for the reference, or that select the iterative solver.
import { KernelPCA, PCA } from 'scree';
import { expect, test } from 'vitest';
import fixtures from '../fixtures/kernel-pca.json';
import { getElement, maxAbs, range } from '../support/algebra.js';
import { withSettings } from '../support/backends.js';
import { makeAnisotropicData, makeNoiseMatrix } from '../support/data.js';
import { makeCircle } from '../support/designs.js';
import { expectClose, expectSameBits, relativeTolerance } from '../support/expect.js';

const { circles } = fixtures;

/** Returns true if a threshold on column `j` of `scores` separates the two rings. */
function isSeparable(scores, j) {
  const [a, b] = [0, 1].map((ring) =>
    range(scores.rows, (i) => getElement(scores, i, j)).filter((_, i) => circles.labels[i] === ring),
  );
  return Math.max(...a) < Math.min(...b) || Math.max(...b) < Math.min(...a);
}

test.each(['auto', 'eigen', 'iterative'])(
  'concentric circles match scikit-learn with the solver %s',
  async (solver) => {
    const { model, scores } = await KernelPCA.fitTransform(circles.rows, { ...circles.options, solver });
    expectClose(model.eigenvalues, circles.eigenvalues, relativeTolerance(1e-8));
    expectClose(scores, circles.scores, 1e-6);
  },
);

test('a kernel component separates the rings, and no linear one does', async () => {
  const kernel = await KernelPCA.fitTransform(circles.rows, { kernel: 'rbf', gamma: 4, nComponents: 3 });
  const linear = await PCA.fitTransform(circles.rows);
  expect(range(3).some((j) => isSeparable(kernel.scores, j))).toBe(true);
  expect(range(2).some((j) => isSeparable(linear.scores, j))).toBe(false);
});

test('tile recomputation and any thread count give the same bits, and the exact spectrum of a circle', async () => {
  const { matrix, eigenvalues } = makeCircle(3000, 3);
  const fit = () => KernelPCA.fitTransform(matrix, { kernel: 'rbf', gamma: 3, nComponents: 6 });
  const stored = await fit();
  expectClose(stored.model.eigenvalues, eigenvalues, relativeTolerance(1e-8));
  // One triangle of the kernel matrix takes 36 MB.
  for (const settings of [{ maxMemory: 2 ** 25 }, { threads: 1 }, { threads: 5 }]) {
    await withSettings(settings);
    expectSameBits((await fit()).scores, stored.scores);
  }
});

test.each([
  ['a decaying spectrum', makeAnisotropicData(1200, 10), { kernel: 'rbf', nComponents: 12 }],
  ['a flat spectrum', makeNoiseMatrix(900, 100), { kernel: 'rbf', nComponents: 5 }],
  ['a kernel near the identity', makeNoiseMatrix(700, 10), { kernel: 'rbf', gamma: 3, nComponents: 4 }],
  ['a nearly constant kernel', makeAnisotropicData(700, 4), { kernel: 'rbf', gamma: 1e-5, nComponents: 4 }],
  ['low rank', makeAnisotropicData(800, 2), { kernel: 'poly', degree: 2, nComponents: 9 }],
  ['an indefinite kernel', makeNoiseMatrix(800, 6), { kernel: 'sigmoid', nComponents: 5 }],
  ['a variance fraction', makeAnisotropicData(900, 5), { kernel: 'laplacian', nComponents: 0.8 }],
])('the iterative solver agrees with the dense solver on %s', async (_, data, options) => {
  const dense = await KernelPCA.fit(data, { ...options, solver: 'eigen' });
  for (const solver of ['auto', 'iterative']) {
    const { model, scores } = await KernelPCA.fitTransform(data, { ...options, solver });
    expectClose(model.eigenvalues, dense.eigenvalues, (value) =>
      Math.max(1e-8 * value, 1e-12 * dense.eigenvalues[0]),
    );
    expectClose(await model.transform(data), scores, 1e-6 * maxAbs(scores.data));
  }
});

test.each([1, 1e-4])(
  'with every component and gamma %d, transform gives the training scores',
  async (gamma) => {
    const data = makeAnisotropicData(400, 3);
    const { model, scores } = await KernelPCA.fitTransform(data, { kernel: 'rbf', gamma });
    expectClose(await model.transform(data), scores, 1e-10 * Math.sqrt(model.eigenvalues[0]));
  },
);

test('80,000 rows are fitted through landmarks, and exactly with the linear kernel', async () => {
  const data = makeAnisotropicData(80_000, 3);
  const { explainedVariance } = await PCA.fit(data);
  for (const options of [{}, { kernel: 'poly', degree: 1, gamma: 1, landmarks: 20 }]) {
    expectClose(
      (await KernelPCA.fit(data, options)).explainedVariance,
      explainedVariance,
      relativeTolerance(1e-9),
    );
  }
});
