import { availableParallelism } from 'node:os';
import * as scran from 'scran.js';
import { getColumnVariances } from '../adapters/matrix.js';

/** @import { DenseMatrix, TaskFactory } from '../lib/protocol.js' */

await scran.initialize({ numberOfThreads: availableParallelism(), localFile: true });

/** @type {TaskFactory<DenseMatrix>} */
const createPcaTask = ({ data, rows, cols }, { nComponents = Math.min(rows, cols) }) => ({
  run() {
    // scran.js is column-major with one observation in each column, so row-major data needs no transposition.
    const matrix = scran.initializeDenseMatrixFromDenseArray(cols, rows, data);
    const pca = scran.runPca(matrix, { numberOfPCs: nComponents });
    const scores = { data: pca.principalComponents(), rows, cols: pca.numberOfPCs() };
    pca.free();
    matrix.free();
    return scores;
  },
  // With many components, the first element of its varianceExplained() is wrong, but its scores are correct.
  summarize: (scores) => ({ values: getColumnVariances(scores) }),
});

export const tasks = { pca: createPcaTask };
