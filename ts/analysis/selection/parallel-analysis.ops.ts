// The eigenvalues of independent normal columns, which are the null distribution of Horn's parallel analysis (1965).
import { randomGamma, randomNormal } from 'd3-random';
import { type DenseMatrix, getRow, sliceRows, zeros } from '../../core/matrix.js';
import { defineOperation, estimateEighFlops, SCALAR_FLOPS } from '../../core/operation.js';
import { createRandomGenerator } from '../../core/random.js';
import { withIdentityStandardization } from '../../core/standardization.js';
import { findMaxAbs, getPowerOfTwoScale, scaleVector, sum } from '../../core/vectors.js';
import { forEachColumn } from '../../statistics/median.ops.js';
import { selectQuantile } from '../resampling.ops.js';

interface NullSpectrumParameters {
  readonly columnStds: Float64Array;
  readonly degreesOfFreedom: number;
  /** A row that is appended to every draw. For uncentered data it carries the columns' means. */
  readonly meanRow?: Float64Array;
  readonly iterations: number;
  readonly quantile: number;
  readonly seed: number;
}

/**
 * The R factor of normal data has independent elements (Bartlett, 1933), so it is drawn in place of the data, at a cost
 * that does not grow with the row count. Its columns are scaled to `columnNorms`.
 */
function drawBartlettFactor(
  { rows, cols, data }: DenseMatrix,
  columnNorms: Float64Array,
  degreesOfFreedom: number,
  random: () => number,
): void {
  const drawNormal = randomNormal.source(random)();
  const createGammaSampler = randomGamma.source(random);
  const squaredNorms = new Float64Array(cols);
  for (let i = 0; i < rows; i++) {
    data.fill(0, i * cols, i * cols + i);
    for (let j = i; j < cols; j++) {
      const element = j === i ? Math.sqrt(createGammaSampler((degreesOfFreedom - i) / 2, 2)()) : drawNormal();
      data[i * cols + j] = element;
      squaredNorms[j] += element * element;
    }
  }
  const factors = squaredNorms.map((squaredNorm, j) => columnNorms[j] / Math.sqrt(squaredNorm));
  for (let i = 0; i < rows; i++) for (let j = i; j < cols; j++) data[i * cols + j] *= factors[j];
}

/** Returns the mean and the `quantile` of each eigenvalue over `iterations` draws. */
export const nullSpectrumOperation = defineOperation({
  name: 'nullSpectrum',
  run(
    linalg,
    _: object,
    { columnStds, degreesOfFreedom, meanRow, iterations, quantile, seed }: NullSpectrumParameters,
  ) {
    const cols = columnStds.length;
    const rank = Math.min(Math.floor(degreesOfFreedom), cols);
    const size = rank + (meanRow ? 1 : 0);
    const scaleFactor = getPowerOfTwoScale(
      Math.max(findMaxAbs(columnStds), meanRow ? findMaxAbs(meanRow) : 0),
    );
    const columnNorms = columnStds.map((std) => std * scaleFactor);
    const factor = linalg.allocate(size, cols);
    const gram = linalg.allocate(size, size);
    if (meanRow) scaleVector(meanRow, scaleFactor, getRow(factor, rank));
    const random = createRandomGenerator(seed);
    const spectra = zeros(iterations, size);
    for (let iteration = 0; iteration < iterations; iteration++) {
      linalg.reportProgress('iterate', iteration / iterations);
      drawBartlettFactor(sliceRows(factor, 0, rank), columnNorms, degreesOfFreedom, random);
      linalg.withAllocationScope(() => {
        linalg.project(withIdentityStandardization(factor), factor, gram);
        getRow(spectra, iteration).set(linalg.eigh(gram, 0).values);
      });
    }
    const expected = new Float64Array(size);
    const threshold = new Float64Array(size);
    const toVariance = (eigenvalue: number): number => Math.max(0, eigenvalue) / scaleFactor / scaleFactor;
    forEachColumn(spectra, (draws, k) => {
      expected[k] = toVariance(sum(draws) / iterations);
      threshold[k] = toVariance(selectQuantile(draws, quantile));
    });
    return { expected, threshold };
  },
  estimateCost(_, { columnStds: { length: cols }, degreesOfFreedom, iterations, meanRow }) {
    const size = Math.min(Math.floor(degreesOfFreedom) + (meanRow ? 1 : 0), cols);
    return {
      flopCount: iterations * (size * cols * (2 * size + 10 * SCALAR_FLOPS) + estimateEighFlops(size)),
      workspaceLength: size * (cols + 3 * size),
    };
  },
});
