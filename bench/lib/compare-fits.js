// The comparison that the suites pca, flat, shapes and kernel share.
import { checkAccuracy } from './accuracy.js';
import { compareTimings, getTimeRatio } from './compare-timings.js';
import { getExactEigenvalues } from './datasets.js';
import { formatNumber, formatRatio, formatTiming, formatTimingRatio } from './format.js';
import { WORKLOAD_COLUMNS, createTable, summarizeSpeedups } from './report.js';
import { selectFastestSolver } from './sklearn-solvers.js';
import { findMin } from './statistics.js';

/**
 * @import { Candidate, Timing } from './compare-timings.js'
 * @import { Context } from './context.js'
 * @import { Job } from './protocol.js'
 * @import { Columns } from './report.js'
 * @import { Workload } from './workloads.js'
 * @typedef {Timing & { error?: number, isAccurate?: boolean }} FitTiming
 * @typedef {Workload & Awaited<ReturnType<typeof compareLibraries>>} FitRow
 */

const PEER_TIMEOUT_MS = 30_000;

/**
 * Times the candidates, and replaces the eigenvalues of each by their error.
 * @param {Context} context
 * @param {Record<string, Candidate>} candidates
 * @returns {Promise<Record<string, FitTiming>>}
 */
export async function timeFits(context, candidates) {
  const [{ job }] = Object.values(candidates);
  const expected = await getExactEigenvalues(context.python, job);
  const errorBound = job.task === 'kernel' ? 'kernel' : 'pca';
  const timings = Object.entries(await compareTimings(candidates, context));
  return Object.fromEntries(
    timings.map(([name, { values, ...timing }]) => [
      name,
      { ...timing, ...(values && checkAccuracy(errorBound, values, expected)) },
    ]),
  );
}

/**
 * @param {import('./runner.js').PortableScreeRunner} runner
 * @param {Job} job
 * @returns {Candidate} A candidate whose first call includes starting the engine.
 */
export const createColdCandidate = (runner, job) => ({
  runner,
  job,
  resetEngine: () => runner.call('shutdown'),
});

/**
 * @param {Context} context
 * @param {Job} job
 */
async function compareLibraries(context, job) {
  const { python, scree, otherRuntimes, jsPeers } = context;
  /** @type {Record<string, Candidate>} */
  const candidates = {
    scree: createColdCandidate(scree, job),
    default: { runner: python, job },
    fastest: { runner: python, job: await selectFastestSolver(context, job) },
  };
  for (const { name, runner } of otherRuntimes) candidates[name] = createColdCandidate(runner, job);
  for (const { name, runner } of jsPeers) candidates[name] = { runner, job, timeoutMs: PEER_TIMEOUT_MS };
  const timings = await timeFits(context, candidates);
  // A single trial can select a solver that is slower than the default.
  if (timings.default.ratio < timings.fastest.ratio) timings.fastest = timings.default;
  // Restarts the peers: WebAssembly memory never shrinks, and a full JavaScript heap would slow the next workload.
  if (!context.isSmoke) for (const { runner } of jsPeers) runner.close();
  const peerTimings = jsPeers.map(({ name }) => timings[name]);
  return { timings, fastestPeer: findMin(peerTimings, ({ ratio }) => ratio) };
}

/**
 * @param {FitRow[]} rows
 * @param {string} runtimeName `'scree'`, or the name of another runtime.
 * @param {'default' | 'fastest'} sklearnSolver
 */
export const getSpeedups = (rows, runtimeName, sklearnSolver) =>
  rows.map(({ timings }) => getTimeRatio(timings[sklearnSolver], timings[runtimeName]));

/** @type {(rows: FitRow[], runtimeName: string) => string[]} */
const summarizePcaFits = (rows, runtimeName) => [
  ...summarizeSpeedups('Against scikit-learn, default', getSpeedups(rows, runtimeName, 'default'), {
    mean: 2,
    min: 0.5,
  }),
  ...summarizeSpeedups('Against scikit-learn, fastest solver', getSpeedups(rows, runtimeName, 'fastest'), {
    mean: 1,
  }),
];

/**
 * @param {string} title
 * @param {FitRow[]} rows
 * @param {string[]} peerNames
 */
function createPeerTable(title, rows, peerNames) {
  /** @type {Columns<FitRow>} */
  const columns = { ...WORKLOAD_COLUMNS };
  for (const name of ['scree', ...peerNames]) columns[name] = ({ timings }) => formatTiming(timings[name]);
  columns['vs fastest'] = ({ fastestPeer }) => formatTimingRatio(fastestPeer);
  /** @param {FitRow[]} selectedRows */
  const getRatios = (selectedRows) => selectedRows.flatMap(({ fastestPeer }) => fastestPeer?.ratio ?? []);
  const qualifier = rows.some(({ fastestPeer }) => fastestPeer?.hasTimedOut) ? ' (lower bounds)' : '';
  return createTable(rows, {
    title: `${title}, against JavaScript`,
    note: 'scran.js returns at most min(rows, columns) − 1 components. A peer slower than 3 s is run once.',
    columns,
    summary: [
      ...summarizeSpeedups(`Against the fastest peer${qualifier}`, getRatios(rows), { mean: 10 }),
      ...summarizeSpeedups('Without iris', getRatios(rows.filter(({ name }) => name !== 'iris')), { min: 3 }),
    ],
  });
}

/**
 * Compares scree with scikit-learn, and with the `otherRuntimes` and `jsPeers` of `context`.
 * @param {Context} context
 * @param {{ title: string, workloads: Workload[], summarizeFits?: typeof summarizePcaFits }} suite
 */
export async function compareFits(context, { title, workloads, summarizeFits = summarizePcaFits }) {
  const rows = await context.runWorkloads(workloads, (job) => compareLibraries(context, job));
  /** @type {Columns<FitRow>} */
  const columns = {
    ...WORKLOAD_COLUMNS,
    scree: ({ timings }) => formatTiming(timings.scree),
    cold: ({ timings }) => formatNumber(timings.scree.firstCallMs),
    'scikit-learn': ({ timings }) => formatTiming(timings.default),
    'vs default': ({ timings }) => formatTimingRatio(timings.default),
    'its fastest': ({ timings }) => formatTiming(timings.fastest),
    'vs fastest': ({ timings }) => formatTimingRatio(timings.fastest),
  };
  const summary = summarizeFits(rows, 'scree');
  const runtimeNames = context.otherRuntimes.map(({ name }) => name);
  for (const name of runtimeNames) {
    columns[name] = ({ timings }) =>
      `${formatTiming(timings[name])}, ${formatRatio(getTimeRatio(timings.default, timings[name]))}`;
    summary.push(...summarizeFits(rows, name).map((line) => `${name}. ${line}`));
  }
  const sklearnTable = createTable(rows, {
    title,
    note:
      'Milliseconds (solver, largest relative error of a variance or eigenvalue). ' +
      'Ratios are medians over the rounds; above 1× scree is faster. Cold is the first call after `shutdown()`.',
    columns,
    summary,
    isAccurate: ({ timings }) => ['scree', ...runtimeNames].every((name) => timings[name].isAccurate),
  });
  const peerNames = context.jsPeers.map(({ name }) => name);
  return peerNames.length ? [sklearnTable, createPeerTable(title, rows, peerNames)] : [sklearnTable];
}
