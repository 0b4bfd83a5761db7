import * as arrow from 'apache-arrow';
import * as arquero from 'arquero';
import { KernelPCA, PCA } from 'scree';
import { describe, expect, test } from 'vitest';
import { createMatrix, mapElements, range, sliceRows, toRows } from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';
import { expectClose, expectError, expectSameBits } from '../support/expect.js';
import { readRows } from '../support/read-input.js';

describe('a columnar table', () => {
  test('may have columns with the names of matrix fields', async () => {
    expect(await readRows({ data: [1, 2], shape: [1, 2] }, 2, { columns: ['shape', 'data'] })).toEqual([
      [1, 1],
      [2, 2],
    ]);
    expect(await readRows({ data: [1], shape: [2], price: [3] }, 3)).toEqual([[1, 2, 3]]);
    expect(await readRows({ rows: [1], cols: [2], indices: [3] }, 3)).toEqual([[1, 2, 3]]);
  });

  test('is rejected if its columns differ in length', () =>
    expectError(PCA.fit({ a: [1, 2], b: [1, 2, 3] }), 'SHAPE_MISMATCH', /"b" has 3 entries, but "a" has 2/));

  test('may hold a weight column, which is not a feature', async () => {
    const model = await PCA.fit({ x: Float32Array.of(0, 4), w: BigInt64Array.of(1n, 3n) }, { weights: 'w' });
    expect([model.featureNames, [...model.mean]]).toEqual([['x'], [3]]);
  });
});

test("arquero's filter and ordering select the rows and their weights", async () => {
  const table = arquero
    .table({ x: [1, 2, 3, 4], w: [9, 1, 1, 2] })
    .filter('d.x > 1')
    .orderby(arquero.desc('x'));
  expect(await readRows(table, 2)).toEqual([
    [4, 2],
    [3, 1],
    [2, 1],
  ]);
  expect([...(await PCA.fit(table, { weights: 'w' })).mean]).toEqual([13 / 4]);
});

describe('an absent field', () => {
  const records = [{ a: 9 }, { a: 1, b: 2 }, { b: 9 }, { a: 3, b: 6 }];
  const columns = ['a', 'b'];

  test('is a missing value, also in the first record', async () => {
    expect([...(await PCA.fit(records, { columns, missing: 'drop' })).mean]).toEqual([2, 4]);
    expect([...(await PCA.fit(arquero.from(records, columns), { missing: 'drop' })).mean]).toEqual([2, 4]);
    expect([
      ...(
        await PCA.fitStream(
          records.map((record) => [record]),
          { columns, missing: 'drop' },
        )
      ).mean,
    ]).toEqual([2, 4]);
    await expectError(PCA.fit(records, { columns }), 'NOT_FINITE', /Row 0, column "b" is absent/);
  });

  test('is imputed by a model even if no record has it', async () => {
    const model = await PCA.fit(records, { columns, missing: 'drop', nComponents: 1 });
    const options = { missing: 'impute' };
    expectSameBits(await model.transform([{ a: 3 }], options), await model.transform([[3, null]], options));
    await expectError(model.transform([{ A: 3, B: 6 }], options), 'SHAPE_MISMATCH', /no column "a"/);
  });

  test('is rejected if no training record has it', async () => {
    const options = { columns: ['a', 'c'], missing: 'drop' };
    await expectError(PCA.fit(records, options), 'SHAPE_MISMATCH', /no column "c"/);
    await expectError(PCA.fitStream(records, options), 'SHAPE_MISMATCH', /no column "c"/);
  });

  test('is not taken from Object.prototype', async () =>
    expect(await readRows([{}, { valueOf: 2 }], 1, { columns: ['valueOf'], missing: 'drop' })).toEqual([
      [2],
    ]));
});

test.each([
  [new Set([1, 2]), /type Set/],
  [new Date(0), /type Date/],
  [new DataView(new ArrayBuffer(2)), /DataView/],
])('a cell of %o is rejected', (x, message) =>
  expectError(PCA.fit([{ x }, { x }], { columns: ['x'] }), 'INVALID_INPUT', message),
);

/** Small integers, which every element type represents exactly. There are enough to be read in several chunks. */
const data = mapElements(makeAnisotropicData(9001, 5), (value) => Math.round(4 * value));
const rows = toRows(data);
const records = rows.map(([a, b, ...rest], id) => ({ id, label: 'text', b: BigInt(b), a, rest }));
const NAMES = ['a', 'b', 'rest[0]', 'rest[1]', 'rest[2]'];

const itemField = new arrow.Field('item', new arrow.Float32(), true);
const listType = new arrow.FixedSizeList(3, itemField);
const createArrowTable = (sourceRecords, types = {}) => {
  const allTypes = { a: new arrow.Float64(), b: new arrow.Int64(), rest: listType, ...types };
  const createVector = ([name, type]) => [
    name,
    arrow.vectorFromArray(
      sourceRecords.map((record) => record[name]),
      type,
    ),
  ];
  return new arrow.Table(Object.fromEntries(Object.entries(allTypes).map(createVector)));
};
const computeScores = async (input, options) =>
  (await PCA.fitTransform(input, { nComponents: 2, ...options })).scores;

test.each([
  ['records', () => records],
  ['an Arrow table', () => createArrowTable(records, { label: new arrow.Utf8() })],
  [
    'an Arrow table in several chunks',
    () =>
      createArrowTable(records.slice(0, 7)).concat(
        createArrowTable(records.slice(7, 7000)),
        createArrowTable(records.slice(7000)),
      ),
  ],
  [
    'a slice of an Arrow table',
    () => createArrowTable([...records.slice(0, 13), ...records, records[0]]).slice(13, 13 + data.rows),
  ],
  [
    'a slice that excludes the nulls',
    () => createArrowTable([{ a: null, b: null, rest: [1, null, 1] }, ...records]).slice(1),
  ],
  ['an Arrow table from IPC bytes', () => arrow.tableFromIPC(arrow.tableToIPC(createArrowTable(records)))],
  ['a record batch', () => createArrowTable(records).batches[0]],
  [
    'float16 and variable-length lists',
    () => createArrowTable(records, { a: new arrow.Float16(), rest: new arrow.List(itemField) }),
  ],
  [
    'a dictionary of numbers',
    () => createArrowTable(records, { a: new arrow.Dictionary(new arrow.Int16(), new arrow.Int32()) }),
  ],
])('%s: the scores have the same bits as those of a matrix', async (_, createInput) => {
  const { model, scores } = await PCA.fitTransform(createInput(), {
    nComponents: 2,
    columns: ['a', 'b', 'rest'],
  });
  expectSameBits(scores, await computeScores(data));
  expect(model.featureNames).toEqual(NAMES);
});

test('the features of an Arrow table are all columns except the weights', async () => {
  const model = await PCA.fit(createArrowTable(records, { id: new arrow.Uint32() }), { weights: 'id' });
  expect(model.featureNames).toEqual(NAMES);
  expectSameBits(model.mean, (await PCA.fit(data, { weights: range(data.rows) })).mean);
});

test('an Arrow RecordBatchReader is a stream, and later batches are matched by name', async () => {
  const first = createArrowTable(records.slice(0, 100));
  const second = createArrowTable(records.slice(100));
  const expected = (await PCA.fitStream([data], { columns: NAMES })).toJSON();
  const reader = arrow.RecordBatchReader.from(arrow.tableToIPC(first.concat(second)));
  expect((await PCA.fitStream(reader)).toJSON()).toEqual(expected);
  expect((await PCA.fitStream([first, second.select(['rest', 'b', 'a'])])).toJSON()).toEqual(expected);
});

test('a list longer than one copy chunk is read completely', async () => {
  const wide = createMatrix(3, 70_000, (i, j) => (i * j) % 11);
  expectSameBits(
    await computeScores(
      toRows(wide).map((x) => ({ x })),
      { columns: ['x'] },
    ),
    await computeScores(wide),
  );
});

describe.each([
  ['PCA', PCA, {}],
  ['KernelPCA', KernelPCA, { kernel: 'rbf' }],
])('%s', (_, estimator, options) => {
  const sampleRecords = records.slice(0, 20);
  const fit = () => estimator.fit(sliceRows(data, 0, 50), { nComponents: 2, columns: NAMES, ...options });

  test('matches columns by name, also after saving', async () => {
    const model = estimator.fromJSON(JSON.stringify(await fit()));
    const expected = await model.transform(sliceRows(data, 0, 20));
    expectSameBits(await model.transform(sampleRecords), expected);
    expectSameBits(
      await model.transform(createArrowTable(sampleRecords).select(['rest', 'a', 'b'])),
      expected,
    );
    const renamed = sampleRecords.map(({ a, b, rest }) => ({ x: a, y: b, z: rest }));
    expectSameBits(await model.transform(renamed, { columns: ['x', 'y', 'z'] }), expected);
    expect((await model.transform(createArrowTable(sampleRecords).slice(0, 0))).rows).toBe(0);
  });

  test('reports a column that is absent or has a different list length', async () => {
    const model = await fit();
    await expectError(
      model.transform([{ a: 1, rest: [1, 2, 3] }]),
      'SHAPE_MISMATCH',
      /no column "b".*"a", "rest"/,
    );
    await expectError(model.transform([{ a: 1, b: 1, rest: [1, 2] }]), 'SHAPE_MISMATCH', /"rest" has 2/);
  });
});

test('truncate preserves the feature names', async () => {
  const model = (await PCA.fit(data, { columns: NAMES })).truncate(1);
  expect(model.featureNames).toEqual(NAMES);
  expectClose(await model.reconstructionError(records), await model.reconstructionError(data), 0);
});

const withModifiedRecord = (overrides) => records.slice(0, 9).with(4, { ...records[4], ...overrides });

test.each([
  [{ a: null }, /Row 4, column "a" is null/],
  [{ b: null }, /Row 4, column "b" is null/],
  [{ a: NaN }, /Row 4, column "a" is NaN/],
  [{ rest: null }, /Row 4, column "rest" is null/],
  [{ rest: [1, null, 3] }, /Row 4, column "rest\[1\]" is null/],
  [{ rest: [1, 2, Infinity] }, /Row 4, column "rest\[2\]" is Infinity/],
])('%o is a missing value, not zero', async (overrides, message) => {
  await expectError(
    PCA.fit(withModifiedRecord(overrides), { columns: ['a', 'b', 'rest'] }),
    'NOT_FINITE',
    message,
  );
  await expectError(PCA.fit(createArrowTable(withModifiedRecord(overrides))), 'NOT_FINITE', message);
});

test.each([
  ['records without columns', records, undefined, 'INVALID_INPUT', /option columns.*"id", "label"/],
  ['text', records, ['a', 'label'], 'INVALID_INPUT', /Row 0, column "label" is "text"/],
  [
    'text in Arrow',
    createArrowTable(withModifiedRecord(), { label: new arrow.Utf8() }),
    undefined,
    'INVALID_INPUT',
    /column "label"/,
  ],
  [
    'an absent field',
    withModifiedRecord({ a: undefined }),
    ['a'],
    'NOT_FINITE',
    /Row 4, column "a" is absent/,
  ],
  [
    'a short list',
    withModifiedRecord({ rest: [1] }),
    ['rest'],
    'SHAPE_MISMATCH',
    /Row 4, column "rest".*list of 3/,
  ],
  ['one element of a list', records, ['a', 'rest[1]'], 'SHAPE_MISMATCH', /used whole/],
  ['a row that is not a record', withModifiedRecord().with(2, null), ['a'], 'INVALID_INPUT', /Row 2 is null/],
  ['a repeated name', records, ['a', 'a'], 'INVALID_OPTION', /distinct/],
  ['too few names for a matrix', data, ['a'], 'INVALID_OPTION', /1 names.*5 columns/],
])('%s: rejected with the cause', (_, input, columns, code, message) =>
  expectError(PCA.fit(input, { columns }), code, message),
);
