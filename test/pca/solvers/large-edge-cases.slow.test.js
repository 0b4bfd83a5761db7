import { describe, test } from 'vitest';
import { computeCovariance, createDiagonalMatrix, mapElements, range } from '../../support/algebra.js';
import { REFERENCE, SOLVER_CASES, useSettings } from '../../support/backends.js';
import { makeMatrixWithSpectrum, makeNoiseMatrix } from '../../support/data.js';
import {
  expectAccuracyContract,
  expectClose,
  expectSingularValues,
  relativeTolerance,
} from '../../support/expect.js';

describe.each(SOLVER_CASES)('$name', ({ library, settings, solver }) => {
  useSettings(settings);
  const fit = (data, options) => library.PCA.fit(data, { solver, ...options });
  const fitTransform = (data, options) => library.PCA.fitTransform(data, { solver, ...options });

  test.each([1e6, 1e8, 1.7e9])('an offset of %d changes neither variances nor scores', async (offset) => {
    // Adding the offset to a multiple of 2⁻²⁰ is exact.
    const unshifted = mapElements(
      makeNoiseMatrix(10_000, 5),
      (value) => Math.round(value * 2 ** 20) / 2 ** 20,
    );
    const shifted = mapElements(unshifted, (value) => value + offset);
    const exact = await REFERENCE.library.PCA.fitTransform(unshifted);
    const { model, scores } = await fitTransform(shifted);
    expectClose(model.explainedVariance, exact.model.explainedVariance, relativeTolerance(1e-10));
    expectClose(computeCovariance(scores), createDiagonalMatrix(model.explainedVariance), 1e-10);
    expectClose(scores, exact.scores, 1e-8);
    expectClose(await model.transform(shifted), exact.scores, 1e-8);
  });

  test('the near-singular spectrum of layer-normalized embeddings meets the accuracy contract', async () => {
    const expected = makeMatrixWithSpectrum(400, 96, [
      ...range(92, (i) => 0.96 ** i),
      2e-2,
      8e-9,
      2e-17,
      3e-18,
    ]);
    expectAccuracyContract(await fit(expected.matrix), expected);
  });

  test.each([
    [100_000, 20],
    [3000, 240],
  ])('a %i × %i noise matrix has the singular values of the reference', async (rows, cols) => {
    const data = makeNoiseMatrix(rows, cols);
    const { model, scores } = await fitTransform(data, { nComponents: 3 });
    const { values } = await getNoiseSpectrum(data);
    expectSingularValues(
      model.singularValues,
      values.map((value) => Math.sqrt(value * (rows - 1))),
    );
    expectClose(scores, await model.transform(data), 1e-10 * model.singularValues[0]);
  });
});

const spectrumCache = new Map();

/** Applies the Jacobi eigensolver to the covariance matrix, which is accurate because noise is well conditioned. */
function getNoiseSpectrum(data) {
  if (!spectrumCache.has(data.cols))
    spectrumCache.set(data.cols, REFERENCE.library.eigh(computeCovariance(data)));
  return spectrumCache.get(data.cols);
}

describe.each(SOLVER_CASES)('$name, in 32 MiB', ({ library, settings, solver }) => {
  useSettings({ ...settings, maxMemory: 2 ** 25, threads: 2 });

  test.each([
    [30_000, 5],
    [5, 30_000],
  ])('a %i × %i fit needs memory proportional to the data', async (rows, cols) => {
    const expected = makeMatrixWithSpectrum(rows, cols, [4, 3, 2, 1]);
    expectAccuracyContract(await library.PCA.fit(expected.matrix, { solver }), expected);
  });
});
