// Takes one job through one engine: write the inputs, run the operation, read the result.
import type { Call } from '../../core/call.js';
import { formatMebibytes, ScreeError } from '../../core/errors.js';
import { getFlatData, type MatrixReader, readAll } from '../../core/matrix-reader.js';
import { checkSize, countElements, type DenseMatrix } from '../../core/matrix.js';
import type { Job } from '../../core/operation.js';
import { Snapshot } from '../../core/snapshot.js';
import { getStorage } from '../../core/storage.js';
import { yieldToEventLoop } from '../../core/yield.js';
import type { HeapBlock } from '../wasm/heap.js';
import type { MatrixArgument } from '../wasm/session.js';
import { copyOutput, getBatchRowCount, runInBatches } from './batches.js';
import type { Engine } from './engine.js';
import { allocateStagingBuffer, stageSnapshot } from './staging.js';
import { zeroAfterTermination } from './zeroing.js';

/** The fractions of a job's progress for writing its inputs and for running. The phase `'done'` has the rest. */
const WRITE_PROGRESS = 0.1;
const RUN_PROGRESS = 0.89;
/** A session on the calling thread copies an array of this many elements in a fraction of a millisecond. */
const MAX_BORROWED_LENGTH = 2 ** 17;

/** Runs `job` on `engine`. `outData` is the array of `job.out`, obtained before that could be disposed. */
export async function runJob(
  engine: Engine,
  job: Job,
  outData: Float64Array | undefined,
  call: Call,
): Promise<unknown> {
  engine.isUsed = true;
  let releaseStagingBuffer: (() => void) | undefined;
  try {
    const pendingYield = yieldToEventLoop();
    if (pendingYield) await pendingYield;
    const { operation, parameters, cost, out } = job;
    const [data] = Object.values(job.inputs);
    const { maxEmbeddedLength } = engine.properties;
    if (data instanceof Snapshot && countElements(data) > maxEmbeddedLength) {
      call.reportProgress('copy', 0);
      call.throwIfStopped();
      if (!engine.stagingBuffer) await allocateStagingBuffer(engine);
      releaseStagingBuffer = stageSnapshot(data, engine);
    }
    call.throwIfStopped();

    const batchRowCount = getBatchRowCount(engine, job);
    const inputs: Record<string, MatrixArgument> = {};
    const namesToWrite: string[] = [];
    for (const name in job.inputs) {
      if (batchRowCount && name === 'data') continue;
      const reader = job.inputs[name];
      const block = findBlock(engine, reader);
      const embedded = block || batchRowCount ? undefined : getEmbeddedData(engine, reader);
      if (block) inputs[name] = { rows: reader.rows, cols: reader.cols, address: block.address };
      else if (embedded) inputs[name] = { rows: reader.rows, cols: reader.cols, data: embedded };
      else namesToWrite.push(name);
    }
    const outBlock = out && getStorage(out)?.getBlock(engine);
    if (outBlock) inputs.out = { rows: out.rows, cols: out.cols, address: outBlock.address };

    const readers = namesToWrite.map((name) => job.inputs[name]);
    const allocatesResult = !batchRowCount && !outBlock;
    checkMemory(engine, readers, allocatesResult ? cost.workspaceLength : 0);
    const resultLength = allocatesResult ? (cost.resultLength ?? 0) : 0;
    const temporaryBlocks = readers.length
      ? await writeInputs(engine, readers, resultLength, call, batchRowCount ? 0 : WRITE_PROGRESS)
      : [];
    readers.forEach(({ rows, cols }, index) => {
      inputs[namesToWrite[index]] = { rows, cols, address: temporaryBlocks[index].address };
    });

    const request = { operation, inputs, parameters, temporaryBlocks, isObserved: call.isObserved };
    if (batchRowCount) return await runInBatches(engine, job, request, batchRowCount, outData, call);
    const result = (await engine.run(request, call, (phase, fraction) =>
      call.reportProgress(phase, WRITE_PROGRESS + RUN_PROGRESS * fraction),
    )) as DenseMatrix;
    if (!outData) return result;
    if (!outBlock) await copyOutput(result.data, outData, call);
    return { ...result, data: outData };
  } finally {
    releaseStagingBuffer?.();
    if (engine.zeroesMemory && engine.lifecycle.hasEnded) await zeroAfterTermination(engine);
  }
}

/** The block of `engine` that already holds the elements of `reader`, if there is one. */
function findBlock(engine: Engine, reader: MatrixReader): HeapBlock | undefined {
  const { stagingBuffer } = engine;
  const isStaged = stagingBuffer?.snapshot === reader && reader.flat !== undefined;
  return isStaged ? stagingBuffer.block : getStorage(reader.origin)?.getBlock(engine);
}

/** The elements of `reader`, if they are few enough to embed in a request. */
function getEmbeddedData({ properties }: Engine, reader: MatrixReader): Float64Array | undefined {
  const length = countElements(reader);
  const snapshotValues = reader instanceof Snapshot ? reader.getValues() : undefined;
  const borrowed = !properties.workers && length <= MAX_BORROWED_LENGTH && getFlatData(reader);
  if (borrowed) return borrowed;
  if (length > properties.maxEmbeddedLength) return undefined;
  // A message carries a view's whole buffer, which for a staged snapshot is the memory of another engine.
  return snapshotValues?.byteOffset === 0 ? snapshotValues : readAll(reader).data;
}

/** Rejects a job that cannot fit, before any of its large inputs is read. */
function checkMemory(engine: Engine, readers: readonly MatrixReader[], workspaceLength: number): void {
  let length = workspaceLength;
  for (const { rows, cols } of readers) {
    checkSize(rows, cols, 'The data');
    length += rows * cols;
  }
  for (const block of engine.residentBlocks) length += block.length;
  const { memoryLimit } = engine.properties;
  if (8 * length <= memoryLimit) return;
  throw new ScreeError(
    'OUT_OF_MEMORY',
    `This job needs at least ${formatMebibytes(8 * length)}, and the memory limit is ${formatMebibytes(memoryLimit)}. Use fewer rows or components, or raise maxMemory.`,
  );
}

/** Copies each of `readers` into a new block, and reports progress from 0 to `progressEnd`. */
async function writeInputs(
  engine: Engine,
  readers: readonly MatrixReader[],
  resultLength: number,
  call: Call,
  progressEnd: number,
): Promise<HeapBlock[]> {
  const blocks = await engine.allocate(readers.map(countElements));
  const totalLength = blocks.reduce((sum, block) => sum + block.length, 0);
  if (resultLength > engine.properties.maxEmbeddedLength) engine.prefault(resultLength, totalLength);
  let writtenLength = 0;
  let nextReportLength = 0;
  const beforeChunk = (chunkLength: number): void => {
    if (writtenLength >= nextReportLength) {
      call.reportProgress('copy', (progressEnd * writtenLength) / totalLength);
      nextReportLength = writtenLength + totalLength / 10;
    }
    call.throwIfStopped();
    writtenLength += chunkLength;
  };
  try {
    for (const [index, block] of blocks.entries()) await engine.write(block, readers[index], 0, beforeChunk);
    return blocks;
  } catch (error) {
    await engine.release(blocks);
    throw error;
  }
}
