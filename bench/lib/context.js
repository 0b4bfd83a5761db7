import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { startChromium } from './chromium.js';
import { ensureDataset } from './datasets.js';
import { PEER_DIRECTORY } from './paths.js';
import { createNodeRunner, createPythonRunner, createScreeRunner } from './runner.js';
import { shrinkWorkload } from './workloads.js';

/**
 * @import { Job, Runner } from './protocol.js'
 * @import { Table } from './report.js'
 * @import { ScreeRuntime } from './runner.js'
 * @import { Workload } from './workloads.js'
 * @typedef {Awaited<ReturnType<typeof createContext>>} Context
 * @typedef {(context: Context) => Promise<Table[]>} Suite
 *
 * @typedef {object} RunOptions
 * @property {number} seed
 * @property {number} roundCount
 * @property {string} nameFilter Only cases whose name contains it are run.
 * @property {boolean} includeJsPeers
 * @property {string[]} nodePaths
 * @property {boolean} includeChromium
 * @property {boolean} isSmoke
 */

/** The adapter of each package. */
const JS_PEER_ADAPTERS = {
  'scran.js': 'peers/scran.js',
  'ml-pca': 'peers/ml-pca.js',
  '@saehrimnir/druidjs': 'peers/druid.js',
};

/** @param {string} nodePath */
const getNodeName = (nodePath) =>
  `Node ${execFileSync(nodePath, ['--version'], { encoding: 'utf8' }).trim().slice(1)}`;

/**
 * Creates the runners and helpers that all suites share.
 * @param {RunOptions} options
 */
export async function createContext(options) {
  const { seed, roundCount, isSmoke } = options;
  // Reported, because background load slows spin-waiting BLAS threads far more than it slows scree.
  const [initialLoad] = loadavg();
  const python = createPythonRunner();
  const scree = createScreeRunner();
  /** @type {ScreeRuntime[]} */
  const otherRuntimes = options.nodePaths.map((path) => ({
    name: getNodeName(path),
    runner: createScreeRunner(path),
  }));
  if (options.includeChromium) otherRuntimes.push(await startChromium());
  /** @type {{ name: string, runner: Runner }[]} */
  const jsPeers = Object.entries(options.includeJsPeers ? JS_PEER_ADAPTERS : {}).map(
    ([name, adapterPath]) => ({
      name,
      runner: createNodeRunner(adapterPath),
    }),
  );

  /**
   * Measures the cases that `--only` selects, in sequence.
   * @template {{ name: string }} Case
   * @template Measurement
   * @param {Case[]} cases
   * @param {(benchmarkCase: Case) => Promise<Measurement>} measureCase
   * @returns {Promise<(Case & Measurement)[]>}
   */
  async function runCases(cases, measureCase) {
    const rows = [];
    for (const benchmarkCase of cases.filter(({ name }) => name.includes(options.nameFilter))) {
      console.error(`  ${benchmarkCase.name}`);
      rows.push({ ...benchmarkCase, ...(await measureCase(benchmarkCase)) });
    }
    return rows;
  }

  /** @type {(workload: Workload) => Promise<Job>} */
  const createJob = async ({ task, dataset, options }) => ({
    task,
    data: await ensureDataset(python, dataset),
    options,
  });

  /**
   * Like `runCases`, but shrinks each workload in a smoke run and passes its job to `measureWorkload`.
   * @template {Workload} Case
   * @template Measurement
   * @param {Case[]} workloads
   * @param {(job: Job, workload: Case) => Promise<Measurement>} measureWorkload
   */
  function runWorkloads(workloads, measureWorkload) {
    const cases = isSmoke ? workloads.map(shrinkWorkload) : workloads;
    return runCases(cases, async (workload) => measureWorkload(await createJob(workload), workload));
  }

  /** @returns {Promise<string[]>} The hardware, versions and settings, one item to a line. */
  async function describeEnvironment() {
    const { dependencies } = JSON.parse(readFileSync(join(PEER_DIRECTORY, 'package.json'), 'utf8'));
    const lines = [
      `${cpus()[0].model}, ${availableParallelism()} cores, load ${initialLoad.toFixed(1)} at the start`,
    ];
    /** @type {ScreeRuntime[]} */
    const runtimes = [{ name: getNodeName(process.execPath), runner: scree }, ...otherRuntimes];
    for (const { name, runner } of runtimes) {
      const { binary, threads } = await runner.call('getEngineInfo');
      lines.push(`scree on ${name}: ${binary} binary, ${threads} threads`);
    }
    return [
      ...lines,
      await python.call('getVersions'),
      ...jsPeers.map(({ name }) => `${name} ${dependencies[name]}`),
      `Rounds: ${roundCount}; seed: ${seed}`,
    ];
  }

  async function close() {
    const runners = [python, scree, ...[...otherRuntimes, ...jsPeers].map(({ runner }) => runner)];
    await Promise.all(runners.map((runner) => runner.close()));
  }

  return {
    seed,
    roundCount,
    isSmoke,
    python,
    scree,
    otherRuntimes,
    jsPeers,
    runCases,
    runWorkloads,
    createJob,
    describeEnvironment,
    close,
  };
}
