// Memory for snapshots. The page faults of a new array cost several times as much as the copy, so memory is reused.
import { countElements } from '../../core/matrix.js';
import { MAX_SNAPSHOT_LENGTH, type Snapshot } from '../../core/snapshot.js';
import type { HeapBlock } from '../wasm/heap.js';
import { createFloat64View } from '../wasm/memory.js';
import type { Engine } from './engine.js';

/** An engine with a lower memory limit needs all of it for jobs. */
const MIN_MEMORY_FOR_STAGING = 2 ** 27;

/** A block of an engine's memory that is allocated once, so that a snapshot can be written to it synchronously. */
export interface StagingBuffer {
  readonly block: HeapBlock;
  snapshot?: Snapshot | undefined;
}

/** Gives `engine` a staging buffer for later calls, if it has shared memory to spare. */
export async function allocateStagingBuffer(engine: Engine): Promise<void> {
  const { memory, memoryLimit } = engine.properties;
  if (!memory || memoryLimit < MIN_MEMORY_FOR_STAGING) return;
  const [block] = await engine.allocate([MAX_SNAPSHOT_LENGTH]).catch(() => []);
  engine.stagingBuffer = block && { block };
}

/** Writes `snapshot` to the staging buffer of `engine`, if that is free. Returns a function that releases the buffer. */
export function stageSnapshot(snapshot: Snapshot, engine: Engine): (() => void) | undefined {
  const { stagingBuffer, properties } = engine;
  const length = countElements(snapshot);
  if (!stagingBuffer || stagingBuffer.snapshot || length <= properties.maxEmbeddedLength) return undefined;
  const view = createFloat64View(properties.memory!, stagingBuffer.block.address, length);
  if (snapshot.isTaken) view.set(snapshot.getValues());
  else snapshot.take(view);
  stagingBuffer.snapshot = snapshot;
  return () => {
    if (engine.zeroesMemory) view.fill(0);
    stagingBuffer.snapshot = undefined;
  };
}

/** Released arrays by the base-2 logarithm of their length. The garbage collector may take them all at any time. */
let freeLists: WeakRef<Float64Array[][]> | undefined;

function getFreeList(sizeClass: number): Float64Array[] {
  let lists = freeLists?.deref();
  if (!lists) freeLists = new WeakRef((lists = []));
  return (lists[sizeClass] ??= []);
}

/** Takes a snapshot into an array that an earlier one used. Returns a function that releases it. */
export function takePooledSnapshot(snapshot: Snapshot): () => void {
  const length = countElements(snapshot);
  const sizeClass = Math.ceil(Math.log2(length || 1));
  const array = getFreeList(sizeClass).pop() ?? new Float64Array(2 ** sizeClass);
  snapshot.take(array.subarray(0, length));
  return () => void getFreeList(sizeClass).push(array);
}
