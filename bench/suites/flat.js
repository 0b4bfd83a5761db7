import { compareFits } from '../lib/compare-fits.js';
import { FLAT_SPECTRUM_WORKLOADS } from '../lib/workloads.js';

/** @type {import('../lib/context.js').Suite} */
export default (context) =>
  compareFits(
    { ...context, otherRuntimes: [] },
    { title: 'PCA of Gaussian noise', workloads: FLAT_SPECTRUM_WORKLOADS },
  );
