// Seeded normal data with a known covariance.
import { createMatrix, mapElements, multiply, range } from './algebra.js';
import { createRandom, makeOrthonormalRows } from './data.js';

/**
 * Returns a population whose components have the standard deviations `signal`. Column `j` has added noise of
 * standard deviation `noise(j)`.
 */
export function createPopulation(cols, signal, { seed = 0, noise: getNoiseDeviation = () => 1 } = {}) {
  const axes = makeOrthonormalRows(signal.length, cols, seed);
  const { normal } = createRandom(seed + 1000);
  const draw = (rows) => {
    const scores = createMatrix(rows, signal.length, (_, a) => signal[a] * normal());
    return mapElements(
      multiply(scores, axes),
      (value, _, j) => 10 + j + value + getNoiseDeviation(j) * normal(),
    );
  };
  return { axes, draw };
}

/** Populations whose `signal.length` components are well above the noise. */
export const LOW_RANK_CASES = [
  { rows: 300, cols: 12, signal: [6] },
  { rows: 500, cols: 20, signal: [8, 7, 6] },
  { rows: 400, cols: 30, signal: [9, 8, 8, 7, 7, 6] },
];

export function withMissingValues(matrix, fraction, seed = 0) {
  const { uniform } = createRandom(seed + 2000);
  return mapElements(matrix, (value) => (uniform() < fraction ? NaN : value));
}

/** Fits a model whose components span the rows of `axes`. */
export function fitSubspaceModel(PCA, axes) {
  const signedAxes = range(2 * axes.rows, (i) =>
    range(axes.cols, (j) => (-1) ** i * axes.data[(i >> 1) * axes.cols + j]),
  );
  return PCA.fit(signedAxes, { nComponents: axes.rows });
}

export const toDegrees = (radians) => (radians * 180) / Math.PI;
