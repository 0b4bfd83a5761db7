import { compareFits, getSpeedups } from '../lib/compare-fits.js';
import { summarizeSpeedups } from '../lib/report.js';
import { defineDecayingDataset, defineRbfWorkload } from '../lib/workloads.js';

const LARGE_WORKLOADS = [
  defineRbfWorkload('RBF 5,000, 5', defineDecayingDataset(5000, 20), { nComponents: 5 }),
  defineRbfWorkload('RBF 5,000, 20', defineDecayingDataset(5000, 20), { nComponents: 20 }),
  defineRbfWorkload('RBF 10,000, 5', defineDecayingDataset(10_000, 64), { nComponents: 5 }),
];
const WORKLOADS = [
  defineRbfWorkload('RBF circles', { kind: 'circles', rows: 500, cols: 2 }, { nComponents: 2, gamma: 10 }),
  ...LARGE_WORKLOADS,
  defineRbfWorkload('RBF 2,000, all', defineDecayingDataset(2000, 20)),
];

/** @type {(rows: import('../lib/compare-fits.js').FitRow[], runtimeName: string) => string[]} */
function summarizeFits(rows, runtimeName) {
  const largeRows = rows.filter((row) => LARGE_WORKLOADS.some(({ name }) => name === row.name));
  const otherRows = rows.filter((row) => !largeRows.includes(row));
  const defaultSpeedups = getSpeedups(rows, runtimeName, 'default');
  const largeSpeedups = getSpeedups(largeRows, runtimeName, 'fastest');
  const otherSpeedups = getSpeedups(otherRows, runtimeName, 'fastest');
  return [
    ...summarizeSpeedups('Against scikit-learn, default', defaultSpeedups, { mean: 2, min: 0.5 }),
    ...summarizeSpeedups('Against its fastest, large with few components', largeSpeedups, { min: 2 }),
    ...summarizeSpeedups('Against its fastest, the others', otherSpeedups, { min: 0.5 }),
  ];
}

/** @type {import('../lib/context.js').Suite} */
export default (context) =>
  // None of the JavaScript peers implements Kernel PCA.
  compareFits({ ...context, jsPeers: [] }, { title: 'Kernel PCA', workloads: WORKLOADS, summarizeFits });
