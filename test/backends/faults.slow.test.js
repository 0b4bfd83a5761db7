// Workers that are killed, trap or cannot load.
import { engineInfo, PCA, shutdown } from 'scree';
import { beforeEach, describe, expect, test } from 'vitest';
import { range } from '../support/algebra.js';
import { createSharedMatrix, HAS_SHARED_MEMORY, withSettings } from '../support/backends.js';
import { makeAnisotropicData, createRandom, makeSlowFitData } from '../support/data.js';
import { expectError, expectSameBits } from '../support/expect.js';
import { createTrapPrelude, LOAD_FAILURE_PRELUDE, watchWorkers } from '../support/workers.js';

const data = makeAnisotropicData(2000, 60);
const options = { nComponents: 3 };
const computeScores = async (input) => (await PCA.fitTransform(input, options)).scores;
let expected;

beforeEach(async () => {
  await withSettings({ worker: false });
  expected = await computeScores(data);
  // This limit is too low for a pool, so the workers are those of the main engine, coordinator first.
  await withSettings({ worker: true, threads: 2, maxMemory: 2 ** 27 });
});

const WORKER_ROLES = [
  { role: 'the coordinator', index: 0, trap: createTrapPrelude('decompose') },
  ...(HAS_SHARED_MEMORY
    ? [{ role: 'a worker of the thread pool', index: 1, trap: createTrapPrelude('serve') }]
    : []),
];

describe.each(WORKER_ROLES)('$role', ({ index, trap }) => {
  test.each([
    ['cannot load', LOAD_FAILURE_PRELUDE, /cannot load/],
    ['traps', trap, /unreachable/],
  ])('that %s fails one call, and the queued one succeeds', async (_, prelude, message) => {
    const workers = watchWorkers();
    workers.prelude = (workerIndex) => workerIndex === index && prelude;
    const first = computeScores(data);
    const second = computeScores(data);
    await expectError(first, 'ENGINE_FAILED', message);
    expectSameBits(await second, expected);
    await shutdown();
    expect(workers.live.size).toBe(0);
  });

  test('that is killed fails the call it ran, and the queued one succeeds', async () => {
    const workers = watchWorkers();
    const shared = await createSharedMatrix(data);
    const targetWorker = [...workers.live][index];
    const onProgress = ({ phase }) => phase === 'decompose' && targetWorker.kill();
    const first = PCA.fit(makeSlowFitData(), { solver: 'svd', onProgress });
    const second = computeScores(shared);
    await expectError(first, 'ENGINE_FAILED', /next call starts a new one/);
    expectSameBits(await second, expected);
    expectSameBits(shared, data);
  });
});

test('a workerUrl that does not exist is an error each time, until it is corrected', async () => {
  await withSettings({ worker: true, workerUrl: new URL('./absent.js', import.meta.url) });
  for (let round = 0; round < 2; round++) await expectError(engineInfo(), 'ENGINE_FAILED');
  await withSettings({ worker: true });
  expectSameBits(await computeScores(data), expected);
});

test('200 faults at random times cause no hang and no wrong result', async () => {
  await withSettings({ worker: true, threads: 2 });
  const { randomInteger, randomChoice } = createRandom(6);
  const workers = watchWorkers();
  const [shared, out] = await Promise.all([data, { rows: data.rows, cols: 3 }].map(createSharedMatrix));
  const model = await PCA.fit(data, options);
  const projected = await model.transform(data);
  const calls = [
    async () => expectSameBits(await computeScores(data), expected),
    async () => expectSameBits(await computeScores(shared), expected),
    async () => expectSameBits(await model.transform(shared, { out }), projected),
    async () => {
      const temporary = await createSharedMatrix(data);
      // A matrix keeps its engine's address space, and a browser can reserve only about a hundred.
      expectSameBits(await computeScores(temporary).finally(() => temporary.dispose()), expected);
    },
  ];
  let faultCount = 0;
  let failureCount = 0;
  workers.prelude = () => {
    if (randomInteger(8) > 0) return undefined;
    faultCount++;
    return randomChoice([
      LOAD_FAILURE_PRELUDE,
      ...['allocate', 'release', 'decompose', 'startPool'].map((name) =>
        createTrapPrelude(name, randomInteger(2)),
      ),
    ]);
  };
  const countInjectedFailure = (error) => {
    if (error.code !== 'ENGINE_FAILED' || !/killed|exited|cannot load|unreachable/.test(error.message))
      throw error;
    failureCount++;
  };
  while (faultCount < 200) {
    // Half of the workers are killed while their engine starts, and half while it computes.
    if (randomInteger(2)) await engineInfo().catch(countInjectedFailure);
    const running = Promise.all(range(3, () => randomChoice(calls)().catch(countInjectedFailure)));
    await new Promise((resolve) => setTimeout(resolve, randomInteger(12)));
    const targetWorker = randomChoice([...workers.live]);
    targetWorker?.kill();
    if (targetWorker) faultCount++;
    await running;
  }
  expect(failureCount).toBeGreaterThan(50);
  expectSameBits(shared, data);
  workers.prelude = undefined;
  await shutdown();
  expect(workers.live.size).toBe(0);
  for (const call of calls) await call();
}, 300_000);
