/**
 * Charts and a report, on Observable Plot.
 * @module scree/plot
 */
export type { ChartOptions } from './plot/chart.js';
export type { Group } from './plot/colors.js';
export { loadingsPlot, type LoadingsPlotOptions } from './plot/loadings.js';
export { outlierMap } from './plot/outlier-map.js';
export type { PointOptions } from './plot/points.js';
export { report, type ReportOptions } from './plot/report.js';
export { biplot, scorePlot, type ScorePlotOptions } from './plot/scores.js';
export { screePlot, type ScreePlotOptions } from './plot/scree.js';
