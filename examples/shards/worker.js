// Usage: node worker.js
// Computes the moments of one Arrow file for each job. Start any number of workers on hosts that can read the files.
import { createReadStream } from 'node:fs';
import { RecordBatchReader } from 'apache-arrow';
import { Worker } from 'bullmq';
import { Moments } from 'scree';
import { connection, lockDuration, QUEUE_NAME } from './queue.js';

const worker = new Worker(
  QUEUE_NAME,
  async ({ data: { file, columns } }) => {
    console.log(`Summarizing ${file}`);
    const reader = await (await RecordBatchReader.from(createReadStream(file))).open();
    // Arrow reads an empty file as no batches, which would silently drop the shard.
    if (!reader.schema) throw new Error('Not an Arrow file: it has no schema.');
    const moments = await Moments.ofStream(reader, { columns });
    // Redis stores the result atomically with the job's completion, so a retried shard is still counted once.
    return moments.toJSON();
  },
  // The check for stalled jobs writes a key, so fit.js runs it and an idle worker stores nothing.
  { connection, lockDuration, skipStalledCheck: true },
);
worker.on('error', (error) => console.error(error.message));
