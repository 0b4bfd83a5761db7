// Runs a job that maps rows to rows in batches, so that the engine's memory does not grow with the row count.
import { runBlockPipeline } from '../../core/block-pipeline.js';
import type { Call } from '../../core/call.js';
import type { DenseMatrix } from '../../core/matrix.js';
import type { Job } from '../../core/operation.js';
import { getStorage } from '../../core/storage.js';
import { forEachChunk } from '../../core/yield.js';
import { createFloat64View } from '../wasm/memory.js';
import type { OperationRequest } from '../wasm/session.js';
import type { Engine } from './engine.js';

/** The input and output elements of one batch. Smaller batches lose more to messages than they gain from the cache. */
const BATCH_LENGTH = 1 << 22;
/** Fewer rows would not amortize the packing of the model's matrices for each batch. */
const MIN_BATCH_ROW_COUNT = 64;

/** The rows in one batch of `job`, or 0 if it is to run as one request. */
export function getBatchRowCount(engine: Engine, { inputs: { data }, cost }: Job): number {
  if (cost.outputColumnCount === undefined || getStorage(data.origin)?.getBlock(engine)) return 0;
  // The two batches in flight take at most a quarter of the memory.
  const length = Math.min(BATCH_LENGTH, engine.properties.memoryLimit / 8 / 8);
  const rowCount = Math.max(MIN_BATCH_ROW_COUNT, Math.ceil(length / (data.cols + cost.outputColumnCount)));
  return data.rows > 2 * rowCount ? rowCount : 0;
}

/** Copies `source` to the start of `target` without blocking the thread. */
export function copyOutput(source: Float64Array, target: Float64Array, call: Call): Promise<void> {
  return forEachChunk(source.length, (start, end) => {
    call.throwIfStopped();
    target.set(source.subarray(start, end), start);
  });
}

/** `request` has every input except `data`. Its temporary blocks are released after the last batch. */
export async function runInBatches(
  engine: Engine,
  job: Job,
  request: OperationRequest,
  capacity: number,
  outData: Float64Array | undefined,
  call: Call,
): Promise<DenseMatrix> {
  const { data } = job.inputs;
  const { cols } = data;
  const outCols = job.cost.outputColumnCount!;
  const { memory } = engine.properties;
  // Without shared memory a batch's result comes in the reply.
  const lengths = [capacity * cols, memory ? capacity * outCols : 0];
  let blocks: OperationRequest['temporaryBlocks'] = [];
  try {
    blocks = await engine.allocate([...lengths, ...lengths]);
    const result = outData ?? new Float64Array(data.rows * outCols);
    await runBlockPipeline(call, (_, visit) => visit({ data, weights: undefined }), {
      getBuffer(index) {
        const [input, output] = blocks.slice(2 * (index % 2));
        return { capacity, address: input.address, outAddress: output.address };
      },
      // The only source batch fills each buffer in one write.
      write: ({ address }, { batchRow, rowCount }, stage) =>
        engine.write({ address, length: rowCount * cols }, data, batchRow * cols, () =>
          stage.throwIfStopped(),
        ),
      async compute({ address, outAddress }, firstRow, rows) {
        call.reportProgress('project', (0.99 * firstRow) / data.rows);
        const inputs = {
          ...request.inputs,
          data: { rows, cols, address, firstRow },
          ...(memory && { out: { rows, cols: outCols, address: outAddress } }),
        };
        const reply = await engine.run({ ...request, inputs, temporaryBlocks: [], isObserved: false }, call);
        const output = memory
          ? createFloat64View(memory, outAddress, rows * outCols)
          : (reply as DenseMatrix).data;
        return () => copyOutput(output, result.subarray(firstRow * outCols), call);
      },
    });
    return { rows: data.rows, cols: outCols, data: result };
  } finally {
    await engine.release([...request.temporaryBlocks, ...blocks]);
  }
}
