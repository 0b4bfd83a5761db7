// The cost of a fit to the calling process: event-loop delay and peak memory.
import { formatMegabytes, formatNumber } from '../lib/format.js';
import { WORKLOAD_COLUMNS, createTable, formatWithMaxTarget } from '../lib/report.js';
import { runInNewProcess } from '../lib/runner.js';
import { median } from '../lib/statistics.js';
import { COMPRESSION_WORKLOAD } from '../lib/workloads.js';

/** @import { Context } from '../lib/context.js' */

/** @param {number} fraction */
const formatPercent = (fraction) => `${formatNumber(100 * fraction)}%`;

/** @param {Context} context */
async function measureEventLoopDelay({ runWorkloads, roundCount }) {
  const rows = await runWorkloads([{ ...COMPRESSION_WORKLOAD, name: 'from number[][]' }], async (job) => {
    const params = { job: { ...job, inputFormat: 'number[][]' }, roundCount };
    return { delays: await runInNewProcess((runner) => runner.call('measureEventLoopDelays', params)) };
  });
  return createTable(rows, {
    title: 'The longest event-loop delay of the calling thread',
    note:
      'The longest interval of a 1 ms timer during each fit, including the cold one. ' +
      'It includes any time that the thread waited for a core.',
    columns: {
      ...WORKLOAD_COLUMNS,
      'Median fit, ms': ({ delays }) => formatNumber(median(delays)),
      'Worst fit, ms': ({ delays }) => formatWithMaxTarget(Math.max(...delays), 16, formatNumber),
    },
  });
}

/** @param {Context} context */
async function measurePeakMemory({ runWorkloads }) {
  const { dataset } = COMPRESSION_WORKLOAD;
  const workloads = [
    { ...COMPRESSION_WORKLOAD, name: 'in place' },
    { ...COMPRESSION_WORKLOAD, name: 'ten times the rows', dataset: { ...dataset, rows: 10 * dataset.rows } },
  ];
  const rows = await runWorkloads(workloads, (job) =>
    runInNewProcess((runner) => runner.call('measureSharedMatrixMemory', { job })),
  );
  return createTable(rows, {
    title: 'Peak memory of a fit from a SharedMatrix',
    note: 'The RSS of a new process during its first fit. The overhead excludes the data and the idle engine.',
    columns: {
      ...WORKLOAD_COLUMNS,
      ms: ({ elapsedMs }) => formatNumber(elapsedMs),
      Data: ({ dataBytes }) => formatMegabytes(dataBytes),
      'Idle engine': ({ engineBytes }) => formatMegabytes(engineBytes),
      Overhead: ({ overheadBytes }) => formatMegabytes(overheadBytes),
      'Overhead / data': ({ overheadBytes, dataBytes }) =>
        formatWithMaxTarget(overheadBytes / dataBytes, 0.25, formatPercent),
    },
  });
}

/** @type {import('../lib/context.js').Suite} */
export default async (context) => [await measureEventLoopDelay(context), await measurePeakMemory(context)];
