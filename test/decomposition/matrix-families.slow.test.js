// Tests `svd` and `eigh` on generated matrix families, with the scaled residuals of the LAPACK test suite.
import { eigh, engineInfo } from 'scree';
import { beforeEach, describe, expect, test } from 'vitest';
import {
  createDiagonalMatrix,
  createIdentityMatrix,
  createMatrix,
  getElement,
  mapElements,
  multiply,
  multiplyTransposed,
  oneNorm,
  range,
  subtract,
  transpose,
} from '../support/algebra.js';
import { REFERENCE, useSettings, WORKER } from '../support/backends.js';
import { createRandom, makeNoiseMatrix, makeOrthonormalRows } from '../support/data.js';
import { getWalshSign } from '../support/designs.js';
import { expectClose } from '../support/expect.js';

// This test supports the value of `EIGENVALUE_ERROR` in the crate.
test('the error of a small eigenvalue is at most 32 ε times the largest eigenvalue', async () => {
  for (const size of [4, 16, 32, 64, 256]) {
    const { randomInteger } = createRandom(size);
    const hadamard = createMatrix(size, size, getWalshSign);
    for (const largeCount of [1, size / 4, size / 2]) {
      // With integer eigenvalues, every element of H·Λ·Hᵀ is exact.
      const values = range(size, (i) =>
        i < largeCount ? 2 ** 36 - randomInteger(2 ** 34) : randomInteger(2 ** 16),
      );
      const matrix = multiplyTransposed(
        createMatrix(size, size, (i, j) => getWalshSign(i, j) * values[j]),
        hadamard,
      );
      const expected = values.map((value) => value * size).sort((a, b) => b - a);
      const actual = (await eigh(matrix)).values;
      expectClose(actual.slice(largeCount), expected.slice(largeCount), 32 * Number.EPSILON * expected[0]);
    }
  }
});

const { EPSILON } = Number;
const THRESHOLD = 50;

/** Sizes around each algorithm and block-size threshold in the crate: 16, 24, 32, 64, 96 and 128. */
const SMALL_SIZES = [1, 2, 3, 5, 15, 16, 17, 23, 24, 25, 31, 32, 33];
const LARGE_SIZES = [63, 64, 65, 95, 96, 97, 129];

const defineSpectrum = (value) => (size) => range(size, (i) => value(i / Math.max(1, size - 1), i));
const SPECTRA = {
  arithmetic: defineSpectrum((position) => 1 - position * (1 - EPSILON)),
  geometric: defineSpectrum((position) => EPSILON ** position),
  'one large': defineSpectrum((_, i) => (i === 0 ? 1 : EPSILON)),
  'one small': defineSpectrum((position) => (position === 1 ? EPSILON : 1)),
};

const alternateSigns = (values) => values.map((value, i) => (i % 3 === 1 ? -value : value));

function makeDenseMatrix(values, rows, cols, isSymmetric) {
  const left = makeOrthonormalRows(values.length, rows, rows);
  const right = isSymmetric ? left : makeOrthonormalRows(values.length, cols, cols + 1000);
  return multiply(
    transpose(left),
    mapElements(right, (element, i) => element * values[i]),
  );
}

/** Each family defines a matrix, and its eigenvalues or signed singular values if they are available. */
const FAMILIES = [
  { name: 'zero', values: defineSpectrum(() => 0) },
  { name: 'identity', values: defineSpectrum(() => 1) },
  ...Object.entries(SPECTRA).flatMap(([name, values]) => [
    { name: `diagonal, ${name}`, values: (size) => alternateSigns(values(size)) },
    { name: `dense, ${name}`, values: (size) => alternateSigns(values(size)), isDense: true },
  ]),
  ...[2 ** 1000, 2 ** -960].map((scaleFactor) => ({
    name: `dense, times ${scaleFactor.toExponential(0)}`,
    values: SPECTRA.arithmetic,
    isDense: true,
    scaleFactor,
  })),
  { name: 'noise', make: makeNoiseMatrix },
  {
    name: 'graded bidiagonal',
    make(rows, cols) {
      const { uniform } = createRandom(rows);
      return createMatrix(rows, cols, (i, j) => (j === i || j === i + 1 ? EPSILON ** (2 * uniform()) : 0));
    },
  },
];

function makeCase({ values, isDense, make }, rows, cols, isSymmetric) {
  const expectedValues = values?.(Math.min(rows, cols));
  const matrix =
    make?.(rows, cols) ??
    (isDense
      ? makeDenseMatrix(expectedValues, rows, cols, isSymmetric)
      : createDiagonalMatrix(expectedValues, rows, cols));
  const getSymmetricElement = (_, i, j) => getElement(matrix, Math.min(i, j), Math.max(i, j));
  return { expectedValues, matrix: isSymmetric ? mapElements(matrix, getSymmetricElement) : matrix };
}

function expectFactors(matrix, left, values, right, expectedValues, label) {
  const maxDimension = Math.max(matrix.rows, matrix.cols);
  const product = multiply(
    transpose(left),
    mapElements(right, (element, i) => element * values[i]),
  );
  const errorUnit = oneNorm(matrix) * maxDimension * EPSILON;
  expect(oneNorm(subtract(matrix, product)), `${label}: residual`).toBeLessThanOrEqual(THRESHOLD * errorUnit);
  for (const vectors of new Set([left, right])) {
    const error = oneNorm(subtract(createIdentityMatrix(vectors.rows), multiplyTransposed(vectors, vectors)));
    expect(error / (vectors.cols * EPSILON), `${label}: orthogonality`).toBeLessThan(THRESHOLD);
  }
  expectClose(
    values,
    values.toSorted((a, b) => b - a),
    0,
    `${label}: order`,
  );
  if (expectedValues)
    expectClose(
      values,
      expectedValues.toSorted((a, b) => b - a),
      THRESHOLD * errorUnit,
      `${label}: values`,
    );
}

describe.each([
  { ...WORKER, name: 'the SIMD binary', binary: 'simd', sizes: [...SMALL_SIZES, ...LARGE_SIZES] },
  { ...WORKER, name: 'the relaxed binary', binary: 'relaxed', sizes: [...SMALL_SIZES, ...LARGE_SIZES] },
  { ...REFERENCE, sizes: SMALL_SIZES },
])('$name', ({ library: { svd, eigh }, settings, binary, sizes }) => {
  useSettings({ ...settings, relaxedSimd: binary === 'relaxed' });
  beforeEach(async ({ skip }) => {
    if (!binary) return;
    const activeBinary = (await engineInfo()).binary;
    skip(binary === 'relaxed' && activeBinary === 'simd', 'this runtime has no relaxed SIMD');
    expect(activeBinary).toBe(binary);
  });

  /** Scale factors are powers of two, so dividing by them is exact. */
  async function checkSvd({ matrix, expectedValues }, scaleFactor = 1) {
    const { u, singularValues, vt } = await svd(mapElements(matrix, (element) => element * scaleFactor));
    const values = singularValues.map((value) => value / scaleFactor);
    expect(values.at(-1)).toBeGreaterThanOrEqual(0);
    expectFactors(
      matrix,
      transpose(u),
      values,
      vt,
      expectedValues?.map(Math.abs),
      `${matrix.rows} × ${matrix.cols}`,
    );
  }

  async function checkEigh({ matrix, expectedValues }, scaleFactor = 1) {
    const { values, vectors } = await eigh(mapElements(matrix, (element) => element * scaleFactor));
    expectFactors(
      matrix,
      vectors,
      values.map((value) => value / scaleFactor),
      vectors,
      expectedValues,
      `size ${matrix.rows}`,
    );
  }

  test.each(FAMILIES)('svd has small residuals on the family: $name', async (family) => {
    const rectangularShapes = [1, 7, 33].flatMap((size) => [
      [size, size + 3],
      [size + 3, size],
      [9 * size, size],
      [size, 9 * size],
    ]);
    for (const [rows, cols] of [...sizes.map((size) => [size, size]), ...rectangularShapes, [2049, 3]]) {
      await checkSvd(makeCase(family, rows, cols, false), family.scaleFactor);
    }
  });

  test.each(FAMILIES)('eigh has small residuals on the family: $name', async (family) => {
    for (const size of sizes) await checkEigh(makeCase(family, size, size, true), family.scaleFactor);
  });

  test('svd decomposes all-ones matrices of every shape up to 30 × 30', async () => {
    for (let rows = 1; rows <= 30; rows++) {
      for (let cols = 1; cols <= 30; cols++) {
        const expectedValues = range(Math.min(rows, cols), (i) => (i === 0 ? Math.sqrt(rows * cols) : 0));
        await checkSvd({ matrix: createMatrix(rows, cols, () => 1), expectedValues });
      }
    }
  });

  test('diag(n, …, 1) is decomposed for every size up to 66, and around the larger block sizes', async () => {
    for (const size of [...range(66, (i) => i + 1), 95, 96, 97, 127, 128, 129, 257]) {
      const expectedValues = range(size, (i) => size - i);
      await checkSvd({ matrix: createDiagonalMatrix(expectedValues), expectedValues });
      await checkEigh({ matrix: createDiagonalMatrix(expectedValues), expectedValues });
    }
  });

  test('Gram matrices of sparse binary data with zero and duplicate rows are decomposed', async () => {
    for (const size of sizes) {
      const { uniform } = createRandom(size);
      const base = createMatrix(size, 12, () => Number(uniform() < 0.15));
      const data = mapElements(base, (_, i, j) => (i % 5 === 4 ? 0 : getElement(base, i - (i % 2), j)));
      const matrix = multiplyTransposed(data, data);
      await checkEigh({ matrix });
      await checkSvd({ matrix });
    }
  });
});
