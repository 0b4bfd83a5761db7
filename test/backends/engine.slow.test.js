import { configure, engineInfo, PCA, shutdown } from 'scree';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSharedMatrix, HAS_SHARED_MEMORY, withSettings } from '../support/backends.js';
import { makeAnisotropicData, makeNoiseMatrix } from '../support/data.js';
import { expectError, expectSameBits } from '../support/expect.js';
import { watchWorkers } from '../support/workers.js';

test(
  HAS_SHARED_MEMORY
    ? 'the engine has threads and shared memory'
    : 'the engine has one thread, and reports the limitation',
  async () => {
    await withSettings({ threads: 3 });
    const workers = watchWorkers();
    expect(await engineInfo()).toMatchObject(
      HAS_SHARED_MEMORY
        ? { threads: 3, sharedMemory: true, limitation: undefined }
        : {
            threads: 1,
            sharedMemory: false,
            limitation: expect.stringContaining('Cross-Origin-Opener-Policy'),
          },
    );
    expect(workers.live.size).toBe(HAS_SHARED_MEMORY ? 3 : 1);
  },
);

test.each([
  ['a tiny job by default', {}, makeAnisotropicData(150, 4)],
  ['any job with worker: false', { worker: false }, makeAnisotropicData(3000, 100)],
])('%s starts no worker', async (_, settings, data) => {
  await withSettings(settings);
  const workers = watchWorkers();
  await PCA.fit(data);
  expect(workers.spawnCount).toBe(0);
});

test('shutdown lets pending calls finish, ends every worker, and leaves models usable', async () => {
  await withSettings({ worker: true });
  const workers = watchWorkers();
  const data = makeAnisotropicData(500, 30);
  const calls = Promise.all(Array.from({ length: 20 }, () => PCA.fitTransform(data)));
  await shutdown();
  expect(workers.live.size).toBe(0);
  const [{ model, scores }] = await calls;
  expect((await model.transform(data)).rows).toBe(scores.rows);
});

test('engineInfo resolves while a fit runs', async () => {
  await withSettings({ worker: true });
  await engineInfo();
  const fit = PCA.fit(makeNoiseMatrix(4000, 400));
  expect(await Promise.race([engineInfo(), fit])).toHaveProperty('threads');
  await fit;
});

test('a result is unchanged by a far larger fit', async () => {
  await withSettings({ worker: true });
  const { model, scores } = await PCA.fitTransform(makeAnisotropicData(50, 4));
  const views = [scores.data.subarray(4), model.components.data, model.mean];
  const copies = views.map((view) => view.slice());
  await PCA.fitTransform(makeNoiseMatrix(40_000, 60));
  await shutdown();
  views.forEach((view, i) => expectSameBits(view, copies[i]));
});

test.each([
  [{ threads: 0 }, /threads must be a whole number from 1 to 256, but is 0/],
  [{ maxMemory: 1000 }, /maxMemory must be/],
  [{ worker: 'yes' }, /worker must be/],
  [{ thread: 2 }, /no option "thread"/],
])('configure rejects %j', (settings, message) =>
  expectError(() => configure(settings), 'INVALID_OPTION', message),
);

test.each([
  ['its data', [5000, 1000], { nComponents: 1 }, /at least 39 MiB.*limit is 32 MiB/],
  ['its workspace', [1300, 1300], { nComponents: 1, solver: 'svd' }, /at least 52 MiB.*limit is 32 MiB/],
])('a job is rejected before it starts if %s cannot fit', async (_, [rows, columns], options, message) => {
  await withSettings({ maxMemory: 2 ** 25, worker: true, threads: 2 });
  const get = vi.fn();
  await expectError(PCA.fit({ rows, columns, get }, options), 'OUT_OF_MEMORY', message);
  expect(get).not.toHaveBeenCalled();
  expect((await PCA.fit(makeAnisotropicData(20, 3))).nComponents).toBe(3);
});

test('a job that exceeds its memory estimate fails with the size, and the next call works', async () => {
  await withSettings({ maxMemory: 2 ** 24, worker: true, threads: 2 });
  await expectError(
    PCA.fit(makeNoiseMatrix(700, 700), { nComponents: 1, solver: 'svd' }),
    'OUT_OF_MEMORY',
    /MiB more memory/,
  );
  expect((await PCA.fit(makeAnisotropicData(20, 3))).nComponents).toBe(3);
});

test('a device that refuses a large reservation gets a smaller one', async () => {
  await withSettings({ worker: true });
  const limitReservation = `{
    const { Memory } = WebAssembly;
    WebAssembly.Memory = function (limits) {
      if (limits.maximum > 5000) throw new RangeError('Out of memory');
      return new Memory(limits);
    };
  }`;
  // Without isolation the worker creates the memory.
  watchWorkers().prelude = () => limitReservation;
  const { Memory } = WebAssembly;
  onTestFinished(() => void (WebAssembly.Memory = Memory));
  new Function(limitReservation)();
  expect((await engineInfo()).maxMemory).toBe(2 ** 28);
  expect((await PCA.fit(makeAnisotropicData(20, 3))).nComponents).toBe(3);
});

test('importing scree/analysis late keeps the engine, and a SharedMatrix is still read in place', async () => {
  await withSettings({ worker: true, threads: 2 });
  const workers = watchWorkers();
  const shared = await createSharedMatrix(makeAnisotropicData(2000, 30));
  const model = await PCA.fit(shared, { nComponents: 2 });
  const initialWorkers = [...workers.live];

  const { describeRows } = await import('scree/analysis');
  await describeRows(model, shared);
  const phases = [];
  await PCA.fit(shared, { onProgress: ({ phase }) => phases.push(phase) });
  expect(workers.spawnCount).toBe(initialWorkers.length);
  expect(initialWorkers.every((worker) => workers.live.has(worker))).toBe(true);
  expect(phases.includes('copy')).toBe(!HAS_SHARED_MEMORY);
});
