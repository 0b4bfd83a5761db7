import { describe, test } from 'vitest';
import { createDiagonalMatrix, createMatrix } from '../support/algebra.js';
import { BACKENDS, useSettings, WORKER } from '../support/backends.js';
import { makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError } from '../support/expect.js';

describe.each([
  ...BACKENDS,
  { ...WORKER, name: 'the SIMD binary', settings: { worker: true, relaxedSimd: false } },
])('on $name', ({ library: { svd, eigh }, settings }) => {
  useSettings(settings);

  test('svd gives the closed-form singular values of a 2 × 2 matrix', async () => {
    // AᵀA is [[25, 20], [20, 25]], whose eigenvalues are 45 and 5.
    const { singularValues } = await svd({ rows: 2, cols: 2, data: [3, 0, 4, 5] });
    expectClose(singularValues, [45, 5].map(Math.sqrt));
  });

  test('eigh gives the closed-form eigenvalues of the second-difference matrix', async () => {
    const { values } = await eigh(createMatrix(3, 3, (i, j) => [2, -1, 0][Math.abs(i - j)]));
    expectClose(values, [2 + Math.SQRT2, 2, 2 - Math.SQRT2]);
  });

  test('invalid matrices and options are rejected', async () => {
    await expectError(eigh(makeNoiseMatrix(2, 3)), 'SHAPE_MISMATCH', /square.*2 × 3/);
    await expectError(eigh(makeNoiseMatrix(3, 3)), 'INVALID_INPUT', /symmetric.*row 1, column 0/);
    await expectError(svd([]), 'INVALID_INPUT', /no rows/);
    for (const decompose of [svd, eigh]) {
      await expectError(decompose(createDiagonalMatrix([1, NaN])), 'NOT_FINITE', /Row 1, column 1/);
      await expectError(decompose(createMatrix(3, 3, () => 1e308)), 'OVERFLOW');
      await expectError(decompose([[1]], { solver: 'svd' }), 'INVALID_OPTION', /no option "solver"/);
    }
  });
});
