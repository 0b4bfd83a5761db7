// Applies a fitted PCA to rows.
import { type DenseOrCsrMatrix, unpackCsr } from '../core/csr.js';
import { createNonFiniteError, createOverflowError, requireFinite } from '../core/finite.js';
import type { LinearAlgebra } from '../core/linalg.js';
import type { DenseMatrix } from '../core/matrix.js';
import { type Cost, defineOperation, type JobInputs } from '../core/operation.js';
import { type Standardization, withStandardization } from '../core/standardization.js';
import { normalizeRows, scaleColumns, scaleRows } from '../core/vectors.js';
import { estimateImputationFlops, imputeIfMissing } from '../missing/conditional-mean.ops.js';
import { getWhiteningFactors } from '../model/whitening.ops.js';

interface TransformInputs<Data = DenseMatrix> {
  readonly data: Data;
  readonly components: DenseMatrix;
  readonly out?: DenseMatrix | undefined;
}

export interface TransformParameters extends Standardization {
  readonly whiteningScales: Float64Array | undefined;
  /** Present, with `stds`, if missing values are to be imputed. */
  readonly shrinkage?: Float64Array | undefined;
  readonly stds?: Float64Array | undefined;
  /** Scales each row of scores to unit 2-norm. */
  readonly normalize?: boolean;
}

/** The caller checks that the scores are finite. */
export function computeScores(
  linalg: LinearAlgebra,
  { data, components, out }: TransformInputs<DenseOrCsrMatrix>,
  parameters: TransformParameters,
): DenseMatrix {
  const { rows: count, cols } = components;
  const { whiteningScales } = parameters;
  const basis = whiteningScales
    ? scaleRows(components, getWhiteningFactors(whiteningScales), linalg.allocate(count, cols))
    : components;
  const scores = out ?? linalg.allocate(data.rows, count);
  linalg.project(withStandardization(data, parameters), basis, scores);
  return scores;
}

export function transform(
  linalg: LinearAlgebra,
  inputs: TransformInputs,
  parameters: TransformParameters,
): DenseMatrix {
  const data = imputeIfMissing(linalg, inputs, parameters);
  const scores = computeScores(linalg, { ...inputs, data }, parameters);
  requireFinite(linalg, scores.data, data);
  return parameters.normalize ? normalizeRows(scores) : scores;
}

function inverseTransform(
  linalg: LinearAlgebra,
  { data, components, out }: TransformInputs,
  { mean, scale, whiteningScales }: TransformParameters,
): DenseMatrix {
  const { rows: count, cols } = components;
  const isUnscaled = !whiteningScales && scale.every((divisor) => divisor === 1);
  const basis = isUnscaled ? components : scaleColumns(components, scale, linalg.allocate(count, cols));
  if (whiteningScales) scaleRows(basis, whiteningScales);
  const reconstruction = out ?? linalg.allocate(data.rows, cols);
  if (!linalg.reconstruct(data, basis, mean, reconstruction)) throw createNonFiniteError(data);
  return reconstruction;
}

export function computeReconstructionErrors(
  linalg: LinearAlgebra,
  inputs: TransformInputs,
  parameters: TransformParameters,
): DenseMatrix {
  const data = imputeIfMissing(linalg, inputs, parameters);
  const errors = inputs.out ?? linalg.allocate(data.rows, 1);
  linalg.computeSquaredResiduals(withStandardization(data, parameters), inputs.components, errors);
  requireFinite(linalg, errors.data, data);
  return errors;
}

/** The cost of `gemmCount` products of the rows with the components, for a result of `outputColumnCount` columns. */
function estimateTransformCost(
  { data, components }: JobInputs<TransformInputs>,
  { shrinkage }: TransformParameters,
  outputColumnCount: number,
  gemmCount = 1,
): Cost {
  const { rows: count, cols } = components;
  const imputedRowCount = shrinkage ? data.rows : 0;
  return {
    flopCount:
      2 * gemmCount * data.rows * cols * count + imputedRowCount * estimateImputationFlops(cols, count),
    workspaceLength: data.rows * outputColumnCount + imputedRowCount * (cols + count),
    resultLength: data.rows * outputColumnCount,
    outputColumnCount,
  };
}

export const transformOperation = defineOperation({
  name: 'transform',
  run: transform,
  estimateCost: (inputs, parameters) => estimateTransformCost(inputs, parameters, inputs.components.rows),
});

export const inverseTransformOperation = defineOperation({
  name: 'inverseTransform',
  run: inverseTransform,
  estimateCost: (inputs, parameters) => estimateTransformCost(inputs, parameters, inputs.components.cols),
});

export const reconstructionErrorOperation = defineOperation({
  name: 'reconstructionError',
  run: computeReconstructionErrors,
  estimateCost: (inputs, parameters) => estimateTransformCost(inputs, parameters, 1, 2),
});

/** `data` is a packed CSR matrix of `rowCount` rows, whose values are known to be finite. */
export const transformSparseOperation = defineOperation({
  name: 'transformSparse',
  run(linalg, inputs: TransformInputs, parameters: TransformParameters & { rowCount: number }): DenseMatrix {
    const scores = computeScores(linalg, { ...inputs, data: unpackCsr(inputs.data) }, parameters);
    if (!linalg.allFinite(scores.data)) throw createOverflowError();
    return parameters.normalize ? normalizeRows(scores) : scores;
  },
  estimateCost: ({ data, components }, { rowCount }) => ({
    flopCount: 8 * data.cols * components.rows,
    workspaceLength: rowCount * components.rows,
    resultLength: rowCount * components.rows,
  }),
});
