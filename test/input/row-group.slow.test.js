// Streams of single rows and records.
import * as arrow from 'apache-arrow';
import * as fc from 'fast-check';
import { Moments, PCA } from 'scree';
import { expect, test } from 'vitest';
import { range, toRows } from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';
import { captureError, expectClose, expectError } from '../support/expect.js';

/** More rows than one internal batch holds. */
const rows = toRows(makeAnisotropicData(9000, 4));
const NAMES = ['a', 'b', 'x[0]', 'x[1]'];
const columns = ['a', 'b', 'x'];
const toRecord = ([a, b, ...x]) => ({ label: 'text', a, b, x });

async function* toAsync(items) {
  yield* items;
}

function toReadableStream(items) {
  const iterator = items[Symbol.iterator]();
  return new ReadableStream({
    pull(controller) {
      const { done, value } = iterator.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

function* reuseRow(buffer) {
  for (const row of rows) yield Object.assign(buffer, row);
}

function* reuseRecord() {
  const record = { x: new Float64Array(2) };
  for (const [a, b, ...x] of rows) {
    record.x.set(x);
    yield Object.assign(record, { a, b });
  }
}

async function collectRows(stream) {
  const collected = [];
  for await (const scores of stream) collected.push(...scores.toArray());
  return collected;
}

test.each([
  ['an array of rows', () => rows, NAMES],
  ['promises of rows', () => rows.map((row) => Promise.resolve(row)), NAMES],
  ['one reused array', () => reuseRow([]), NAMES],
  ['one reused typed array, asynchronously', () => toAsync(reuseRow(new Float64Array(4))), NAMES],
  ['a ReadableStream of records', () => toReadableStream(rows.map(toRecord)), columns],
  ['one reused record', reuseRecord, columns],
  ['the rows of an Arrow table', () => arrow.tableFromArrays(toListColumns()), columns],
])('%s gives the same model and scores as a batch', async (_, openSource, names) => {
  const expected = await PCA.fitStream([rows], { columns: NAMES });
  const model = await PCA.fitStream(openSource, { columns: names });
  expect(model.toJSON()).toEqual(expected.toJSON());
  expectClose(await collectRows(model.transformStream(openSource)), await model.transform(rows));
});

function toListColumns() {
  return { a: rows.map(([a]) => a), b: rows.map(([, b]) => b), x: rows.map((row) => row.slice(2)) };
}

test('any mixture of rows, records and batches keeps the order of the rows', async () => {
  const data = rows.slice(0, 12);
  const model = await PCA.fit(data, { columns: NAMES });
  const expected = await model.transform(data);
  const forms = fc.constantFrom(
    (row) => row,
    (row) => [row],
    toRecord,
    (row) => [toRecord(row)],
    (row) => Float64Array.from(row),
  );
  const property = fc.property(fc.array(forms, { minLength: 12, maxLength: 12 }), async (converters) => {
    const items = data.map((row, index) => converters[index](row));
    expectClose(await collectRows(model.transformStream(toAsync(items))), expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('weights apply to single records, from an array, a column or a callback', async () => {
  const records = rows.map((row, index) => ({ ...toRecord(row), weight: index % 3 }));
  const getWeights = (batch) => batch.map(({ weight }) => weight);
  const expected = (await Moments.of(records, { columns, weights: 'weight' })).toJSON();
  for (const weights of [getWeights(records), 'weight', getWeights]) {
    expect((await Moments.ofStream(records, { columns, weights })).toJSON()).toEqual(expected);
  }
});

test('errors and keptRows count rows from the start of the stream', async () => {
  await expectError(
    PCA.fitStream(rows.with(8000, [1, 'row 2', 1, 1])),
    'INVALID_INPUT',
    /^Row 8000, column 1 is "row 2"/,
  );
  await expectError(PCA.fitStream(rows.with(8000, [1])), 'SHAPE_MISMATCH', /row 8000/i);
  const model = await PCA.fit(rows);
  const keptRows = [];
  for await (const scores of model.transformStream(rows.with(8000, [1, null, 1, 1]), { missing: 'drop' })) {
    keptRows.push(...scores.keptRows);
  }
  expect(keptRows).toEqual(range(rows.length).toSpliced(8000, 1));
});

test('a source that waits for its scores receives them, and is closed when the consumer stops', async () => {
  const model = await PCA.fit(rows);
  const scored = Promise.withResolvers();
  const closed = Promise.withResolvers();
  async function* generateRows() {
    try {
      yield rows[0];
      await scored.promise;
      for (;;) yield rows[1];
    } finally {
      closed.resolve();
    }
  }
  const stream = model.transformStream(generateRows());
  expect((await stream.next()).value.rows).toBe(1);
  await stream.return();
  scored.resolve();
  await closed.promise;
});

test('the rows before a source failure are still transformed', async () => {
  function* generateRows() {
    yield* rows.slice(0, 3);
    throw new Error('Connection lost');
  }
  const stream = (await PCA.fit(rows)).transformStream(generateRows());
  expect((await stream.next()).value.rows).toBe(3);
  await expectError(stream.next(), 'SOURCE_FAILED', /at row 3: Connection lost/);
});

test('an infinite source of rows can be cancelled', async () => {
  const controller = new AbortController();
  function* generateRows() {
    for (let index = 0; ; index++) {
      if (index === 100) controller.abort('cancelled');
      yield rows[index % 50];
    }
  }
  expect(await captureError(PCA.fitStream(generateRows(), { signal: controller.signal }))).toBe('cancelled');
});

test('an object with one list is a record only if the features declare a list', async () => {
  const records = rows.slice(0, 5).map((x) => ({ x }));
  await expectError(PCA.fitStream(records, { columns: ['x'] }), 'INVALID_INPUT', /one record or a table/);
  const model = await PCA.fit(records, { columns: ['x'] });
  expectClose(await collectRows(model.transformStream(records)), await model.transform(records));
  const tables = [
    { a: [1, 2], b: [0, 0] },
    { b: [3], a: [6] },
  ];
  expect([...(await PCA.fitStream(tables, { columns: ['a', 'b'] })).mean]).toEqual([3, 1]);
});

test('a byte stream is rejected', () =>
  expectError(PCA.fitStream(new Blob(['1,2\n3,4\n']).stream()), 'INVALID_INPUT', /yields bytes/));
