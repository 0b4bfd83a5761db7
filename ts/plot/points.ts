// The marks of a scatter plot with one point for each row.
import * as Plot from '@observablehq/plot';
import { shuffleInPlace } from 'simple-statistics';
import { formatNumber } from '../analysis/summary.js';
import { ScreeError } from '../core/errors.js';
import { BOOLEAN, isList, type Rules } from '../core/options.js';
import { createRandomGenerator } from '../core/random.js';
import { createIndexRange } from '../core/vectors.js';
import {
  BLUE,
  CHART_RULES,
  type ChartOptions,
  type LegendEntry,
  SVG_NAMESPACE,
  truncateText,
} from './chart.js';
import { assignColors, type Group } from './colors.js';

/** The options of the charts that draw a point for each row. */
export interface PointOptions extends ChartOptions {
  /** The values to color by: one for each row of the input, including dropped rows. */
  groups?: ArrayLike<Group> | undefined;
  /** Whether to show a tooltip for the row under the pointer. The default is `true` in a browser. */
  tips?: boolean | undefined;
}

export const POINT_RULES: Rules<PointOptions> = {
  ...CHART_RULES,
  groups: { expected: 'an array', accepts: isList },
  tips: BOOLEAN,
};

export interface Points {
  readonly x: Float64Array;
  readonly y: Float64Array;
  colors: string[];
  legend: LegendEntry[];
  readonly tooltipMark: Plot.Markish;
}

/** Beyond this many points, a DOM element for each makes a page slow. */
const MAX_CIRCLE_COUNT = 3000;
/** The distance in pixels below which points would hide one another. */
const CELL_SIZE = 2;

/** It keeps `x` and `y`, and copies `keptRows` and `groups`. `axisNames` label the coordinates in a tooltip. */
export function createPoints(
  x: Float64Array,
  y: Float64Array,
  axisNames: string[],
  keptRows: Uint32Array | undefined,
  { groups, tips = globalThis.document !== undefined }: PointOptions,
): Points {
  const inputRows = keptRows?.slice() ?? createIndexRange(x.length);
  const minRowCount = (inputRows.at(-1) ?? -1) + 1;
  // The input's row count is unknown if its last rows were dropped, but a shorter list is one that was filtered.
  if (groups && (keptRows ? groups.length < minRowCount : groups.length !== minRowCount)) {
    const rows = keptRows ? `at least ${minRowCount} rows, dropped ones included` : `${minRowCount} rows`;
    throw new ScreeError(
      'INVALID_OPTION',
      `The option groups has ${groups.length} entries, but there are ${rows}.`,
    );
  }
  const pointGroups = groups && Array.from(inputRows, (row) => groups[row]);
  const formatTooltip = (index: number): string =>
    [
      `Row ${inputRows[index]}${pointGroups ? `: ${truncateText(String(pointGroups[index] ?? 'missing'), 160)}` : ''}`,
      ...[x, y].map((values, axis) => `${axisNames[axis]} ${formatNumber(values[index])}`),
    ].join('\n');
  return {
    x,
    y,
    ...(pointGroups ? assignColors(pointGroups) : { colors: Array(x.length).fill(BLUE), legend: [] }),
    // With the index as the title, only the tooltip that is shown gets formatted.
    tooltipMark: tips
      ? Plot.tip(
          x,
          Plot.pointer({ x, y, title: (_, index) => index, format: { title: formatTooltip }, fontSize: 12 }),
        )
      : null,
  };
}

/** Renders one path for each color, with a dot in each grid cell that holds a point. */
function createPathRenderer(colors: string[]): Plot.RenderFunction {
  return (indices, _, { x, y }, { width }, { document }) => {
    const occupiedCells = new Set<number>();
    const dotsByColor = new Map<string, string>();
    // In a shuffled order, no group covers another by coming first.
    for (const i of shuffleInPlace(Array.from(indices), createRandomGenerator(0))) {
      const cell = Math.round(y![i] / CELL_SIZE) * width + Math.round(x![i] / CELL_SIZE);
      if (occupiedCells.has(cell)) continue;
      occupiedCells.add(cell);
      dotsByColor.set(
        colors[i],
        `${dotsByColor.get(colors[i]) ?? ''}M${x![i].toFixed(1)} ${y![i].toFixed(1)}h0`,
      );
    }
    const createElement = (tagName: string, attributes: Record<string, string>): SVGElement => {
      const element = document.createElementNS(SVG_NAMESPACE, tagName);
      for (const name in attributes) element.setAttribute(name, attributes[name]);
      return element;
    };
    const group = createElement('g', {
      'aria-label': 'rows',
      'stroke-width': '2.4',
      'stroke-linecap': 'round',
    });
    // On their own compositing layer, the dots are not repainted when a tooltip moves over them.
    group.style.setProperty('will-change', 'transform');
    for (const [stroke, d] of dotsByColor) group.append(createElement('path', { stroke, d }));
    return group;
  };
}

export function createDotMark({ x, y, colors }: Points): Plot.Markish {
  if (x.length > MAX_CIRCLE_COUNT) return Plot.dot(x, { x, y, render: createPathRenderer(colors) });
  const mark = Plot.dot(x, {
    x,
    y,
    fill: { value: colors, scale: null },
    r: x.length > 500 ? 2 : 3,
    fillOpacity: 0.8,
  });
  return Object.assign(mark, { ariaLabel: 'rows' });
}
