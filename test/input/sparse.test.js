import { KernelPCA, PCA } from 'scree';
import * as reference from 'scree/reference';
import { expect, test } from 'vitest';
import { toSparse } from '../support/algebra.js';
import { makeSparseData } from '../support/data.js';
import { expectClose, expectError, expectSameBits } from '../support/expect.js';

const base = makeSparseData(300, 130, 0.05);

const SMALL_CSR = { data: [2, 1, 3, 4], indices: [2, 0, 1, 2], indptr: [0, 2, 2, 4], rows: 3, cols: 3 };
const SMALL_DENSE = [
  [1, 0, 2],
  [0, 0, 0],
  [0, 3, 4],
];

test('unsorted and 64-bit indices are accepted by every call that takes a matrix', async () => {
  const sparse = {
    ...SMALL_CSR,
    indices: BigInt64Array.from(SMALL_CSR.indices, BigInt),
    indptr: BigInt64Array.from(SMALL_CSR.indptr, BigInt),
  };
  const model = await PCA.fit(SMALL_DENSE, { nComponents: 1, whiten: true });
  expectClose(await model.transform(sparse), await model.transform(SMALL_DENSE));
  expectSameBits(await model.reconstructionError(sparse), await model.reconstructionError(SMALL_DENSE));
  const fitKernelPca = (data) => KernelPCA.fit(data, { kernel: 'rbf' });
  expectSameBits((await fitKernelPca(sparse)).eigenvalues, (await fitKernelPca(SMALL_DENSE)).eigenvalues);
  expect((await reference.crossCheck(toSparse(base), { nComponents: 3 })).agrees).toBe(true);
});

test.each([
  [{ indptr: [0, 2, 4] }, 'SHAPE_MISMATCH', /indptr has 3 entries.*need 4/],
  [{ indptr: [1, 2, 2, 4] }, 'SHAPE_MISMATCH', /from 0 to 4/],
  [{ indptr: [0, 2, 2, 3] }, 'SHAPE_MISMATCH', /from 0 to 4/],
  [{ indptr: [0, 2, 1, 4] }, 'INVALID_INPUT', /indptr\[2\] is 1/],
  [{ indptr: [0, 1e9, 2, 4] }, 'INVALID_INPUT', /indptr\[1\] is 1000000000/],
  [{ indptr: [0, 1.5, 2, 4] }, 'INVALID_INPUT', /indptr\[1\] is 1.5/],
  [{ indptr: undefined }, 'INVALID_INPUT', /indptr must be an array/],
  [{ indices: [2, 0, 1] }, 'SHAPE_MISMATCH', /indices has 3 entries/],
  [{ indices: [2, 0, 1, 3] }, 'INVALID_INPUT', /indices\[3\], in row 2, is 3/],
  [{ indices: [2, -1, 1, 2] }, 'INVALID_INPUT', /indices\[1\], in row 0, is -1/],
  [{ indices: [2, 0, 1, 1] }, 'INVALID_INPUT', /Row 2 stores column 1 twice/],
  [{ data: [2, 1, NaN, 4] }, 'NOT_FINITE', /Row 2, column 1 is NaN/],
  [{ data: [2, '1', 3, 4] }, 'INVALID_INPUT', /Row 0, column 0 is "1"/],
])('a CSR matrix with %j is rejected', async (overrides, code, message) => {
  await expectError(PCA.fit({ ...SMALL_CSR, ...overrides }), code, message);
  await expectError((await PCA.fit(SMALL_DENSE)).transform({ ...SMALL_CSR, ...overrides }), code, message);
});
