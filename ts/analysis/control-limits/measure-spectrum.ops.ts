// The full spectrum of a model's training rows, by decomposition.
import type { LinearAlgebra } from '../../core/linalg.js';
import { type DenseMatrix, fillMatrix, getRow } from '../../core/matrix.js';
import { withStandardization } from '../../core/standardization.js';
import { createFilledVector, dot, norm, scaleVector, sum } from '../../core/vectors.js';
import { fitInMemory } from '../../pca/solvers/in-memory.ops.js';
import type { FitResult } from '../../pca/spectrum.ops.js';
import type { ProjectionParameters } from '../projection.ops.js';
import { withoutProgress } from '../resampling.ops.js';
import type { Eigenvalue, Spectrum } from './spectrum.ops.js';

export interface TrainingRows {
  readonly data: DenseMatrix;
  readonly components: DenseMatrix;
  /** All are positive. */
  readonly weights?: DenseMatrix | undefined;
}

export interface SpectrumParameters extends ProjectionParameters {
  readonly centered: boolean;
  readonly residualStd: number;
  readonly noiseFloor: number;
  /** The degrees of freedom of the covariance matrix: the effective row count, minus 1 if the model is centered. */
  readonly degreesOfFreedom: number;
}

/** Fits every component, under the model's scale. */
export function fitAllComponents(
  linalg: LinearAlgebra,
  { data, weights }: TrainingRows,
  { centered, scale }: SpectrumParameters,
  withScores: boolean,
): FitResult {
  return fitInMemory(withoutProgress(linalg), weights ? { data, weights } : { data }, {
    nComponents: Math.min(data.rows, data.cols),
    center: centered,
    scale,
    withScores,
    solver: 'auto',
    tol: 1e-4,
    seed: 0,
    epsilon: undefined,
    hasRobustScale: false,
    imputes: false,
  });
}

/** Appends the zero eigenvalue that brings the counts to `degreesOfFreedom`. */
export function createSpectrum(
  kept: Eigenvalue[],
  residual: Eigenvalue[],
  degreesOfFreedom: number,
): Spectrum {
  const count = residual.reduce((remaining, { count }) => remaining - count, degreesOfFreedom - kept.length);
  return { kept, residual: count > 1e-6 ? [...residual, { value: 0, count }] : residual };
}

/** The eigenvalues are in units of `residualStd`², or of the largest if there is no residual. */
export function toEigenvalues(
  stds: Float64Array,
  { residualStd, whiteningScales }: SpectrumParameters,
): Eigenvalue[] {
  return Array.from(stds, (std) => ({ value: (std / (residualStd || whiteningScales[0])) ** 2, count: 1 }));
}

/** Splits the standard deviations of all components after those of the model. */
export function splitSpectrum(stds: Float64Array, parameters: SpectrumParameters): Spectrum {
  const { whiteningScales, noiseFloor, degreesOfFreedom } = parameters;
  const nonzero = stds.subarray(0, Math.floor(degreesOfFreedom)).filter((std) => std > noiseFloor);
  const eigenvalues = toEigenvalues(nonzero, parameters);
  return createSpectrum(eigenvalues.splice(0, whiteningScales.length), eigenvalues, degreesOfFreedom);
}

/** Returns the weighted mean of `values`, and their variance over the square of that mean. */
export function computeMoments(
  values: Float64Array,
  weights: Float64Array = createFilledVector(values.length, 1),
): { mean: number; relativeVariance: number } {
  const totalWeight = sum(weights);
  const fractions = weights.map((weight) => weight / totalWeight);
  const mean = dot(values, fractions);
  const squares = values.map((value) => mean && (value / mean - 1) ** 2);
  return { mean, relativeVariance: dot(squares, fractions) / (1 - dot(fractions, fractions)) };
}

/**
 * Sets `meanFraction` in the spectrum of an uncentered model, if the mean of the rows is significant. It is measured
 * along Fisher's discriminant in the kept subspace and along the mean's residual, and the larger of the two is used.
 */
export function addMeanFraction(
  linalg: LinearAlgebra,
  { data, components, weights }: TrainingRows,
  parameters: SpectrumParameters,
  spectrum: Spectrum,
): Spectrum {
  const { whiteningScales, residualStd, degreesOfFreedom } = parameters;
  const count = components.rows;
  const rows = withStandardization(data, parameters, 1 / whiteningScales[0]);
  const rowWeights = fillMatrix(linalg.allocate(data.rows, 1), (i) => weights?.data[i] ?? 1);
  scaleVector(rowWeights.data, 1 / sum(rowWeights.data));
  const mean = linalg.multiplyTransposed(rows, rowWeights);
  const scores = whiteningScales.map((_, a) => dot(getRow(components, a), mean.data));
  const whitened = scores.map((score, a) => (score * whiteningScales[0]) / whiteningScales[a]);
  const measureDirection = (
    coefficients: Float64Array,
    offset: Float64Array,
  ): { meanFraction: number; value: number } => {
    const direction = linalg.allocate(1, data.cols);
    linalg.reconstruct({ rows: 1, cols: count, data: coefficients }, components, offset, direction);
    const projections = linalg.allocate(data.rows, 1);
    linalg.project(rows, direction, projections);
    const moments = computeMoments(projections.data, rowWeights.data);
    const meanFraction = 1 / (1 + Math.max(1e-14, moments.relativeVariance * (1 - 1 / data.rows)));
    const value =
      ((moments.mean / norm(direction.data)) * (whiteningScales[0] / residualStd)) ** 2 / meanFraction;
    return { meanFraction: moments.mean ? meanFraction : 0, value };
  };
  const inKept = measureDirection(
    whitened.map((score, a) => (score * whiteningScales[0]) / whiteningScales[a]),
    createFilledVector(data.cols, 0),
  );
  const inResidual = measureDirection(
    scores.map((score) => -score),
    mean.data,
  );
  const side =
    spectrum.residual[0].value && inResidual.meanFraction > inKept.meanFraction ? 'residual' : 'kept';
  const { meanFraction } = side === 'kept' ? inKept : inResidual;
  // Hotelling's one-sample test. With a zero mean, the fraction is about count / degreesOfFreedom.
  if (meanFraction < Math.max(0.3, (4 * count) / (degreesOfFreedom + 3 * count))) return spectrum;
  const distances = spectrum[side].map(({ value, count }, a) =>
    side === 'kept' ? -Math.abs(whitened[a]) : count === 1 ? Math.abs(value - inResidual.value) : Infinity,
  );
  const index = distances.indexOf(Math.min(...distances, Number.MAX_VALUE));
  return {
    ...spectrum,
    [side]: spectrum[side].map((eigenvalue, a) =>
      a === index ? { ...eigenvalue, meanFraction } : eigenvalue,
    ),
  };
}
