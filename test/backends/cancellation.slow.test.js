import { PCA } from 'scree';
import { describe, expect, test, vi } from 'vitest';
import { range } from '../support/algebra.js';
import {
  createAbortAtPhase,
  CALLING_THREAD,
  createSharedMatrix,
  useSettings,
  withSettings,
  WORKER,
} from '../support/backends.js';
import {
  makeAnisotropicData,
  makeNoiseMatrix,
  makeMatrixWithSpectrum,
  makeSlowFitData,
} from '../support/data.js';
import { expectSameBits, captureError } from '../support/expect.js';

const small = makeAnisotropicData(300, 20);
const { matrix: large } = makeMatrixWithSpectrum(
  1500,
  300,
  range(300, (i) => 0.9 ** i),
);

describe.each([WORKER, CALLING_THREAD])('on $name', ({ settings }) => {
  useSettings(settings);

  test.each([
    ['copy', {}],
    ['multiply', {}],
    ['decompose', {}],
    ['decompose', { solver: 'svd' }],
    ['iterate', { solver: 'iterative', nComponents: 10 }],
    ['refine', {}],
    ['project', {}],
  ])('a fit cancelled in the phase %s with %j affects no other call', async (phase, options) => {
    const shared = await createSharedMatrix(small);
    const { model, scores } = await PCA.fitTransform(shared);
    const projected = await model.transform(small);
    const abort = createAbortAtPhase(phase);
    const [error, queued] = await Promise.all([
      captureError(PCA.fitTransform(large, { ...options, ...abort.options })),
      PCA.fitTransform(shared),
    ]);
    expect(error).toBe(abort.reason);
    expectSameBits(queued.scores, scores);
    expectSameBits(shared, small);
    expectSameBits(await model.transform(shared), projected);
  });
});

test('a queued call that is cancelled rejects before the running one ends', async () => {
  await withSettings({ worker: true });
  const runningController = new AbortController();
  const queuedController = new AbortController();
  const data = makeSlowFitData();
  const running = captureError(PCA.fit(data, { solver: 'svd', signal: runningController.signal }));
  const queued = [data, small].map((input) =>
    captureError(PCA.fit(input, { signal: queuedController.signal })),
  );
  queuedController.abort('queued');
  expect(await Promise.all(queued)).toEqual(['queued', 'queued']);
  runningController.abort('running');
  expect(await running).toBe('running');
});

test('calls that share a signal add one listener to it, and remove it', async () => {
  const { signal } = new AbortController();
  const addSpy = vi.spyOn(signal, 'addEventListener');
  const removeSpy = vi.spyOn(signal, 'removeEventListener');
  await Promise.all(range(20, () => PCA.fit(small, { signal })));
  expect(addSpy).toHaveBeenCalledOnce();
  expect(removeSpy.mock.calls).toEqual(addSpy.mock.calls);
});

test('nothing is written to out once a cancelled call has rejected', async () => {
  await withSettings({ worker: true });
  const model = await PCA.fit(large);
  const [shared, out] = await Promise.all(
    [makeNoiseMatrix(10_000, 300), { rows: 10_000, cols: 300 }].map(createSharedMatrix),
  );
  const abort = createAbortAtPhase('project');
  expect(await captureError(model.transform(shared, { out, ...abort.options }))).toBe(abort.reason);
  out.data.fill(7);
  await PCA.fit(large);
  expect(out.data.every((value) => value === 7)).toBe(true);
});

test('failed and cancelled calls leak no memory', async () => {
  // Each call holds 1.6 MB, so a leak on any path would reach the limit several times over.
  await withSettings({ worker: false, maxMemory: 2 ** 24 });
  const data = makeNoiseMatrix(10_000, 20);
  const nonFinite = { ...data, data: data.data.with(-1, NaN) };
  const unreadable = { ...data, data: Array.from(data.data).with(-1, 'x') };
  for (let round = 0; round < 30; round++) {
    expect((await captureError(PCA.fit(nonFinite))).code).toBe('NOT_FINITE');
    expect((await captureError(PCA.fit(unreadable))).code).toBe('INVALID_INPUT');
    for (const abort of ['copy', 'multiply', 'project'].map((phase) => createAbortAtPhase(phase))) {
      expect(await captureError(PCA.fitTransform(data, abort.options))).toBe(abort.reason);
    }
    (await createSharedMatrix(data)).dispose();
  }
});
