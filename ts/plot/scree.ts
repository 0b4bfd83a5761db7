import * as Plot from '@observablehq/plot';
import { formatNumber } from '../analysis/summary.js';
import { formatValue, ScreeError } from '../core/errors.js';
import { FRACTION, isObject, isTypedArray } from '../core/options.js';
import { cumulativeSum } from '../core/vectors.js';
import { createMissingFieldError, type Recipe } from '../pca/state.js';
import {
  AXIS,
  BLUE,
  CHART_RULES,
  type ChartOptions,
  createLayout,
  GRAY,
  ORANGE,
  readOptions,
  renderChart,
  X_AXIS,
} from './chart.js';

/** A model from `PCA` or `KernelPCA`. */
export interface PlottableModel {
  readonly nComponents: number;
  readonly explainedVarianceRatio: Float64Array;
  readonly recipe?: Recipe | undefined;
}

/** The options of {@link screePlot}. */
export interface ScreePlotOptions extends ChartOptions {
  /** A fraction of the variance to draw a line at. The default is the fit's `nComponents`, if that was a fraction. */
  threshold?: number | undefined;
}

const TICK_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500];
/** A smaller unexplained fraction gets no bar. */
const MIN_UNEXPLAINED_RATIO = 5e-4;

export function copyVarianceRatios(model: PlottableModel): Float64Array {
  if (isObject(model) && isTypedArray(model.explainedVarianceRatio))
    return model.explainedVarianceRatio.slice();
  throw new ScreeError('INVALID_INPUT', `A fitted model was expected, got ${formatValue(model)}.`);
}

/**
 * Draws each component's fraction of the variance, their cumulative sum and the unexplained remainder.
 *
 * @param model - A PCA or Kernel PCA model.
 * @param options - `threshold`, `width` and `height`.
 * @throws `INVALID_INPUT` if `model` is not a fitted model, and `INVALID_MODEL` if it lacks its variances.
 * @example
 * ```js
 * document.body.append(await screePlot(model, { threshold: 0.9 }));
 * ```
 */
export async function screePlot(
  model: PlottableModel,
  options: ScreePlotOptions = {},
): Promise<SVGSVGElement> {
  options = readOptions(options, { ...CHART_RULES, threshold: FRACTION });
  const ratios = copyVarianceRatios(model);
  const count = ratios.length;
  if (count === 0) throw createMissingFieldError('the variances');
  const { threshold = model.recipe?.chosenBy } = options;
  const cumulativeRatios = cumulativeSum(ratios);
  const unexplainedRatio = 1 - cumulativeRatios[count - 1];
  // Each of these arrays has one element if its marks are drawn, and otherwise none.
  const thresholds = typeof threshold === 'number' ? [threshold] : [];
  const remainders = unexplainedRatio > MIN_UNEXPLAINED_RATIO && ratios[0] > 0 ? [unexplainedRatio] : [];
  const legend = [
    { label: 'each', color: BLUE },
    { label: 'cumulative', color: ORANGE },
    ...remainders.map(() => ({ label: 'left out', color: GRAY })),
  ];
  const layout = createLayout(options, legend, 0.55);
  const tickStep = TICK_STEPS.find((step) => count / step <= layout.width / 50) ?? 1000;
  const remainderX = count + tickStep;
  const x = Array.from(ratios, (_, k) => k + 1);
  const ticks = x.filter((tick) => tick % tickStep === 0 || (tick === 1 && tickStep !== 2));
  const line = { x, y: cumulativeRatios };
  const marks = [
    Plot.rectY(ratios, { x1: (_, k) => k + 0.6, x2: (_, k) => k + 1.4, y: ratios, fill: BLUE }),
    Plot.rectY(remainders, {
      x1: remainderX - 0.4 * tickStep,
      x2: remainderX + 0.4 * tickStep,
      y: remainders,
      fill: GRAY,
    }),
    Plot.ruleY([0]),
    Plot.ruleY(thresholds, { strokeDasharray: '4 3' }),
    Plot.text(thresholds, {
      y: thresholds,
      text: (fraction) => `${formatNumber(100 * fraction)}%`,
      frameAnchor: 'right',
      dy: 10,
    }),
    Plot.line(x, { ...line, stroke: ORANGE, strokeWidth: 2 }),
    count <= 40 ? Plot.dot(x, { ...line, fill: ORANGE }) : null,
  ];
  return renderChart(layout, marks, {
    ariaLabel: 'Scree plot',
    x: {
      ...X_AXIS,
      label: 'Component',
      domain: [0.4, remainders.length > 0 ? remainderX + 0.6 * tickStep : count + 0.6],
      ticks: [...ticks, ...remainders.map(() => remainderX)],
      tickFormat: (tick: number) => (tick > count ? 'rest' : String(tick)),
    },
    y: { ...AXIS, label: 'Share of variance', domain: [0, 1], ticks: 5, tickFormat: '.0%', grid: true },
  });
}
