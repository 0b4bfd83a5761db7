import { compareFits } from '../lib/compare-fits.js';
import { evictOtherSeeds } from '../lib/datasets.js';
import { sampleWorkloads } from '../lib/random-shapes.js';

/** @type {import('../lib/context.js').Suite} */
export default (context) => {
  if (!context.isSmoke) evictOtherSeeds(context.seed);
  const title = `PCA of random shapes from seed ${context.seed}`;
  return compareFits({ ...context, otherRuntimes: [] }, { title, workloads: sampleWorkloads(context) });
};
