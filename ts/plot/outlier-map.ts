import * as Plot from '@observablehq/plot';
import type { Diagnosis } from '../analysis/outliers.js';
import { formatValue, ScreeError } from '../core/errors.js';
import { isObject } from '../core/options.js';
import { findMaxAbs } from '../core/vectors.js';
import { AXIS, BLUE, createLayout, readOptions, RED, renderChart, X_AXIS } from './chart.js';
import { createDotMark, createPoints, POINT_RULES, type PointOptions } from './points.js';

/** A square-root scale keeps one gross outlier from compressing the other rows into a corner. */
function createDistanceScale(distances: Float64Array, limit: number): Plot.ScaleOptions {
  const maxDistance = findMaxAbs(distances);
  const max = 1.08 * (maxDistance > 0 ? Math.max(maxDistance, limit) : 1);
  const ticks = [0, 0.1, 0.4, 0.85]
    .map((fraction) => Number((fraction * max).toPrecision(1)))
    .filter((tick) => tick <= max);
  return { type: 'sqrt', domain: [0, max], ticks: [...new Set(ticks)], inset: 4 };
}

/**
 * Draws each row's Q against its T², with their limits.
 *
 * @param diagnosis - The result of `diagnose` or `robustFit`.
 * @param options - `groups`, `tips`, `width` and `height`. Without `groups`, outliers are red.
 * @throws `INVALID_INPUT` if `diagnosis` is not such a result, and `INVALID_OPTION` if `groups` has the wrong length.
 * @example
 * ```js
 * document.body.append(await outlierMap(await robustFit(rows, { nComponents: 2 })));
 * ```
 */
export async function outlierMap(diagnosis: Diagnosis, options: PointOptions = {}): Promise<SVGSVGElement> {
  options = readOptions(options, POINT_RULES);
  if (!isObject(diagnosis) || !ArrayBuffer.isView(diagnosis.t2))
    throw new ScreeError(
      'INVALID_INPUT',
      `The result of diagnose or robustFit was expected, got ${formatValue(diagnosis)}.`,
    );
  const { t2, q, limits, keptRows, outliers } = diagnosis;
  const points = createPoints(t2.slice(), q.slice(), ['T²', 'Q'], keptRows, options);
  if (!options.groups) {
    const outlierRows = new Set(outliers);
    points.colors = Array.from(t2, (_, row) => (outlierRows.has(keptRows?.[row] ?? row) ? RED : BLUE));
    points.legend = [
      { label: `${(t2.length - outliers.length).toLocaleString('en')} within`, color: BLUE },
      { label: `${outliers.length.toLocaleString('en')} beyond a limit`, color: RED },
    ];
  }
  const limitStyle = { strokeDasharray: '4 3', clip: true };
  const marks = [
    Plot.frame({ strokeOpacity: 0.25 }),
    createDotMark(points),
    Plot.ruleX([limits.t2], limitStyle),
    Plot.ruleY([limits.q], limitStyle),
    points.tooltipMark,
  ];
  return renderChart(createLayout(options, points.legend, 0.7), marks, {
    ariaLabel: 'Outlier map',
    x: {
      ...X_AXIS,
      ...createDistanceScale(t2, limits.t2),
      label: `T², within the components (α = ${limits.alpha})`,
    },
    y: { ...AXIS, ...createDistanceScale(q, limits.q), label: 'Q, off the components' },
  });
}
