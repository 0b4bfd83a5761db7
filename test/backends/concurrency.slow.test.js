import { eigh, engineInfo, PCA, svd } from 'scree';
import { crossCheck } from 'scree/reference';
import { expect, test } from 'vitest';
import { computeCovariance, getRow, range, sliceRows } from '../support/algebra.js';
import { createAbortAtPhase, createSharedMatrix, withSettings } from '../support/backends.js';
import { makeAnisotropicData, createRandom, makeNoiseMatrix } from '../support/data.js';
import { expectSameBits, captureError } from '../support/expect.js';
import { createBlockingPrelude, LOAD_FAILURE_PRELUDE, watchWorkers } from '../support/workers.js';

// A fit of each is in the size class of that name in docs/engine.md.
const TINY_DATA = makeAnisotropicData(1000, 80);
const SMALL_DATA = makeAnisotropicData(2000, 100);
const LARGE_DATA = makeNoiseMatrix(22_000, 200);

test.each([{}, { worker: true }])(
  'with %j, 1,000 concurrent mixed calls return what they return in sequence',
  async (settings) => {
    await withSettings(settings);
    const calls = [];
    for (const data of [
      makeAnisotropicData(20, 4),
      makeAnisotropicData(300, 20),
      makeAnisotropicData(1200, 60),
    ]) {
      const shared = await createSharedMatrix(data);
      const symmetric = computeCovariance(data);
      const { model, scores } = await PCA.fitTransform(data, { nComponents: 2 });
      calls.push(
        async () => (await PCA.fitTransform(data, { nComponents: 3, whiten: true })).scores,
        async () => (await PCA.fit(shared, { nComponents: 2, solver: 'iterative' })).components,
        () => model.transform(data),
        () => model.transform([shared.row(1)]),
        () => model.inverseTransform(scores),
        () => model.reconstructionError(shared),
        async () => (await svd(symmetric)).u,
        async () => (await eigh(symmetric)).vectors,
        async () => (await captureError(PCA.fit({ ...data, data: data.data.with(5, NaN) }))).message,
        async () => (await captureError(PCA.fit(data, createAbortAtPhase('done').options))).message,
      );
    }
    const expected = [];
    for (const call of calls) expected.push(await call());
    const { randomInteger } = createRandom(3);
    const order = range(1000, () => randomInteger(calls.length));
    const actual = await Promise.all(order.map((index) => calls[index]()));
    order.forEach((index, position) => {
      if (typeof expected[index] === 'string') expect(actual[position]).toBe(expected[index]);
      else expectSameBits(actual[position], expected[index], `call ${index}`);
    });
  },
);

test.each([{}, { worker: true }])(
  'with %j, tiny and small calls settle while a long fit runs, and a large one waits for it',
  async (settings) => {
    await withSettings({ ...settings, threads: 2 });
    // The first engine never returns from its first fit.
    watchWorkers().prelude = (index) => index === 0 && createBlockingPrelude('decompose');
    await engineInfo();
    const order = [];
    const record = (name, promise) => promise.finally(() => order.push(name));
    const controller = new AbortController();
    const long = captureError(record('long', PCA.fit(LARGE_DATA, { signal: controller.signal })));
    const large = record('large', PCA.fit(LARGE_DATA, { nComponents: 1 }));
    const model = await record('tiny fit', PCA.fit(TINY_DATA));
    await record('one row', model.transform([getRow(TINY_DATA, 0)]));
    await record('small fit', PCA.fit(SMALL_DATA));
    controller.abort('cancelled');
    expect(await long).toBe('cancelled');
    await large;
    expect(order).toEqual(['tiny fit', 'one row', 'small fit', 'long', 'large']);
  },
);

test('large fits settle in the order of their calls, whatever their sizes', async () => {
  await withSettings({ threads: 2 });
  const order = [];
  const inputs = [LARGE_DATA, sliceRows(LARGE_DATA, 0, 11_000), LARGE_DATA];
  await Promise.all(
    inputs.map((data, index) => PCA.fit(data, { nComponents: 1 }).then(() => order.push(index))),
  );
  expect(order).toEqual([0, 1, 2]);
});

test.each([
  ['tiny', TINY_DATA, 200],
  ['small', SMALL_DATA, 60],
])(
  'a backlog of %s fits is distributed over the pool, one engine for each thread',
  async (_, data, callCount) => {
    await withSettings({ threads: 3 });
    const workers = watchWorkers();
    const { scores } = await PCA.fitTransform(data);
    const initialCount = workers.spawnCount;
    for (let round = 0; round < 20; round++) await PCA.fit(data);
    expect(workers.spawnCount, 'workers started without a backlog').toBe(initialCount);
    const getPoolUsage = () =>
      [...workers.live].slice(initialCount).map(({ requestCount }) => requestCount > 0);
    // The first backlog may end before the pool has started.
    for (let round = 0; round < 10 && getPoolUsage().filter(Boolean).length < 3; round++) {
      const results = await Promise.all(range(callCount, () => PCA.fitTransform(data)));
      expectSameBits(results.at(-1).scores, scores);
    }
    expect(getPoolUsage()).toEqual([true, true, true]);
  },
);

test('a backlog of fits that cost less than a message starts no worker', async () => {
  await withSettings({ threads: 2 });
  const workers = watchWorkers();
  const data = makeAnisotropicData(400, 20);
  await Promise.all(range(1000, () => PCA.fit(data)));
  expect(workers.spawnCount).toBe(0);
});

test('queued calls of different sizes keep their own inputs in reused memory', async () => {
  const inputs = range(40, (index) => makeAnisotropicData(100 + index, 5, index));
  const expected = [];
  for (const data of inputs) expected.push((await PCA.fitTransform(data)).scores);
  // The second wave starts while half of the first is pending.
  const firstWave = inputs.map((data) => PCA.fitTransform(data));
  await firstWave[20];
  const secondWave = inputs.toReversed().map((data) => PCA.fitTransform(data));
  for (const results of [await Promise.all(firstWave), (await Promise.all(secondWave)).toReversed()])
    results.forEach(({ scores }, index) => expectSameBits(scores, expected[index]));
});

test('tiny fits succeed if the pool cannot start', async () => {
  await withSettings({ threads: 2 });
  const workers = watchWorkers();
  workers.prelude = () => LOAD_FAILURE_PRELUDE;
  expect(await Promise.all(range(300, () => PCA.fit(TINY_DATA)))).toHaveLength(300);
  expect(workers.spawnCount).toBe(2);
});

test('idle engines of the pool end', async () => {
  await withSettings({ threads: 2 });
  const workers = watchWorkers();
  await Promise.all(range(200, () => PCA.fit(TINY_DATA)));
  expect(workers.spawnCount).toBe(2);
  await expect.poll(() => workers.live.size, { timeout: 30_000 }).toBe(0);
});

test('an idle engine that has grown large is ended, with or without shared memory', async () => {
  await withSettings({ threads: 2 });
  const workers = watchWorkers();
  // The memory is allocated before the first element is found to be invalid.
  await captureError(PCA.fit({ rows: 700_000, columns: 100, get: () => 'x' }));
  expect(workers.live.size).toBeGreaterThan(0);
  await expect.poll(() => workers.live.size, { timeout: 30_000 }).toBe(0);
});

test('a nested call does not release the snapshot of its outer call', async () => {
  const data = makeAnisotropicData(300, 10, 1);
  const otherData = makeAnisotropicData(300, 10, 2);
  const expected = await crossCheck(data);
  // Each of these fits takes the staging buffer whenever it is free.
  let isPending = true;
  const actual = crossCheck(data).finally(() => (isPending = false));
  while (isPending) await PCA.fit(otherData);
  expect(await actual).toEqual(expected);
});
