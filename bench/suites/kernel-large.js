import { join } from 'node:path';
import { checkAccuracy } from '../lib/accuracy.js';
import { compareWithPython, createComparisonColumns, getPythonRatios } from '../lib/compare-python.js';
import { getExactEigenvalues } from '../lib/datasets.js';
import { formatError, formatMegabytes, formatNumber } from '../lib/format.js';
import { CACHE_DIRECTORY } from '../lib/paths.js';
import { WORKLOAD_COLUMNS, createTable, formatWithMaxTarget, summarizeSpeedups } from '../lib/report.js';
import { runInNewProcess } from '../lib/runner.js';
import { defineDecayingDataset, defineRbfWorkload } from '../lib/workloads.js';

/** @import { Context } from '../lib/context.js' */

const LANDMARK_COUNTS = [50, 100, 200, 500, 1000, 2000];

/** @type {(name: string, rows: number, landmarks?: number) => import('../lib/workloads.js').Workload} */
const defineWorkload = (name, rows, landmarks) =>
  defineRbfWorkload(name, defineDecayingDataset(rows, 20), { nComponents: 10, landmarks });

/**
 * Fits once, and saves the scores to a file for NumPy to check.
 * @param {Context} context
 * @param {import('../lib/protocol.js').Job} job
 */
async function fitAndSaveScores({ python }, job) {
  const file = join(CACHE_DIRECTORY, `scores-${job.data.rows}-${job.options.landmarks ?? 'exact'}.f64`);
  const fit = await runInNewProcess((runner) => runner.call('saveKernelScores', { job, file }));
  return { ...fit, ...checkAccuracy('kernel', fit.eigenvalues, await getExactEigenvalues(python, job)) };
}

/** @param {Context} context */
async function measureExactFit(context) {
  const rows = await context.runWorkloads([defineWorkload('exact', 30_000)], async (job) => {
    const { scores, eigenvalues, ...measurement } = await fitAndSaveScores(context, job);
    const params = { data: job.data, gamma: job.options.gamma, scores, eigenvalues };
    return { ...measurement, residual: await context.python.call('computeKernelResidual', params) };
  });
  return createTable(rows, {
    title: 'Exact Kernel PCA whose kernel matrix does not fit in memory',
    note: 'One cold call. NumPy computes the eigenvalues and residuals from its own kernel matrix, block by block.',
    columns: {
      ...WORKLOAD_COLUMNS,
      ms: ({ elapsedMs }) => formatNumber(elapsedMs),
      'Eigenvalue error': ({ error }) => formatError(error),
      '‖Kv − λv‖ / λ': ({ residual }) => formatError(residual),
    },
    isAccurate: (row) => row.isAccurate,
  });
}

/** @param {Context} context */
async function measureLandmarkFit(context) {
  const rows = await context.runWorkloads([defineWorkload('a million rows', 1_000_000, 500)], async (job) => {
    const memory = await runInNewProcess((runner) => runner.call('measureMemory', { job }));
    return { memory, ...(await compareWithPython(context, job, 'nystroem')) };
  });
  return createTable(rows, {
    title: 'Kernel PCA with 500 landmarks',
    note: 'The two libraries sample different landmarks. The difference is between their eigenvalues.',
    columns: { ...WORKLOAD_COLUMNS, ...createComparisonColumns('Nystroem + PCA') },
    summary: [
      ...summarizeSpeedups('Against scikit-learn', getPythonRatios(rows), { min: 1 }),
      ...rows.map(
        ({ memory }) =>
          `Peak RSS beyond the data: ${formatWithMaxTarget(memory.overheadBytes, 1e9, formatMegabytes)}, ` +
          `excluding the idle engine's ${formatMegabytes(memory.engineBytes)}`,
      ),
    ],
  });
}

/** @param {Context} context */
async function measureLandmarkError(context) {
  const workloads = LANDMARK_COUNTS.map((count) =>
    defineWorkload(`${formatNumber(count)} landmarks`, 5000, count),
  );
  /** @type {Awaited<ReturnType<typeof fitAndSaveScores>> | undefined} */
  let exactFit;
  const rows = await context.runWorkloads(workloads, async (job) => {
    exactFit ??= await fitAndSaveScores(context, {
      ...job,
      options: { ...job.options, landmarks: undefined },
    });
    const { scores, error } = await fitAndSaveScores(context, job);
    const subspaceError = await context.python.call('computeSubspaceError', {
      actual: scores,
      expected: exactFit.scores,
    });
    return { error, subspaceError };
  });
  return createTable(rows, {
    title: 'The error of the landmark approximation against the exact fit',
    note: 'The subspace error is the sine of the largest principal angle between the column spaces of the scores.',
    columns: {
      ...WORKLOAD_COLUMNS,
      'Eigenvalue error': ({ error }) => formatError(error),
      'Subspace error': ({ subspaceError }) => formatError(subspaceError),
    },
  });
}

/** @type {import('../lib/context.js').Suite} */
export default async (context) => [
  await measureExactFit(context),
  await measureLandmarkFit(context),
  await measureLandmarkError(context),
];
