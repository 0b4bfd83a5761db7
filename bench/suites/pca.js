import { compareFits } from '../lib/compare-fits.js';
import { PCA_WORKLOADS } from '../lib/workloads.js';

/** @type {import('../lib/context.js').Suite} */
export default (context) => compareFits(context, { title: 'PCA', workloads: PCA_WORKLOADS });
