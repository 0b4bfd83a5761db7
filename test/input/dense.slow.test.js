import { Matrix } from 'ml-matrix';
import { PCA } from 'scree';
import { describe, test } from 'vitest';
import { createMatrix, toRows } from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { createRandom } from '../support/data.js';
import { expectError, expectSameBits } from '../support/expect.js';

/** Mimics a transformers.js tensor: the fields are inherited getters, and iteration yields tensors. */
class Tensor {
  #inner;
  constructor(data, dims) {
    this.#inner = { data, dims };
  }
  get data() {
    return this.#inner.data;
  }
  get dims() {
    return this.#inner.dims;
  }
  *[Symbol.iterator]() {
    yield new Tensor(this.data.subarray(0, this.dims[1]), this.dims.slice(1));
  }
}

const createFlatConverter = (Type) => (matrix) => ({ ...matrix, data: Type.from(matrix.data) });
const FORMS = {
  'arrays of numbers': toRows,
  'typed rows': (matrix) => toRows(matrix).map((row) => Float32Array.from(row)),
  ...Object.fromEntries(
    [Array, Float32Array, Int32Array, Uint16Array, Int8Array].map((Type) => [
      `a flat ${Type.name}`,
      createFlatConverter(Type),
    ]),
  ),
  'a flat BigInt64Array': (matrix) => ({ ...matrix, data: BigInt64Array.from(matrix.data, BigInt) }),
  'a view into a larger buffer': (matrix) => ({
    ...matrix,
    data: Float64Array.from([NaN, ...matrix.data, NaN]).subarray(1, -1),
  }),
  'a tensor': ({ data, rows, cols }) => new Tensor(Float32Array.from(data), [rows, cols]),
  'an ml-matrix': (matrix) => new Matrix(toRows(matrix)),
};

// The two larger matrices are copied in chunks that end within a row.
const MATRICES = [
  [6, 3],
  [1100, 37],
  [2, 40_000],
].map(([rows, cols]) => {
  const { randomInteger } = createRandom(rows);
  return createMatrix(rows, cols, () => randomInteger(100));
});

describe.each(BACKENDS)('on $name', ({ library, settings }) => {
  useSettings(settings);
  const computeScores = async (data) => (await library.PCA.fitTransform(data, { nComponents: 2 })).scores;

  test.each(Object.entries(FORMS))('%s gives the same bits as a Float64Array', async (_, convert) => {
    for (const matrix of MATRICES)
      expectSameBits(await computeScores(convert(matrix)), await computeScores(matrix));
  });

  test.each([NaN, 'x'])(
    'the error for the element %s reports its indices in a large input',
    async (value) => {
      const rows = toRows(MATRICES[1]);
      rows[1001][35] = value;
      await expectError(
        computeScores(rows),
        value === 'x' ? 'INVALID_INPUT' : 'NOT_FINITE',
        /Row 1001, column 35/,
      );
    },
  );
});

test.each([
  ['token embeddings', new Tensor(new Float32Array(24), [2, 3, 4]), 'INVALID_INPUT', /pooling/],
  ['a bare typed array', new Float64Array(4), 'INVALID_INPUT', /bare Float64Array/],
  ['a fractional shape', { data: [1, 2, 3], rows: 1.5, cols: 2 }, 'INVALID_INPUT', /whole numbers/],
  [
    'a result past the size limit',
    { rows: 1e6, columns: 1e5, get: () => 0 },
    'TOO_LARGE',
    /1000000 × 100000/,
  ],
])('%s: rejected with the cause', (_, data, code, message) => expectError(PCA.fit(data), code, message));

test('a buffer that is detached during the call is rejected', async () => {
  // A smaller input is copied when the call is made.
  const data = new Float64Array(2 ** 20);
  const call = PCA.fit({ data, rows: 2 ** 18, cols: 4 });
  structuredClone(data, { transfer: [data.buffer] });
  await expectError(call, 'SHAPE_MISMATCH', /0 entries/);
});
