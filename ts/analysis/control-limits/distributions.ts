// Imported on first use, since these functions are larger than the rest of the analysis.
export { default as chiSquaredQuantile } from '@stdlib/stats-base-dists-chisquare-quantile';
export { default as fQuantile } from '@stdlib/stats-base-dists-f-quantile';
