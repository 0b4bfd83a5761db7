// Predicts each value of a held-out row from the rest of that row, by a model that was fitted without the row.
import { createOverflowError, requireFinite } from '../../core/finite.js';
import type { LinearAlgebra } from '../../core/linalg.js';
import { countElements, type DenseMatrix, getElement, getRow, zeros } from '../../core/matrix.js';
import { defineOperation, SCALAR_FLOPS } from '../../core/operation.js';
import {
  type Standardized,
  standardizeRows,
  withIdentityStandardization,
  withStandardization,
} from '../../core/standardization.js';
import { createFilledVector, getPowerOfTwoScale, sum } from '../../core/vectors.js';
import type { InMemoryFitParameters } from '../../pca/solvers/in-memory.ops.js';
import type { PcaState } from '../../pca/spectrum.ops.js';
import { getResidualStd } from '../../statistics/variance.ops.js';
import { estimateRefitCost, refit } from '../resampling.ops.js';
import { splitRows } from './folds.ops.js';

interface CrossValidationInputs {
  readonly data: DenseMatrix;
  readonly assignments: DenseMatrix;
  /** The two columns of `Observations`, if there are weights. */
  readonly rows?: DenseMatrix | undefined;
  readonly weights?: DenseMatrix | undefined;
}

/** Below this, a diagonal element of I − P is rounding error. */
const MIN_LEVERAGE_COMPLEMENT = 1e-12;

/** Returns at most `cols` rows with the same Gram matrix as the weighted `data`, which it may overwrite. */
function compressRows(
  linalg: LinearAlgebra,
  data: Standardized,
  weights: Float64Array | undefined,
): DenseMatrix {
  const { matrix } = data;
  if (matrix.rows <= matrix.cols) return standardizeRows(data, matrix, weights);
  const weighted = weights ? withIdentityStandardization(standardizeRows(data, matrix, weights)) : data;
  return linalg.updateQrFactor(weighted, linalg.allocate(0, matrix.cols), true);
}

/**
 * Writes to `errors` the mean squared error for each component count from 0. With P the shrunk projection of
 * probabilistic PCA, a value's leave-one-out error is its element of (I − P) · x divided by the diagonal of I − P. Since
 * I − P = (I − V · Vᵀ) + σ² · V · Λ⁻¹ · Vᵀ, each component is a rank-one update of both terms.
 */
function computeHeldOutErrors(
  linalg: LinearAlgebra,
  test: DenseMatrix,
  weights: Float64Array | undefined,
  state: PcaState,
  errors: Float64Array,
): void {
  const { components, stds, totalStd, columnStds, noiseFloor } = state;
  const totalWeight = weights ? sum(weights) : test.rows;
  const scaleFactor = getPowerOfTwoScale(totalStd * Math.sqrt(totalWeight));
  const compressed = compressRows(linalg, withStandardization(test, state, scaleFactor), weights);
  const { rows, cols, data: residuals } = compressed;
  const scores = linalg.allocate(rows, components.rows);
  linalg.project(withIdentityStandardization(compressed), components, scores);
  // `residuals` is the rows times I − V · Vᵀ, and `precisionProducts` the rows times V · Λ⁻¹ · Vᵀ.
  const precisionProducts = new Float64Array(rows * cols);
  const residualDiagonal = createFilledVector(cols, 1);
  const precisionDiagonal = new Float64Array(cols);
  for (let count = 0; count < errors.length; count++) {
    if (count > 0 && !(stds[count - 1] > noiseFloor)) return void errors.fill(errors[count - 1], count);
    const component = count > 0 ? getRow(components, count - 1) : new Float64Array(cols);
    const precision = count > 0 ? (stds[count - 1] * scaleFactor) ** -2 : 0;
    const noiseVariance = (getResidualStd(state, count) * scaleFactor) ** 2 / (cols - count);
    const squaredErrors = new Float64Array(cols);
    for (let i = 0, index = 0; i < rows; i++) {
      const score = count > 0 ? getElement(scores, i, count - 1) : 0;
      for (let j = 0; j < cols; j++, index++) {
        const update = score * component[j];
        const error =
          (residuals[index] -= update) + noiseVariance * (precisionProducts[index] += update * precision);
        squaredErrors[j] += error * error;
      }
    }
    let total = 0;
    for (let j = 0; j < cols; j++) {
      residualDiagonal[j] -= component[j] ** 2;
      precisionDiagonal[j] += component[j] ** 2 * precision;
      const diagonal = Math.max(0, residualDiagonal[j]) + noiseVariance * precisionDiagonal[j];
      // If no other column predicts this one, both terms are rounding error, and the prediction is its mean.
      total +=
        diagonal > MIN_LEVERAGE_COMPLEMENT
          ? squaredErrors[j] / diagonal ** 2
          : (columnStds[j] * scaleFactor) ** 2 * totalWeight;
    }
    errors[count] = total / (totalWeight * cols) / scaleFactor / scaleFactor;
  }
}

/** Returns a row of errors for each fold, with a column for each component count from 0. */
export const crossValidateOperation = defineOperation({
  name: 'crossValidate',
  run(
    linalg,
    { data, assignments, rows, weights }: CrossValidationInputs,
    { foldCount, fitParameters }: { foldCount: number; fitParameters: InMemoryFitParameters },
  ) {
    requireFinite(linalg, data.data, data);
    const errors = zeros(foldCount, fitParameters.nComponents + 1);
    const observations = rows && weights && { rows: rows.data, weights: weights.data };
    for (let fold = 0; fold < foldCount; fold++) {
      linalg.reportProgress('iterate', fold / foldCount);
      const [train, test] = splitRows(assignments.data, observations, fold);
      // Repeats of a row do not increase the rank.
      const nComponents = Math.min(fitParameters.nComponents, train.rows.length);
      const state = refit(linalg, data, train.rows, { ...fitParameters, nComponents }, train.weights);
      linalg.withAllocationScope(() =>
        computeHeldOutErrors(
          linalg,
          linalg.gatherRows(data, test.rows),
          test.weights,
          state,
          getRow(errors, fold),
        ),
      );
    }
    if (!linalg.allFinite(errors.data)) throw createOverflowError();
    return errors;
  },
  estimateCost({ data, weights }, { foldCount, fitParameters }) {
    const { flopCount, workspaceLength } = estimateRefitCost(data, fitParameters, foldCount);
    const scoringFlops =
      4 * SCALAR_FLOPS * Math.min(data.rows, foldCount * data.cols) * data.cols * fitParameters.nComponents;
    return {
      flopCount: flopCount + scoringFlops,
      workspaceLength: workspaceLength + (weights ? countElements(data) : 0),
    };
  },
});
