// Cancellation, concurrency and long use.
import { availableParallelism } from 'node:os';
import { formatMegabytes, formatNumber, formatShape } from '../lib/format.js';
import { createTable, formatWithMaxTarget } from '../lib/report.js';
import { createNodeRunner } from '../lib/runner.js';
import { median } from '../lib/statistics.js';

/**
 * @import { PCAOptions, Phase } from 'scree'
 * @import { Context } from '../lib/context.js'
 * @typedef {import('../lib/protocol.js').Runner<typeof import('../adapters/stress.js').methods>} StressRunner
 */

const LARGE_SHAPE = { rows: 10_000, cols: 768 };
const SMOKE_SHAPE = { rows: 1000, cols: 100 };

/** @type {{ name: string, phase: Phase, options: PCAOptions }[]} */
const CANCELLATION_CASES = [
  { name: 'cancel in copy', phase: 'copy', options: {} },
  { name: 'cancel in multiply', phase: 'multiply', options: {} },
  { name: 'cancel in decompose', phase: 'decompose', options: {} },
  { name: 'cancel in project', phase: 'project', options: {} },
  { name: 'cancel in decompose, by SVD', phase: 'decompose', options: { solver: 'svd' } },
  { name: 'cancel in iterate', phase: 'iterate', options: { solver: 'iterative', nComponents: 10 } },
  { name: 'cancel in refine', phase: 'refine', options: { nComponents: 50 } },
];

/** @type {import('../lib/report.js').Columns<{ name: string }>} */
const NAME_COLUMN = { Case: ({ name }) => name };

/** @type {StressRunner['call']} */
const callInNewProcess = (method, params) => {
  /** @type {StressRunner} */
  const runner = createNodeRunner('adapters/stress.js');
  return runner.call(method, params).finally(runner.close);
};

/** @param {Context} context */
async function measureCancellation({ runCases, roundCount, isSmoke }) {
  // After 3 ms a phase is past its first check of the cancellation flag. A smoke run must not depend on timing.
  const abortDelayMs = isSmoke ? 0 : 3;
  // A smoke run keeps the shape, because the shape selects the solver and therefore the phases.
  const shape = LARGE_SHAPE;
  const rows = await runCases(CANCELLATION_CASES, async ({ phase, options }) => ({
    samples: await callInNewProcess('measureCancellation', {
      shape,
      phase,
      options,
      abortDelayMs,
      roundCount,
    }),
  }));
  return createTable(rows, {
    title: `Cancelling a fit of ${formatShape(shape)}`,
    columns: {
      ...NAME_COLUMN,
      'Longest time to rejection, ms': ({ samples }) =>
        formatWithMaxTarget(Math.max(...samples.map(({ latencyMs }) => latencyMs)), 50, formatNumber),
      'CPU time in the next 300 ms, ms': ({ samples }) =>
        formatNumber(median(samples.map(({ trailingCpuMs }) => trailingCpuMs))),
    },
  });
}

/** @param {Context} context */
async function measureTransformLatency({ runCases, isSmoke }) {
  const shape = isSmoke ? SMOKE_SHAPE : LARGE_SHAPE;
  const rows = await runCases([{ name: 'one row' }], async () => {
    const latencies = (await callInNewProcess('measureTransformLatencies', { shape })).sort((a, b) => a - b);
    return {
      medianMs: median(latencies),
      p99Ms: latencies[Math.floor(0.99 * latencies.length)],
      maxMs: latencies[latencies.length - 1],
    };
  });
  return createTable(rows, {
    title: 'A one-row transform during a long fit',
    note: `A transform to 50 components every 5 ms, during an SVD of ${formatShape(shape)}.`,
    columns: {
      'Median, ms': ({ medianMs }) => formatNumber(medianMs),
      '99th percentile, ms': ({ p99Ms }) => formatWithMaxTarget(p99Ms, 5, formatNumber),
      'Maximum, ms': ({ maxMs }) => formatNumber(maxMs),
    },
  });
}

/** @param {Context} context */
async function measureConcurrentFits({ runCases, isSmoke }) {
  const cases = [
    { name: 'many fits of 400 × 20', shape: { rows: 400, cols: 20 }, fitCount: isSmoke ? 30 : 3000 },
    { name: 'many fits of 1,000 × 80', shape: { rows: 1000, cols: 80 }, fitCount: isSmoke ? 3 : 300 },
  ];
  const rows = await runCases(cases, (params) => callInNewProcess('measureConcurrentFits', params));
  return createTable(rows, {
    title: 'Many small fits',
    columns: {
      ...NAME_COLUMN,
      Fits: ({ fitCount }) => formatNumber(fitCount),
      'Sequential, ms': ({ sequential }) => formatNumber(sequential.elapsedMs),
      'Concurrent, ms': ({ concurrent }) => formatNumber(concurrent.elapsedMs),
      'Cores used when concurrent': ({ concurrent }) =>
        `${formatNumber(concurrent.cpuMs / concurrent.elapsedMs)} of ${availableParallelism()}`,
    },
  });
}

/** @param {Context} context */
async function measureMemoryGrowth({ runCases, isSmoke }) {
  const callCount = isSmoke ? 80 : 400_000;
  /** @type {{ name: string, worker: boolean | 'auto' }[]} */
  const cases = [
    { name: 'long use on the calling thread', worker: 'auto' },
    { name: 'long use of a worker', worker: true },
  ];
  const rows = await runCases(cases, async ({ worker }) => ({
    samples: await callInNewProcess('measureMemoryGrowth', { worker, callCount }),
  }));
  return createTable(rows, {
    title: `Memory over ${formatNumber(callCount)} calls`,
    note: 'A quarter of the calls fail, and a quarter are cancelled. RSS also rises as V8 enlarges its young generation.',
    columns: {
      ...NAME_COLUMN,
      'RSS after each eighth of the calls': ({ samples }) =>
        samples.map(({ rss }) => formatMegabytes(rss)).join(', '),
      'Live heap of the calling thread': ({ samples }) =>
        samples.map(({ liveBytes }) => formatMegabytes(liveBytes)).join(', '),
    },
  });
}

/** @param {Context} context */
async function measureMemoryRelease({ runCases, isSmoke }) {
  const shape = isSmoke ? SMOKE_SHAPE : { rows: 2.5e6, cols: 100 };
  const idleMs = isSmoke ? 0 : 6000;
  const rows = await runCases([{ name: 'idle' }], () =>
    callInNewProcess('measureMemoryRelease', { shape, idleMs }),
  );
  return createTable(rows, {
    title: `Memory after a fit of ${formatMegabytes(8 * shape.rows * shape.cols)}`,
    columns: {
      'RSS before': ({ initialRss }) => formatMegabytes(initialRss),
      'At its end': ({ peakRss }) => formatMegabytes(peakRss),
      [`${idleMs / 1000} s later`]: ({ finalRss }) => formatMegabytes(finalRss),
    },
  });
}

/** @param {Context} context */
async function measureOversubscription({ runCases, roundCount, isSmoke }) {
  const coreCount = availableParallelism();
  const threadCount = Math.min(4 * coreCount, 256);
  const cases = [
    { name: 'threads, 10,000 × 768 to 50', shape: LARGE_SHAPE, options: { nComponents: 50 } },
    { name: 'threads, 1,000 × 1,000 in full', shape: { rows: 1000, cols: 1000 }, options: {} },
  ];
  const rows = await runCases(cases, async ({ shape, options }) => {
    const params = { shape: isSmoke ? SMOKE_SHAPE : shape, options, roundCount };
    return {
      baselineMs: median(await callInNewProcess('timeFitsWithThreads', { ...params, threads: coreCount })),
      oversubscribedMs: median(
        await callInNewProcess('timeFitsWithThreads', { ...params, threads: threadCount }),
      ),
    };
  });
  return createTable(rows, {
    title: 'Four threads for each core',
    columns: {
      ...NAME_COLUMN,
      [`${coreCount} threads, ms`]: ({ baselineMs }) => formatNumber(baselineMs),
      [`${threadCount} threads, ms`]: ({ oversubscribedMs }) => formatNumber(oversubscribedMs),
      Ratio: ({ baselineMs, oversubscribedMs }) => formatWithMaxTarget(oversubscribedMs / baselineMs, 1.5),
    },
  });
}

/** @type {import('../lib/context.js').Suite} */
export default async (context) => [
  await measureCancellation(context),
  await measureTransformLatency(context),
  await measureConcurrentFits(context),
  await measureMemoryGrowth(context),
  await measureMemoryRelease(context),
  await measureOversubscription(context),
];
