// Streams, sparse matrices, and the scaling of time and memory with the row count.
import { checkAccuracy } from '../lib/accuracy.js';
import { timeFits } from '../lib/compare-fits.js';
import {
  agreesWithPython,
  compareWithPython,
  createComparisonColumns,
  getPythonRatios,
} from '../lib/compare-python.js';
import { waitForIdleThreads } from '../lib/compare-timings.js';
import { getExactEigenvalues } from '../lib/datasets.js';
import {
  formatError,
  formatMegabytes,
  formatNumber,
  formatShape,
  formatTiming,
  formatTimingRatio,
} from '../lib/format.js';
import { WORKLOAD_COLUMNS, createTable, formatWithMaxTarget, summarizeSpeedups } from '../lib/report.js';
import { createNodeRunner } from '../lib/runner.js';
import { median } from '../lib/statistics.js';
import { EMBEDDING_DECAY, defineDecayingDataset, definePcaWorkload } from '../lib/workloads.js';

/**
 * @import { Context } from '../lib/context.js'
 * @import { Job, Runner } from '../lib/protocol.js'
 * @import { Workload } from '../lib/workloads.js'
 * @typedef {typeof import('../adapters/large.js').methods} LargeFitMethods
 *
 * @typedef {object} ScalingOptions
 * @property {string} inputFormat A key of `FIT_FACTORIES` in adapters/large.js.
 * @property {number} [copyCount] The copies of the data set in the smaller fit.
 * @property {number} [smallFitMaxMemory]
 * @property {number} [peakRssTarget]
 */

const SPARSE_COLUMN_COUNT = 20_000;
const SPARSE_ROW_LENGTH = 200;
const SCALE_FACTOR = 10;

/** @type {(name: string, rows: number, decay: number) => Workload} */
const defineSparseWorkload = (name, rows, decay) => ({
  name,
  task: 'sparse',
  dataset: {
    kind: 'sparse',
    rows,
    cols: 2 * SPARSE_ROW_LENGTH,
    sparseColumnCount: SPARSE_COLUMN_COUNT,
    decay,
  },
  options: { nComponents: 50, sparseColumnCount: SPARSE_COLUMN_COUNT },
});

const TALL_DATASET = defineDecayingDataset(5000, 256);
const TABLE_DATASET = defineDecayingDataset(50_000, 40);

/** @type {(Workload & ScalingOptions)[]} */
const SCALING_WORKLOADS = [
  {
    ...definePcaWorkload('10 GB stream', TALL_DATASET, 10),
    inputFormat: 'stream',
    copyCount: 98,
    peakRssTarget: 3e8,
  },
  {
    ...definePcaWorkload('5 GB in memory', TALL_DATASET, 10),
    inputFormat: 'flat',
    copyCount: 49,
    smallFitMaxMemory: 2 ** 28,
  },
  { ...definePcaWorkload('wide stream', defineDecayingDataset(2000, 10_000), 10), inputFormat: 'stream' },
  { ...defineSparseWorkload('sparse rows', 10_000, 0.3), inputFormat: 'sparse' },
  ...['flat', 'weights', 'records', 'Arrow columns', 'Arrow list'].map((inputFormat) => ({
    ...definePcaWorkload(inputFormat, TABLE_DATASET, 10),
    inputFormat,
  })),
];

/**
 * @param {Context} context
 * @param {Parameters<LargeFitMethods['measureFit']>[0]} params
 */
async function measureFitInNewProcess(context, params) {
  /** @type {Runner<LargeFitMethods>} */
  const runner = createNodeRunner('adapters/large.js');
  await waitForIdleThreads(context);
  return runner.call('measureFit', params).finally(runner.close);
}

/** @param {Context} context */
async function measureStreams(context) {
  const batchRowCount = context.isSmoke ? 50 : 5000;
  const workloads = [
    definePcaWorkload('stream', defineDecayingDataset(200_000, 100), 10),
    definePcaWorkload('stream of embeddings', defineDecayingDataset(50_000, 384, EMBEDDING_DECAY), 50),
  ];
  const rows = await context.runWorkloads(workloads, async ({ data, options }) => {
    const job = { task: 'stream', data, options: { ...options, batchRowCount } };
    const { scree, python } = await timeFits(context, {
      scree: { runner: context.scree, job },
      python: { runner: context.python, job },
    });
    return { scree, python };
  });
  return createTable(rows, {
    title: `Streams, in batches of ${formatNumber(batchRowCount)} rows`,
    note: 'The fit alone. Milliseconds (largest relative error of a variance).',
    columns: {
      ...WORKLOAD_COLUMNS,
      scree: ({ scree }) => formatTiming(scree),
      IncrementalPCA: ({ python }) => formatTiming(python),
      Ratio: ({ python }) => formatTimingRatio(python),
    },
    summary: summarizeSpeedups('Against IncrementalPCA', getPythonRatios(rows), { min: 5 }),
    isAccurate: ({ scree }) => scree.isAccurate === true,
  });
}

/** @param {Context} context */
async function measureSparseFits(context) {
  const workloads = [
    defineSparseWorkload('sparse, decaying', 100_000, 0.3),
    defineSparseWorkload('sparse, flat', 100_000, 0),
  ];
  const rows = await context.runWorkloads(workloads, async (job) => {
    const { addedBytes } = await measureFitInNewProcess(context, { job, inputFormat: 'sparse' });
    // CSR takes 12 bytes for each stored entry, and 4 for each row.
    const inputBytes = job.data.rows * (12 * (job.data.cols / 2) + 4);
    return { memoryRatio: 1 + addedBytes / inputBytes, ...(await compareWithPython(context, job)) };
  });
  return createTable(rows, {
    title: 'Sparse rows: 100,000 × 20,000 at 1% density, 50 components',
    note: "Memory is the input plus the RSS that a fit adds, divided by the input. The difference is from ARPACK's variances.",
    columns: {
      Workload: ({ name }) => name,
      ...createComparisonColumns('scikit-learn'),
      Memory: ({ memoryRatio }) => formatWithMaxTarget(memoryRatio, 3),
    },
    summary: summarizeSpeedups('Against scikit-learn', getPythonRatios(rows), { min: 1 }),
    isAccurate: agreesWithPython,
  });
}

/**
 * Compares a fit of `SCALE_FACTOR` times the rows with a fit of the workload itself.
 * @param {Context} context
 * @param {Job} job
 * @param {Workload & ScalingOptions} workload
 */
async function compareRowCounts(context, job, workload) {
  const { dataset, inputFormat, smallFitMaxMemory } = workload;
  const copyCount = context.isSmoke ? 1 : (workload.copyCount ?? 1);
  const isSparse = inputFormat === 'sparse';
  const rowCount = SCALE_FACTOR * copyCount * dataset.rows;
  const largeInput = isSparse
    ? { job: await context.createJob({ ...workload, dataset: { ...dataset, rows: rowCount } }) }
    : { job, copyCount: SCALE_FACTOR * copyCount };
  const largeFits = [];
  const timeRatios = [];
  for (let round = 0; round < context.roundCount; round++) {
    const smallFit = await measureFitInNewProcess(context, {
      job,
      inputFormat,
      copyCount,
      maxMemory: smallFitMaxMemory,
    });
    const largeFit = await measureFitInNewProcess(context, { ...largeInput, inputFormat });
    largeFits.push(largeFit);
    timeRatios.push(largeFit.elapsedMs / smallFit.elapsedMs);
  }
  // Repeating the rows changes the variances only through the divisor n − 1.
  const varianceFactor = (SCALE_FACTOR * copyCount * (dataset.rows - 1)) / (rowCount - 1);
  const expected = isSparse
    ? undefined
    : (await getExactEigenvalues(context.python, job)).map((variance) => variance * varianceFactor);
  return {
    shape: { rows: rowCount, cols: dataset.sparseColumnCount ?? dataset.cols },
    elapsedMs: median(largeFits.map((fit) => fit.elapsedMs)),
    timeRatio: median(timeRatios),
    peakRss: Math.max(...largeFits.map((fit) => fit.peakRss)),
    addedBytes: Math.max(...largeFits.map((fit) => fit.addedBytes)),
    accuracy: expected && checkAccuracy('pca', largeFits[0].variances, expected),
  };
}

/** @param {Context} context */
async function measureScaling(context) {
  const rows = await context.runWorkloads(SCALING_WORKLOADS, (job, workload) =>
    compareRowCounts(context, job, workload),
  );
  return createTable(rows, {
    title: 'Ten times the rows',
    note:
      'The first fit of a new process, against one with a tenth of the rows. ' +
      'The smaller fit of the 5 GB case has a low maxMemory, so that it is also computed in row blocks.',
    columns: {
      Input: ({ name }) => name,
      Shape: ({ shape }) => formatShape(shape),
      ms: ({ elapsedMs }) => formatNumber(elapsedMs),
      'Against a tenth': ({ timeRatio }) => formatWithMaxTarget(timeRatio, 12),
      'Peak RSS': ({ peakRss, peakRssTarget }) =>
        peakRssTarget
          ? formatWithMaxTarget(peakRss, peakRssTarget, formatMegabytes)
          : formatMegabytes(peakRss),
      'Added by the fit': ({ addedBytes }) => formatMegabytes(addedBytes),
      Error: ({ accuracy }) => (accuracy ? formatError(accuracy.error) : ''),
    },
    isAccurate: ({ accuracy }) => accuracy?.isAccurate ?? true,
  });
}

/** @type {import('../lib/context.js').Suite} */
export default async (context) => [
  await measureStreams(context),
  await measureSparseFits(context),
  await measureScaling(context),
];
