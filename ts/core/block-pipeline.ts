// Double buffering: the calling thread fills one block of rows while the engine computes on the previous one.
import type { Call } from './call.js';
import type { Batch } from './matrix-reader.js';

/** `rowCount` rows of `batch` from `batchRow` on, which belong in a buffer from `bufferRow` on. */
export interface RowRange {
  readonly batch: Batch;
  readonly batchRow: number;
  readonly bufferRow: number;
  readonly rowCount: number;
}

type ReadOutput = (() => Promise<void>) | void;

export interface BlockHandlers<Buffer> {
  /** The buffer of block `index`, which starts in `batch`. Blocks `index` and `index + 2` may share one. */
  getBuffer(index: number, batch: Batch, stage: Call): Buffer | Promise<Buffer>;
  write(buffer: Buffer, range: RowRange, stage: Call): Promise<void>;
  /**
   * Runs on each block in order, and never on two at once. It may resolve to a function that reads the block's
   * output, which is called once the next block has started.
   */
  compute(buffer: Buffer, firstRow: number, rowCount: number): Promise<ReadOutput>;
}

/**
 * Regroups the batches of `forEachBatch` into blocks of each buffer's `capacity` in rows. It settles only when no
 * `compute` is pending, so the caller may then free the buffers.
 */
export function runBlockPipeline<Buffer extends { readonly capacity: number }>(
  call: Call,
  forEachBatch: (stage: Call, visit: (batch: Batch) => Promise<void>) => Promise<void>,
  { getBuffer, write, compute }: BlockHandlers<Buffer>,
): Promise<void> {
  return call.stage(async (stage) => {
    let buffer: Buffer | undefined;
    let bufferRow = 0;
    let blockCount = 0;
    let firstRow = 0;
    let computing: Promise<ReadOutput> | undefined;

    const flush = async (): Promise<void> => {
      const readOutput = await computing;
      computing = compute(buffer!, firstRow, bufferRow);
      // A slow source must not delay this error until its next batch.
      computing.catch((error: unknown) => stage.stop(error));
      firstRow += bufferRow;
      bufferRow = 0;
      buffer = undefined;
      if (readOutput) await readOutput();
    };

    try {
      await forEachBatch(stage, async (batch) => {
        for (let batchRow = 0; batchRow < batch.data.rows;) {
          buffer ??= await getBuffer(blockCount++, batch, stage);
          const rowCount = Math.min(buffer.capacity - bufferRow, batch.data.rows - batchRow);
          await write(buffer, { batch, batchRow, bufferRow, rowCount }, stage);
          batchRow += rowCount;
          bufferRow += rowCount;
          if (bufferRow === buffer.capacity) await flush();
        }
      });
      if (bufferRow > 0) await flush();
      const readOutput = await computing;
      if (readOutput) await readOutput();
    } finally {
      await computing?.catch(() => undefined);
    }
  });
}
