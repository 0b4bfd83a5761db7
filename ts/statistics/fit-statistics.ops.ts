// The statistics that a fit needs before it decomposes the data.
import { ScreeError } from '../core/errors.js';
import { createOverflowError } from '../core/finite.js';
import type { ColumnStatistics, LinearAlgebra } from '../core/linalg.js';
import type { DenseMatrix } from '../core/matrix.js';
import {
  createIdentityStandardization,
  getColumnScales,
  type Scale,
  type Standardization,
} from '../core/standardization.js';
import { sumCompensated } from '../core/summation.js';
import { findMaxAbs, getPowerOfTwoScale } from '../core/vectors.js';
import { computeFiniteStatistics, type WeightedColumnStatistics } from './column-statistics.ops.js';

export interface StandardizationOptions {
  readonly center: boolean;
  readonly scale: Scale;
}

export interface FitStatistics extends Standardization {
  /** The number of rows, or the sum of their weights. */
  readonly nSamples: number;
  /** The number of rows with a positive weight, if that exceeds `nSamples`. */
  readonly activeRowCount: number | undefined;
  /** The power of two that brings the Frobenius norm of the standardized data near 1. */
  readonly scaleFactor: number;
  /** That norm times `scaleFactor`. */
  readonly totalNorm: number;
  /** The standard deviation of each standardized column. */
  readonly columnStds: Float64Array;
}

/** The 2-norm by compensated summation, since the residual variance is a small difference from its square. */
function computeTotalNorm(norms: Float64Array): number {
  const factor = getPowerOfTwoScale(findMaxAbs(norms));
  const [total, error] = sumCompensated(norms.map((value) => (value * factor) ** 2));
  return Math.sqrt(total + error) / factor;
}

function createFitStatistics(
  { mean, meanRemainder, norm }: ColumnStatistics,
  nSamples: number,
  activeRowCount: number,
  scaleOption: Scale,
): FitStatistics {
  const toStd = (value: number): number => value / Math.sqrt(nSamples - 1);
  const scale = getColumnScales(scaleOption, norm.map(toStd), mean);
  const scaledNorms = norm.map((value, j) => value / scale[j]);
  const totalNorm = computeTotalNorm(scaledNorms);
  const scaleFactor = getPowerOfTwoScale(totalNorm);
  const areFactorsFinite = scale.every((divisor) => Number.isFinite(scaleFactor / divisor));
  if (!Number.isFinite(toStd(totalNorm) ** 2) || !areFactorsFinite) throw createOverflowError();
  return {
    mean,
    meanRemainder,
    scale,
    nSamples,
    activeRowCount: activeRowCount > nSamples ? activeRowCount : undefined,
    scaleFactor,
    totalNorm: totalNorm * scaleFactor,
    columnStds: scaledNorms.map(toStd),
  };
}

/** For unweighted rows. */
export function computeFitStatistics(
  linalg: LinearAlgebra,
  matrix: DenseMatrix,
  { center, scale }: StandardizationOptions,
): FitStatistics {
  return createFitStatistics(
    computeFiniteStatistics(linalg, matrix, center),
    matrix.rows,
    matrix.rows,
    scale,
  );
}

/** The centering and scaling alone, for unweighted rows whose total variance may overflow. */
export function computeStandardization(
  linalg: LinearAlgebra,
  matrix: DenseMatrix,
  scale: Scale,
): Standardization {
  const { mean, meanRemainder, norm } = computeFiniteStatistics(linalg, matrix, true);
  const stds = norm.map((value) => value / Math.sqrt(matrix.rows - 1));
  return { mean, meanRemainder, scale: getColumnScales(scale, stds, mean) };
}

export function toFitStatistics(
  statistics: WeightedColumnStatistics,
  { center, scale }: StandardizationOptions,
): FitStatistics {
  const { activeRowCount, weightSum, mean, norm } = statistics;
  if (weightSum < 2) {
    throw new ScreeError(
      'INVALID_OPTION',
      `The option weights must sum to at least 2, got ${weightSum}. Weights are frequency weights: multiply normalized weights by the row count (${activeRowCount}).`,
    );
  }
  if (center) return createFitStatistics(statistics, weightSum, activeRowCount, scale);
  const uncenteredNorms = norm.map((value, j) => Math.hypot(value, Math.sqrt(weightSum) * mean[j]));
  const uncentered = { ...createIdentityStandardization(mean.length), norm: uncenteredNorms };
  return createFitStatistics(uncentered, weightSum, activeRowCount, scale);
}
