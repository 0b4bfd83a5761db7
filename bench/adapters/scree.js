// scree's implementation of each task, through the public API. It runs in Node and in a browser.
import { KernelPCA, PCA, SharedMatrix, eigh, engineInfo, shutdown, svd } from 'scree';
import { getRowViews, sliceRows, sumSquares, unpackCsr } from './matrix.js';

/**
 * @import { Eigendecomposition, KernelPCAModel, Matrix, MatrixLike, PCAModel, SVD } from 'scree'
 * @import { DenseMatrix, JobOptions, Task, TaskFactory } from '../lib/protocol.js'
 */

/** @type {Record<string, (matrix: DenseMatrix) => MatrixLike | Promise<SharedMatrix>>} */
const INPUT_CONVERTERS = {
  'flat Float64': (matrix) => matrix,
  'number[][]': (matrix) => getRowViews(matrix).map((row) => Array.from(row)),
  'Float32 rows': (matrix) => getRowViews(matrix).map((row) => Float32Array.from(row)),
  'flat Float32': (matrix) => ({ ...matrix, data: Float32Array.from(matrix.data) }),
  tensor: ({ data, rows, cols }) => ({ data: Float32Array.from(data), dims: [rows, cols] }),
  async SharedMatrix({ data, rows, cols }) {
    const shared = await SharedMatrix.allocate(rows, cols);
    shared.data.set(data);
    return shared;
  },
};

/** @type {(input: MatrixLike, options: JobOptions) => Task<{ model: PCAModel }>} */
const createPcaTask = (input, options) => ({
  run: () => PCA.fitTransform(input, options),
  summarize: ({ model }) => ({ values: model.explainedVariance, solver: model.solver }),
  dispose() {
    if (input instanceof SharedMatrix) input.dispose();
  },
});

/** @type {TaskFactory<{ model: KernelPCAModel }>} */
const createKernelTask = (matrix, options) => ({
  run: () => KernelPCA.fitTransform(matrix, options),
  summarize: ({ model }) => ({ values: model.eigenvalues, solver: model.solver }),
});

/** @type {TaskFactory<PCAModel>} */
function createStreamTask(matrix, { batchRowCount = matrix.rows, ...options }) {
  const batches = Array.from({ length: Math.ceil(matrix.rows / batchRowCount) }, (_, index) =>
    sliceRows(matrix, index * batchRowCount, (index + 1) * batchRowCount),
  );
  return {
    run: () => PCA.fitStream(batches.values(), options),
    summarize: (model) => ({ values: model.explainedVariance }),
  };
}

/** @type {TaskFactory<Matrix | Float64Array>} */
async function createApplyTask(matrix, { method = 'transform', rowCount, trainingRowCount, nComponents }) {
  const model = await PCA.fit(sliceRows(matrix, 0, trainingRowCount), { nComponents, solver: 'svd' });
  const batch = sliceRows(matrix, 0, rowCount);
  const input = method === 'inverseTransform' ? await model.transform(batch) : batch;
  const calls = {
    transform: () => model.transform(input),
    inverseTransform: () => model.inverseTransform(input),
    reconstructionError: () => model.reconstructionError(input),
  };
  return {
    run: calls[method],
    summarize: (result) => ({ values: [sumSquares(result instanceof Float64Array ? result : result.data)] }),
  };
}

/** @type {TaskFactory<SVD>} */
const createSvdTask = (matrix) => ({
  run: () => svd(matrix),
  summarize: ({ singularValues }) => ({ values: singularValues }),
});

/** @type {TaskFactory<Eigendecomposition>} */
const createEighTask = (matrix) => ({
  run: () => eigh(matrix),
  summarize: ({ values }) => ({ values: values.toSorted().reverse() }),
});

/** @type {Record<string, TaskFactory>} */
export const tasks = {
  pca: async (matrix, options, inputFormat = 'flat Float64') =>
    createPcaTask(await INPUT_CONVERTERS[inputFormat](matrix), options),
  sparse: (matrix, { sparseColumnCount, ...options }) =>
    createPcaTask(unpackCsr(matrix, sparseColumnCount), options),
  kernel: createKernelTask,
  stream: createStreamTask,
  apply: createApplyTask,
  svd: createSvdTask,
  eigh: createEighTask,
};

export const methods = { getEngineInfo: () => engineInfo(), shutdown: () => shutdown() };
