// Prints how often the control limits flag new rows, as a multiple of alpha, over a grid of normal populations.
//   node bench/false-alarms.js [--effort 1] [--smoke]
// --effort multiplies the numbers of training sets and new rows. --smoke runs three small settings, briefly.
import { parseArgs } from 'node:util';
import { configure } from 'scree';
import { measureFalseAlarms } from '../test/support/false-alarms.js';

/** @typedef {import('../test/support/false-alarms.js').Setting} Setting */

const ALPHAS = [0.05, 0.01, 0.001];

/** @type {Setting[]} */
// prettier-ignore
const GRID = [
  { rows: 12, columns: 5, population: 'flat', nComponents: 3 },
  { rows: 12, columns: 5, population: 'flat', nComponents: 'all', scale: true },
  { rows: 12, columns: 5, population: 'flat', nComponents: 1, center: false },
  { rows: 12, columns: 20, population: 'spiked', nComponents: 3, scale: true },
  { rows: 12, columns: 30, population: 'AR(1)', nComponents: 2 },
  { rows: 12, columns: 100, population: 'flat', nComponents: 1, scale: true },
  { rows: 12, columns: 100, population: 'decaying', nComponents: 7 },
  { rows: 12, columns: 1000, population: 'flat', nComponents: 3 },
  { rows: 20, columns: 20, population: 'decaying', nComponents: 8, scale: true },
  { rows: 20, columns: 20, population: 'flat', nComponents: 3, weighted: true },
  { rows: 20, columns: 60, population: 'AR(1)', nComponents: 3, scale: 'robust' },
  { rows: 20, columns: 100, population: 'isotropic', nComponents: 1 },
  { rows: 25, columns: 100, population: 'isotropic', nComponents: 1, scale: true },
  { rows: 30, columns: 100, population: 'flat', nComponents: 1 },
  { rows: 40, columns: 30, population: 'heteroscedastic', nComponents: 0.9 },
  { rows: 40, columns: 30, population: 'blocks', nComponents: 4, scale: true },
  { rows: 50, columns: 20, population: 'flat', nComponents: 18 },
  { rows: 50, columns: 100, population: 'flat', nComponents: 3, missing: 'impute' },
  { rows: 50, columns: 1000, population: 'flat', nComponents: 3, scale: true, weighted: true },
  { rows: 60, columns: 40, population: 'AR(1)', nComponents: 0.7, scale: true, weighted: true },
  { rows: 100, columns: 20, population: 'independent', nComponents: 5, center: false, mean: 1 },
  { rows: 100, columns: 384, population: 'flat', nComponents: 0.95 },
  { rows: 100, columns: 384, population: 'decaying', nComponents: 60, scale: true },
  { rows: 100, columns: 384, population: 'flat', nComponents: 0.95, scale: true, weighted: true },
  { rows: 150, columns: 15, population: 'blocks', nComponents: 2, missing: 'drop' },
  { rows: 150, columns: 30, population: 'heteroscedastic', nComponents: 3, missing: 'impute', missingFraction: 0.2 },
  { rows: 200, columns: 20, population: 'spiked', nComponents: 3, weighted: true },
  { rows: 200, columns: 20, population: 'decaying', nComponents: 3, missing: 'drop' },
  { rows: 200, columns: 20, population: 'flat', nComponents: 8, missing: 'impute', completeNewRows: true },
  { rows: 200, columns: 100, population: 'spiked', nComponents: 3, scale: true, missing: 'impute' },
  { rows: 300, columns: 1000, population: 'AR(1)', nComponents: 5 },
  { rows: 500, columns: 5, population: 'decaying', nComponents: 1, scale: true },
  { rows: 500, columns: 20, population: 'flat', nComponents: 6 },
  { rows: 1000, columns: 400, population: 'blocks', nComponents: 10 },
  { rows: 2000, columns: 100, population: 'AR(1)', nComponents: 10, sampleRows: 200 },
  { rows: 2000, columns: 100, population: 'spiked', nComponents: 3, sampleRows: 50 },
  { rows: 2000, columns: 1000, population: 'decaying', nComponents: 10, scale: true, weighted: true },
  { rows: 20_000, columns: 5, population: 'flat', nComponents: 3 },
  { rows: 20_000, columns: 100, population: 'spiked', nComponents: 3, scale: true },
  { rows: 20_000, columns: 1000, population: 'flat', nComponents: 10 },
];

/** @param {Setting} setting */
function formatOptions({
  scale,
  center,
  weighted,
  missing,
  missingFraction = 0.05,
  completeNewRows,
  sampleRows,
}) {
  const labels = [
    scale && (scale === 'robust' ? 'robustly scaled' : 'scaled'),
    center === false && 'uncentered',
    weighted && 'weighted',
    missing && `${missing} ${100 * missingFraction}%`,
    completeNewRows && 'complete new rows',
    sampleRows && `sample of ${sampleRows}`,
  ];
  return labels.filter(Boolean).join(', ');
}

const { values: flags } = parseArgs({
  options: { effort: { type: 'string', default: '1' }, smoke: { type: 'boolean' } },
});
const effort = flags.smoke ? 0.002 : Number(flags.effort);

// Most of these jobs are shorter than a message to a worker.
configure({ worker: false, threads: 1 });
console.log('| Rows × columns | Population | `nComponents` | Options | T² | Q |');
console.log('| --- | --- | --- | --- | --- | --- |');
for (const setting of flags.smoke ? GRID.slice(0, 3) : GRID) {
  const { rows, columns, population, nComponents, sampleRows = rows } = setting;
  // The rate varies more between small training sets, so those need more repetitions.
  const trainingSetCount = Math.max(2, Math.round((effort * 4800) / sampleRows));
  const newRowCount = Math.ceil((effort * (columns > 200 ? 5e4 : 2e5)) / trainingSetCount);
  const rates = await measureFalseAlarms(setting, { alphas: ALPHAS, trainingSetCount, newRowCount });
  /** @param {'t2' | 'q'} name */
  const formatRates = (name) =>
    rates.map((rate) => (Number.isNaN(rate[name]) ? 'error' : rate[name].toFixed(1))).join(', ');
  const cells = [
    `${rows.toLocaleString('en')} × ${columns.toLocaleString('en')}`,
    population,
    nComponents,
    formatOptions(setting),
    formatRates('t2'),
    nComponents === 'all' ? 'none' : formatRates('q'),
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
