import { requireFinite } from '../core/finite.js';
import { type DenseMatrix, fillMatrix } from '../core/matrix.js';
import { getColumnFactors, isNonConstant } from '../core/standardization.js';
import {
  computeDistances,
  createProjection,
  defineRowOperation,
  forEachImputationLoss,
} from './projection.ops.js';

/** Returns a matrix with each row's T² in column 0 and its Q in column 1. */
export const distancesOperation = defineRowOperation({
  name: 'distances',
  isBatched: true,
  getResultWidth: () => 2,
  run(linalg, inputs, parameters) {
    const { t2, q } = computeDistances(linalg, inputs, parameters);
    return fillMatrix(inputs.out ?? linalg.allocate(t2.length, 2), (i, j) => (j === 0 ? t2[i] : q[i]));
  },
});

/** Returns each row's largest absolute z-score, over the non-constant columns. */
export const maxZScoresOperation = defineRowOperation<{ columnStds: Float64Array }, DenseMatrix>({
  name: 'maxZScores',
  isBatched: true,
  getResultWidth: () => 1,
  run(
    linalg,
    { data: { rows, cols, data }, out = linalg.allocate(rows, 1) },
    { mean, meanRemainder, scale, columnStds },
  ) {
    const factors = columnStds.map((std, j) =>
      isNonConstant(std * scale[j], mean[j]) ? 1 / std / scale[j] : 0,
    );
    for (let i = 0, index = 0; i < rows; i++) {
      let max = 0;
      for (let j = 0; j < cols; j++, index++) {
        const zScore = Math.abs(data[index] - mean[j] - meanRemainder[j]) * factors[j];
        if (zScore > max) max = zScore;
      }
      out.data[i] = max;
    }
    return out;
  },
});

/** Returns each feature's contribution to each row's T² and Q. */
export const distanceSharesOperation = defineRowOperation({
  name: 'distanceShares',
  getResultWidth: ({ cols }) => cols,
  run(linalg, inputs, parameters) {
    const { components } = inputs;
    const { mean, meanRemainder, scale, whiteningScales } = parameters;
    const { data, computeScores } = createProjection(linalg, inputs, parameters);
    const { rows, cols, data: values } = data;
    const reconstruct = (scores: DenseMatrix): DenseMatrix => {
      const out = linalg.allocate(rows, cols);
      linalg.reconstruct(scores, components, new Float64Array(cols), out);
      return out;
    };
    const t2 = reconstruct(computeScores(whiteningScales));
    const q = reconstruct(computeScores());
    linalg.reportProgress('project', 0.6);
    const t2Terms = t2.data;
    const qTerms = q.data;
    const factors = getColumnFactors({ scale, scaleFactor: 1 });
    for (let i = 0, index = 0; i < rows; i++) {
      for (let j = 0; j < cols; j++, index++) {
        const residual = (values[index] - mean[j] - meanRemainder[j]) * factors[j] - qTerms[index];
        qTerms[index] = residual * residual;
        t2Terms[index] *= t2Terms[index];
      }
    }
    if (components.rows === cols) qTerms.fill(0);
    forEachImputationLoss(linalg, inputs.data, parameters, (loss, i, j) => (qTerms[i * cols + j] += loss));
    for (const terms of [t2Terms, qTerms]) requireFinite(linalg, terms, data);
    return { t2, q };
  },
});
