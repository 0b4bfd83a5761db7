import * as fc from 'fast-check';
import { PCA } from 'scree';
import { loadings, varimax } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import r from '../fixtures/r.json';
import {
  createIdentityMatrix,
  createMatrix,
  getElement,
  getRow,
  mapElements,
  maxAbs,
  multiply,
  range,
  sum,
  transpose,
} from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectOrthonormalRows, relativeTolerance } from '../support/expect.js';

/** Sorts and signs the columns of an R matrix by the conventions of scree. */
function toCanonicalForm(rows) {
  const columns = range(rows[0].length, (a) => rows.map((values) => values[a]))
    .map((column) => column.map((x) => (Math.max(...column) === maxAbs(column) ? x : -x)))
    .sort((a, b) => Math.hypot(...b) - Math.hypot(...a));
  return rows.map((_, j) => columns.map((column) => column[j]));
}

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);
  const fitArrests = (options) => PCA.fit(r.rows, { scale: true, ...options });

  test.each(r.varimax)(
    "$count rotated components of USArrests match R's varimax, normalize: $normalize",
    async ({ count, normalize, loadings }) => {
      expectClose(
        (await varimax(await fitArrests({ nComponents: count }), { normalize })).loadings,
        toCanonicalForm(loadings),
        1e-6,
      );
    },
  );

  test('varimax finds simple structure when it starts at a minimum of the criterion', async () => {
    // Each variable loads equally on both components, so the criterion is minimal and its gradient is 0.
    const model = await PCA.fromCovariance([
      [1, 0.5],
      [0.5, 1],
    ]);
    const { loadings } = await varimax(model);
    expectClose(
      Array.from(loadings.data).sort(),
      [15, 15, 75, 75].map((angle) => Math.sin((angle * Math.PI) / 180)),
    );
  });
});

test('the rotation is orthogonal, and a local maximum of the criterion', async () => {
  const computeRawCriterion = (matrix) =>
    sum(
      range(matrix.cols, (a) => {
        const squares = Array.from(getRow(transpose(matrix), a), (x) => x * x);
        return sum(squares.map((x) => x * x)) - sum(squares) ** 2 / matrix.rows;
      }),
    );
  const property = fc.property(
    fc.integer({ min: 2, max: 8 }),
    fc.nat(20),
    fc.nat(1000),
    async (count, extraCount, seed) => {
      const model = await PCA.fit(makeNoiseMatrix(40, count + extraCount, seed), { nComponents: count });
      const rotated = await varimax(model, { normalize: false });
      expectOrthonormalRows(rotated.rotation);
      expectClose(rotated.loadings, multiply((await loadings(model)).scaled, rotated.rotation));
      expectClose(sum(rotated.explainedVariance), sum(model.explainedVariance), relativeTolerance(1e-12));
      for (const angle of [-1e-3, 1e-3]) {
        const cosine = Math.cos(angle);
        const sine = Math.sin(angle);
        const givens = mapElements(createIdentityMatrix(count), (x, i, j) =>
          i < 2 && j < 2
            ? [
                [cosine, -sine],
                [sine, cosine],
              ][i][j]
            : x,
        );
        expect(computeRawCriterion(multiply(rotated.loadings, givens))).toBeLessThanOrEqual(
          computeRawCriterion(rotated.loadings) + 1e-13,
        );
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

describe('varimax', () => {
  /**
   * Returns the sum over the components of the variance of their squared, row-normalized loadings, times the row
   * count.
   */
  function computeCriterion(matrix) {
    const squares = transpose(mapElements(matrix, (x, i) => (x / Math.hypot(...getRow(matrix, i))) ** 2));
    return sum(
      range(
        squares.rows,
        (a) => sum(getRow(squares, a).map((x) => x * x)) - sum(getRow(squares, a)) ** 2 / squares.cols,
      ),
    );
  }

  // Each expected value is the maximum of R's stats::varimax over 60 random starts. The unrotated start converges
  // to a lower local maximum.
  test.each([
    { cols: 25, nComponents: 8, seed: 4, expected: 10.316623811 },
    { cols: 40, nComponents: 10, seed: 3, expected: 13.612833425 },
  ])(
    'finds the highest known maximum for $nComponents components',
    async ({ cols, nComponents, seed, expected }) => {
      const model = await PCA.fit(makeNoiseMatrix(60, cols, seed), { nComponents });
      const rotated = await varimax(model);
      expectClose(computeCriterion(rotated.loadings), expected, 1e-6);
      expect(await varimax(model)).toEqual(rotated);
    },
  );

  test('gives the same rotation with constant columns as without them', async () => {
    const property = fc.asyncProperty(
      fc.integer({ min: 2, max: 5 }),
      fc.constantFrom(0, 0.1, 1e9),
      fc.boolean(),
      fc.boolean(),
      async (nComponents, constant, normalize, scale) => {
        const data = makeNoiseMatrix(30, 8, nComponents);
        const padded = createMatrix(30, 14, (i, j) => (j < 6 ? constant : getElement(data, i, j - 6)));
        const expected = await varimax(await PCA.fit(data, { nComponents, scale }), { normalize });
        const actual = await varimax(await PCA.fit(padded, { nComponents, scale }), { normalize });
        expectClose(actual.rotation, expected.rotation, 1e-6);
        expectClose(actual.loadings, [...range(6 * nComponents, () => 0), ...expected.loadings.data], 1e-6);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test('leaves the loadings of constant data at 0', async () => {
    const rotated = await varimax(await PCA.fit(range(5, () => [1, 2, 3])));
    expectClose(rotated.loadings, new Float64Array(9));
    expectOrthonormalRows(rotated.rotation);
  });
});
