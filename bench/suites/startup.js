import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { compareTimings, waitForIdleThreads } from '../lib/compare-timings.js';
import { measureDownloadSizes } from '../lib/download-size.js';
import { formatNumber, formatRatio } from '../lib/format.js';
import { ADAPTER_DIRECTORY } from '../lib/paths.js';
import { WORKLOAD_COLUMNS, createTable, formatWithMaxTarget, summarizeSlowdowns } from '../lib/report.js';
import { runInNewProcess } from '../lib/runner.js';
import { median } from '../lib/statistics.js';
import { PCA_WORKLOADS } from '../lib/workloads.js';

/** @import { Context } from '../lib/context.js' */

const LARGE_WORKLOADS = PCA_WORKLOADS.filter(({ name }) =>
  ['embedding compression', 'square'].includes(name),
);
const WARM_ROUND_COUNT = 3;

/** @param {number} bytes */
const formatKilobytes = (bytes) => `${formatNumber(bytes / 1000)} kB`;

/**
 * Returns the milliseconds from spawning Node to the script's first output.
 * @param {Context} context
 * @param {string} scriptName A file of adapters/.
 */
async function timeFirstOutput(context, scriptName) {
  await waitForIdleThreads(context);
  const start = performance.now();
  const child = spawn(process.execPath, [join(ADAPTER_DIRECTORY, scriptName)], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let elapsedMs = NaN;
  child.stdout.once('data', () => (elapsedMs = performance.now() - start));
  const [exitCode] = await once(child, 'close');
  if (exitCode !== 0) throw new Error(`${scriptName} exited with code ${exitCode}.`);
  return elapsedMs;
}

/** @param {Context} context */
async function measureProcessStartup(context) {
  const rows = await context.runCases([{ name: 'iris' }], async () => {
    const samples = [];
    for (let round = 0; round < context.roundCount; round++) {
      samples.push({
        baselineMs: await timeFirstOutput(context, 'empty.js'),
        fitMs: await timeFirstOutput(context, 'first-result.js'),
      });
    }
    return {
      baselineMs: median(samples.map(({ baselineMs }) => baselineMs)),
      fitMs: median(samples.map(({ fitMs }) => fitMs)),
      differenceMs: median(samples.map(({ baselineMs, fitMs }) => fitMs - baselineMs)),
    };
  });
  return createTable(rows, {
    title: 'From a new process to the first result',
    columns: {
      Workload: ({ name }) => name,
      'Empty script, ms': ({ baselineMs }) => formatNumber(baselineMs),
      'First result, ms': ({ fitMs }) => formatNumber(fitMs),
      'Difference, ms': ({ differenceMs }) => formatWithMaxTarget(differenceMs, 150, formatNumber),
    },
  });
}

/** @param {Context} context */
async function measureFirstCall({ runWorkloads, roundCount, isSmoke }) {
  const rows = await runWorkloads(LARGE_WORKLOADS, async (job) => {
    const timings = [];
    for (let round = 0; round < roundCount; round++) {
      const { scree } = await runInNewProcess(async (runner) => {
        await runner.call('getEngineInfo');
        return compareTimings({ scree: { runner, job } }, { roundCount: WARM_ROUND_COUNT, isSmoke });
      });
      timings.push(scree);
    }
    return {
      firstCallMs: median(timings.map(({ firstCallMs }) => firstCallMs)),
      warmMs: median(timings.map(({ medianMs }) => medianMs)),
      slowdown: median(timings.map(({ firstCallMs, medianMs }) => firstCallMs / medianMs)),
    };
  });
  const slowdowns = rows.map(({ slowdown }) => slowdown);
  return createTable(rows, {
    title: 'A large first call',
    note: 'Each round is a new process whose engine has started but has computed nothing.',
    columns: {
      ...WORKLOAD_COLUMNS,
      'First, ms': ({ firstCallMs }) => formatNumber(firstCallMs),
      'Warm, ms': ({ warmMs }) => formatNumber(warmMs),
      'First / warm': ({ slowdown }) => formatRatio(slowdown),
    },
    summary: summarizeSlowdowns('First / warm', slowdowns, 1.5),
  });
}

/** @param {Context} context */
async function measureDownload({ runCases }) {
  const results = await runCases([{ name: 'download' }], async () => ({
    sizes: await measureDownloadSizes(),
  }));
  const rows = results.flatMap(({ sizes }) => sizes.map(({ file, bytes }) => ({ name: file, bytes })));
  const totalBytes = rows.reduce((sum, { bytes }) => sum + bytes, 0);
  return createTable(rows, {
    title: 'Download size',
    note: 'Every file that dist/index.js imports, statically or dynamically, with the larger of the two binaries.',
    columns: { File: ({ name }) => name, gzip: ({ bytes }) => formatKilobytes(bytes) },
    summary: [`Total: ${formatWithMaxTarget(totalBytes, 300_000, formatKilobytes)}`],
  });
}

/** @type {import('../lib/context.js').Suite} */
export default async (context) => [
  await measureProcessStartup(context),
  await measureFirstCall(context),
  await measureDownload(context),
];
