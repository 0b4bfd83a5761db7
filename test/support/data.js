// Seeded test matrices. Most have a decomposition that is known by construction.
import { createMatrix, dot, getRow, range, transpose } from './algebra.js';

/** Returns a seeded generator: a Weyl sequence hashed by the MurmurHash3 finalizer. `uniform` is in (0, 1). */
export function createRandom(seed) {
  let counter = Math.imul(seed + 1, 0x2c1b3c6d);
  const uniform = () => {
    let bits = (counter = (counter + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  };
  const randomInteger = (count) => Math.floor(uniform() * count);
  const randomChoice = (items) => items[randomInteger(items.length)];
  return {
    uniform,
    randomInteger,
    randomChoice,
    normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()),
  };
}

export const makeNoiseMatrix = (rows, cols, seed = 0) => createMatrix(rows, cols, createRandom(seed).normal);

/** Column `j` is normal with mean j and standard deviation 3 / (1 + j), so the eigenvalues are well separated. */
export function makeAnisotropicData(rows, cols, seed = 0) {
  const { normal } = createRandom(seed);
  return createMatrix(rows, cols, (_, j) => j + (3 * normal()) / (1 + j));
}

function axpy(target, factor, source) {
  for (let i = 0; i < target.length; i++) target[i] += factor * source[i];
}

/** Applies the Householder reflector `I − 2wwᵀ/wᵀw` to each row, in place. */
function applyHouseholder(matrix, w) {
  const squaredNorm = dot(w, w);
  if (squaredNorm === 0) return;
  for (let i = 0; i < matrix.rows; i++) {
    const target = getRow(matrix, i);
    axpy(target, (-2 * dot(target, w)) / squaredNorm, w);
  }
}

/** Returns `count` rows of the orthonormal DCT-II matrix. Every row of nonzero frequency sums to zero. */
const makeDctBasis = (count, length, firstFrequency) =>
  createMatrix(count, length, (i, j) => {
    const angle = (Math.PI * (((i + firstFrequency) * (2 * j + 1)) % (4 * length))) / (2 * length);
    return Math.sqrt((i + firstFrequency === 0 ? 1 : 2) / length) * Math.cos(angle);
  });

/** Returns `count` orthonormal rows: a DCT basis after three seeded Householder reflections. */
export function makeOrthonormalRows(count, length, seed) {
  const basis = makeDctBasis(count, length, 0);
  for (let reflection = 0; reflection < 3; reflection++)
    applyHouseholder(basis, makeNoiseMatrix(1, length, 7 * seed + reflection).data);
  return basis;
}

/**
 * Returns a centered `matrix` with the given singular values (fewer than `rows`), and its right singular vectors
 * as the rows of `axes`. Householder reflections keep the cost at O(rows · cols).
 */
export function makeMatrixWithSpectrum(rows, cols, singularValues, seed = 0) {
  const count = singularValues.length;
  const scores = transpose(makeDctBasis(count, rows, 1));
  const matrix = createMatrix(rows, cols, (i, j) =>
    j < count ? scores.data[i * count + j] * singularValues[j] : 0,
  );
  const axes = createMatrix(count, cols, (i, j) => Number(i === j));
  const { normal } = createRandom(seed);
  for (let reflection = 0; reflection < 12; reflection++) {
    // The first 8 reflectors mix only the nonzero columns.
    const w = Float64Array.from(
      range(cols, (j) => (reflection < 8 && j >= Math.min(count, 4 << reflection) ? 0 : normal())),
    );
    applyHouseholder(matrix, w);
    applyHouseholder(axes, w);
  }
  return { matrix, singularValues, axes };
}

/** Returns data whose fit with `solver: 'svd'` lasts long enough to be cancelled or overlapped. */
export const makeSlowFitData = () => makeNoiseMatrix(1500, 700);

/** Returns an input of the given shape that fails the test if an element is read. */
export const makeUnreadableMatrix = (rows, columns) => ({
  rows,
  columns,
  get() {
    throw new Error('An element was read.');
  },
});

/** Returns a dense matrix in which a fraction `density` of the elements is nonzero. Column scales decrease. */
export function makeSparseData(rows, cols, density, seed = 0) {
  const { normal, uniform } = createRandom(seed);
  return createMatrix(rows, cols, (_, j) => (uniform() < density ? (1 + normal()) / Math.sqrt(1 + j) : 0));
}
