// The score plot and the biplot.
import * as Plot from '@observablehq/plot';
import { loadings } from '../analysis/loadings.js';
import { formatPercent, getFeatureName } from '../analysis/summary.js';
import { formatValue, ScreeError } from '../core/errors.js';
import { type DenseMatrix, getElement, type Kept } from '../core/matrix.js';
import { arrayOf, integerInRange, isObject } from '../core/options.js';
import { createIndexRange } from '../core/vectors.js';
import type { PCAModel } from '../pca/model.js';
import {
  AXIS,
  checkComponentIndices,
  createLayout,
  type Layout,
  readOptions,
  renderChart,
  truncateText,
  X_AXIS,
} from './chart.js';
import { layOutLabels, type Position } from './labels.js';
import { selectTopFeatures } from './loadings.js';
import { createDotMark, createPoints, POINT_RULES, type PointOptions, type Points } from './points.js';
import { copyVarianceRatios, type PlottableModel } from './scree.js';

/** The options of {@link scorePlot} and {@link biplot}. */
export interface ScorePlotOptions extends PointOptions {
  /** The indices of the two components to show, from 0. The default is `[0, 1]`. */
  components?: readonly [number, number] | undefined;
}

const SCORE_PLOT_RULES = {
  ...POINT_RULES,
  components: {
    expected: 'two indices of components',
    accepts: (value: unknown) =>
      arrayOf(integerInRange(0)).accepts(value) && (value as unknown[]).length === 2,
  },
};
const MAX_ARROW_COUNT = 8;
/** A narrow chart has no space for more labels. */
const MAX_NARROW_ARROW_COUNT = 5;

type Extent = [min: number, max: number];

/** A copy of all that a chart uses of the scores and the options. */
interface Scatter {
  readonly layout: Layout;
  readonly points: Points;
  /** One index for a model of one component, and otherwise two. */
  readonly components: number[];
  /** The labels and the extents of the x and y axes. */
  readonly labels: string[];
  readonly extents: Extent[];
}

/** Returns the extent of `values` and 0. */
function computeExtent(values: Iterable<number>): Extent {
  let min = 0;
  let max = 0;
  for (const value of values) {
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return [min, max];
}

function createScatter(
  model: PlottableModel,
  scores: DenseMatrix & Kept,
  options: ScorePlotOptions,
): Scatter {
  options = readOptions(options, SCORE_PLOT_RULES);
  const ratios = copyVarianceRatios(model);
  if (!isObject(scores) || scores.cols !== model.nComponents) {
    const actual = isObject(scores) && 'cols' in scores ? `${scores.cols} columns` : formatValue(scores);
    throw new ScreeError(
      'SHAPE_MISMATCH',
      `The model's scores were expected, with ${model.nComponents} columns, got ${actual}.`,
    );
  }
  const { rows, cols, keptRows } = scores;
  const components = Array.from(options.components ?? [0, 1].slice(0, cols));
  checkComponentIndices(components, cols);
  const [x, y = Float64Array.from(keptRows ?? createIndexRange(rows))] = components.map((k) =>
    new Float64Array(rows).map((_, row) => getElement(scores, row, k)),
  );
  const names = components.map((k) => `PC${k + 1}`);
  const labels = components.map(
    (k, axis) => names[axis] + (k < ratios.length ? ` (${formatPercent(ratios[k])})` : ''),
  );
  if (components.length === 1) names[1] = labels[1] = 'Row';
  const points = createPoints(x, y, names, keptRows, options);
  return {
    layout: createLayout(options, points.legend, 0.75),
    points,
    components,
    labels,
    extents: [x, y].map(computeExtent),
  };
}

/** Pads `extents`. With `isIsometric`, a unit has the same length on both axes, which preserves distances and angles. */
function computeDomains(layout: Layout, extents: Extent[], isIsometric: boolean): Extent[] {
  const lengths = [
    layout.width - layout.marginLeft - layout.marginRight,
    layout.height - layout.marginTop - layout.marginBottom,
  ];
  const unitsPerPixel = extents.map(([min, max], axis) => (1.1 * (max - min)) / lengths[axis]);
  return extents.map(([min, max], axis) => {
    const radius =
      ((isIsometric ? Math.max(...unitsPerPixel) : unitsPerPixel[axis]) || 0.01) * (lengths[axis] / 2);
    return [(min + max) / 2 - radius, (min + max) / 2 + radius];
  });
}

function renderScatter(
  { layout, points, labels }: Scatter,
  domains: Extent[],
  ariaLabel: string,
  overlay: Plot.Markish = null,
): Promise<SVGSVGElement> {
  const marks = [
    Plot.frame({ strokeOpacity: 0.25 }),
    Plot.ruleX([0], { strokeOpacity: 0.15 }),
    Plot.ruleY([0], { strokeOpacity: 0.15 }),
    createDotMark(points),
    overlay,
    points.tooltipMark,
  ];
  return renderChart(layout, marks, {
    ariaLabel,
    x: { ...X_AXIS, label: labels[0], domain: domains[0] },
    y: { ...AXIS, label: labels[1], domain: domains[1], tickSpacing: 60 },
  });
}

/**
 * Draws the rows on two components, with both axes at one scale. For a model of one component, the y axis is the row index.
 *
 * @param model - A PCA or Kernel PCA model.
 * @param scores - The result of its `transform` or `fitTransform`.
 * @param options - `components`, `groups`, `tips`, `width` and `height`.
 * @throws `SHAPE_MISMATCH` if `scores` does not have a column for each component, and `INVALID_OPTION` if `components`
 * or `groups` does not suit them.
 * @example
 * ```js
 * document.body.append(await scorePlot(model, scores, { groups: labels }));
 * ```
 */
export async function scorePlot(
  model: PlottableModel,
  scores: DenseMatrix & Kept,
  options: ScorePlotOptions = {},
): Promise<SVGSVGElement> {
  const scatter = createScatter(model, scores, options);
  return renderScatter(
    scatter,
    computeDomains(scatter.layout, scatter.extents, scatter.components.length === 2),
    'Score plot',
  );
}

/**
 * Draws the score plot with an arrow for each of the features with the largest scaled loadings. One factor scales all
 * arrows to fit the chart.
 *
 * @param model - A PCA model with at least two components.
 * @param scores - The result of its `transform` or `fitTransform`.
 * @param options - As for {@link scorePlot}.
 * @throws `INVALID_INPUT` if the model has one component, and the errors of {@link scorePlot}.
 * @example
 * ```js
 * document.body.append(await biplot(model, scores, { components: [0, 2] }));
 * ```
 */
export async function biplot(
  model: PCAModel,
  scores: DenseMatrix & Kept,
  options: ScorePlotOptions = {},
): Promise<SVGSVGElement> {
  const scatter = createScatter(model, scores, options);
  const { layout, components, extents } = scatter;
  if (components.length < 2)
    throw new ScreeError('INVALID_INPUT', 'A biplot needs two components, but the model has one.');
  const { scaled } = await loadings(model);
  const features = selectTopFeatures(
    scaled,
    components,
    layout.width < 420 ? MAX_NARROW_ARROW_COUNT : MAX_ARROW_COUNT,
  );
  const maxScore = Math.max(...extents.flat().map(Math.abs)) || 1;
  const maxNorm = Math.hypot(...components.map((k) => scaled.get(features[0], k)));
  const arrows = features.map((j) =>
    components.map((k) => maxNorm && (0.6 * maxScore * scaled.get(j, k)) / maxNorm),
  );
  const domains = computeDomains(
    layout,
    extents.map((extent, axis) => computeExtent([...extent, ...arrows.map((arrow) => 1.1 * arrow[axis])])),
    true,
  );

  const left = layout.marginLeft;
  const right = layout.width - layout.marginRight;
  const top = layout.marginTop;
  const bottom = layout.height - layout.marginBottom;
  const xScale = Plot.scale({ x: { domain: domains[0], range: [left, right] } });
  const yScale = Plot.scale({ y: { domain: domains[1], range: [bottom, top] } });
  const toPixels = ([x, y]: number[]): Position => ({ x: xScale.apply(x), y: yScale.apply(y) });
  const fromPixels = ({ x, y }: Position): number[] => [xScale.invert!(x), yScale.invert!(y)];
  const arrowheads = arrows.map((arrow, i) => ({
    ...toPixels(arrow),
    text: truncateText(getFeatureName(model, features[i]), 0.45 * (right - left)),
  }));
  const labels = layOutLabels(arrowheads, toPixels([0, 0]), { left, right, top, bottom });
  const leaders = labels.flatMap(({ leader }) => (leader ? [leader.flatMap(fromPixels)] : []));
  const notes =
    features.length < model.nFeatures ? [`${features.length} of ${model.nFeatures} features`] : [];
  return renderScatter(scatter, domains, 'Biplot', [
    Plot.arrow(arrows, { x1: 0, y1: 0, x2: '0', y2: '1', strokeWidth: 1.25 }),
    Plot.link(leaders, { x1: '0', y1: '1', x2: '2', y2: '3', strokeWidth: 0.75, strokeDasharray: '2 2' }),
    Plot.text(labels.map(fromPixels), {
      text: labels.map(({ text }) => text),
      fill: 'currentColor',
      stroke: 'var(--plot-background)',
      strokeWidth: 3,
    }),
    Plot.text(notes, { frameAnchor: 'top-right', dy: -16, fillOpacity: 0.7 }),
  ]);
}
