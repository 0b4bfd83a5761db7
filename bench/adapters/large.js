// Measures the time and memory of one large fit. Each measurement needs a new process.
import { setTimeout as sleep } from 'node:timers/promises';
import * as arrow from 'apache-arrow';
import { PCA, configure, engineInfo } from 'scree';
import { loadMatrix } from './matrix-file.js';
import { getRowViews, unpackCsr } from './matrix.js';

/**
 * @import { MatrixLike, PCAModel, PCAOptions } from 'scree'
 * @import { DenseMatrix, Job, JobOptions } from '../lib/protocol.js'
 */

const RSS_SAMPLE_INTERVAL_MS = 10;
/** Time for the memory of collected garbage to be returned to the system. */
const GC_WAIT_MS = 300;

/** @type {(matrix: DenseMatrix, copyCount: number) => DenseMatrix} */
function repeatRows({ data, rows, cols }, copyCount) {
  const repeated = new Float64Array(copyCount * data.length);
  for (let copy = 0; copy < copyCount; copy++) repeated.set(data, copy * data.length);
  return { data: repeated, rows: copyCount * rows, cols };
}

/** @param {DenseMatrix} matrix */
const createColumnNames = ({ cols }) => Array.from({ length: cols }, (_, j) => `x${j}`);

/** @type {(input: MatrixLike, options: PCAOptions) => () => Promise<PCAModel>} */
const createFit = (input, options) => () => PCA.fit(input, options);

/**
 * By input format: builds the input from `copyCount` copies of the rows, and returns the fit to measure.
 * @type {Record<string, (matrix: DenseMatrix, copyCount: number, options: JobOptions) => () => Promise<PCAModel>>}
 */
const FIT_FACTORIES = {
  stream: (matrix, copyCount, options) => () => PCA.fitStream(Array(copyCount).fill(matrix), options),
  flat: (matrix, copyCount, options) => createFit(repeatRows(matrix, copyCount), options),
  weights(matrix, copyCount, options) {
    const weights = new Float64Array(copyCount * matrix.rows).fill(1);
    return createFit(repeatRows(matrix, copyCount), { ...options, weights });
  },
  records(matrix, copyCount, options) {
    const columns = createColumnNames(matrix);
    const records = getRowViews(repeatRows(matrix, copyCount)).map((row) =>
      Object.fromEntries(columns.map((name, j) => [name, row[j]])),
    );
    return createFit(records, { ...options, columns });
  },
  'Arrow columns'(matrix, copyCount, options) {
    const rows = getRowViews(repeatRows(matrix, copyCount));
    const columns = createColumnNames(matrix).map((name, j) => [
      name,
      Float64Array.from(rows, (row) => row[j]),
    ]);
    return createFit(arrow.tableFromArrays(Object.fromEntries(columns)), options);
  },
  'Arrow list'(matrix, copyCount, options) {
    const { data, rows, cols } = repeatRows(matrix, copyCount);
    const child = arrow.makeData({ type: new arrow.Float64(), data });
    const type = new arrow.FixedSizeList(cols, new arrow.Field('item', child.type));
    return createFit(
      new arrow.Table({ x: arrow.makeVector(arrow.makeData({ type, length: rows, child })) }),
      options,
    );
  },
  sparse: (matrix, _, { sparseColumnCount, ...options }) =>
    createFit(unpackCsr(matrix, sparseColumnCount), options),
};

export const methods = {
  /** @param {{ job: Job, inputFormat: string, copyCount?: number, maxMemory?: number }} params */
  async measureFit({ job, inputFormat, copyCount = 1, maxMemory }) {
    configure({ maxMemory });
    const fit = FIT_FACTORIES[inputFormat](await loadMatrix(job.data), copyCount, job.options);
    await engineInfo();
    globalThis.gc?.();
    await sleep(GC_WAIT_MS);
    // RSS is sampled, because the process's own high-water mark would include building the input.
    const initialRss = process.memoryUsage.rss();
    let peakRss = initialRss;
    const sampleRss = () => (peakRss = Math.max(peakRss, process.memoryUsage.rss()));
    const timer = setInterval(sampleRss, RSS_SAMPLE_INTERVAL_MS);
    const start = performance.now();
    const model = await fit();
    const elapsedMs = performance.now() - start;
    clearInterval(timer);
    sampleRss();
    return {
      elapsedMs,
      variances: Array.from(model.explainedVariance),
      peakRss,
      addedBytes: peakRss - initialRss,
    };
  },
};
