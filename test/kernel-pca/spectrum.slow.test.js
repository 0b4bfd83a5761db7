import { KernelPCA } from 'scree';
import { expect, test } from 'vitest';
import { createMatrix, getElement } from '../support/algebra.js';
import { withSettings } from '../support/backends.js';
import { makeNoiseMatrix } from '../support/data.js';
import { expectClose, relativeTolerance } from '../support/expect.js';

test('a stalled iteration converges without the memory for a dense decomposition', async () => {
  // The kernel of a cycle has the eigenvalues 2 + 2·cos(2πm / size), in pairs that cluster near the maximum.
  const size = 1500;
  const kernel = createMatrix(
    size,
    size,
    (i, j) => [2, 1][Math.min(Math.abs(i - j), size - Math.abs(i - j))] ?? 0,
  );
  await withSettings({ maxMemory: 80 * 2 ** 20 });
  const model = await KernelPCA.fit(kernel, { kernel: 'precomputed', nComponents: 2 });
  expect(model.solver).toBe('iterative');
  expectClose(
    model.eigenvalues,
    Array(2).fill(2 + 2 * Math.cos((2 * Math.PI) / size)),
    relativeTolerance(1e-8),
  );
});

test.each([
  [20, 2000, 100],
  [50, 500, 1000],
  [12, 250, 1000],
])(
  'rounding errors in the kernel of %i rows of %i repeated values add no component',
  async (rows, cols, offset) => {
    const factors = makeNoiseMatrix(rows, 2);
    const matrix = createMatrix(rows, cols, (i, j) => offset + getElement(factors, i, j % 2));
    expect((await KernelPCA.fit(matrix, { kernel: 'poly', degree: 1 })).nComponents).toBe(2);
  },
);
