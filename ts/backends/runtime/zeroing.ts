// The `buffer` of a `SharedMatrix` exposes all of its engine's memory, so finished calls must leave no data there.
import { setTimer } from '../../core/platform.js';
import { forEachChunk } from '../../core/yield.js';
import { createFloat64View, getMemorySize } from '../wasm/memory.js';
import type { Engine } from './engine.js';

/** How long a browser may let a terminated worker run. */
const TERMINATION_DELAY_MS = 3000;

/** Makes `engine` zero all that it frees. Returns false if its freed memory may already hold a call's data. */
export function enableZeroing(engine: Engine): boolean {
  const { flags } = engine.properties;
  if (engine.zeroesMemory || !flags) return true;
  if (engine.isUsed) return false;
  Atomics.store(flags.zeroesMemory, 0, 1);
  engine.zeroesMemory = true;
  return true;
}

/** An engine that ended during a job has freed nothing, so this thread zeroes its memory. */
export async function zeroAfterTermination(engine: Engine): Promise<void> {
  // A thread that still ran could write anywhere through a zeroed pointer.
  await engine.lifecycle.end();
  if (engine.properties.workers?.kind === 'web')
    setTimer(() => void zeroUnusedMemory(engine), TERMINATION_DELAY_MS);
  else await zeroUnusedMemory(engine);
}

async function zeroUnusedMemory({ properties, residentBlocks, stagingBuffer }: Engine): Promise<void> {
  const memory = properties.memory!;
  const values = createFloat64View(memory, 0, getMemorySize(memory) / 8);
  const usedBlocks = [...residentBlocks, { address: values.byteLength, length: 0 }];
  if (stagingBuffer?.snapshot) usedBlocks.push(stagingBuffer.block);
  let offset = 0;
  for (const { address, length } of usedBlocks.sort((left, right) => left.address - right.address)) {
    const unused = values.subarray(offset, address / 8);
    await forEachChunk(unused.length, (start, end) => unused.fill(0, start, end));
    offset = address / 8 + length;
  }
}
