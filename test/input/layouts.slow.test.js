// Every input form, layout and element type must yield the elements that it declares.
import * as flechette from '@uwdata/flechette';
import * as arrow from 'apache-arrow';
import * as arquero from 'arquero';
import * as fc from 'fast-check';
import { Matrix } from 'ml-matrix';
import { KernelPCA, PCA, SharedMatrix, transposeMatrix } from 'scree';
import * as reference from 'scree/reference';
import { describe, expect, test } from 'vitest';
import { createMatrix, range, toRows, toSparse, transpose } from '../support/algebra.js';
import { expectClose, expectError, expectSameBits } from '../support/expect.js';
import { readRows } from '../support/read-input.js';

const makeMatrix = (rows, cols) =>
  createMatrix(rows, cols, (i, j) => ((i * 31 + j * j * 17 + i * j) % 23) * ((i + j) % 3));
const makeNames = (count) => range(count, (j) => `c${j}`);
const toColumns = (matrix) =>
  Object.fromEntries(toRows(transpose(matrix)).map((column, j) => [`c${j}`, column]));

const FORMS = {
  rows: toRows,
  flat: (matrix) => matrix,
  'order F': (matrix) => ({ ...matrix, data: Float32Array.from(transpose(matrix).data), order: 'F' }),
  'fortranOrder over bigints': (matrix) => ({
    data: BigInt64Array.from(transpose(matrix).data, BigInt),
    shape: [matrix.rows, matrix.cols],
    dtype: 'i8',
    fortranOrder: true,
  }),
  'a stride method': ({ data, rows, cols }) => ({
    data: data.map((_, index) => data[(index % rows) * cols + Math.floor(index / rows)]),
    dims: [rows, cols],
    stride() {
      return [1, this.dims[0]];
    },
  }),
  'reversed strides': ({ data, rows, cols }) => ({
    data: data.toReversed(),
    shape: [rows, cols],
    stride: [-cols, -1],
  }),
  'an offset': ({ data, rows, cols }) => ({ data: [NaN, ...data, NaN], dims: [rows, cols], offset: 1 }),
  'ml-matrix': (matrix) => new Matrix(toRows(matrix)),
  CSR: (matrix) => {
    const { rows, cols, ...arrays } = toSparse(matrix);
    return { ...arrays, format: 'csr', shape: [rows, cols] };
  },
  CSC: (matrix) => ({ ...toSparse(transpose(matrix)), format: 'csc', rows: matrix.rows, cols: matrix.cols }),
};
const TABLES = {
  'by column': toColumns,
  'lists by column': (matrix) => ({ x: toRows(matrix) }),
  arquero: (matrix) => arquero.table(toColumns(matrix)),
  flechette: (matrix) => flechette.tableFromArrays(toColumns(matrix), { maxBatchRows: 64 }),
  'Arrow lists': (matrix) => arrow.tableFromArrays({ x: toRows(matrix) }),
};

describe.each(Object.entries({ ...FORMS, ...TABLES }))('%s', (_, convert) => {
  test.each([
    [1, 1],
    [1, 5],
    [5, 1],
    [70, 37],
  ])('yields the elements of a %i × %i matrix, and of its transpose', async (rows, cols) => {
    const matrix = makeMatrix(rows, cols);
    expect(await readRows(convert(matrix), cols)).toEqual(toRows(matrix));
    expect(await readRows(transposeMatrix(convert(matrix)), rows)).toEqual(toRows(transpose(matrix)));
  });

  test('is read in chunks that end within a row', async () => {
    // A batch of a stream is always copied in chunks.
    const matrix = makeMatrix(41, 1100);
    const model = await PCA.fit(matrix, { nComponents: 1 });
    for (const batch of [convert(matrix), transposeMatrix(convert(transpose(matrix)))]) {
      const actual = await PCA.fitStream([batch], { nComponents: 1 });
      expectClose(actual.mean, model.mean);
      expectClose(actual.components, model.components, 1e-6);
    }
  });
});

test('any strides and offset address the declared elements, or are rejected', () => {
  const size = fc.integer({ min: 1, max: 5 });
  const stride = fc.integer({ min: -6, max: 6 });
  const data = Int16Array.from(range(40));
  const property = fc.property(
    size,
    size,
    stride,
    stride,
    fc.nat(39),
    async (rows, cols, rowStride, columnStride, offset) => {
      const input = { data, shape: [rows, cols], strides: [rowStride, columnStride], offset };
      const expected = range(rows, (i) =>
        range(cols, (j) => data[offset + i * rowStride + j * columnStride]),
      );
      if (expected.flat().includes(undefined))
        await expectError(readRows(input, cols), 'INVALID_INPUT', /address indices/);
      else expect(await readRows(input, cols)).toEqual(expected);
    },
  );
  return fc.assert(property, { seed: 1, numRuns: 300 });
});

test('every finite float16 and bfloat16 is decoded exactly', async () => {
  const float16Bits = Uint16Array.from(range(2 ** 16)).filter(
    (bits) => (bits & 0x7c00) !== 0x7c00 && bits !== 0x8000,
  );
  const expected = new Float16Array(float16Bits.buffer);
  const shape = [float16Bits.length, 1];
  for (const input of [
    { type: 'float16', data: float16Bits, shape },
    { dtype: '<f2', data: float16Bits, shape, order: 'F' },
    { dtype: 'float16', data: expected, shape },
    { dtype: 'f2', data: Float32Array.from(expected), shape },
  ]) {
    expectSameBits(await readRows(input, 1), [...expected]);
  }
  const bfloat16Bits = Uint16Array.from(range(2 ** 16)).filter(
    (bits) => (bits & 0x7f80) !== 0x7f80 && bits !== 0x8000,
  );
  const floats = new Float32Array(Uint32Array.from(bfloat16Bits, (bits) => bits * 2 ** 16).buffer);
  expectSameBits(
    await readRows({ dtype: 'bfloat16', data: bfloat16Bits, shape: [bfloat16Bits.length, 1] }, 1),
    [...floats],
  );
  const sparse = {
    dtype: 'float16',
    data: Uint16Array.of(0x3e00),
    indices: [1],
    indptr: [0, 1],
    shape: [1, 2],
  };
  expect(await readRows(sparse, 2)).toEqual([[0, 1.5]]);
  await expectError(
    readRows({ type: 'float16', data: Uint16Array.of(0xfc00), dims: [1, 1] }, 1),
    'NOT_FINITE',
    /-Infinity/,
  );
});

const SQUARE = { data: Float32Array.of(1, 2, 3, 5), shape: [2, 2] };
const SPARSE = { data: [1, 2], indices: [0, 1], indptr: [0, 1, 2] };
const UINT16_DATA = new Uint16Array(4);

test.each([
  [{ ...SQUARE, type: 'bool', data: new Uint8Array(4) }, /type is "bool", which is not a supported/],
  [{ ...SQUARE, type: 'int4', data: new Int8Array(2) }, /"int4"/],
  [{ ...SQUARE, dtype: 'c8' }, /"c8"/],
  [{ ...SQUARE, dtype: '>f4' }, /">f4"/],
  [{ ...SQUARE, dtype: 'float16' }, /"float16", which conflicts with data of type Float32Array/],
  [{ ...SQUARE, dtype: 'float32', data: new Uint8Array(4) }, /conflicts with data of type Uint8Array/],
  [{ ...SQUARE, dtype: 'bfloat16', data: [1, 2, 3, 4] }, /conflicts with data of type Array/],
  [{ ...SQUARE, data: UINT16_DATA, type: 'float16', dtype: 'uint16' }, /conflicts with dtype "uint16"/],
  [{ ...SQUARE, order: 'K' }, /order must be "C" or "F", but is "K"/],
  [{ ...SQUARE, order: 'C', fortranOrder: true }, /conflicts with fortranOrder true/],
  [{ ...SQUARE, fortranOrder: 'False' }, /fortranOrder must be true or false/],
  [{ ...SQUARE, order: 'F', strides: [2, 1] }, /conflict with the declared order/],
  [{ ...SQUARE, strides: [2, 1], stride: [1, 2] }, /conflicts with stride \[1, 2\]/],
  [{ ...SQUARE, strides: [8, 4] }, /not bytes/],
  [{ ...SQUARE, strides: [2] }, /strides must be two integers/],
  [{ ...SQUARE, offset: 0.5 }, /offset must be an integer/],
  [{ ...SQUARE, dims: [1, 4] }, /conflict with shape/],
  [{ ...SQUARE, rows: 4, cols: 1 }, /conflict with its shape/],
  [{ ...SQUARE, shape: [4] }, /A tensor must have shape \[rows, cols\], but has \[4\]/],
  [{ ...SQUARE, data: new DataView(new ArrayBuffer(4)) }, /A tensor.*data must be an array.*DataView/],
  [{ shape: [2, 2], dtype: 'float32' }, /A tensor.*data must be an array/],
  [{ data: [1, 2, 3, 4], rows: 2 }, /A flat matrix.*lacks cols/],
  [{ data: [1, 2, 3, 4] }, /A flat matrix needs either shape/],
  [{ data: [1, 2, 3], dims: [1, 1, 3] }, /pooling/],
  [{ ...SPARSE, format: 'bsr', shape: [2, 2] }, /format "bsr"/],
  [{ data: [1, 2], row: [0, 1], col: [0, 0], shape: [2, 1] }, /format "coo"/],
  [{ data: [1, 2, 3], indices: [0, 1, 2], indptr: [0, 1, 3] }, /CSR format needs either shape/],
  [
    { ...SPARSE, format: 'csc', shape: [2, 2], indices: [0, 2] },
    /in column 1, is 2, but rows run from 0 to 1/,
  ],
  [
    { ...SPARSE, format: 'csc', shape: [2, 1], indices: [1, 1], indptr: [0, 2] },
    /Column 0 stores row 1 twice/,
  ],
  [{ id: 7, x: [1, 2] }, /field "id" is 7.*pass \[record\]/],
  [{ a: [1, 2], b: [true, false] }, /Row 0, column "b" is true/],
  [new Map([['a', [1, 2]]]), /an object of type Map/],
  [[[1, 2], Array(2)], /Row 1, column 0 is undefined/],
  [
    transposeMatrix([
      [1, 2, 'x'],
      [3, 4, 5],
    ]),
    /In the input of transposeMatrix: Row 0, column 2 is "x"/,
  ],
])('input %# is rejected with its cause', (input, message) =>
  expectError(PCA.fit(input), 'INVALID_INPUT', message),
);

test('a tensor whose data getter throws gives a ScreeError', () => {
  class GpuTensor {
    dims = [2, 2];
    get data() {
      throw new Error('The data is not on CPU.');
    }
  }
  return expectError(PCA.fit(new GpuTensor()), 'INVALID_INPUT', /not on CPU/);
});

test('CSC and a transposed CSR stay sparse', async () => {
  // The dense matrix would have 10¹⁰ elements.
  const size = 100_000;
  const indptr = Int32Array.from(range(size + 1, (j) => Math.min(j, 2)));
  const arrays = { data: [3 * size, size], indices: [7, 9], indptr, shape: [size, size] };
  for (const input of [{ ...arrays, format: 'csc' }, transposeMatrix(arrays)]) {
    expectClose((await PCA.fit(input, { nComponents: 1 })).mean.subarray(0, 3), [3, 1, 0], 1e-9);
  }
});

describe('transposeMatrix', () => {
  const genes = [
    { gene: 'a', s1: 1, s2: 3 },
    { gene: 'b', s1: 10, s2: 30 },
  ];

  test('is its own inverse, and works on the reference backend', async () => {
    expect(transposeMatrix(transposeMatrix(genes))).toBe(genes);
    expect([...(await reference.PCA.fit(reference.transposeMatrix(SQUARE))).mean]).toEqual([1.5, 4]);
  });

  test('uses the option columns to select the samples of records, or else to name the features', async () => {
    expect([...(await PCA.fit(transposeMatrix(genes), { columns: ['s1', 's2'] })).mean]).toEqual([2, 20]);
    const model = await PCA.fit(transposeMatrix({ s1: [1, 10], s2: [3, 30] }), { columns: ['a', 'b'] });
    expect([model.featureNames, [...model.mean]]).toEqual([
      ['a', 'b'],
      [2, 20],
    ]);
  });
});

describe.each([
  ['PCA', PCA],
  ['KernelPCA', KernelPCA],
])('%s matches names in any order', (_, estimator) => {
  const matrix = makeMatrix(9, 4);
  const names = makeNames(4);
  const order = [2, 0, 3, 1];
  const permuted = createMatrix(9, 4, (i, j) => matrix.data[i * 4 + order[j]]);
  const columns = order.map((j) => names[j]);
  const fitModel = () => estimator.fit(matrix, { columns: names, nComponents: 2 });

  test.each(Object.entries(FORMS))('for %s', async (_, convert) => {
    const model = await fitModel();
    const expected = await model.transform(matrix);
    expectClose(await model.transform(convert(permuted), { columns }), expected);
    expectClose(await model.transform(transposeMatrix(convert(transpose(permuted))), { columns }), expected);
  });

  test('for a table, a stream and a shared matrix', async () => {
    const model = await fitModel();
    const expected = await model.transform(matrix);
    expectClose(await model.transform(toColumns(matrix), { columns }), expected);
    expectClose((await model.transformStream([permuted], { columns }).next()).value, expected);
    const shared = await SharedMatrix.allocate(9, 4);
    shared.data.set(permuted.data);
    expectClose(await model.transform(shared, { columns }), expected);
    expect(await readRows(transposeMatrix(shared), 9)).toEqual(toRows(transpose(permuted)));
    shared.dispose();
    await expectError(model.transform(transposeMatrix(shared)), 'DISPOSED');
  });

  test('and reports an invalid element by column name', async () =>
    expectError((await fitModel()).transform([[1, NaN, 1, 1]], { columns }), 'NOT_FINITE', /column "c0"/));
});
