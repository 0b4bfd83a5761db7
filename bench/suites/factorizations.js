import {
  agreesWithPython,
  compareWithPython,
  createComparisonColumns,
  getPythonRatios,
} from '../lib/compare-python.js';
import { formatNumber } from '../lib/format.js';
import { createTable, summarizeSpeedups } from '../lib/report.js';

const FACTORIZATIONS = /** @type {const} */ ([
  { task: 'svd', kind: 'noise' },
  { task: 'eigh', kind: 'symmetric' },
]);

const WORKLOADS = FACTORIZATIONS.flatMap(({ task, kind }) =>
  [200, 1000, 2000].map((size) => ({
    name: `${task} ${formatNumber(size)}`,
    task,
    dataset: { kind, rows: size, cols: size },
    options: {},
  })),
);

/** @type {import('../lib/context.js').Suite} */
export default async (context) => {
  const rows = await context.runWorkloads(WORKLOADS, (job) => compareWithPython(context, job));
  return [
    createTable(rows, {
      title: 'Factorizations, with vectors',
      note: 'Square Gaussian matrices. The difference is the largest relative difference between the two spectra.',
      columns: { Call: ({ name }) => name, ...createComparisonColumns('NumPy') },
      summary: summarizeSpeedups('Against NumPy', getPythonRatios(rows), { min: 0.5 }),
      isAccurate: agreesWithPython,
    }),
  ];
};
