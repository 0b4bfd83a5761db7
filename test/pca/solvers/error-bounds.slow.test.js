// Structured data near each threshold at which a solver accepts its own result.
import * as fc from 'fast-check';
import { PCA } from 'scree';
import { describe, expect, test } from 'vitest';
import { createMatrix, multiplyTransposed, range, transpose } from '../../support/algebra.js';
import { makeMatrixWithSpectrum } from '../../support/data.js';
import { makeWalshDesign } from '../../support/designs.js';
import {
  expectAccuracyContract,
  expectAccurateFit,
  expectClose,
  expectSingularValues,
  relativeTolerance,
} from '../../support/expect.js';

const drawBetween = (min, max) =>
  fc.noBias(fc.integer({ min: 0, max: 1e6 })).map((n) => min + ((max - min) * n) / 1e6);

/** Fits the design with scores, and its transpose without. Returns the progress phases of the first fit. */
async function expectDesign(design, options) {
  const { phases } = await expectAccurateFit(design, options);
  const wideModel = await PCA.fit(transpose(design.matrix), { ...options, center: false });
  expectSingularValues(wideModel.singularValues, design.singularValues);
  return { phases };
}

describe('a near tie between the last component and the next', () => {
  const makeNearTie = ({ rows, cols, nComponents, amplitude, gap, jitteredParity }) =>
    makeWalshDesign(
      rows,
      range(cols, (j) => {
        if (j < nComponents) return amplitude * (1 + (nComponents - 1 - j) / 8);
        return amplitude * (j === nComponents ? 1 - gap : 0.6 / j ** 0.7);
      }),
      { isJittered: (j) => j % 2 === jitteredParity },
    );

  test.each([
    ['the Gram matrix', 2048, 100, 40],
    ['the data', 2048, 600, 5],
  ])('is resolved by a float32 iteration on %s', async (_, rows, cols, numRuns) => {
    const cases = fc.record({
      nComponents: fc.integer({ min: 1, max: 3 }),
      amplitude: drawBetween(1, 1.5),
      gap: drawBetween(-7.5, -5).map((exponent) => 10 ** exponent),
      jitteredParity: fc.integer({ min: 0, max: 1 }),
    });
    await fc.assert(
      fc.asyncProperty(cases, async (parameters) => {
        await expectDesign(makeNearTie({ rows, cols, ...parameters }), {
          nComponents: parameters.nComponents,
        });
      }),
      { seed: 1, numRuns, endOnFailure: true },
    );
  });

  // In float32, the rounding error in sums of the square of this amplitude exceeds the spectral gap.
  test('is resolved when rounding errors reverse the order', async () => {
    const options = { rows: 2048, cols: 100, nComponents: 1, amplitude: 1.194, gap: 3e-7, jitteredParity: 1 };
    await expectDesign(makeNearTie(options), { nComponents: 1 });
  });

  test('is resolved by guard vectors, without a second Gram matrix', async () => {
    const options = { rows: 2048, cols: 100, nComponents: 1, amplitude: 1.194, gap: 2e-5, jitteredParity: 1 };
    const { phases } = await expectDesign(makeNearTie(options), { nComponents: 1 });
    expect(phases).toContain('refine');
  });
});

describe('small singular values', () => {
  test.each(['auto', 'eigen', 'iterative'])(
    'meet the contract on both sides of the cutoff of %s',
    async (solver) => {
      const cases = fc.record({
        amplitude: drawBetween(1, 1.5),
        exponent: drawBetween(-4.5, -1.5),
        nComponents: fc.constantFrom(3, 128),
        isRotated: fc.boolean(),
      });
      await fc.assert(
        fc.asyncProperty(cases, async ({ amplitude, exponent, nComponents, isRotated }) => {
          const amplitudes = range(128, (j) => amplitude * (j === 0 ? 1 : 10 ** exponent / Math.sqrt(j)));
          await expectDesign(makeWalshDesign(1024, amplitudes, { isRotated }), { solver, nComponents });
        }),
        { seed: 2, numRuns: 12, endOnFailure: true },
      );
    },
  );

  test('meet the contract in a million rows of repeated values', async () => {
    for (const ratio of [2e-3, 1e-6]) {
      const design = makeWalshDesign(2 ** 20, [1.194, 1.194 * ratio], { isRotated: true });
      for (const solver of ['auto', 'svd', 'iterative'])
        expectAccuracyContract(await PCA.fit(design.matrix, { solver }), design);
    }
  });

  test('are zero beyond the rank of a million one-hot rows, and whiten to 0', async () => {
    const matrix = createMatrix(999_999, 3, (i, j) => Number(i % 3 === j));
    for (const solver of ['auto', 'svd', 'iterative']) {
      const model = await PCA.fit(matrix, { solver, whiten: true });
      expectSingularValues(model.singularValues, [Math.sqrt(333_333), Math.sqrt(333_333)]);
      expect((await model.transform([[1, 1, 1]])).get(0, 2)).toBeCloseTo(0, 12);
    }
  });
});

test.each(['eigen', 'svd'])('the solver %s is accurate to float64 precision', async (solver) => {
  for (const [rows, cols] of [
    [1200, 300],
    [30, 100],
  ]) {
    const { matrix, singularValues, axes } = makeMatrixWithSpectrum(
      rows,
      cols,
      range(25, (i) => 1 / (1 + i)),
    );
    const model = await PCA.fit(matrix, { solver, nComponents: 3 });
    expectClose(model.singularValues, singularValues.slice(0, 3), relativeTolerance(1e-13));
    const cosines = multiplyTransposed(model.components, axes);
    expectClose(cosines.data.map(Math.abs), createMatrix(3, 25, (i, j) => Number(i === j)).data, 1e-13);
  }
});
