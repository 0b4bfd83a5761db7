import { PCA, SharedMatrix, shutdown } from 'scree';
import { describe, expect, test } from 'vitest';
import {
  CALLING_THREAD,
  createSharedMatrix,
  HAS_SHARED_MEMORY,
  useSettings,
  withSettings,
  WORKER,
} from '../support/backends.js';
import { makeAnisotropicData, makeNoiseMatrix } from '../support/data.js';
import { expectError, expectSameBits } from '../support/expect.js';

const data = makeAnisotropicData(2000, 30);
const options = { nComponents: 4 };

describe.each([WORKER, CALLING_THREAD])('on $name', ({ settings }) => {
  useSettings(settings);

  test('it is read and written with the same bits as ordinary data, and left unchanged', async () => {
    const [shared, out, reconstruction] = await Promise.all(
      [data, { rows: 2000, cols: 4 }, { rows: 2000, cols: 30 }].map(createSharedMatrix),
    );
    const model = await PCA.fit(shared, options);
    expect(model.toJSON()).toEqual((await PCA.fit(data, options)).toJSON());
    expect(await model.transform(shared, { out })).toBe(out);
    const scores = await model.transform(data);
    expectSameBits(out, scores);
    await model.inverseTransform(out, { out: reconstruction });
    expectSameBits(reconstruction, await model.inverseTransform(scores));
    expectSameBits(shared, data);
  });

  test('it starts as zeros, even in memory that was used before', async () => {
    (await createSharedMatrix(data)).dispose();
    expect((await createSharedMatrix({ rows: 2000, cols: 30 })).data.every((value) => value === 0)).toBe(
      true,
    );
  });

  test('once disposed, it throws', async () => {
    const [shared, out] = await Promise.all([data, { rows: 2000, cols: 4 }].map(createSharedMatrix));
    const model = await PCA.fit(shared, options);
    shared.dispose();
    out[Symbol.dispose ?? Symbol.for('Symbol.dispose')]();
    for (const access of [
      () => shared.data,
      () => shared.row(0),
      () => PCA.fit(shared),
      () => model.transform(data, { out }),
    ]) {
      await expectError(access, 'DISPOSED');
    }
  });

  test('disposing it during a call is safe', async () => {
    const shared = await createSharedMatrix(data);
    // This would reuse the memory if it were freed at once.
    const other = createSharedMatrix({ rows: 2000, cols: 30 });
    const call = PCA.fitTransform(shared, options);
    shared.dispose();
    (await other).data.fill(NaN);
    expectSameBits((await call).scores, (await PCA.fitTransform(data, options)).scores);
  });

  test('it survives growth of the memory, and the end of its engine', async () => {
    const [shared, out] = await Promise.all([data, { rows: 2000, cols: 4 }].map(createSharedMatrix));
    await PCA.fit(makeNoiseMatrix(50_000, 40), options);
    await shutdown();
    expectSameBits(shared, data);
    const model = await PCA.fit(shared, options);
    await model.transform(shared, { out });
    expectSameBits(out, await model.transform(data));
  });

  test('an invalid out or size is rejected', async () => {
    const shared = await createSharedMatrix(data);
    const model = await PCA.fit(shared);
    await expectError(model.transform(shared, { out: shared }), 'INVALID_OPTION', /must not be the input/);
    await expectError(model.transform(shared, { out: data }), 'INVALID_OPTION', /must be a SharedMatrix/);
    await expectError(
      model.transform(makeAnisotropicData(3, 30), { out: shared }),
      'SHAPE_MISMATCH',
      /2000 × 30.*3 × 30/,
    );
    await expectError(SharedMatrix.allocate(0, 3), 'INVALID_OPTION', /rows/);
    await expectError(SharedMatrix.allocate(1e6, 1e6), 'TOO_LARGE');
  });
});

test.runIf(HAS_SHARED_MEMORY)('nothing is copied: 80 MB in and out fit a limit of 96 MiB', async () => {
  await withSettings({ maxMemory: 96 * 2 ** 20, threads: 2 });
  const large = makeNoiseMatrix(250_000, 20);
  const [shared, out] = await Promise.all([large, { rows: 250_000, cols: 20 }].map(createSharedMatrix));
  const phases = [];
  const onProgress = ({ phase }) => phases.push(phase);
  const model = await PCA.fit(shared, { onProgress });
  await model.transform(shared, { out, onProgress });
  expect(phases).not.toContain('copy');
  expect(shared.data.buffer).toBeInstanceOf(SharedArrayBuffer);
  await expectError(SharedMatrix.allocate(250_000, 20), 'OUT_OF_MEMORY', /39 MiB.*96 MiB/);
  shared.dispose();
  // Only the block that was just freed is large enough for this.
  (await SharedMatrix.allocate(250_000, 20)).dispose();
  out.dispose();
  expect((await PCA.fit(large)).toJSON()).toEqual(model.toJSON());
});
