import {
  agreesWithPython,
  compareWithPython,
  createComparisonColumns,
  getPythonRatios,
} from '../lib/compare-python.js';
import { formatNumber } from '../lib/format.js';
import { createTable, summarizeSpeedups } from '../lib/report.js';
import { defineDecayingDataset } from '../lib/workloads.js';

const MODELS = [
  { cols: 50, nComponents: 5 },
  { cols: 384, nComponents: 50 },
];
/** `gemmCount` is the number of rows × columns × components products in a call. */
const METHODS = /** @type {const} */ ([
  { method: 'transform', gemmCount: 1 },
  { method: 'inverseTransform', gemmCount: 1 },
  { method: 'reconstructionError', gemmCount: 2 },
]);
const ROW_COUNTS = [1, 100, 10_000, 100_000];
const TRAINING_ROW_COUNT = 2000;

const WORKLOADS = MODELS.flatMap(({ cols, nComponents }) =>
  METHODS.flatMap(({ method, gemmCount }) =>
    ROW_COUNTS.map((rowCount) => ({
      name: `${method} ${cols}→${nComponents}, ${formatNumber(rowCount)} ${rowCount === 1 ? 'row' : 'rows'}`,
      task: 'apply',
      dataset: defineDecayingDataset(Math.max(rowCount, TRAINING_ROW_COUNT), cols),
      options: { method, rowCount, trainingRowCount: TRAINING_ROW_COUNT, nComponents },
      flopCount: 2 * gemmCount * rowCount * cols * nComponents,
    })),
  ),
);

/** @type {import('../lib/context.js').Suite} */
export default async (context) => {
  const rows = await context.runWorkloads(WORKLOADS, (job) => compareWithPython(context, job));
  return [
    createTable(rows, {
      title: 'Applying a model',
      note:
        'The difference is between the sums of squares of the results. scikit-learn has no ' +
        '`reconstructionError`, so it transforms, inverts and subtracts. The target applies to memory-bound ' +
        'calls. For compute-bound calls it is 70% of the peak throughput.',
      columns: {
        Call: ({ name }) => name,
        ...createComparisonColumns('scikit-learn'),
        'scree, GFLOP/s': ({ flopCount, scree }) => formatNumber(flopCount / scree.medianMs / 1e6),
      },
      summary: summarizeSpeedups('Against scikit-learn', getPythonRatios(rows), { min: 1 }),
      isAccurate: agreesWithPython,
    }),
  ];
};
