// Projects rows on a model's components, for Hotelling's T², the squared residual Q and the operations built on them.
import { requireFinite } from '../core/finite.js';
import type { LinearAlgebra } from '../core/linalg.js';
import type { DenseMatrix, Shape } from '../core/matrix.js';
import {
  type Cost,
  defineOperation,
  type JobInputs,
  type Operation,
  SCALAR_FLOPS,
} from '../core/operation.js';
import { estimateImputationFlops, imputeIfMissing } from '../missing/conditional-mean.ops.js';
import type { PcaState } from '../pca/spectrum.ops.js';
import { computeReconstructionErrors, transform, type TransformParameters } from '../pca/transform.ops.js';

export interface RowInputs {
  readonly data: DenseMatrix;
  readonly components: DenseMatrix;
  readonly weights?: DenseMatrix | undefined;
  /** Where a batched operation writes its result. */
  readonly out?: DenseMatrix | undefined;
}

export interface ProjectionParameters extends TransformParameters {
  /** Each component's standard deviation, or 0 below the noise floor. */
  readonly whiteningScales: Float64Array;
  /** Present when imputing: the expected reduction of Q by one imputed value in each column, and its bound for a row. */
  readonly imputationLoss?: { readonly perColumn: Float64Array; readonly maxPerRow: number } | undefined;
}

/** Each row's T² and Q. */
export type Distances = Record<'t2' | 'q', Float64Array>;

interface Projection {
  /** The rows, with their missing values imputed. */
  readonly data: DenseMatrix;
  computeScores(whiteningScales?: Float64Array): DenseMatrix;
  /** The squared distances of `data` from the span of the components. */
  computeQ(): Float64Array;
}

export interface RowOperation<Extra, Result> extends Operation<
  RowInputs,
  ProjectionParameters & Extra,
  Result
> {
  /** Returns the column count of its widest result. */
  getResultWidth(components: Shape): number;
  /** Whether it has a single result, so that it can run on batches of rows. */
  readonly isBatched?: boolean;
}

const MAX_LEVERAGE = 0.9;

export function computeSquaredRowNorms(
  linalg: LinearAlgebra,
  { rows, cols, data }: DenseMatrix,
): Float64Array {
  const squaredNorms = linalg.allocate(rows, 1).data;
  for (let i = 0, index = 0; i < rows; i++) {
    let total = 0;
    for (const end = index + cols; index < end; index++) total += data[index] * data[index];
    squaredNorms[i] = total;
  }
  return squaredNorms;
}

/** Imputes the rows once, for any number of products with the components. */
export function createProjection(
  linalg: LinearAlgebra,
  inputs: RowInputs,
  parameters: ProjectionParameters,
): Projection {
  linalg.reportProgress('project', 0);
  const { components } = inputs;
  const data = imputeIfMissing(linalg, inputs, parameters);
  const withoutImputation = { ...parameters, shrinkage: undefined };
  return {
    data,
    computeScores: (whiteningScales) =>
      transform(linalg, { data, components }, { ...withoutImputation, whiteningScales }),
    computeQ: () =>
      components.rows === components.cols
        ? new Float64Array(data.rows)
        : computeReconstructionErrors(linalg, { data, components }, withoutImputation).data,
  };
}

export function imputeRows(
  linalg: LinearAlgebra,
  inputs: RowInputs,
  parameters: ProjectionParameters,
): DenseMatrix {
  const { data } = createProjection(linalg, inputs, parameters);
  requireFinite(linalg, data.data, data);
  return data;
}

/** An imputed value has almost no residual, so this calls `visit` with the expected squared residual of each one. */
export function forEachImputationLoss(
  linalg: LinearAlgebra,
  { rows, cols, data }: DenseMatrix,
  { imputationLoss }: ProjectionParameters,
  visit: (loss: number, row: number, column: number) => void,
): void {
  if (!imputationLoss || linalg.allFinite(data)) return;
  const { perColumn, maxPerRow } = imputationLoss;
  for (let i = 0; i < rows; i++) {
    let total = 0;
    for (let j = 0; j < cols; j++) if (Number.isNaN(data[i * cols + j])) total += perColumn[j];
    for (let j = 0; total > 0 && j < cols; j++)
      if (Number.isNaN(data[i * cols + j])) visit(perColumn[j] * Math.min(1, maxPerRow / total), i, j);
  }
}

/** Returns each row's Q, including the expected squared residuals of its missing values. */
export function computeSquaredResiduals(
  linalg: LinearAlgebra,
  inputs: RowInputs,
  parameters: ProjectionParameters,
  projection = createProjection(linalg, inputs, parameters),
): Float64Array {
  const q = projection.computeQ();
  forEachImputationLoss(linalg, inputs.data, parameters, (loss, row) => (q[row] += loss));
  return q;
}

export function computeDistances(
  linalg: LinearAlgebra,
  inputs: RowInputs,
  parameters: ProjectionParameters,
): Distances {
  const projection = createProjection(linalg, inputs, parameters);
  const t2 = computeSquaredRowNorms(linalg, projection.computeScores(parameters.whiteningScales));
  requireFinite(linalg, t2, projection.data);
  linalg.reportProgress('project', 0.4);
  return { t2, q: computeSquaredResiduals(linalg, inputs, parameters, projection) };
}

/**
 * Estimates a training row's leave-one-out Q. The fit is biased towards its training rows, so as in a regression on
 * the scores, the residual is divided by 1 − leverage.
 */
export function correctForLeverage(q: number, t2: number, nSamples: number): number {
  return q / (1 - Math.min(MAX_LEVERAGE, 1 / nSamples + t2 / (nSamples - 1))) ** 2;
}

/** Returns the limit on Q below which rounding error alone would flag rows. */
export function getMinQLimit({ noiseFloor, mean }: Pick<PcaState, 'noiseFloor' | 'mean'>): number {
  return mean.length * (4 * noiseFloor) ** 2;
}

export function estimateRowCost(
  { data: { rows }, components: { rows: count, cols } }: JobInputs<RowInputs>,
  { shrinkage }: ProjectionParameters,
  resultWidth: number,
): Cost {
  const imputationFlops = shrinkage ? estimateImputationFlops(cols, count) : 0;
  return {
    flopCount: rows * (6 * cols * count + 3 * SCALAR_FLOPS * (count + resultWidth) + imputationFlops),
    workspaceLength: rows * (count + 2 * resultWidth + (shrinkage ? cols : 0)),
  };
}

/** Defines an operation on rows and a model. `Extra` is the type of its parameters beyond those of the projection. */
export function defineRowOperation<Extra, Result>(
  definition: Omit<RowOperation<Extra, Result>, 'createJob' | 'estimateCost'>,
): RowOperation<Extra, Result> {
  const { name, run, getResultWidth, isBatched } = definition;
  const estimateCost = (inputs: JobInputs<RowInputs>, parameters: ProjectionParameters): Cost => {
    const width = getResultWidth(inputs.components);
    return {
      ...estimateRowCost(inputs, parameters, width),
      outputColumnCount: isBatched ? width : undefined,
    };
  };
  return { ...definition, ...defineOperation({ name, run, estimateCost }) };
}
