// Compares the crate's GEMM and SYRK with the peak throughput of its microkernel.
import { waitForIdleThreads } from '../lib/compare-timings.js';
import { formatNumber, formatRatio } from '../lib/format.js';
import { createTable, summarizeSpeedups } from '../lib/report.js';
import { createNodeRunner } from '../lib/runner.js';
import { median } from '../lib/statistics.js';

/**
 * @typedef {import('../lib/protocol.js').Runner<typeof import('../adapters/crate.js').methods>} CrateRunner
 * @typedef {'microkernel' | 'gemm' | 'syrk'} Routine
 */

/** GEMM multiplies square matrices of order `size`, and SYRK's operand is `rows` × `cols`. */
const DIMENSIONS = { size: 1200, rows: 10_000, cols: 768 };
const SMOKE_DIMENSIONS = { size: 64, rows: 200, cols: 32 };

/** @type {{ name: string, routine: Routine }[]} */
const CASES = [
  { name: 'GEMM, 1,200³', routine: 'gemm' },
  { name: 'SYRK, 10,000 × 768', routine: 'syrk' },
];

/** @returns {CrateRunner} */
const createCrateRunner = () => createNodeRunner('adapters/crate.js');

/** @type {import('../lib/context.js').Suite} */
export default async (context) => {
  const { binary } = await context.scree.call('getEngineInfo');
  const dimensions = context.isSmoke ? SMOKE_DIMENSIONS : DIMENSIONS;
  const serialRunner = createCrateRunner();
  const secondSerialRunner = createCrateRunner();
  const parallelRunner = createCrateRunner();

  /**
   * Returns the total GFLOP/s of the runners, which execute concurrently.
   * @param {Routine} routine
   * @param {CrateRunner[]} runners
   */
  async function measureGflops(routine, runners) {
    await waitForIdleThreads(context);
    const rates = await Promise.all(runners.map((runner) => runner.call('measureGflops', { routine })));
    return rates.reduce((sum, rate) => sum + rate);
  }

  /** @param {Routine} routine */
  const measureRound = async (routine) => ({
    peak: await measureGflops('microkernel', [serialRunner]),
    oneThread: await measureGflops(routine, [serialRunner]),
    twoProcesses: await measureGflops(routine, [serialRunner, secondSerialRunner]),
    twoThreads: await measureGflops(routine, [parallelRunner]),
  });

  try {
    await serialRunner.call('startPool', { binary, threads: 1, ...dimensions });
    await secondSerialRunner.call('startPool', { binary, threads: 1, ...dimensions });
    await parallelRunner.call('startPool', { binary, threads: 2, ...dimensions });
    const rows = await context.runCases(CASES, async ({ routine }) => {
      const samples = [];
      while (samples.length < 2 * context.roundCount) samples.push(await measureRound(routine));
      return {
        peak: median(samples.map(({ peak }) => peak)),
        oneThread: median(samples.map(({ oneThread }) => oneThread)),
        twoProcesses: median(samples.map(({ twoProcesses }) => twoProcesses)),
        twoThreads: median(samples.map(({ twoThreads }) => twoThreads)),
        serialEfficiency: median(samples.map(({ oneThread, peak }) => oneThread / peak)),
        parallelEfficiency: median(samples.map(({ twoThreads, twoProcesses }) => twoThreads / twoProcesses)),
      };
    });
    const serialEfficiencies = rows.map((row) => row.serialEfficiency);
    const parallelEfficiencies = rows.map((row) => row.parallelEfficiency);
    return [
      createTable(rows, {
        title: 'Matrix products against the peak throughput',
        note: 'GFLOP/s. The peak is the microkernel looping in cache. Each of the two processes has one thread.',
        columns: {
          Case: ({ name }) => name,
          Peak: ({ peak }) => formatNumber(peak),
          'One thread': ({ oneThread }) => formatNumber(oneThread),
          'vs peak': ({ serialEfficiency }) => formatRatio(serialEfficiency),
          'Two processes': ({ twoProcesses }) => formatNumber(twoProcesses),
          'Two threads': ({ twoThreads }) => formatNumber(twoThreads),
          'vs two processes': ({ parallelEfficiency }) => formatRatio(parallelEfficiency),
        },
        summary: [
          ...summarizeSpeedups('One thread against the peak', serialEfficiencies, { min: 0.8 }),
          ...summarizeSpeedups('Two threads against two processes', parallelEfficiencies, { min: 0.9 }),
        ],
      }),
    ];
  } finally {
    for (const runner of [serialRunner, secondSerialRunner, parallelRunner]) runner.close();
  }
};
