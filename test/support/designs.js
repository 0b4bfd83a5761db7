// Matrices with exactly known spectra. Their repeated values make rounding errors accumulate.
import { createMatrix, range, sum } from './algebra.js';
import { createRandom } from './data.js';

/** Returns element `(i, j)` of Sylvester's Hadamard matrix. */
export function getWalshSign(i, j) {
  let parity = 0;
  for (let bits = i & j; bits !== 0; bits &= bits - 1) parity ^= 1;
  return 1 - 2 * parity;
}

/** Applies the orthogonal Walsh–Hadamard transform in place. `values.length` must be a power of two. */
function applyWalshTransform(values) {
  for (let half = 1; half < values.length; half *= 2) {
    for (let i = 0; i < values.length; i++) {
      if (i & half) continue;
      const first = values[i];
      values[i] += values[i + half];
      values[i + half] = first - values[i + half];
    }
  }
  for (let i = 0; i < values.length; i++) values[i] /= Math.sqrt(values.length);
}

/**
 * Returns centered data with one Walsh function in each column, of root mean square `amplitudes[j]`, in descending
 * order. A column repeats one magnitude unless `isJittered(j)`, so its rounding errors accumulate while those of a
 * jittered column cancel. `isRotated` mixes the columns, whose count must then be a power of two.
 */
export function makeWalshDesign(rows, amplitudes, { isJittered = () => false, isRotated = false } = {}) {
  const cols = amplitudes.length;
  const period = 2 ** Math.ceil(Math.log2(cols + 1));
  if (rows % period !== 0) throw new RangeError(`rows must be a multiple of ${period}, got ${rows}`);
  const { uniform } = createRandom(cols);
  const magnitudes = amplitudes.map((amplitude, j) => {
    if (!isJittered(j)) return [amplitude];
    const factors = range(rows / period, () => 1 + uniform());
    const rootMeanSquare = Math.sqrt(sum(factors.map((factor) => factor ** 2)) / factors.length);
    return factors.map((factor) => (amplitude * factor) / rootMeanSquare);
  });
  const matrix = createMatrix(
    rows,
    cols,
    (i, j) => getWalshSign(i, j + 1) * magnitudes[j][Math.floor(i / period) % magnitudes[j].length],
  );
  const axes = createMatrix(cols, cols, (i, j) => Number(i === j));
  for (const { data } of isRotated ? [matrix, axes] : []) {
    for (let start = 0; start < data.length; start += cols)
      applyWalshTransform(data.subarray(start, start + cols));
  }
  return { matrix, axes, singularValues: amplitudes.map((amplitude) => amplitude * Math.sqrt(rows)) };
}

/**
 * Returns `size` equally spaced points on the unit circle, and the 6 largest eigenvalues of their centered RBF
 * kernel matrix. That matrix is circulant, so its eigenvalues are the Fourier coefficients of its first row.
 */
export function makeCircle(size, gamma) {
  const getAngle = (i) => (2 * Math.PI * i) / size;
  const getKernel = (i) => Math.exp(-2 * gamma * (1 - Math.cos(getAngle(i))));
  const getEigenvalue = (frequency) =>
    sum(range(size, (i) => getKernel(i) * Math.cos(getAngle(i * frequency))));
  return {
    matrix: createMatrix(size, 2, (i, j) => (j === 0 ? Math.cos : Math.sin)(getAngle(i))),
    eigenvalues: [1, 1, 2, 2, 3, 3].map(getEigenvalue),
  };
}
