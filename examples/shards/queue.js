export const QUEUE_NAME = 'scree-shards';

export const connection = { url: process.env.REDIS_URL ?? 'redis://127.0.0.1:6379' };

/** A job is requeued if its worker has not renewed the lock for this many milliseconds. */
export const lockDuration = Number(process.env.LOCK_MILLISECONDS ?? 30_000);
