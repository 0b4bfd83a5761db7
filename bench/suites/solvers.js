// Compares `solver: 'auto'` with each explicit solver.
import { createColdCandidate, timeFits } from '../lib/compare-fits.js';
import { evictOtherSeeds } from '../lib/datasets.js';
import { formatRatio, formatTiming } from '../lib/format.js';
import { sampleWorkloads } from '../lib/random-shapes.js';
import { WORKLOAD_COLUMNS, createTable, summarizeSlowdowns } from '../lib/report.js';
import { createScreeRunner, runInNewProcess } from '../lib/runner.js';
import { findMin } from '../lib/statistics.js';
import { FLAT_SPECTRUM_WORKLOADS } from '../lib/workloads.js';

const SOLVERS = /** @type {const} */ (['svd', 'eigen', 'iterative']);

/**
 * @param {import('../lib/context.js').Context} context
 * @param {import('../lib/protocol.js').Job} job
 */
async function compareSolvers(context, job) {
  const [autoMs] = (await runInNewProcess((runner) => runner.call('timeJob', { job }))).times;
  // A solver that exceeds this cannot be the fastest, even allowing for its cold start.
  const timeoutMs = Math.ceil((1000 + 4 * autoMs) / 1000) * 1000;
  const solvers = SOLVERS.filter((solver) => solver !== 'iterative' || job.options.nComponents);
  // Each solver gets a new process, so that none benefits from memory or code that another warmed up.
  /** @type {Record<string, import('../lib/compare-timings.js').Candidate>} */
  const candidates = { auto: createColdCandidate(createScreeRunner(), job) };
  for (const solver of solvers) {
    const solverJob = { ...job, options: { ...job.options, solver } };
    candidates[solver] = { ...createColdCandidate(createScreeRunner(), solverJob), timeoutMs };
  }
  const timings = await timeFits(context, candidates).finally(() => {
    for (const { runner } of Object.values(candidates)) runner.close();
  });
  const accurateSolvers = solvers.filter((solver) => timings[solver].isAccurate);
  const solver = findMin(accurateSolvers, (name) => timings[name].ratio);
  return { timings, fastest: solver && { solver, autoSlowdown: 1 / timings[solver].ratio } };
}

/** @type {import('../lib/context.js').Suite} */
export default async (context) => {
  if (!context.isSmoke) evictOtherSeeds(context.seed);
  const workloads = [...sampleWorkloads(context), ...FLAT_SPECTRUM_WORKLOADS];
  const rows = await context.runWorkloads(workloads, (job) => compareSolvers(context, job));
  /** @type {import('../lib/report.js').Columns<(typeof rows)[number]>} */
  const columns = { ...WORKLOAD_COLUMNS };
  for (const solver of ['auto', ...SOLVERS]) columns[solver] = ({ timings }) => formatTiming(timings[solver]);
  columns['auto / fastest'] = ({ fastest }) =>
    fastest ? `${formatRatio(fastest.autoSlowdown)} (${fastest.solver})` : '';
  const slowdowns = rows.flatMap(({ fastest }) => fastest?.autoSlowdown ?? []);
  return [
    createTable(rows, {
      title: `Solver selection, on random shapes from seed ${context.seed} and on Gaussian noise`,
      note: 'Milliseconds (solver, error). Fastest is among the solvers whose variances are within the error bound.',
      columns,
      summary: summarizeSlowdowns('auto / fastest', slowdowns, 1.3),
      // A solver that timed out has no result to check.
      isAccurate: ({ timings }) => Object.values(timings).every(({ isAccurate }) => isAccurate !== false),
    }),
  ];
};
