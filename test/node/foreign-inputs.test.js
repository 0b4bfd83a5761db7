// Inputs that only Node can create: Buffers, and values from another realm.
import { Readable } from 'node:stream';
import { runInNewContext } from 'node:vm';
import { PCA } from 'scree';
import { expect, test } from 'vitest';
import { expectError } from '../support/expect.js';

test.each([
  '[[1, 2], [3, 6]]',
  '({ data: Float64Array.of(1, 3, 2, 6), shape: [2, 2], dtype: "float64", order: "F" })',
  '({ data: Uint16Array.of(0x3c00, 0x4000, 0x4200, 0x4600), dims: [2, 2], type: "float16" })',
  '({ a: [1, 3], b: Int8Array.of(2, 6) })',
])('%s from another realm is read', async (source) => {
  expect([...(await PCA.fit(runInNewContext(source))).mean]).toEqual([2, 4]);
});

test('a promise from another realm is reported as a missing await', () =>
  expectError(PCA.fit(runInNewContext('Promise.resolve([])')), 'INVALID_INPUT', /await missing/));

test('a Buffer is rejected as binary data in a record and in a stream', async () => {
  const buffers = [Buffer.from('ab'), Buffer.from('cd')];
  await expectError(
    PCA.fit(
      buffers.map((x) => ({ x })),
      { columns: ['x'] },
    ),
    'INVALID_INPUT',
    /Row 0, column "x" is a Buffer/,
  );
  await expectError(PCA.fitStream(Readable.from(buffers)), 'INVALID_INPUT', /yields bytes/);
});
