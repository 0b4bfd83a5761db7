// The residual spectrum of training rows that are too large to decompose, or of which only a sample is available.
import type { LinearAlgebra } from '../../core/linalg.js';
import { type DenseMatrix, fillMatrix, getElement, getRow, sliceRows } from '../../core/matrix.js';
import { createRandomGenerator } from '../../core/random.js';
import { withIdentityStandardization, withStandardization } from '../../core/standardization.js';
import { createFilledVector, dot, scaleRows, scaleVector, sum } from '../../core/vectors.js';
import {
  computeMoments,
  createSpectrum,
  type SpectrumParameters,
  toEigenvalues,
  type TrainingRows,
} from './measure-spectrum.ops.js';
import { type Eigenvalue, type Spectrum, sumPowers } from './spectrum.ops.js';

const BLOCK_SIZE = 4;
const MAX_STEP_COUNT = 8;
const BULK_NODE_COUNT = 24;

/**
 * Runs block Lanczos on the covariance of the residuals, from random combinations of the rows. Returns the Ritz `values`
 * in descending order, the `fractions` of the trace that Gauss quadrature assigns to them, and the rows' `scores`.
 */
function runBlockLanczos(
  linalg: LinearAlgebra,
  { data, components, weights }: TrainingRows,
  parameters: SpectrumParameters,
): { values: Float64Array; fractions: Float64Array; scores: DenseMatrix } {
  const maxSize = Math.min(data.cols - components.rows, data.rows);
  const blockSize = Math.min(BLOCK_SIZE, maxSize);
  const size = blockSize * Math.min(MAX_STEP_COUNT, Math.floor(maxSize / blockSize));
  const rows = withStandardization(data, parameters, 1 / parameters.residualStd);
  const rowWeights = weights?.data ?? createFilledVector(data.rows, 1);
  const basis = linalg.allocate(components.rows + size, data.cols);
  basis.data.set(components.data);
  const krylovScores = linalg.allocate(data.rows, size);
  const random = createRandomGenerator(0);
  const block = fillMatrix(
    linalg.allocate(data.rows, blockSize),
    (i) => (random() - 0.5) / Math.sqrt(rowWeights[i]),
  );
  let start: DenseMatrix | undefined;
  for (let end = components.rows + blockSize; end <= basis.rows; end += blockSize) {
    const product = linalg.multiplyTransposed(rows, scaleRows(block, rowWeights));
    start ??= product;
    const directions = sliceRows(basis, end - blockSize, end);
    directions.data.set(product.data);
    linalg.orthonormalize(sliceRows(basis, 0, end), 0);
    linalg.project(rows, directions, block);
    for (let i = 0; i < data.rows; i++)
      krylovScores.data.set(getRow(block, i), i * size + end - blockSize - components.rows);
  }
  // The Rayleigh-Ritz step.
  const weighted = scaleRows(krylovScores, rowWeights, linalg.allocate(data.rows, size));
  const { values, vectors } = linalg.eigh(
    linalg.multiplyTransposed(withIdentityStandardization(krylovScores), weighted),
  );
  const rotate = (matrix: DenseMatrix, rotation: DenseMatrix): DenseMatrix => {
    const result = linalg.allocate(matrix.rows, size);
    linalg.project(withIdentityStandardization(matrix), rotation, result);
    return result;
  };
  const startScores = rotate(rotate(start!, sliceRows(basis, components.rows, basis.rows)), vectors);
  const fractions = linalg.computeColumnStatistics(startScores, false).norm.map((length) => length ** 2);
  scaleVector(fractions, 1 / sum(fractions));
  scaleVector(values, 1 / (sum(rowWeights) - 1));
  return { values, fractions, scores: rotate(krylovScores, vectors) };
}

/** Approximates the spectrum of all the training rows by stochastic Lanczos quadrature (Ubaru, Chen and Saad, 2017). */
export function estimateSpectrumByLanczos(
  linalg: LinearAlgebra,
  inputs: TrainingRows,
  parameters: SpectrumParameters,
): Spectrum {
  const { values, fractions } = runBlockLanczos(linalg, inputs, parameters);
  const kept = toEigenvalues(parameters.whiteningScales, parameters);
  // A leading node that is isolated or has a small weight is one eigenvalue, whose multiplicity needs no estimate.
  const spikeCount = values.findIndex(
    (value, i) => i === BLOCK_SIZE || !(fractions[i] < 2.5 * value || value > 1.5 * values[BLOCK_SIZE - 1]),
  );
  const spikes = Array.from(values.subarray(0, spikeCount), (value) => ({ value, count: 1 }));
  const trace = 1 - sumPowers(spikes, 1);
  const bulkValues = values.subarray(spikeCount).filter((value) => value > 1e-12);
  const bulkFractions = fractions.subarray(spikeCount, spikeCount + bulkValues.length);
  scaleVector(bulkFractions, 1 / sum(bulkFractions));
  // The rank is a control variate for the weights, unless the estimate of it is far lower, as for dependent rows.
  const counts = bulkValues.map((value) => trace / value);
  const rank = Math.min(inputs.data.cols, parameters.degreesOfFreedom) - kept.length - spikeCount;
  const mean = dot(bulkFractions, counts);
  const variance = dot(
    bulkFractions,
    counts.map((count) => (count - mean) ** 2),
  );
  const slope = mean > 0.85 * rank && variance > 1e-6 ? (rank - mean) / variance : 0;
  const bulk = Array.from(counts, (count, i) => ({
    value: Math.min(bulkValues[i], kept.at(-1)!.value),
    count: count * bulkFractions[i] * (1 + slope * (count - mean)),
  }));
  return createSpectrum(
    kept,
    [...spikes, ...bulk.filter(({ count }) => count > 1e-3)],
    parameters.degreesOfFreedom,
  );
}

/** Discretizes the Marchenko-Pastur law with the variance `ratio`, by Chebyshev quadrature, without its mass at 0. */
function createMarchenkoPasturBulk(trace: number, count: number, ratio: number): Eigenvalue[] {
  if (ratio < 1e-8) return [{ value: trace / count, count }];
  const nodes = Array.from({ length: BULK_NODE_COUNT }, (_, i) => {
    const angle = (Math.PI * (i + 1)) / (BULK_NODE_COUNT + 1);
    const value = 1 + ratio + 2 * Math.sqrt(ratio) * Math.cos(angle);
    return { value, mass: (2 * Math.sin(angle) ** 2) / (BULK_NODE_COUNT + 1) / value };
  });
  return nodes.map(({ value, mass }) => ({ value: (value * trace) / count, count: mass * count }));
}

/**
 * Approximates the spectrum from a sample of the training rows, whose squared residuals are `q`. The
 * residual eigenvalues are a few measured spikes, and a bulk that has the mean and variance of the rest of Q.
 */
export function estimateSpectrumFromSample(
  linalg: LinearAlgebra,
  inputs: TrainingRows,
  parameters: SpectrumParameters,
  q: Float64Array,
): Spectrum {
  const { whiteningScales, residualStd, degreesOfFreedom } = parameters;
  const { rows, cols } = inputs.data;
  const weights = inputs.weights?.data;
  const kept = toEigenvalues(whiteningScales, parameters);
  const maxValue = kept.at(-1)!.value;
  const remainders = q.map((value) => value / residualStd / residualStd);
  const total = computeMoments(remainders, weights).mean;
  const { scores } = runBlockLanczos(linalg, inputs, parameters);
  const spikes: Eigenvalue[] = [];
  let count = Math.min(cols, degreesOfFreedom) - kept.length;
  let trace = 1;
  for (let a = 0; a < scores.cols && count >= 2; a++) {
    const squares = q.map((_, row) => getElement(scores, row, a) ** 2);
    const fraction = computeMoments(squares, weights).mean / total;
    const noiseEdge = (Math.sqrt(trace / (cols - kept.length - a)) + Math.sqrt(trace / rows)) ** 2;
    if (!(fraction > 1.5 * noiseEdge)) break;
    // A sample inflates a spike by more than all the training rows do.
    const bias = (trace - fraction) * Math.max(0, 1 / rows - 1 / degreesOfFreedom);
    spikes.push({ value: Math.min(maxValue, fraction - bias), count: 1 });
    squares.forEach((square, row) => (remainders[row] -= square));
    trace -= spikes[a].value;
    count--;
  }
  if (trace < 1e-9) return createSpectrum(kept, spikes, degreesOfFreedom);
  // The factor allows for the error of a small sample's variance. It is independent of alpha, to keep limits monotonic.
  const variance = computeMoments(remainders, weights).relativeVariance * (1 + 8 / rows);
  const measuredRatio = count * (variance / 2 + 1 / degreesOfFreedom) - 1;
  const minRatio = count / (Math.max(cols, degreesOfFreedom) - kept.length);
  const maxRatio = Math.max(0, Math.sqrt((maxValue * count) / trace) - 1) ** 2;
  const bulk = createMarchenkoPasturBulk(trace, count, Math.min(Math.max(measuredRatio, minRatio), maxRatio));
  const residual = [...spikes, ...bulk].sort((a, b) => b.value - a.value);
  return createSpectrum(kept, residual, degreesOfFreedom);
}
