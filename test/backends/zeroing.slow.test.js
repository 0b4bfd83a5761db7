// The `buffer` of a SharedMatrix exposes all of its engine's memory, so finished calls must leave no data there.
import { KernelPCA, PCA, svd } from 'scree';
import { describe, expect, test } from 'vitest';
import {
  createAbortAtPhase,
  createSharedMatrix,
  HAS_SHARED_MEMORY,
  withSettings,
} from '../support/backends.js';
import { makeAnisotropicData } from '../support/data.js';
import { captureError } from '../support/expect.js';
import { createTrapPrelude, watchWorkers } from '../support/workers.js';

/** The static data and the coordinator's stack lie below this address, and the heap above it. */
const STATIC_WORD_COUNT = 2 ** 18 + 2 ** 16;

/** Counts the 32-bit words that look like a float32, or the high half of a float64, between about 1e-9 and 1e9. */
function countFloats(buffer, start, end) {
  const words = new Uint32Array(buffer).subarray(start, end);
  let count = 0;
  for (const word of words) if ((word & 0x7fffffff) >>> 28 === 3 || (word & 0x7fffffff) >>> 28 === 4) count++;
  return count;
}

/** Returns a function that counts the floats that have appeared in the engine's memory since now. */
async function watchMemory() {
  const probe = await createSharedMatrix({ rows: 1, cols: 1 });
  const staticCount = countFloats(probe.data.buffer, 0, STATIC_WORD_COUNT);
  return async () => {
    // Only a new view shows the memory that has grown since.
    const { buffer } = (await createSharedMatrix({ rows: 1, cols: 1 })).data;
    return countFloats(buffer, 0) - staticCount;
  };
}

/** Random generator states, pointers and counters of the thread pool can look like floats. */
const MAX_BOOKKEEPING_COUNT = 16;
const DATA = makeAnisotropicData(3000, 200);

describe.runIf(HAS_SHARED_MEMORY).each([{ worker: true, threads: 2 }, { worker: false }])(
  'with %j',
  (settings) => {
    test('calls leave no data in memory', async () => {
      await withSettings(settings);
      const countNewFloats = await watchMemory();
      const model = await PCA.fit(DATA, { nComponents: 5 });
      const calls = {
        fit: () => PCA.fitTransform(DATA),
        iterative: () => PCA.fit(DATA, { nComponents: 2, solver: 'iterative' }),
        svd: () => svd(makeAnisotropicData(300, 150)),
        small: () => PCA.fit(makeAnisotropicData(30, 5)),
        staged: () => model.transform(makeAnisotropicData(500, 200)),
        batches: () => model.transform(makeAnisotropicData(45_000, 200)),
        stream: () => PCA.fitStream(() => [DATA, DATA]),
        kernel: () => KernelPCA.fit(makeAnisotropicData(500, 10), { kernel: 'rbf', nComponents: 3 }),
        failed: () => captureError(PCA.fit({ ...DATA, data: [...DATA.data.subarray(1), 'x'] })),
      };
      for (const [name, call] of Object.entries(calls)) {
        await call();
        expect(await countNewFloats(), name).toBeLessThan(MAX_BOOKKEEPING_COUNT);
      }
    });

    test('the first SharedMatrix exposes no data of earlier calls', async () => {
      await withSettings(settings);
      await PCA.fit(DATA);
      const { buffer } = (await createSharedMatrix({ rows: 1, cols: 1 })).data;
      expect(countFloats(buffer, STATIC_WORD_COUNT)).toBeLessThan(MAX_BOOKKEEPING_COUNT);
    });
  },
);

describe.runIf(HAS_SHARED_MEMORY)('an engine that ends during a call', () => {
  test.each([
    ['a trap', createTrapPrelude('decompose'), () => ({})],
    ['a cancellation', undefined, () => ({ solver: 'svd', ...createAbortAtPhase('decompose').options })],
  ])('is zeroed after %s, except for its shared matrices', async (_, prelude, createOptions) => {
    await withSettings({ worker: true, threads: 2 });
    watchWorkers().prelude = () => prelude;
    // Growing the memory first makes the view cover all that the call uses.
    (await createSharedMatrix({ rows: 3000, cols: 2000 })).dispose();
    const shared = await createSharedMatrix({ rows: 1, cols: 2, data: [1e100, 2e100] });
    await captureError(PCA.fit(DATA, createOptions()));
    const countHeapFloats = () => countFloats(shared.data.buffer, STATIC_WORD_COUNT);
    await expect.poll(countHeapFloats, { timeout: 20_000 }).toBeLessThan(MAX_BOOKKEEPING_COUNT);
    expect([...shared.data]).toEqual([1e100, 2e100]);
  });
});
