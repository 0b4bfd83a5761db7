// Sparse matrices, streams and moments with closed-form results. Most inputs repeat a few values, because the
// rounding errors of such sums accumulate.
import * as fc from 'fast-check';
import { Moments, PCA } from 'scree';
import { describe, expect, test } from 'vitest';
import { createMatrix, mapElements, range, toSparse } from '../../support/algebra.js';
import { withSettings } from '../../support/backends.js';
import { createRandom, makeMatrixWithSpectrum, makeSparseData } from '../../support/data.js';
import {
  expectAccuracyContract,
  expectClose,
  expectError,
  expectSameModel,
  expectSingularValues,
  relativeTolerance,
} from '../../support/expect.js';

/** `getEntries(row)` returns the row's `[column, value]` pairs. */
function makeCsr(rows, cols, getEntries) {
  const matrix = { data: [], indices: [], indptr: [0], rows, cols };
  for (let row = 0; row < rows; row++) {
    for (const [column, value] of getEntries(row)) {
      matrix.indices.push(column);
      matrix.data.push(value);
    }
    matrix.indptr.push(matrix.data.length);
  }
  return matrix;
}

describe('sums over many rows', () => {
  const ROW_COUNT = 1_000_000;
  const getCategory = (row) => Math.floor((4 * row) / ROW_COUNT);
  const makeDense = () => createMatrix(ROW_COUNT, 4, (i, j) => (j === getCategory(i) ? 0.1 : 0));
  const FITS = {
    sparse: (options) =>
      PCA.fit(
        makeCsr(ROW_COUNT, 60, (row) => [[getCategory(row), 0.1]]),
        options,
      ),
    stream: (options) => PCA.fitStream([makeDense()], options),
    dense: (options) => PCA.fit(makeDense(), options),
  };

  // Four equally frequent categories with the value c have three singular values of c √(n / 4), and one of 0.
  test.each([
    ['sparse', undefined],
    ['sparse', 0.1],
    ['stream', undefined],
    ['stream', 0.1],
    ['dense', 0.1],
  ])('a million one-hot rows have rank 3: %s, weight %s', async (form, weight) => {
    const weights = weight && new Float64Array(ROW_COUNT).fill(weight);
    const model = await FITS[form]({ nComponents: 4, weights });
    const nSamples = ROW_COUNT * (weight ?? 1);
    const value = 0.1 * Math.sqrt(nSamples / 4);
    expectSingularValues(model.singularValues, [value, value, value, 0]);
    expectClose(model.nSamples, nSamples, relativeTolerance(4e-16), 'nSamples');
    expectClose(model.mean.subarray(0, 4), Array(4).fill(0.025), 2e-15, 'mean');
    expectClose(
      model.totalVariance,
      (3 * value ** 2) / (nSamples - 1),
      relativeTolerance(1e-13),
      'totalVariance',
    );
  });

  test('a sparse column that is zero in one row of tiny weight has an accurate variance', async () => {
    const weights = range(20_000, (row) => (row === 7 ? 1e-13 : 0.1));
    const matrix = makeCsr(20_000, 60, (row) => (row === 7 ? [] : [[0, 1e9]]));
    const model = await PCA.fit(matrix, { nComponents: 1, weights });
    expectClose(model.totalVariance, (1e18 * 1e-13) / (1999.9 - 1), relativeTolerance(1e-9));
    expectClose(model.explainedVarianceRatio, [1], 1e-9);
  });

  test.each([1e-170, 1e150])('sparse elements of %d have an accurate standard deviation', async (value) => {
    const matrix = makeCsr(400, 60, (row) => (row % 4 ? [] : [[0, value]]));
    const model = await PCA.fit(matrix, { nComponents: 1, scale: true });
    expectClose(model.scale[0], value * Math.sqrt(75 / 399), relativeTolerance(1e-14));
  });

  test('a weighted mean of many columns adds no spurious component', async () => {
    const data = createMatrix(60_000, 30, (i, j) => (j === Math.floor(3 * (i / 60_000) ** 2) ? 0.7 : 0));
    const weights = new Float64Array(60_000).fill(0.3);
    const { singularValues } = await PCA.fit(data, { nComponents: 3, weights });
    expect(singularValues[2] / singularValues[0]).toBeLessThan(1e-13);
  });

  test('2,000 merges preserve a zero singular value', async () => {
    const shard = await Moments.of(createMatrix(4, 4, (i, j) => (i === j ? 0.1 : 0)));
    let total = shard;
    for (let count = 1; count < 2000; count++) total = await total.merge(shard);
    const value = 0.1 * Math.sqrt(2000);
    expectSingularValues((await PCA.fromMoments(total)).singularValues, [value, value, value, 0]);
  });
});

/**
 * Rows cycle through (a, b), (b, a), (−a, −b) and (−b, −a) in the first two columns, so the singular values are
 * |a ± b| √(n / 2). The subtraction a − b is exact for nearby a and b.
 */
function makeNearTie(rows, a, ratio) {
  const b = a * (1 + 2 * ratio);
  const getEntry = (row, column) => ((row + column) % 2 ? a : b) * (row % 4 < 2 ? 1 : -1);
  return { getEntry, singularValues: [a + b, b - a].map((sum) => sum * Math.sqrt(rows / 2)) };
}

describe('near the thresholds for forming the Gram matrix', () => {
  const value = fc.double({ min: 0.1, max: 10, noNaN: true });
  const exponent = fc.double({ min: -3.6, max: -2, noNaN: true });

  test('sparse Lanczos meets the contract', async () => {
    const checkFit = async (a, power) => {
      const { getEntry, singularValues } = makeNearTie(8000, a, 10 ** power);
      const matrix = makeCsr(8000, 90, (row) => range(2, (column) => [column, getEntry(row, column)]));
      expectSingularValues((await PCA.fit(matrix, { nComponents: 2 })).singularValues, singularValues);
    };
    await fc.assert(fc.asyncProperty(value, exponent, checkFit), { seed: 1, numRuns: 12 });
  });

  test('Cholesky QR meets the contract', async () => {
    const checkFit = async (a, power) => {
      const { getEntry, singularValues } = makeNearTie(200_000, a, 10 ** power);
      const model = await PCA.fitStream([createMatrix(200_000, 2, getEntry)]);
      expectSingularValues(model.singularValues, singularValues);
    };
    await fc.assert(fc.asyncProperty(value, exponent, checkFit), { seed: 1, numRuns: 25 });
  });

  test.each(['svd', 'eigen'])(
    "solver '%s' is accurate to float64 on a stream and on sparse rows",
    async (solver) => {
      const { getEntry, singularValues } = makeNearTie(20_000, 0.7, 0.01);
      const wide = makeCsr(20_000, 5000, (row) => range(2, (column) => [column, getEntry(row, column)]));
      const options = { nComponents: 2, solver };
      const tolerance = (solver === 'svd' ? 1e-14 : 1e-13) * singularValues[0];
      for (const model of [
        await PCA.fitStream([createMatrix(20_000, 2, getEntry)], options),
        await PCA.fit(wide, options),
      ]) {
        expectClose(model.singularValues, singularValues, tolerance);
      }
    },
  );
});

describe('dominant sparse columns', () => {
  const base = makeSparseData(400, 150, 0.05);

  test('agree with the dense SVD for any count and density', async () => {
    const checkFit = async (count, magnitude, density, nComponents, isWeighted, seed) => {
      const { uniform } = createRandom(seed);
      const data = mapElements(base, (value, _, j) => {
        if (j >= count) return value;
        return uniform() < density ? (magnitude * (1 + 0.02 * uniform())) / 30 ** (j * (seed % 2)) : 0;
      });
      const weights = isWeighted ? range(400, (row) => (row % 7) * uniform()) : undefined;
      const expected = await PCA.fit(data, { solver: 'svd', weights });
      const { model, scores } = await PCA.fitTransform(toSparse(data), { nComponents, weights });
      expectSameModel(model, expected);
      expectClose(scores, await model.transform(data), 1e-13 * expected.singularValues[0], 'scores');
    };
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 4 }),
      fc.constantFrom(1e3, 1e5, 1.7e9, 1.7e12),
      fc.constantFrom(0.02, 0.4, 0.6, 1),
      fc.integer({ min: 1, max: 9 }),
      fc.boolean(),
      fc.nat(),
      checkFit,
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  // Densifying the rows would read 2e10 elements, which takes minutes.
  test.each([1, 3])('a timestamp in 1 of %d rows needs no O(rows × columns) pass', async (period) => {
    const ROW_COUNT = 400_000;
    const COLUMN_COUNT = 50_001;
    // Rows come in pairs with the same timestamp and opposite values, so all columns are uncorrelated.
    const getTimestamp = (row) => ((row >> 1) % period ? 0 : 1.7e9 + 60 * (row >> 1));
    const matrix = makeCsr(ROW_COUNT, COLUMN_COUNT, (row) => {
      const column = 1 + ((row >> 1) % (COLUMN_COUNT - 1));
      const entry = [column, (row % 2 ? 1e3 : -1e3) / column];
      return getTimestamp(row) ? [[0, getTimestamp(row)], entry] : [entry];
    });
    const model = await PCA.fit(matrix, { nComponents: 3 });
    const squares = range(COLUMN_COUNT - 1, (index) => 8 * (1e3 / (index + 1)) ** 2);
    const tolerance = 1e-13 * model.singularValues[0];
    expectClose(model.singularValues.subarray(1), squares.slice(0, 2).map(Math.sqrt), tolerance);
    const residual = squares.slice(2).reduce((total, square) => total + square);
    expectClose(
      model.noiseVariance,
      residual / (ROW_COUNT - 1) / (COLUMN_COUNT - 3),
      relativeTolerance(1e-6),
      'noiseVariance',
    );
  });
});

describe('clustered singular values', () => {
  /** The incidence matrix of a path on n vertices has the singular values 2 cos(π k / 2n). */
  const makePath = (vertexCount) => ({
    getEntries: (row) => [
      [row, 1],
      [row + 1, -1],
    ],
    singularValues: range(3, (k) => 2 * Math.cos((Math.PI * (k + 1)) / (2 * vertexCount))),
  });

  test('a sparse path graph converges, also with a dominant element', async () => {
    const { getEntries, singularValues } = makePath(2000);
    const options = { nComponents: 3, center: false };
    expectSingularValues(
      (await PCA.fit(makeCsr(1999, 2000, getEntries), options)).singularValues,
      singularValues,
    );
    const extended = makeCsr(2000, 2001, (row) => (row < 1999 ? getEntries(row) : [[2000, 1e5]]));
    expectSingularValues((await PCA.fit(extended, options)).singularValues, [1e5, ...singularValues]);
  });

  // The leading spectral gaps are 1e-7, and the spectrum then decays to 0.
  const values = range(199, (index) => 1 - 1e-7 * index - (index / 199) ** 6);

  test('a sparse iteration that stalls falls back to a direct solver', async () => {
    const expected = makeMatrixWithSpectrum(400, 200, values);
    const model = await PCA.fit(toSparse(expected.matrix), { nComponents: 2 });
    expectAccuracyContract(model, expected);
    expect(model.solver).toBe('eigen');
  });

  test('a stalled LOBPCG falls back in under 60 passes over the stream', async () => {
    await withSettings({ maxMemory: 2 ** 25 });
    const expected = makeMatrixWithSpectrum(270, 4100, values);
    let passCount = 0;
    const getBatches = () => (passCount++, [expected.matrix]);
    const model = await PCA.fitStream(getBatches, { nComponents: 2 });
    expectAccuracyContract(model, expected);
    expect(model.solver).toBe('eigen');
    expect(passCount).toBeLessThan(60);
  });
});

describe('fits that need an in-memory decomposition', () => {
  test('a wide stream is rejected as soon as its row count exceeds the limit', async () => {
    const batch = { rows: 500, cols: 5000, data: new Float64Array(500 * 5000) };
    let rowCount = 0;
    function* getBatches() {
      for (; rowCount < 100_000; rowCount += batch.rows) yield batch;
    }
    await expectError(PCA.fitStream(getBatches), 'TOO_LARGE', /decomposed in memory/);
    // The limit is 53,600 rows, and the source is read up to two blocks ahead.
    expect(rowCount).toBeLessThan(65_000);
  });

  test('a variance fraction that the iteration cannot reach is rejected after the first attempt', async () => {
    const matrix = makeCsr(20_000, 20_000, (row) => [[row, row < 7 ? 3 + row : 1]]);
    await expectError(PCA.fit(matrix, { nComponents: 0.9 }), 'TOO_LARGE', /20000 × 20000/);
  });
});
