// Regroups a source into blocks of fixed sizes, so that a result does not depend on how the rows were batched.
import type { ResidentMatrix } from '../core/backend.js';
import { runBlockPipeline } from '../core/block-pipeline.js';
import type { Call } from '../core/call.js';
import { type Batch, copyRows, createMatrixReader, type MatrixReader } from '../core/matrix-reader.js';
import { type DenseMatrix, sliceRows, zeros } from '../core/matrix.js';
import type { BatchSource } from './batch-source.js';

export interface RowBlock extends Batch {
  readonly firstRow: number;
}

/** The first blocks are small ordinary arrays, so that a short stream needs no large buffer and no worker. */
const INITIAL_BLOCK_LENGTHS = [2 ** 15, 2 ** 18];

/** Enough rows to amortize the update of a `cols` × `cols` factor, within an eighth of the memory. */
function getBlockRowCount(index: number, cols: number, memoryLimit: number): number {
  const maxLength = INITIAL_BLOCK_LENGTHS[index] ?? 2 ** 24;
  const length = Math.min(Math.max(2 ** 21, 8 * cols * cols), maxLength, memoryLimit / 8 / 8);
  return Math.max(1, Math.floor(length / cols));
}

/** The `origin` lets a job read a resident `buffer` in place. */
function createBlockReader(buffer: DenseMatrix, rowCount: number): MatrixReader {
  return { ...createMatrixReader(sliceRows(buffer, 0, rowCount)), origin: buffer };
}

/** Calls `visit` on each block in order, and never on two at once. */
export async function forEachBlock(
  call: Call,
  source: BatchSource,
  visit: (block: RowBlock) => Promise<void>,
): Promise<void> {
  const residentBuffers: ResidentMatrix[] = [];
  try {
    await runBlockPipeline(call, (stage, visitBatch) => source.forEach(stage, visitBatch), {
      async getBuffer(index, { data: { cols }, weights }, stage) {
        const capacity = getBlockRowCount(index, cols, call.backend.memoryLimit);
        const data: DenseMatrix =
          index < INITIAL_BLOCK_LENGTHS.length
            ? zeros(capacity, cols)
            : (residentBuffers[index % 2] ??= await stage.allocate(capacity, cols));
        return { capacity, data, weights: weights && zeros(capacity, 1) };
      },
      async write({ data, weights }, { batch, batchRow, bufferRow, rowCount }, stage) {
        const end = bufferRow + rowCount;
        await copyRows(batch.data, batchRow, sliceRows(data, bufferRow, end), stage);
        if (batch.weights)
          await copyRows(batch.weights, batchRow, sliceRows(weights!, bufferRow, end), stage);
      },
      compute: ({ data, weights }, firstRow, rowCount) =>
        visit({
          data: createBlockReader(data, rowCount),
          weights: weights && createBlockReader(weights, rowCount),
          firstRow,
        }),
    });
  } finally {
    for (const buffer of residentBuffers) buffer?.dispose();
  }
}
