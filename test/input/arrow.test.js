// test/fixtures/generate-arrow.py writes these tables with pyarrow.
import * as flechette from '@uwdata/flechette';
import * as arrow from 'apache-arrow';
import * as arquero from 'arquero';
import { Moments, PCA, transposeMatrix } from 'scree';
import { describe, expect, test } from 'vitest';
import fixtures from '../fixtures/arrow.json';
import { expectError } from '../support/expect.js';
import { readRows } from '../support/read-input.js';

const getBytes = (name) => Uint8Array.from(atob(fixtures[name]), (character) => character.charCodeAt(0));
const ALL_OPTIONS = {
  useBigInt: true,
  useBigIntTimestamp: true,
  useDecimalInt: true,
  useMap: true,
  useProxy: true,
};
const readApache = (name) => arrow.tableFromIPC(getBytes(name));
const readFlechette = (name, options) => flechette.tableFromIPC(getBytes(name), options);

const DAY_MS = 86_400_000;
const PRICES = [1.5, -2.25, 40000.01];
/** Rows 0, 1 and 3 of each scalar column. Row 2 is null. */
const SCALARS = {
  decimal32: PRICES,
  decimal64: PRICES,
  decimal128: PRICES,
  decimal256: PRICES,
  wideDecimal: [1e30, Number('-123456789012345678901234.567'), 0.001],
  int64: [2 ** 62, -(2 ** 53) - 2, -1],
  uint64: [2 ** 64, 2 ** 63, 0],
  float16: [1.5, -65504, 2 ** -24],
  dictionary: [1.5, -2.25, 1.5],
  date32: [DAY_MS, -2 * DAY_MS, 4 * DAY_MS],
  date64: [DAY_MS, -2 * DAY_MS, 4 * DAY_MS],
  time32: [1, 2, 4],
  time64: [1, 2, 4],
  duration: [1, -2, 4],
  timestamp_s: [1000, -2000, 4000],
  timestamp_ms: [1, -2, 4],
  timestamp_us: [1e-3, -2e-3, 4e-3],
  timestamp_ns: [1e-6, -2e-6, 4e-6],
};
const LISTS = ['list', 'fixedList', 'decimalList', 'largeList'];
const COMPLETE_LISTS = [
  [1, 2],
  [7, 8],
];

describe.each([
  ['apache-arrow', readApache],
  ['the rows of apache-arrow', (name) => readApache(name).toArray()],
  ['flechette', readFlechette],
  ['flechette with dates', (name) => readFlechette(name, { useDate: true })],
  ['flechette with raw values', (name) => readFlechette(name, ALL_OPTIONS)],
  [
    'arquero over apache-arrow, filtered',
    (name) => arquero.fromArrow(readApache(name).select(getArqueroNames(name))).filter('true'),
  ],
])('%s', (library, read) => {
  const supported = read('supported');

  test.each(Object.entries(SCALARS))('reads %s as its declared type', async (name, expected) => {
    const rows = await readRows(supported, 1, { columns: [name], missing: 'drop' });
    expect(rows.flat()).toEqual(expected);
    await expectError(
      readRows(supported, 1, { columns: [name] }),
      'NOT_FINITE',
      /Row 2, column ".*" is null/,
    );
  });

  test.each(LISTS)('reads %s, with null lists and null items', async (name) => {
    expect(await readRows(supported, 2, { columns: [name], missing: 'drop' })).toEqual(COMPLETE_LISTS);
    await expectError(
      readRows(supported, 2, { columns: [name] }),
      'NOT_FINITE',
      /Row 1, column ".*\[1\]" is null/,
    );
  });

  const typeNames = library.startsWith('arquero')
    ? getArqueroNames('unsupported')
    : readFlechette('unsupported').names;
  test.each(typeNames)('rejects %s, and names the type', (name) =>
    expectError(
      PCA.fit(read('unsupported'), { columns: [name] }),
      'INVALID_INPUT',
      `Arrow type ${name}, which`,
    ),
  );
});

/** arquero discards field metadata, and the declared type of a dictionary. */
function getArqueroNames(fixture) {
  return readFlechette(fixture).names.filter((name) => !/^(extension|Dictionary)/.test(name));
}

test('list views and run-end encoding are read', async () => {
  const table = readFlechette('views');
  expect(await readRows(table, 2, { columns: ['listView'], missing: 'drop' })).toEqual(COMPLETE_LISTS);
  expect(await readRows(table, 1, { columns: ['runEndEncoded'], missing: 'drop' })).toEqual([
    [1.5],
    [1.5],
    [4],
  ]);
});

test('a slice across chunks keeps the values and the nulls aligned', async () => {
  const slice = readApache('supported').slice(1);
  for (const [name, expected] of Object.entries(SCALARS)) {
    expect((await readRows(slice, 1, { columns: [name], missing: 'drop' })).flat(), name).toEqual(
      expected.slice(1),
    );
  }
  for (const name of LISTS)
    expect(await readRows(slice, 2, { columns: [name], missing: 'drop' })).toEqual([[7, 8]]);
});

test('a negative decimal scale multiplies by a power of ten', async () => {
  const data = arrow.makeData({
    type: new arrow.Decimal(-3, 9, 128),
    length: 1,
    data: Uint32Array.of(12, 0, 0, 0),
  });
  expect(await readRows(new arrow.Table({ x: arrow.makeVector(data) }), 1)).toEqual([[12_000]]);
});

test('a decimal without its scale is rejected', () => {
  const records = readApache('supported')
    .select(['decimal128'])
    .toArray()
    .map((row) => row.toJSON());
  return expectError(
    PCA.fit(records, { columns: ['decimal128'] }),
    'INVALID_INPUT',
    /Arrow decimal without its scale/,
  );
});

test('Arrow vectors are read as table columns and as record fields', async () => {
  const table = readApache('supported');
  const options = { columns: ['x'], missing: 'drop' };
  expect((await readRows({ x: table.getChild('decimal128') }, 1, options)).flat()).toEqual(PRICES);
  const records = [...table.getChild('decimalList')].map((x) => ({ x }));
  expect(await readRows(records, 2, options)).toEqual(COMPLETE_LISTS);
  const flags = [...readApache('unsupported').getChild('List<Bool>')].map((x) => ({ x }));
  await expectError(PCA.fit(flags, options), 'INVALID_INPUT', /Arrow type Bool/);
});

test.each([readApache, readFlechette])("pandas' index is a feature only on request", async (read) => {
  for (const name of ['pandasIndex', 'pandasRangeIndex']) {
    const model = await PCA.fit(read(name));
    expect([model.featureNames, [...model.mean]]).toEqual([
      ['a', 'b'],
      [3, 1],
    ]);
  }
  expect([...(await PCA.fit(read('pandasIndex'), { columns: ['__index_level_0__'] })).mean]).toEqual([180]);
  expect(await readRows(transposeMatrix(read('pandasIndex')), 3)).toEqual([
    [1, 2, 6],
    [2, 1, 0],
  ]);
});

describe.each([
  ['List', (x) => flechette.tableFromArrays({ x }, { types: { x: flechette.list(flechette.float64()) } })],
  [
    'FixedSizeList',
    (x) =>
      flechette.tableFromArrays({ x }, { types: { x: flechette.fixedSizeList(flechette.float64(), 2) } }),
  ],
  ['an inferred type', (x) => arrow.tableFromArrays({ x })],
  ['records', (lists) => lists.map((x) => ({ x }))],
])('a batch of null lists, as %s,', (_, makeBatch) => {
  const nullBatch = makeBatch([null, null]);
  const completeBatch = makeBatch([
    [1, 2],
    [3, 6],
  ]);
  const options = { columns: ['x'], missing: 'drop' };

  test('is dropped at any position of a stream', async () => {
    const moments = await Moments.ofStream([nullBatch, completeBatch, nullBatch], options);
    expect([moments.nSamples, moments.featureNames, [...moments.mean]]).toEqual([
      2,
      ['x[0]', 'x[1]'],
      [2, 4],
    ]);
  });

  test('takes its column count from the model', async () => {
    const model = await PCA.fit(completeBatch, { columns: ['x'], nComponents: 1 });
    expect((await model.transform(nullBatch, { missing: 'drop' })).rows).toBe(0);
    expect((await model.transform(nullBatch, { missing: 'impute' })).toArray()).toEqual([[0], [0]]);
    await expectError(model.transform(nullBatch), 'NOT_FINITE', /Row 0, column "x" is null/);
  });
});

test('decimals are rejected as rows, not read as their 32-bit words', async () => {
  const decimals = [...readApache('supported').getChild('decimal128').slice(0, 2)];
  await expectError(PCA.fit(decimals), 'INVALID_INPUT', /Row 0 is an Arrow decimal/);
  await expectError(PCA.fitStream(decimals), 'INVALID_INPUT', /Row 0 is an Arrow decimal/);
});

test('a mutation of a table between calls is read', async () => {
  const table = readApache('supported').slice(0, 2);
  expect(await readRows(table, 1, { columns: ['dictionary'] })).toEqual([[1.5], [-2.25]]);
  table.getChild('dictionary').set(0, 8);
  expect(await readRows(table, 1, { columns: ['dictionary'] })).toEqual([[8], [-2.25]]);
});
