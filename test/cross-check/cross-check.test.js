import { crossCheck } from 'scree/reference';
import { expect, test } from 'vitest';
import { range } from '../support/algebra.js';
import { makeMatrixWithSpectrum, makeNoiseMatrix } from '../support/data.js';
import { expectError } from '../support/expect.js';

const AGREES = { agrees: true };

test('agrees on repeated and near-zero singular values', async () => {
  const { matrix } = makeMatrixWithSpectrum(60, 12, [5, 5, 5, 2, 2, 1e-6, 1e-11]);
  for (const options of [{}, { nComponents: 2 }, { nComponents: 4, solver: 'iterative' }, { whiten: true }]) {
    expect(await crossCheck(matrix, options)).toMatchObject(AGREES);
  }
});

test('reports a fit that violates the accuracy contract', async () => {
  const { matrix } = makeMatrixWithSpectrum(
    300,
    200,
    range(200, (i) => 1 - i / 1000),
  );
  const pca = await crossCheck(matrix, { nComponents: 2, solver: 'iterative', tol: 0.01 });
  const kernel = await crossCheck(makeNoiseMatrix(200, 50), {
    kernel: 'rbf',
    nComponents: 2,
    solver: 'iterative',
    tol: 0.1,
  });
  for (const report of [pca, kernel]) {
    expect(report.agrees).toBe(false);
    expect(report.components).toBeGreaterThan(1);
  }
});

test('rejects data that is too large for the reference', () =>
  expectError(crossCheck(makeNoiseMatrix(3000, 2), { kernel: 'rbf' }), 'TOO_LARGE', /sample/));
