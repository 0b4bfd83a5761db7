// Removes what a fit has stored in Redis. Serialized moments reveal their shard's means and covariances.
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { connection } from './queue.js';

/** The event stream holds a copy of every return value, and nothing here reads it. */
const EVENT_KEY = 'events';
/** These exist only while the queue has a job, which may be another fit's. */
const JOB_KEYS = ['wait', 'active', 'completed', 'failed'];
const QUEUE_KEYS = ['id', 'meta', 'marker', 'stalled', 'stalled-check'];

/** `queue.obliterate()` would delete other fits' jobs. A script is atomic, so no job can arrive after the check. */
const DELETE_UNUSED_KEYS = `
  redis.call('DEL', KEYS[1])
  if redis.call('EXISTS', unpack(KEYS, 2, ${1 + JOB_KEYS.length})) == 0 then redis.call('DEL', unpack(KEYS)) end`;

/**
 * A job cannot be removed while a worker holds its lock, so this waits for running jobs.
 *
 * @param {import('bullmq').Queue} queue
 * @param {string[]} jobIds
 */
export async function removeJobs(queue, jobIds) {
  await Promise.all(
    jobIds.map(async (jobId) => {
      while ((await queue.remove(jobId)) === 0) await sleep(100);
    }),
  );
}

/** @param {import('bullmq').Queue} queue */
export async function deleteUnusedKeys(queue) {
  const keys = [EVENT_KEY, ...JOB_KEYS, ...QUEUE_KEYS].map((name) => queue.toKey(name));
  const redis = new Redis(connection.url);
  await redis.eval(DELETE_UNUSED_KEYS, keys.length, ...keys).finally(() => redis.disconnect());
}
