import { readClock, waitForNextTask } from './platform.js';

/** How long the calling thread works before it lets other tasks run. */
const TIME_SLICE_MS = 4;

let sliceStart = 0;
let pendingYield: Promise<void> | undefined;

/** Returns a promise to await if the calling thread's time slice, which all calls share, has expired. */
export function yieldToEventLoop(): Promise<void> | undefined {
  if (readClock() - sliceStart < TIME_SLICE_MS) return undefined;
  return (pendingYield ??= waitForNextTask().then(() => {
    pendingYield = undefined;
    sliceStart = readClock();
  }));
}

/** A chunk of this many elements takes about a millisecond at worst. */
const CHUNK_LENGTH = 1 << 15;

/** Calls `visit` on chunks of `0..length`, and yields to the event loop between them. */
export async function forEachChunk(
  length: number,
  visit: (start: number, end: number) => unknown,
): Promise<void> {
  for (let start = 0; start < length; start += CHUNK_LENGTH) {
    const pending = yieldToEventLoop();
    if (pending) await pending;
    visit(start, Math.min(start + CHUNK_LENGTH, length));
  }
}

/** The indices below `length` that pass `test`, found without blocking the thread. */
export async function findIndices(length: number, test: (index: number) => boolean): Promise<Uint32Array> {
  const indices = new Uint32Array(length);
  let count = 0;
  await forEachChunk(length, (start, end) => {
    for (let index = start; index < end; index++) if (test(index)) indices[count++] = index;
  });
  return count === length ? indices : indices.slice(0, count);
}
