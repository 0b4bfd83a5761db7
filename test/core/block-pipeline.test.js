import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runBlockPipeline } from '../../ts/core/block-pipeline.js';
import { Call } from '../../ts/core/call.js';

/** Batches of consecutive row indices, with the given sizes. */
const createSource = (batchSizes) => async (_, visit) => {
  let firstRow = 0;
  for (const rows of batchSizes) {
    await visit({ data: { rows, firstRow } });
    firstRow += rows;
  }
};

test('every row passes once through two reused buffers, for any batch sizes and any order of completion', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.nat(12), { maxLength: 8 }),
      fc.integer({ min: 1, max: 7 }),
      fc.scheduler(),
      async (batchSizes, capacity, scheduler) => {
        const delay = () => scheduler.schedule(Promise.resolve());
        const buffers = [0, 1].map(() => ({ capacity, input: [], output: [] }));
        const actual = [];
        let isComputing = false;
        const pipeline = runBlockPipeline(new Call(), createSource(batchSizes), {
          getBuffer: (index) => buffers[index % 2],
          async write({ input }, { batch, batchRow, bufferRow, rowCount }) {
            await delay();
            for (let i = 0; i < rowCount; i++) input[bufferRow + i] = batch.data.firstRow + batchRow + i;
          },
          async compute(buffer, firstRow, rowCount) {
            expect([isComputing, firstRow % capacity]).toEqual([false, 0]);
            isComputing = true;
            await delay();
            buffer.output = buffer.input.slice(0, rowCount);
            isComputing = false;
            return () => delay().then(() => void actual.push(...buffer.output));
          },
        });
        await scheduler.waitFor(pipeline);
        expect(actual).toEqual([...Array(batchSizes.reduce((sum, rows) => sum + rows, 0)).keys()]);
      },
    ),
    { seed: 1, numRuns: 60 },
  ));

test('the next block is written while one is computed, and a write error waits for that computation', async () => {
  const events = [];
  const pipeline = runBlockPipeline(new Call(), createSource([2]), {
    getBuffer: () => ({ capacity: 1 }),
    async write(_, { batchRow }) {
      events.push(`write ${batchRow}`);
      if (batchRow === 1) throw new Error('unreadable');
    },
    compute: () => new Promise((resolve) => setTimeout(resolve)).then(() => void events.push('computed')),
  });
  await expect(pipeline).rejects.toThrow('unreadable');
  expect(events).toEqual(['write 0', 'write 1', 'computed']);
});

test('an error of compute stops a source that is waiting', async () => {
  const source = async (stage, visit) => {
    const stopped = new Promise((_, reject) => (stage.onStop = reject));
    await Promise.all([visit({ data: { rows: 1 } }), stopped]);
  };
  const pipeline = runBlockPipeline(new Call(), source, {
    getBuffer: () => ({ capacity: 1 }),
    write: async () => undefined,
    compute: () => Promise.reject(new Error('not finite')),
  });
  await expect(pipeline).rejects.toThrow('not finite');
});
