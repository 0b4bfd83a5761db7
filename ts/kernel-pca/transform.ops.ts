// Applies a fitted Kernel PCA to rows, and its inverse to scores.
import { requireFinite } from '../core/finite.js';
import { createKernelOverflowError, type Expansion } from '../core/kernel-linalg.js';
import type { LinearAlgebra } from '../core/linalg.js';
import { countElements, type DenseMatrix } from '../core/matrix.js';
import { type Cost, defineOperation, type JobInputs } from '../core/operation.js';
import {
  type Standardization,
  withIdentityStandardization,
  withStandardization,
} from '../core/standardization.js';
import {
  estimateKernelFlops,
  getKernelFunction,
  isProjection,
  type Kernel,
  preprocessRows,
} from './kernels.ops.js';

export interface KernelTransformParameters extends Kernel, Standardization {
  /** Subtracted from a row's kernel values, or if the kernel `isProjection` from the preprocessed row. */
  readonly shift: Float64Array;
}

interface ExpansionInputs extends Omit<Expansion, 'shift'> {
  readonly data: DenseMatrix;
  readonly out?: DenseMatrix | undefined;
}

export function computeKernelScores(
  linalg: LinearAlgebra,
  { data, support, coefficients, out = linalg.allocate(data.rows, coefficients.rows) }: ExpansionInputs,
  parameters: KernelTransformParameters,
): DenseMatrix {
  // A distance kernel would map an infinite element to 0, with no error.
  requireFinite(linalg, data.data, data);
  const { kernel, shift } = parameters;
  const rows = preprocessRows(linalg, kernel, withStandardization(data, parameters));
  if (isProjection(kernel)) {
    const meanRemainder = rows.meanRemainder.map((value, j) => value + shift[j]);
    linalg.project({ ...rows, meanRemainder }, coefficients, out);
  } else {
    linalg.evaluateExpansion(getKernelFunction(parameters), rows, { support, shift, coefficients }, out);
  }
  return requireFiniteResult(linalg, out);
}

/** Evaluates a `Preimage` on the scores in `data`. */
function computePreimages(
  linalg: LinearAlgebra,
  { data, support, coefficients, out = linalg.allocate(data.rows, coefficients.rows) }: ExpansionInputs,
  parameters: Kernel & { mean: Float64Array },
): DenseMatrix {
  requireFinite(linalg, data.data, data);
  const { kernel, mean } = parameters;
  const scores = preprocessRows(linalg, kernel, withIdentityStandardization(data));
  linalg.evaluateExpansion(
    getKernelFunction(parameters),
    scores,
    { support, shift: undefined, coefficients },
    out,
  );
  const values = out.data;
  for (let start = 0; start < values.length; start += mean.length) {
    for (let j = 0; j < mean.length; j++) values[start + j] += mean[j];
  }
  return requireFiniteResult(linalg, out);
}

function requireFiniteResult(linalg: LinearAlgebra, result: DenseMatrix): DenseMatrix {
  if (linalg.allFinite(result.data)) return result;
  throw createKernelOverflowError();
}

function estimateCost({ data, support, coefficients }: JobInputs<ExpansionInputs>): Cost {
  return {
    flopCount:
      data.rows * (estimateKernelFlops(support.rows, support.cols) + 2 * countElements(coefficients)),
    workspaceLength: data.rows * coefficients.rows + countElements(support),
    outputColumnCount: coefficients.rows,
  };
}

export const kernelTransformOperation = defineOperation({
  name: 'kernelTransform',
  run: computeKernelScores,
  estimateCost,
});

export const kernelInverseOperation = defineOperation({
  name: 'kernelInverse',
  run: computePreimages,
  estimateCost,
});
