// Usage: node fit.js [--components N] [--column NAME]… shard.arrow… > model.json
// Queues a job for each file, merges the workers' moments, and prints the model.
import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Queue, Worker } from 'bullmq';
import { Moments, PCA } from 'scree';
import { deleteUnusedKeys, removeJobs } from './cleanup.js';
import { connection, lockDuration, QUEUE_NAME } from './queue.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { components: { type: 'string', default: '2' }, column: { type: 'string', multiple: true } },
});
// Duplicate paths are removed, so that no shard is counted twice.
const files = [...new Set(positionals.map((file) => realpathSync(file)))].sort();

// A signal aborts the polling, so that the cleanup below still runs.
const abortController = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => abortController.abort());

const queue = new Queue(QUEUE_NAME, { connection });
// This worker processes no job. It only requeues the stalled jobs of dead workers.
const stalledChecker = new Worker(QUEUE_NAME, null, {
  connection,
  stalledInterval: lockDuration,
  maxStalledCount: 5,
});
const runId = randomUUID();
const jobIds = files.map((_, index) => `${runId}-${index}`);

/**
 * Polls the job's state, because a completion event could be missed.
 * @param {string} jobId
 * @returns {Promise<Moments>}
 */
async function waitForMoments(jobId) {
  for (; ; await sleep(100, undefined, { signal: abortController.signal })) {
    const state = await queue.getJobState(jobId);
    if (state === 'completed') return Moments.fromJSON((await queue.getJob(jobId)).returnvalue);
    if (state === 'failed') throw new Error((await queue.getJob(jobId)).failedReason);
    if (state === 'unknown') throw new Error('The job is no longer in the queue.');
  }
}

try {
  await queue.addBulk(
    files.map((file, index) => ({
      name: 'summarize',
      data: { file, columns: values.column },
      opts: { jobId: jobIds[index] },
    })),
  );
  await stalledChecker.startStalledCheckTimer();
  let moments = await Moments.of([]);
  // Merging in the order of the files gives a bitwise identical result, whichever worker finishes first.
  for (const [index, file] of files.entries()) {
    try {
      moments = await moments.merge(await waitForMoments(jobIds[index]));
    } catch (cause) {
      throw new Error(`${file}: ${cause.message}`, { cause });
    }
  }
  console.log(JSON.stringify(await PCA.fromMoments(moments, { nComponents: Number(values.components) })));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await removeJobs(queue, jobIds);
  await stalledChecker.close();
  await queue.close();
  await deleteUnusedKeys(queue);
}
