import { Matrix, PCA } from '@saehrimnir/druidjs';
import { getColumnVariances } from '../adapters/matrix.js';

/** @type {import('../lib/protocol.js').TaskFactory<Matrix>} */
function createPcaTask({ data, rows, cols }, { nComponents = Math.min(rows, cols) }) {
  const matrix = new Matrix(rows, cols);
  matrix.values.set(data);
  return {
    run: () => new PCA(matrix, { d: nComponents }).transform(),
    // DruidJS does not report variances, so they are computed from the scores.
    summarize: ({ values }) => ({ values: getColumnVariances({ data: values, rows, cols: nComponents }) }),
  };
}

export const tasks = { pca: createPcaTask };
