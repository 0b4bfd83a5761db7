// Times scree against Python on jobs that have no separate exact solution.
import { getMaxRelativeError } from './accuracy.js';
import { compareTimings } from './compare-timings.js';
import { formatError, formatTiming, formatTimingRatio } from './format.js';

/** @typedef {Awaited<ReturnType<typeof compareWithPython>>} Comparison */

/** Both results have rounding errors, so this is looser than scree's own error bound. */
const MAX_RELATIVE_DIFFERENCE = 1e-6;

/**
 * @param {import('./context.js').Context} context
 * @param {import('./protocol.js').Job} job
 * @param {string} [pythonTask]
 */
export async function compareWithPython(context, job, pythonTask = job.task) {
  const candidates = {
    scree: { runner: context.scree, job },
    python: { runner: context.python, job: { ...job, task: pythonTask } },
  };
  const timings = await compareTimings(candidates, context);
  const { values: actual = [], ...scree } = timings.scree;
  const { values: expected = [], ...python } = timings.python;
  return { scree, python, difference: getMaxRelativeError(actual, expected) };
}

/** @param {Comparison} comparison */
export const agreesWithPython = ({ difference }) => difference >= 0 && difference <= MAX_RELATIVE_DIFFERENCE;

/** @type {(peerName: string) => import('./report.js').Columns<Comparison>} */
export const createComparisonColumns = (peerName) => ({
  'scree, ms': ({ scree }) => formatTiming(scree),
  [`${peerName}, ms`]: ({ python }) => formatTiming(python),
  Ratio: ({ python }) => formatTimingRatio(python),
  Difference: ({ difference }) => formatError(difference),
});

/** @param {Pick<Comparison, 'python'>[]} rows */
export const getPythonRatios = (rows) => rows.map(({ python }) => python.ratio);
