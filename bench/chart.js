// Draws the saved results as a bar chart of scree's speedup over scikit-learn, on a logarithmic axis.
import { writeFileSync } from 'node:fs';
import { formatRatio, formatShape } from './lib/format.js';
import { readResults } from './lib/results.js';

/** @typedef {{ title: string, rows: import('./lib/compare-fits.js').FitRow[] }} FitTable */

const SUPPORTED_SUITES = ['pca', 'kernel', 'flat', 'shapes'];
const TITLE = 'Speed of scree against native scikit-learn with default options: right of 1× scree is faster';
const WIDTH = 760;
const PLOT_AREA = { left: 370, right: 700, top: 76 };
const ROW_HEIGHT = 22;
// The chart has its own background, so that it is readable when the page's theme differs from the system's.
const STYLE = `
  svg { --background: #fff; --text: #1f2328; --muted: #59636e; --grid: #d8dee4; --faster: #0969da; --slower: #bc4c00 }
  @media (prefers-color-scheme: dark) {
    svg { --background: #0d1117; --text: #e6edf3; --muted: #9198a1; --grid: #30363d; --faster: #4493f8; --slower: #f0883e }
  }
  text { font: 12px system-ui, sans-serif; fill: var(--text); dominant-baseline: central }
  .background { fill: var(--background) } .muted { fill: var(--muted) } .heading { font-weight: 600 }
  .grid { stroke: var(--grid) } .baseline { stroke: var(--text) } .faster { fill: var(--faster) } .slower { fill: var(--slower) }
`;

/** @type {(x: number, y: number, content: string, className?: string, anchor?: string) => string} */
const renderText = (x, y, content, className = '', anchor = 'start') =>
  `<text x="${x}" y="${y}" class="${className}" text-anchor="${anchor}">` +
  `${content.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`;

/**
 * @param {FitTable[]} tables
 * @param {string} caption
 */
function renderChart(tables, caption) {
  const exponents = tables.flatMap(({ rows }) => rows.map(({ timings }) => Math.log2(timings.default.ratio)));
  const minExponent = Math.floor(Math.min(-1, ...exponents));
  const maxExponent = Math.ceil(Math.max(1, ...exponents));
  const pixelsPerDoubling = (PLOT_AREA.right - PLOT_AREA.left) / (maxExponent - minExponent);
  /** @param {number} ratio */
  const getX = (ratio) => Math.round(PLOT_AREA.left + (Math.log2(ratio) - minExponent) * pixelsPerDoubling);

  const marks = [];
  let y = PLOT_AREA.top;
  for (const { title, rows } of tables) {
    marks.push(renderText(16, y, title, 'heading'));
    for (const { name, dataset, options, timings } of rows) {
      y += ROW_HEIGHT;
      const { ratio } = timings.default;
      const left = getX(Math.min(ratio, 1));
      const right = getX(Math.max(ratio, 1));
      const isFaster = ratio >= 1;
      marks.push(
        renderText(16, y, name),
        renderText(
          PLOT_AREA.left - 56,
          y,
          `${formatShape(dataset)} → ${options.nComponents ?? 'all'}`,
          'muted',
          'end',
        ),
        `<rect x="${left}" y="${y - 6}" width="${right - left}" height="12" class="${isFaster ? 'faster' : 'slower'}"/>`,
        renderText(isFaster ? right + 5 : left - 5, y, formatRatio(ratio), '', isFaster ? 'start' : 'end'),
      );
    }
    y += 1.5 * ROW_HEIGHT;
  }

  const bottom = y - ROW_HEIGHT;
  const ticks = Array.from(
    { length: maxExponent - minExponent + 1 },
    (_, index) => 2 ** (minExponent + index),
  );
  const axis = ticks.flatMap((ratio) => [
    `<path d="M${getX(ratio)} ${PLOT_AREA.top + 8}V${bottom}" class="${ratio === 1 ? 'baseline' : 'grid'}"/>`,
    renderText(getX(ratio), bottom + 12, formatRatio(ratio), 'muted', 'middle'),
  ]);
  const height = bottom + 32;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${TITLE}</title>`,
    `<style>${STYLE}</style>`,
    `<rect width="${WIDTH}" height="${height}" rx="6" class="background"/>`,
    renderText(16, 22, TITLE, 'heading'),
    renderText(16, 42, caption, 'muted'),
    ...axis,
    ...marks,
    '</svg>\n',
  ].join('\n');
}

const [outputPath, ...requestedSuites] = process.argv.slice(2);
const suiteNames = requestedSuites.length ? requestedSuites : ['pca', 'kernel'];
const savedResults = readResults();
const results = suiteNames.flatMap((name) => (SUPPORTED_SUITES.includes(name) && savedResults[name]) || []);
if (!outputPath || results.length < suiteNames.length) {
  console.error(
    `Usage: node bench/chart.js <file.svg> [${SUPPORTED_SUITES.join('|')}…] (default: pca kernel)`,
  );
  console.error('Run each suite with bench/run.js first.');
  process.exit(2);
}
const tables = results.map((result) => /** @type {FitTable} */ (result.tables[0]));
writeFileSync(outputPath, renderChart(tables, results[0].environment.slice(0, 2).join('; ')));
