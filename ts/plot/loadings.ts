import * as Plot from '@observablehq/plot';
import { max } from 'simple-statistics';
import { loadings } from '../analysis/loadings.js';
import { getFeatureName } from '../analysis/summary.js';
import type { Matrix } from '../core/matrix.js';
import { arrayOf, checkValue, integerInRange } from '../core/options.js';
import { createIndexRange } from '../core/vectors.js';
import type { PCAModel } from '../pca/model.js';
import {
  BLUE,
  CHART_RULES,
  type ChartOptions,
  checkComponentIndices,
  createLayout,
  DEFAULT_WIDTH,
  estimateTextWidth,
  ORANGE,
  readOptions,
  renderChart,
  truncateText,
  X_AXIS,
} from './chart.js';

/** The options of {@link loadingsPlot}. */
export interface LoadingsPlotOptions extends ChartOptions {
  /** The indices of the components to show, from 0. The default is the first three, or two on a narrow chart. */
  components?: readonly number[] | undefined;
  /** How many features to show at most, which are those with the largest loadings. The default is 20. */
  maxFeatures?: number | undefined;
}

const LOADINGS_PLOT_RULES = {
  ...CHART_RULES,
  components: arrayOf(integerInRange(0)),
  maxFeatures: integerInRange(1, 400),
};

/** Returns the `count` features whose loadings on `components` have the largest 2-norm, in descending order. */
export function selectTopFeatures(loadings: Matrix, components: readonly number[], count: number): number[] {
  const features = createIndexRange(loadings.rows);
  const norms = Float64Array.from(features, (j) => Math.hypot(...components.map((k) => loadings.get(j, k))));
  return [...features.sort((a, b) => norms[b] - norms[a]).subarray(0, count)];
}

/**
 * Draws the unit loadings as bars, with a panel for each component.
 *
 * @param model - A PCA model.
 * @param options - `components`, `maxFeatures`, `width` and `height`.
 * @throws `INVALID_INPUT` if `model` is not a PCA model, and `INVALID_OPTION` if it lacks one of `components`.
 * @example
 * ```js
 * document.body.append(await loadingsPlot(model, { components: [0, 1] }));
 * ```
 */
export async function loadingsPlot(
  model: PCAModel,
  options: LoadingsPlotOptions = {},
): Promise<SVGSVGElement> {
  options = readOptions(options, LOADINGS_PLOT_RULES);
  const { unit } = await loadings(model);
  const { width = DEFAULT_WIDTH, maxFeatures = 20 } = options;
  // The rule also accepts a typed array.
  const components = Array.from(
    options.components ?? [0, 1, 2].slice(0, Math.min(unit.cols, width < 480 ? 2 : 3)),
  );
  checkValue('The length of the option components', components.length, integerInRange(1));
  checkComponentIndices(components, unit.cols);
  const features = selectTopFeatures(unit, components, maxFeatures).sort((a, b) => a - b);
  const getLabel = (feature: number): string => truncateText(getFeatureName(model, feature), 0.42 * width);
  const { height = 72 + 20 * features.length } = options;
  const layout = createLayout(
    { width, height },
    [],
    0,
    10 + max(features.map(getLabel).map(estimateTextWidth)),
  );
  const bars = components.flatMap((component) =>
    features.map((feature) => ({ component, feature, loading: unit.get(feature, component) })),
  );
  const maxMagnitude = max(bars.map(({ loading }) => Math.abs(loading)));
  const tick = Number((0.7 * maxMagnitude).toPrecision(1));
  const note = features.length < unit.rows ? `, ${features.length} of ${unit.rows} features` : '';
  const marks = [
    Plot.frame({ strokeOpacity: 0.25 }),
    Plot.barX(bars, {
      fx: 'component',
      y: 'feature',
      x: 'loading',
      fill: ({ loading }) => (loading < 0 ? ORANGE : BLUE),
    }),
    Plot.ruleX([0], { strokeOpacity: 0.5 }),
  ];
  return renderChart(layout, marks, {
    ariaLabel: 'Loadings',
    marginTop: 26,
    fx: { label: null, domain: components, tickFormat: (component: number) => `PC${component + 1}` },
    x: {
      ...X_AXIS,
      label: `Unit loading${note}`,
      labelAnchor: 'right',
      domain: [-1.1 * maxMagnitude, 1.1 * maxMagnitude],
      ticks: [-tick, 0, tick],
    },
    y: { label: null, type: 'band', domain: features, tickSize: 0, tickFormat: getLabel },
  });
}
