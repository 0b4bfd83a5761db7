// The options, layout and legend of every chart. A chart is one SVG element that inherits its page's text color.
import * as Plot from '@observablehq/plot';
import { captureOptions, checkOptions, checkValue, integerInRange, type Rules } from '../core/options.js';
import { importModule } from '../core/runtime-errors.js';

/** The options of every chart. */
export interface ChartOptions {
  /** The width in pixels. The default is 640. */
  width?: number | undefined;
  /** The height in pixels. The default depends on the chart. */
  height?: number | undefined;
}

export const CHART_RULES: Rules<ChartOptions> = {
  width: integerInRange(240, 8000),
  height: integerInRange(160, 8000),
};

export const BLUE = '#4269d0';
export const ORANGE = '#d9820b';
export const RED = '#e5533d';
export const GRAY = '#9498a0';
export const DEFAULT_WIDTH = 640;
export const LINE_HEIGHT = 16;
const FONT_SIZE = 12;
const SWATCH_WIDTH = 14;
const LEGEND_SPACING = 14;
export const SVG_NAMESPACE = 'http://www.w3.org/2000/svg';

/** Each label is centered along its axis, which leaves the top margin to the legend. */
export const AXIS = { labelAnchor: 'center', labelArrow: false, tickFormat: formatTick } as const;
export const X_AXIS = { ...AXIS, labelOffset: 38 } as const;

export interface LegendEntry {
  readonly label: string;
  readonly color: string;
}

/** The size and margins in pixels, and the marks of the legend. */
export interface Layout extends Record<
  'width' | 'height' | `margin${'Top' | 'Right' | 'Bottom' | 'Left'}`,
  number
> {
  readonly marks: Plot.Markish[];
}

/** Returns a validated copy of `options`, which later changes by the caller do not affect. */
export function readOptions<Options extends object>(options: Options, rules: Rules<Options>): Options {
  const copy = captureOptions(options, rules);
  checkOptions(copy, rules);
  return copy;
}

export function checkComponentIndices(components: readonly number[], componentCount: number): void {
  for (const index of components)
    checkValue('Each of the option components', index, integerInRange(0, componentCount - 1));
}

/** Overestimates, since there may be no browser to measure with. CJK characters are a full em wide. */
export function estimateTextWidth(text: string): number {
  return [...text].reduce((width, character) => width + (character > '\u2e7f' ? 1 : 0.6) * FONT_SIZE, 0);
}

/** Returns `text` on one line, with an ellipsis if it is wider than `maxWidth` pixels. */
export function truncateText(text: string, maxWidth: number): string {
  const line = text.slice(0, maxWidth).replaceAll(/[\s\p{Cc}]+/gu, ' ');
  if (estimateTextWidth(line) <= maxWidth) return line;
  const characters = [...line];
  while (characters.length > 0 && estimateTextWidth(`${characters.join('')}…`) > maxWidth) characters.pop();
  return `${characters.join('')}…`;
}

/** The label is short at any magnitude, so that it fits the margin. */
export function formatTick(value: number): string {
  const rounded = Number(value.toPrecision(6));
  const isFixedPoint = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e5);
  return (isFixedPoint ? String(rounded) : rounded.toExponential()).replace('e+', 'e').replaceAll('-', '−');
}

/** Plot's own legends are HTML, so `legend` is drawn in the top margin. `aspectRatio` gives the default height. */
export function createLayout(
  { width = DEFAULT_WIDTH, height }: ChartOptions,
  legend: readonly LegendEntry[],
  aspectRatio: number,
  marginLeft = 64,
): Layout {
  let nextLeft = 0;
  let line = 0;
  const items = legend.map(({ label, color }) => {
    const text = truncateText(label, Math.min(180, width - 2 * SWATCH_WIDTH));
    const textWidth = estimateTextWidth(text);
    if (nextLeft > 0 && nextLeft + SWATCH_WIDTH + textWidth > width) {
      nextLeft = 0;
      line++;
    }
    const left = nextLeft;
    nextLeft += SWATCH_WIDTH + textWidth + LEGEND_SPACING;
    return { text, color, left, top: (line + 0.5) * LINE_HEIGHT };
  });
  const legendHeight = legend.length > 0 ? (line + 1) * LINE_HEIGHT + 4 : 0;
  const marginTop = legendHeight + 20;
  const marks = items.flatMap(({ text, color, left, top }) => {
    const anchor = { frameAnchor: 'top-left', dy: top - marginTop } as const;
    return [
      Plot.dot([0], { ...anchor, dx: left + 5 - marginLeft, r: 4.5, fill: color, ariaHidden: 'true' }),
      Plot.text([text], { ...anchor, dx: left + SWATCH_WIDTH - marginLeft, lineAnchor: 'middle' }),
    ];
  });
  height ??= Math.round(Math.max(240, aspectRatio * width)) + legendHeight;
  return {
    width,
    height: Math.max(height, marginTop + 100),
    marginTop,
    marginRight: 16,
    marginBottom: 44,
    marginLeft,
    marks,
  };
}

export async function getDocument(): Promise<Document> {
  return (
    globalThis.document ??
    (await importModule('the server-side DOM', () => import('./server-document.js'))).serverDocument
  );
}

/** Plot reads the marks' data after an `await`, so they must not refer to the caller's arrays. */
export async function renderChart(
  layout: Layout,
  marks: Plot.Markish[],
  options: Plot.PlotOptions,
): Promise<SVGSVGElement> {
  const document = await getDocument();
  const svg = Plot.plot({
    ...layout,
    ...options,
    marks: [...marks, ...layout.marks],
    document,
  }) as SVGSVGElement;
  svg.setAttribute('role', 'img');
  svg.setAttribute('font-size', String(FONT_SIZE));
  svg.setAttribute('style', '--plot-background: Canvas');
  // Without the namespace, `outerHTML` is not a valid SVG file.
  svg.setAttributeNS('http://www.w3.org/2000/xmlns/', 'xmlns', SVG_NAMESPACE);
  return svg;
}
