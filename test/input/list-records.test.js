// In a stream, an object of number arrays is one record or a table by column, as the feature names declare.
import { vectorFromArray } from 'apache-arrow';
import { KernelPCA, Moments, PCA } from 'scree';
import { expect, test } from 'vitest';
import { toRows } from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';
import { expectClose } from '../support/expect.js';

const rows = toRows(makeAnisotropicData(12, 4));
const FEATURES = ['x[0]', 'x[1]', 'y[0]', 'y[1]'];
const toRecord = (row, toList = (list) => list) => ({ x: toList(row.slice(0, 2)), y: toList(row.slice(2)) });

async function collectScores(model, items, options) {
  const scores = [];
  for await (const batch of model.transformStream(items, options)) scores.push(...batch.toArray());
  return scores;
}

test.each([
  ['arrays', (list) => list],
  ['typed arrays', (list) => Float64Array.from(list)],
  ['Arrow vectors', vectorFromArray],
])('feature names of the form x[0] declare an object of %s a record', async (_, toList) => {
  const records = rows.map((row) => toRecord(row, toList));
  const options = { columns: FEATURES };
  const expected = await PCA.fit(rows, options);
  for (const open of [() => records, () => records.values()]) {
    expectClose((await PCA.fitStream(open(), options)).explainedVariance, expected.explainedVariance);
    expectClose((await PCA.fromMoments(await Moments.ofStream(open(), options))).mean, expected.mean);
  }
  for (const model of [expected, await KernelPCA.fit(rows, { ...options, kernel: 'rbf', nComponents: 2 })])
    expectClose(await collectScores(model, records), await model.transform(rows));
});

test('without such names, it is a table by column', async () => {
  const tables = rows.map((row) => toRecord(row));
  const model = await PCA.fitStream(tables, { columns: ['x', 'y'] });
  expect([model.nSamples, model.featureNames]).toEqual([24, ['x', 'y']]);
});

test.each([[[null, null, 1, 2]], [[null, null, null, null]], [[NaN, NaN, NaN, NaN]]])(
  'the record of %j is one row',
  async (row) => {
    const model = await PCA.fit(rows, { columns: FEATURES, nComponents: 2, missing: 'impute' });
    expectClose(await collectScores(model, [toRecord(row)]), await model.transform([row]));
  },
);

test('a table of list columns stays a table, even if its lists are missing', async () => {
  const model = await PCA.fit(rows, { columns: FEATURES, nComponents: 2, missing: 'impute' });
  const tables = [
    { x: [null, null, null], y: [null, null, null] },
    { x: [NaN, [1, 2]], y: [NaN, [3, 4]] },
    { x: [null, null], y: [null, null] },
  ];
  const expected = Array(7).fill([NaN, NaN, NaN, NaN]).with(4, [1, 2, 3, 4]);
  expectClose(await collectScores(model, tables), await model.transform(expected));
});
