import { PCA } from 'ml-pca';
import { getRowViews } from '../adapters/matrix.js';

/**
 * Selects ml-pca's fastest method for a shape. Its default is SVD.
 * @param {import('../lib/protocol.js').Shape} shape
 * @param {number} [nComponents]
 */
function selectMethod({ rows, cols }, nComponents = Infinity) {
  if (100 * nComponents <= Math.min(rows, cols)) return 'NIPALS';
  return rows >= cols ? 'covarianceMatrix' : 'SVD';
}

/** @type {import('../lib/protocol.js').TaskFactory<{ model: PCA, scores: { columns: number } }>} */
function createPcaTask(matrix, { nComponents }) {
  // ml-pca accepts typed arrays as rows, although its declarations do not.
  const rows = /** @type {number[][]} */ (/** @type {ArrayLike<number>[]} */ (getRowViews(matrix)));
  const method = selectMethod(matrix, nComponents);
  // NIPALS reports sums of squares, and the other methods report variances.
  const divisor = method === 'NIPALS' ? matrix.rows - 1 : 1;
  return {
    run() {
      const model = new PCA(rows, { method, nCompNIPALS: nComponents });
      return { model, scores: model.predict(rows, { nComponents }) };
    },
    summarize: ({ model, scores }) => ({
      values: model
        .getEigenvalues()
        .slice(0, scores.columns)
        .map((value) => value / divisor),
      solver: method,
    }),
  };
}

export const tasks = { pca: createPcaTask };
