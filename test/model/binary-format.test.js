import * as fc from 'fast-check';
import { KernelPCA, Moments, PCA } from 'scree';
import { loadModel } from 'scree/model';
import { describe, expect, test } from 'vitest';
import { maxAbs, mapElements, range } from '../support/algebra.js';
import { makeAnisotropicData, makeOrthonormalRows } from '../support/data.js';
import { expectClose, expectError, expectSameBits } from '../support/expect.js';

const DATA = makeAnisotropicData(40, 5);
const columns = ['a', 'größe', 'x[0]', 'x[1]', '"quoted"'];
const WITH_MISSING = mapElements(DATA, (value, i, j) => ((i + j) % 9 === 0 ? NaN : value));

/** Splits a safetensors file as its specification says. */
function parseFile(bytes) {
  const headerLength = Number(new DataView(bytes.buffer).getBigUint64(0, true));
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(8, 8 + headerLength)));
  return { header, data: bytes.slice(8 + headerLength) };
}

function assembleFile({ header, data }) {
  const text = new TextEncoder().encode(JSON.stringify(header));
  const bytes = new Uint8Array(8 + text.length + data.length);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(text.length), true);
  bytes.set(text, 8);
  bytes.set(data, 8 + text.length);
  return bytes;
}

describe.each([
  ['a PCA', PCA, () => PCA.fit(DATA, { columns, nComponents: 3, scale: true, whiten: true })],
  ['an imputed PCA', PCA, () => PCA.fit(WITH_MISSING, { nComponents: 2, missing: 'impute' })],
  [
    'a PCA of a covariance matrix',
    PCA,
    () =>
      PCA.fromCovariance([
        [2, 1],
        [1, 2],
      ]),
  ],
  ['imported components', PCA, async () => PCA.fromComponents({ components: [[0, 1]] })],
  ['a linear Kernel PCA', KernelPCA, () => KernelPCA.fit(DATA, { kernel: 'linear', nComponents: 2 })],
  [
    'a Kernel PCA with an inverse',
    KernelPCA,
    () =>
      KernelPCA.fit(DATA, {
        kernel: 'rbf',
        nComponents: 2,
        landmarks: 9,
        fitInverseTransform: true,
        columns,
      }),
  ],
  ['moments', Moments, () => Moments.of(DATA, { columns, weights: range(40, (i) => i % 3) })],
  ['moments of no rows', Moments, () => Moments.of([])],
])('%s', (_, estimator, create) => {
  test('is restored to the bit, from any kind of bytes', async () => {
    const model = await create();
    const bytes = model.toBytes();
    const unaligned = new Uint8Array(bytes.length + 3).subarray(3);
    unaligned.set(bytes);
    for (const input of [bytes, bytes.buffer, unaligned, new DataView(bytes.buffer)])
      expect(estimator.fromBytes(input).toJSON()).toEqual(model.toJSON());
  });

  test('is rejected if it is truncated or extended', async () => {
    const bytes = (await create()).toBytes({ dtype: 'float32' });
    estimator.fromBytes(bytes);
    for (const length of [0, 7, 8, 50, bytes.length - 4, bytes.length - 1])
      await expectError(() => estimator.fromBytes(bytes.subarray(0, length)), 'INVALID_MODEL');
    await expectError(() => estimator.fromBytes(Uint8Array.of(...bytes, 0)), 'INVALID_MODEL');
  });
});

test('a changed bit is rejected, unless the model is unchanged', async () => {
  const model = await PCA.fit(DATA, { columns, nComponents: 2 });
  const bytes = model.toBytes();
  let rejectedCount = 0;
  const flips = fc.uniqueArray(fc.nat(8 * bytes.length - 1), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(flips, (bits) => {
      const damaged = bytes.slice();
      for (const bit of bits) damaged[bit >> 3] ^= 1 << (bit & 7);
      let restored;
      try {
        restored = PCA.fromBytes(damaged);
      } catch (error) {
        expect(['INVALID_MODEL', 'NEWER_FORMAT']).toContain(error.code);
        rejectedCount++;
        return;
      }
      expect(restored.toJSON()).toEqual(model.toJSON());
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(rejectedCount).toBeGreaterThan(990);
});

test('two changed signs do not cancel in the checksum', async () => {
  const { header, data } = parseFile((await PCA.fit(DATA)).toBytes());
  const [start] = header.components.data_offsets;
  for (const index of [7, 15]) data[start + index] ^= 0x80;
  await expectError(() => PCA.fromBytes(assembleFile({ header, data })), 'INVALID_MODEL', /checksum/);
});

test.each([
  ['a huge shape', ({ components }) => (components.shape = [2 ** 30, 2 ** 30]), /needs \d+ bytes/],
  [
    'a huge tensor',
    (header) =>
      (header.extra = { dtype: 'F64', shape: [2 ** 40], data_offsets: [2 ** 20, 2 ** 20 + 2 ** 43] }),
    /starts at byte/,
  ],
  ['overlapping tensors', (header) => (header.copy = header.components), /starts at byte/],
  ['another element type', ({ mean }) => (mean.dtype = 'I64'), /dtype of the tensor "mean"/],
  ['no metadata', (header) => delete header.__metadata__, /not a saved model/],
])('a header with %s is rejected', async (_, change, message) => {
  const file = parseFile((await PCA.fit(DATA)).toBytes());
  change(file.header);
  await expectError(() => PCA.fromBytes(assembleFile(file)), 'INVALID_MODEL', message);
});

test('another format, a later version and JSON are each named', async () => {
  const model = await PCA.fit(DATA);
  await expectError(() => Moments.fromBytes(model.toBytes()), 'INVALID_MODEL', /its format is "scree.pca"/);
  await expectError(() => PCA.fromBytes(JSON.stringify(model)), 'INVALID_MODEL', /fromJSON/);
  await expectError(() => PCA.fromJSON(model.toBytes()), 'INVALID_MODEL', /fromBytes/);
  await expectError(() => model.toBytes({ dtype: 'float16' }), 'INVALID_OPTION', /dtype/);
  const file = parseFile(model.toBytes());
  file.header.__metadata__.version = '2';
  await expectError(() => PCA.fromBytes(assembleFile(file)), 'NEWER_FORMAT');
});

test('the tensors have the documented names, types and shapes, and are aligned', async () => {
  const model = await PCA.fit(DATA, { nComponents: 3 });
  const bytes = model.toBytes({ dtype: 'float32' });
  const { header, data } = parseFile(bytes);
  expect((bytes.length - data.length) % 8).toBe(0);
  expect(header).toMatchObject({
    components: { dtype: 'F32', shape: [3, 5] },
    mean: { dtype: 'F64', shape: [5] },
    scale: { dtype: 'F64', shape: [5] },
    explained_variance: { dtype: 'F64', shape: [3] },
  });
  expectSameBits(
    new Float32Array(data.buffer, header.components.data_offsets[0], 15),
    Float32Array.from(model.components.data),
  );
  expectSameBits(
    new Float64Array(data.buffer, header.explained_variance.data_offsets[0], 3),
    model.explainedVariance,
  );
});

test('float32 scores are within 1e-6 of the largest, whatever the mean', async () => {
  const data = mapElements(makeAnisotropicData(100, 50), (value) => value + 1e9);
  const { model, scores } = await PCA.fitTransform(data, { nComponents: 10 });
  const restored = PCA.fromBytes(model.toBytes({ dtype: 'float32' }));
  expectClose(await restored.transform(data), scores, 1e-6 * maxAbs(scores.data));
});

test.each([1e60, 1e-60])('float32 is refused for a matrix of magnitude %d', async (factor) => {
  const moments = await Moments.of(mapElements(DATA, (value) => value * factor));
  await expectError(() => moments.toBytes({ dtype: 'float32' }), 'OVERFLOW', /factor.*float64/);
});

test('a model from 1,536 to 256 dimensions takes under 1.7 MB in float32', () => {
  const model = PCA.fromComponents({ components: makeOrthonormalRows(256, 1536, 1) });
  const bytes = model.toBytes({ dtype: 'float32' });
  expect(bytes.length).toBeLessThan(1.7e6);
  expect(loadModel(bytes).nComponents).toBe(256);
});
