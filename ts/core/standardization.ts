// Centering and scaling of columns.
import type { DenseOrCsrMatrix } from './csr.js';
import type { DenseMatrix } from './matrix.js';
import { createFilledVector } from './vectors.js';

/** The option `scale`: whether to divide each column by its standard deviation, or the divisors themselves. */
export type Scale = boolean | Float64Array;

/** Maps column j to `((x − mean[j]) − meanRemainder[j]) / scale[j]`. */
export interface Standardization {
  readonly mean: Float64Array;
  /** The rounding error of `mean`. One double cannot hold a mean accurately enough for data far from the origin. */
  readonly meanRemainder: Float64Array;
  readonly scale: Float64Array;
}

/** A matrix that is standardized, and then multiplied by `scaleFactor`, as it is read. */
export interface Standardized<Data extends DenseOrCsrMatrix = DenseMatrix> extends Standardization {
  readonly matrix: Data;
  readonly scaleFactor: number;
}

export function createIdentityStandardization(cols: number): Standardization {
  return {
    mean: new Float64Array(cols),
    meanRemainder: new Float64Array(cols),
    scale: createFilledVector(cols, 1),
  };
}

export function withStandardization<Data extends DenseOrCsrMatrix>(
  matrix: Data,
  { mean, meanRemainder, scale }: Standardization,
  scaleFactor = 1,
): Standardized<Data> {
  return { matrix, mean, meanRemainder, scale, scaleFactor };
}

export function withIdentityStandardization<Data extends DenseOrCsrMatrix>(
  matrix: Data,
  scaleFactor = 1,
): Standardized<Data> {
  const origin = new Float64Array(matrix.cols);
  return {
    matrix,
    mean: origin,
    meanRemainder: origin,
    scale: createFilledVector(matrix.cols, 1),
    scaleFactor,
  };
}

/** What each centered column is multiplied by. */
export function getColumnFactors({
  scale,
  scaleFactor,
}: Pick<Standardized, 'scale' | 'scaleFactor'>): Float64Array {
  const factors = new Float64Array(scale.length);
  for (let j = 0; j < scale.length; j++) factors[j] = scaleFactor / scale[j];
  return factors;
}

/** Writes the standardized rows to `out`, which may be the matrix itself. Each is multiplied by the square root of its weight. */
export function standardizeRows(data: Standardized, out: DenseMatrix, weights?: Float64Array): DenseMatrix {
  const { mean, meanRemainder } = data;
  const { rows, cols, data: values } = data.matrix;
  const factors = getColumnFactors(data);
  const target = out.data;
  const isScaled = factors.some((factor) => factor !== 1);
  for (let i = 0, index = 0; i < rows; i++) {
    const rowFactor = weights ? Math.sqrt(weights[i]) : 1;
    // Loading the factors makes the loop 1.8 times slower.
    if (isScaled) {
      for (let j = 0; j < cols; j++, index++)
        target[index] = (values[index] - mean[j] - meanRemainder[j]) * factors[j] * rowFactor;
    } else {
      for (let j = 0; j < cols; j++, index++)
        target[index] = (values[index] - mean[j] - meanRemainder[j]) * rowFactor;
    }
  }
  return out;
}

/** A column whose standard deviation is within the rounding error of its mean is constant. */
export function isNonConstant(std: number, mean: number): boolean {
  return std > 2 * Number.EPSILON * Math.abs(mean);
}

/** Resolves the option `scale` to a divisor for each column. A constant column keeps the divisor 1. */
export function getColumnScales(scale: Scale, stds: Float64Array, mean: Float64Array): Float64Array {
  if (typeof scale !== 'boolean') return scale;
  return stds.map((std, j) => (scale && isNonConstant(std, mean[j]) ? std : 1));
}
