import { setTimeout as sleep } from 'node:timers/promises';
import { TimeoutError } from './runner.js';
import { median } from './statistics.js';

/**
 * @import { Job, Runner } from './protocol.js'
 * @typedef {{ roundCount: number, isSmoke: boolean }} TimingOptions
 *
 * @typedef {object} Candidate An implementation and the job that it is timed on.
 * @property {Runner} runner
 * @property {Job} job
 * @property {() => Promise<unknown>} [resetEngine] Is called before the first call, which is then a cold start.
 * @property {number} [timeoutMs] The limit for the first call. Outside smoke runs, the call may then also fail.
 *
 * @typedef {object} Timing A number that was not measured is NaN.
 * @property {number[]} times One for each round, or one in all for a slow candidate.
 * @property {number} medianMs
 * @property {number} firstCallMs
 * @property {number} ratio The median over the rounds of this time divided by the first candidate's.
 * @property {boolean} [hasTimedOut] The time is `timeoutMs`, so it and `ratio` are lower bounds.
 * @property {string} [failure]
 * @property {number[]} [values]
 * @property {string} [solver]
 */

const IDLE_WAIT_MS = 150;
const BATCH_MS = 50;
/** A candidate whose first call takes longer is not called again. */
const MAX_REPEATED_CALL_MS = 3000;
const UNMEASURED = { medianMs: NaN, firstCallMs: NaN, ratio: NaN };

/**
 * Waits until the threads of the previous candidate have stopped spin-waiting.
 * @param {{ isSmoke: boolean }} options
 */
export const waitForIdleThreads = ({ isSmoke }) => sleep(isSmoke ? 0 : IDLE_WAIT_MS);

/**
 * @param {Candidate} candidate
 * @param {TimingOptions} options
 * @returns {Promise<Timing>} `times` is empty if the candidate is to be timed in rounds, or has failed.
 */
async function timeFirstCall({ runner, job, resetEngine, timeoutMs }, options) {
  try {
    await resetEngine?.();
    await runner.call('prepareJob', { job });
    await waitForIdleThreads(options);
    const { times, ...summary } = await runner.call('timeJob', { job }, timeoutMs);
    const [firstCallMs] = times;
    // Warms up the JIT compilers on a short call.
    if (firstCallMs < 4 * BATCH_MS && !options.isSmoke)
      await runner.call('timeJob', { job, batchMs: BATCH_MS });
    // A cold start is reported separately, however long it takes.
    const isRepeated = resetEngine !== undefined || firstCallMs <= MAX_REPEATED_CALL_MS;
    return { ...UNMEASURED, ...summary, firstCallMs, times: isRepeated ? [] : times };
  } catch (error) {
    if (timeoutMs === undefined) throw error;
    if (error instanceof TimeoutError) return { ...UNMEASURED, hasTimedOut: true, times: [timeoutMs] };
    if (options.isSmoke) throw error;
    console.error(`    failed: ${error}`);
    return { ...UNMEASURED, failure: String(error), times: [] };
  }
}

/**
 * Returns the median over the rounds of `timing` divided by `baseline`. A single time is used for every round.
 * @param {Timing} timing
 * @param {Timing} baseline
 */
export function getTimeRatio(timing, baseline) {
  const length = Math.max(timing.times.length, baseline.times.length);
  /** @type {(timing: Timing, round: number) => number} */
  const getTime = ({ times }, round) => times[round] ?? times[0];
  return median(Array.from({ length }, (_, round) => getTime(timing, round) / getTime(baseline, round)));
}

/**
 * Times the candidates in interleaved rounds, so that a change in machine speed affects all of them.
 * @param {Record<string, Candidate>} candidates The first is the baseline of the ratios.
 * @param {TimingOptions} options
 */
export async function compareTimings(candidates, options) {
  /** @type {Record<string, Timing>} */
  const timings = {};
  for (const [name, candidate] of Object.entries(candidates))
    timings[name] = await timeFirstCall(candidate, options);

  const repeatedNames = Object.keys(candidates).filter(
    (name) => !timings[name].times.length && !timings[name].failure,
  );
  for (let round = 0; round < options.roundCount; round++) {
    for (const name of repeatedNames) {
      const { runner, job } = candidates[name];
      await waitForIdleThreads(options);
      const batch = await runner.call('timeJob', { job, batchMs: options.isSmoke ? 0 : BATCH_MS });
      // The median, because one stall while threads wake up can exceed a whole batch of short calls.
      timings[name].times.push(median(batch.times));
    }
  }

  const [baseline] = Object.values(timings);
  for (const timing of Object.values(timings)) {
    if (timing.failure) continue;
    timing.medianMs = median(timing.times);
    timing.ratio = getTimeRatio(timing, baseline);
  }
  for (const { runner } of Object.values(candidates)) await runner.call('releaseJobs');
  return timings;
}
