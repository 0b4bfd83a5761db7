import { formatRatio, formatShape } from './format.js';
import { geometricMean } from './statistics.js';

/**
 * @typedef {object} Table
 * @property {string} title
 * @property {unknown[]} rows The raw measurements.
 * @property {string} markdown
 * @property {string[]} inaccurateCases The cases in which scree's result is wrong. Any of them fails the run.
 */

/**
 * @template Row
 * @typedef {Record<string, (row: Row) => string>} Columns The formatter of each column, by its header.
 */

/** @type {Columns<import('./workloads.js').Workload>} */
export const WORKLOAD_COLUMNS = {
  Workload: ({ name }) => name,
  Shape: ({ dataset }) => formatShape(dataset),
  k: ({ options }) => String(options.nComponents ?? 'all'),
};

/** @type {(target: string, isMet: boolean) => string} */
const formatTarget = (target, isMet) => ` (target ${target}: ${isMet ? 'met' : '**missed**'})`;

/** @type {(ratio: number, min?: number) => string} */
const formatWithMinTarget = (ratio, min) =>
  formatRatio(ratio) + (min ? formatTarget(`≥ ${formatRatio(min)}`, ratio >= min) : '');

/** @type {(value: number, max: number, formatValue?: (value: number) => string) => string} */
export const formatWithMaxTarget = (value, max, formatValue = formatRatio) =>
  formatValue(value) + formatTarget(`≤ ${formatValue(max)}`, value <= max);

/**
 * @param {string} label
 * @param {number[]} ratios Higher is better.
 * @param {{ mean?: number, min?: number }} targets
 * @returns {string[]} One line, or none if `ratios` is empty.
 */
export function summarizeSpeedups(label, ratios, targets) {
  if (!ratios.length) return [];
  const mean = formatWithMinTarget(geometricMean(ratios), targets.mean);
  return [
    `${label}: geometric mean ${mean}, minimum ${formatWithMinTarget(Math.min(...ratios), targets.min)}`,
  ];
}

/**
 * @param {string} label
 * @param {number[]} ratios Lower is better.
 * @param {number} maxTarget
 * @returns {string[]} One line, or none if `ratios` is empty.
 */
export function summarizeSlowdowns(label, ratios, maxTarget) {
  if (!ratios.length) return [];
  const mean = formatRatio(geometricMean(ratios));
  return [`${label}: geometric mean ${mean}, maximum ${formatWithMaxTarget(Math.max(...ratios), maxTarget)}`];
}

/** @param {string[]} lines */
export const formatList = (lines) => lines.map((line) => `- ${line}`).join('\n');

/**
 * @template {{ name: string }} Row
 * @param {Row[]} rows
 * @param {object} layout
 * @param {string} layout.title
 * @param {string} [layout.note]
 * @param {Columns<NoInfer<Row>>} layout.columns
 * @param {string[]} [layout.summary]
 * @param {(row: NoInfer<Row>) => boolean} [layout.isAccurate]
 * @returns {Table}
 */
export function createTable(rows, { title, note, columns, summary = [], isAccurate }) {
  const inaccurateCases = isAccurate ? rows.filter((row) => !isAccurate(row)).map(({ name }) => name) : [];
  const accuracySummary = isAccurate
    ? [`Results outside the error bound: ${inaccurateCases.join('; ') || 'none'}`]
    : [];
  const headers = Object.keys(columns);
  const body = rows.map((row) => Object.values(columns).map((formatCell) => formatCell(row)));
  const lines = [headers, headers.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`);
  const blocks = [`## ${title}`, note, lines.join('\n'), formatList([...summary, ...accuracySummary])];
  return { title, rows, markdown: `${blocks.filter(Boolean).join('\n\n')}\n`, inaccurateCases };
}
