import { createOverflowError, requireFinite } from '../core/finite.js';
import { type DenseMatrix, fillMatrix } from '../core/matrix.js';
import { defineOperation } from '../core/operation.js';
import { withIdentityStandardization } from '../core/standardization.js';
import { scaleColumns, scaleRows, sum } from '../core/vectors.js';
import { computeDistances, defineRowOperation } from './projection.ops.js';

/** Describes `D · (sign · componentsᵀ · diag(componentScales²) · components + diagonalScale² · I) · D`. */
export interface LowRankUpdate {
  readonly componentScales: Float64Array;
  readonly sign: number;
  readonly diagonalScale: number;
  /** The diagonal of D. */
  readonly columnScales: Float64Array;
}

/** Forms the covariance or precision matrix, each of which is a low-rank update of a diagonal matrix. */
export const lowRankUpdateOperation = defineOperation({
  name: 'lowRankUpdate',
  run(
    linalg,
    { components }: { components: DenseMatrix },
    { componentScales, sign, diagonalScale, columnScales }: LowRankUpdate,
  ) {
    const { rows: count, cols } = components;
    // The same factor on both sides makes the product exactly symmetric.
    const factor = scaleColumns(
      scaleRows(components, componentScales, linalg.allocate(count, cols)),
      columnScales,
    );
    const matrix = linalg.multiplyTransposed(withIdentityStandardization(factor, sign), factor);
    for (let j = 0; j < cols; j++) matrix.data[j * cols + j] += (diagonalScale * columnScales[j]) ** 2;
    if (!linalg.allFinite(matrix.data)) throw createOverflowError();
    return matrix;
  },
  estimateCost: ({ components: { rows, cols } }) => ({
    flopCount: 2 * rows * cols * cols,
    workspaceLength: cols * cols,
  }),
});

/** Returns each row's log-density in the data's units. `noiseStd` applies to each direction orthogonal to the components. */
export const logLikelihoodOperation = defineRowOperation<{ noiseStd: number }, DenseMatrix>({
  name: 'logLikelihood',
  isBatched: true,
  getResultWidth: () => 1,
  run(linalg, inputs, parameters) {
    const { t2, q } = computeDistances(linalg, inputs, parameters);
    const { rows: count, cols } = inputs.components;
    const noiseStd = count < cols ? parameters.noiseStd : 1;
    const halfLogDeterminant =
      sum(parameters.whiteningScales.map(Math.log)) +
      sum(parameters.scale.map(Math.log)) +
      (cols - count) * Math.log(noiseStd);
    const maxLogDensity = -halfLogDeterminant - (cols / 2) * Math.log(2 * Math.PI);
    const out = inputs.out ?? linalg.allocate(t2.length, 1);
    fillMatrix(out, (i) => maxLogDensity - (t2[i] + q[i] / noiseStd / noiseStd) / 2);
    requireFinite(linalg, out.data, inputs.data);
    return out;
  },
});
