/** @import { Timing } from './compare-timings.js' */

/** @param {number} value Rounded to three significant digits, or to an integer from 100. */
export const formatNumber = (value) =>
  value.toLocaleString(
    'en-US',
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );

/** @param {number} ratio */
export const formatRatio = (ratio) => `${formatNumber(ratio)}×`;

/** @param {number} error */
export const formatError = (error) => (error === 0 ? '0' : error.toExponential(0));

/** @param {number} bytes */
export const formatMegabytes = (bytes) => `${formatNumber(bytes / 1e6)} MB`;

/** @param {import('./protocol.js').Shape} shape */
export const formatShape = ({ rows, cols }) => `${formatNumber(rows)} × ${formatNumber(cols)}`;

/** @param {Timing} [timing] */
export const formatTimingRatio = (timing) =>
  !timing || timing.failure ? '' : `${timing.hasTimedOut ? '> ' : ''}${formatRatio(timing.ratio)}`;

/**
 * Formats the median in milliseconds, followed by the solver and the error if they are known.
 * @param {Timing & { error?: number }} [timing]
 */
export function formatTiming(timing) {
  if (!timing) return '';
  if (timing.failure) return 'failed';
  if (timing.hasTimedOut) return `> ${formatNumber(timing.medianMs / 1000)} s`;
  const details = [timing.solver, timing.error !== undefined && formatError(timing.error)].filter(Boolean);
  return formatNumber(timing.medianMs) + (details.length ? ` (${details.join(', ')})` : '');
}
