import { compareTimings } from './compare-timings.js';
import { findMin } from './statistics.js';

/** @import { Job } from './protocol.js' */

/**
 * Lists scikit-learn's solvers for a job, except those that do not apply or are too slow at its shape.
 * @param {Job} job
 */
function listSolvers({ task, data: { rows, cols }, options: { nComponents } }) {
  const truncatedSolvers = nComponents ? ['arpack', 'randomized'] : [];
  if (task === 'kernel')
    return !nComponents || rows <= 2000 ? ['dense', ...truncatedSolvers] : truncatedSolvers;
  const solvers = [];
  if (cols <= 2000 || (!nComponents && cols <= 2 * rows)) solvers.push('covariance_eigh');
  if (rows * cols * Math.min(rows, cols) <= 2e9 || (!nComponents && rows < 2 * cols)) solvers.push('full');
  return [...solvers, ...truncatedSolvers];
}

/**
 * Returns `job` with scikit-learn's fastest solver in one trial, regardless of accuracy.
 * @param {import('./context.js').Context} context
 * @param {Job} job
 * @returns {Promise<Job>}
 */
export async function selectFastestSolver({ python, isSmoke }, job) {
  /** @param {string | undefined} sklearnSolver */
  const withSolver = (sklearnSolver) => ({ ...job, options: { ...job.options, sklearnSolver } });
  const solvers = listSolvers(job);
  if (solvers.length === 1) return withSolver(solvers[0]);
  const candidates = Object.fromEntries(
    solvers.map((solver) => [solver, { runner: python, job: withSolver(solver) }]),
  );
  const timings = await compareTimings(candidates, { roundCount: 1, isSmoke });
  return withSolver(findMin(solvers, (solver) => timings[solver].medianMs));
}
