import { Field, FixedSizeList, Float64, Table, vectorFromArray } from 'apache-arrow';
import * as fc from 'fast-check';
import { Matrix as MlMatrix } from 'ml-matrix';
import { Moments, PCA } from 'scree';
import { covariance, impute, summary } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import penguins from '../../examples/data/penguins.json';
import r from '../fixtures/r.json';
import {
  gatherRows,
  getElement,
  getRow,
  mapElements,
  range,
  repeatRows,
  splitIntoBatches,
  sum,
  toRows,
  toSparse,
} from '../support/algebra.js';
import { BACKENDS, createSharedMatrix, useSettings } from '../support/backends.js';
import { makeAnisotropicData, makeMatrixWithSpectrum } from '../support/data.js';
import {
  expectClose,
  expectError,
  expectSameBits,
  expectSameModel,
  relativeTolerance,
} from '../support/expect.js';
import { createPopulation, withMissingValues } from '../support/simulations.js';

const incomplete = withMissingValues(createPopulation(5, [6, 4]).draw(60), 0.08);
const completeRows = range(60).filter((i) => !getRow(incomplete, i).some(Number.isNaN));

/** Returns the root mean square error over the missing values. */
function computeImputationError(imputed, expected, incompleteData) {
  const missingIndices = range(expected.data.length).filter((index) =>
    Number.isNaN(incompleteData.data[index]),
  );
  return Math.sqrt(
    sum(missingIndices.map((index) => (imputed.data[index] - expected.data[index]) ** 2)) /
      missingIndices.length,
  );
}

function imputeMeans(incompleteData) {
  const means = range(incompleteData.cols, (j) => {
    const observed = range(incompleteData.rows, (i) => getElement(incompleteData, i, j)).filter(
      Number.isFinite,
    );
    return sum(observed) / observed.length;
  });
  return mapElements(incompleteData, (x, _, j) => (Number.isNaN(x) ? means[j] : x));
}

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);

  test("'drop' equals the fit of the complete rows, and reports their indices", async () => {
    const weights = range(60, (i) => 1 + (i % 3));
    const { model, scores } = await PCA.fitTransform(incomplete, { missing: 'drop', weights });
    const expected = await PCA.fitTransform(gatherRows(incomplete, completeRows), {
      weights: completeRows.map((i) => weights[i]),
    });
    expectSameBits(scores, expected.scores);
    expect(model.recipe.droppedRows).toBe(60 - completeRows.length);
    for (const result of [
      scores,
      await model.transform(incomplete),
      await model.reconstructionError(incomplete),
    ]) {
      expect([...result.keptRows]).toEqual(completeRows);
      expect(result.rows ?? result.length).toBe(completeRows.length);
    }
    await expectError(model.transform(incomplete, { missing: 'error' }), 'NOT_FINITE');
    expect((await model.transform([[1, 2, 3, 4, null]])).rows).toBe(0);
  });

  test.each(r.imputePCA)(
    "'impute' agrees with missMDA for $count components, scale: $scale",
    async ({ count, scale, completed }) => {
      const model = await PCA.fit(r.incomplete, { missing: 'impute', nComponents: count, scale, tol: 1e-10 });
      expectClose(await impute(model, r.incomplete), completed, relativeTolerance(1e-6));
      const defaultModel = await PCA.fit(r.incomplete, { missing: 'impute', nComponents: count, scale });
      expectClose(await impute(defaultModel, r.incomplete), completed, relativeTolerance(1e-4));
      expect(model.recipe.imputedEntries).toBe(30);
    },
  );

  test.each([2, undefined, 0.9, 'kaiser'])(
    'transform imputes the values of the fit, also after saving, with nComponents: %s',
    async (nComponents) => {
      const original = incomplete.data.slice();
      const { model, scores } = await PCA.fitTransform(incomplete, {
        missing: 'impute',
        nComponents,
        whiten: true,
      });
      expectClose(await PCA.fromJSON(JSON.stringify(model)).transform(incomplete), scores, 1e-10);
      const imputedData = await impute(model, incomplete);
      expectClose(await model.transform(imputedData), scores, 1e-10);
      expectClose(
        await model.reconstructionError(incomplete),
        await model.reconstructionError(imputedData),
        1e-10,
      );
      expectSameBits(
        mapElements(imputedData, (x, i, j) => (Number.isNaN(getElement(incomplete, i, j)) ? NaN : x)),
        original,
      );
      expectSameBits(incomplete, original);
    },
  );

  test('integer weights equal repeated rows, for imputation and medians', async () => {
    const weights = range(60, (i) => i % 3);
    const repeated = repeatRows(incomplete, weights);
    const options = { missing: 'impute', scale: 'robust', nComponents: 2, tol: 1e-10 };
    const weighted = await PCA.fit(incomplete, { ...options, weights });
    const expected = await PCA.fit(repeated, options);
    expectClose(weighted.scale, expected.scale);
    expectClose(await covariance(weighted), await covariance(expected), 1e-7);
  });

  test('input that cannot be dropped or imputed is rejected with the cause', async () => {
    const fit = (rows, missing) => PCA.fit(rows, { missing });
    for (const missing of ['drop', 'impute']) {
      await expectError(
        fit(
          [
            [NaN, 1],
            [2, 3],
            [4, -Infinity],
          ],
          missing,
        ),
        'NOT_FINITE',
        /Row 2, column 1 is -Infinity/,
      );
      await expectError(
        fit(
          [
            [NaN, 1],
            [2, 3],
            [4, 'NA'],
          ],
          missing,
        ),
        'INVALID_INPUT',
        /Row 2, column 1 is "NA"/,
      );
    }
    await expectError(
      fit(
        [
          [1, null],
          [2, NaN],
          [3, null],
        ],
        'impute',
      ),
      'NOT_FINITE',
      /Column 1 has only missing/,
    );
    await expectError(
      fit(
        [
          [1, null],
          [2, 1],
          [3, null],
        ],
        'drop',
      ),
      'INVALID_INPUT',
      /only 1 row once the 2 with missing/,
    );
    await expectError(
      fit(
        [
          [1, null],
          [2, 1],
        ],
        undefined,
      ),
      'NOT_FINITE',
      /missing: 'impute' or 'drop'/,
    );
  });
});

test.each([
  { rows: 300, cols: 20, options: { nComponents: 3 } },
  { rows: 300, cols: 20, options: { nComponents: 3, scale: true } },
  { rows: 300, cols: 20, options: {} },
  { rows: 300, cols: 20, options: { nComponents: 'mle' } },
  { rows: 40, cols: 150, options: { nComponents: 3 } },
  { rows: 40, cols: 150, options: {} },
])(
  'with 20% of $rows × $cols missing, the error is under half that of mean imputation: $options',
  async ({ rows, cols, options }) => {
    for (const seed of range(3)) {
      const expected = createPopulation(
        cols,
        [3, 2, 1.5].map((size) => size * Math.sqrt(cols)),
        { seed },
      ).draw(rows);
      const incompleteData = withMissingValues(expected, 0.2, seed);
      const imputedData = await impute(
        await PCA.fit(incompleteData, { ...options, missing: 'impute' }),
        incompleteData,
      );
      expect(computeImputationError(imputedData, expected, incompleteData)).toBeLessThan(
        computeImputationError(imputeMeans(incompleteData), expected, incompleteData) / 2,
      );
    }
  },
);

test.each([0, 1.7e9])('data of exact rank with an offset of %d is recovered', async (offset) => {
  const expected = mapElements(makeMatrixWithSpectrum(100, 15, [30, 20]).matrix, (x) => x + offset);
  const incompleteData = withMissingValues(expected, 0.1);
  expect(
    computeImputationError(
      await impute(await PCA.fit(incompleteData, { nComponents: 2, missing: 'impute' }), incompleteData),
      expected,
      incompleteData,
    ),
  ).toBeLessThan(1e-4);
});

test.each(['drop', 'impute'])('every input form supports missing: %s', async (missing) => {
  const nulls = toRows(incomplete).map((values) => values.map((x) => (Number.isNaN(x) ? null : x)));
  nulls[0].fill(null);
  const rows = nulls.map((values) => values.map((x) => x ?? NaN));
  const flat = { rows: 60, cols: 5, data: Float64Array.from(rows.flat()) };
  const names = [...'abcde'];
  const lists = nulls.map((values, i) => (i === 0 ? null : values));
  const options = { missing, nComponents: 2 };
  const expected = (await PCA.fitTransform(rows, options)).scores;
  for (const [data, columns] of [
    [nulls],
    [{ ...flat, data: nulls.flat() }],
    [{ data: flat.data, dims: [60, 5] }],
    [new MlMatrix(rows)],
    [await createSharedMatrix(flat)],
    [nulls.map((values) => Object.fromEntries(names.map((name, j) => [name, values[j]]))), names],
    [lists.map((x) => ({ x })), ['x']],
    [
      new Table(
        Object.fromEntries(
          names.map((name, j) => [
            name,
            vectorFromArray(
              nulls.map((values) => values[j]),
              new Float64(),
            ),
          ]),
        ),
      ),
    ],
    [new Table({ x: vectorFromArray(lists, new FixedSizeList(5, new Field('item', new Float64(), true))) })],
  ]) {
    const { model, scores } = await PCA.fitTransform(data, { ...options, columns });
    expectSameBits(scores, expected);
    expectClose(await model.transform(data), expected, 1e-10);
  }
});

test('streams and moments drop rows, and reject options that need all rows in memory', async () => {
  const options = { missing: 'drop', weights: range(60, (i) => 1 + (i % 4)) };
  const expected = await PCA.fit(incomplete, options);
  const model = await PCA.fitStream(splitIntoBatches(incomplete, 1), options);
  expectSameModel(model, expected);
  expect(model.recipe).toEqual(expected.recipe);
  expectSameModel(await PCA.fromMoments(await Moments.of(incomplete, options)), expected);
  const batches = await Array.fromAsync(
    model.transformStream(splitIntoBatches(incomplete, 30), { missing: 'impute' }),
  );
  expect(batches.map(({ rows }) => rows)).toEqual([30, 30]);
  await expectError(
    PCA.fitStream([incomplete], { missing: 'impute' }),
    'INVALID_OPTION',
    /"error" or "drop"/,
  );
  await expectError(PCA.fitStream([incomplete], { scale: 'robust' }), 'INVALID_OPTION', /scale/);
  await expectError(
    PCA.fit(toSparse(makeAnisotropicData(9, 3)), { scale: 'robust' }),
    'INVALID_OPTION',
    /sparse/,
  );
});

test('a large transform imputes in batches, and errors use the row indices of the input', async () => {
  const model = await PCA.fit(incomplete, { missing: 'impute', nComponents: 2 });
  const copyCount = 25_000;
  const largeData = { rows: 60 * copyCount, cols: 5, data: new Float64Array(300 * copyCount) };
  for (let copy = 0; copy < copyCount; copy++) largeData.data.set(incomplete.data, 300 * copy);
  expectClose(
    (await model.transform(largeData)).data.subarray(-120),
    await model.transform(incomplete),
    1e-12,
  );
  largeData.data[largeData.data.length - 1] = Infinity;
  await expectError(model.transform(largeData), 'NOT_FINITE', /Row 1499999, column 4 is Infinity/);
});

test('the penguin records, which have missing values, match R when dropped or imputed', async () => {
  const columns = ['bill_length_mm', 'bill_depth_mm', 'flipper_length_mm', 'body_mass_g'];
  const dropped = await PCA.fit(penguins.records, { columns, scale: true, missing: 'drop' });
  expect(dropped.nSamples).toBe(r.penguins.rows);
  expectClose(dropped.explainedVariance.map(Math.sqrt), r.penguins.sdev);
  expect(String(summary(dropped))).toMatch(
    '342 rows of 4 columns, after dropping 2 rows with missing entries',
  );
  // Both incomplete rows have no measurement, so they are imputed with the means, which preserves the
  // correlations.
  const imputed = await PCA.fit(penguins.records, { columns, scale: true, missing: 'impute' });
  expectClose(imputed.explainedVariance.map(Math.sqrt), r.penguins.sdev);
  expect(String(summary(imputed))).toMatch('344 rows of 4 columns, with 8 missing entries imputed');
});

test('rows with NaN in any column are dropped, also among elements whose sum overflows', async () => {
  const model = await PCA.fit(makeAnisotropicData(20, 3), { scale: [1e10, 1e10, 1e10] });
  const element = fc.oneof({ weight: 12, arbitrary: fc.constantFrom(0, 1, 1e308, -1e308) }, fc.constant(NaN));
  const rows = fc.array(fc.tuple(element, element, element), { minLength: 1, maxLength: 40, size: 'max' });
  await fc.assert(
    fc.property(rows, async (input) => {
      const flat = { rows: input.length, cols: 3, data: Float64Array.from(input.flat()) };
      const completeRows = range(input.length).filter((i) => !input[i].includes(NaN));
      for (const form of [input, flat])
        expect([...(await model.transform(form, { missing: 'drop' })).keptRows]).toEqual(completeRows);
    }),
    { seed: 7, numRuns: 60 },
  );
});
