// Checks that every estimator must pass, on every backend.
import { describe, expect, test } from 'vitest';
import { gatherRows, mapElements, maxAbs, range, toRows } from '../support/algebra.js';
import { BACKENDS, createAbortAtPhase, useSettings } from '../support/backends.js';
import { makeAnisotropicData } from '../support/data.js';
import { ESTIMATORS } from '../support/estimators.js';
import { captureError, expectClose, expectError, expectSameBits } from '../support/expect.js';

const data = makeAnisotropicData(48, 5);
const newRows = makeAnisotropicData(9, 5, 1);

const withElement = (value) => toRows(data).map((row, i) => (i === 7 ? row.with(2, value) : row));
const INVALID_INPUTS = [
  ['a flat list', [1, 2, 3], 'INVALID_INPUT', /Row 0 is 1.*\[row\]/],
  ['ragged rows', toRows(data).with(1, [3]), 'SHAPE_MISMATCH', /Row 1 has 1 columns, but row 0 has 5/],
  ['a missing row', toRows(data).with(3, undefined), 'INVALID_INPUT', /Row 3 is undefined/],
  ['no columns', [[], []], 'INVALID_INPUT', /no columns/],
  ...[NaN, Infinity, -Infinity, null].map((value) => [
    `the element ${value}`,
    withElement(value),
    'NOT_FINITE',
    `Row 7, column 2 is ${value}`,
  ]),
  ...[undefined, '1', true].map((value) => [
    `a ${typeof value} element`,
    withElement(value),
    'INVALID_INPUT',
    /Row 7, column 2/,
  ]),
  ['a short buffer', { ...data, rows: 49 }, 'SHAPE_MISMATCH', /240 entries.*245/],
  ['a promise', Promise.resolve(data), 'INVALID_INPUT', /await/],
  ['undefined', undefined, 'INVALID_INPUT', /must be an array of rows/],
];

describe.each(ESTIMATORS)('$name $options', ({ name, options }) => {
  describe.each(BACKENDS)('on $name', ({ library, settings }) => {
    useSettings(settings);
    const estimator = library[name];
    const fit = (input = data, overrides = {}) => estimator.fit(input, { ...options, ...overrides });
    const fitTransform = (input = data, overrides = {}) =>
      estimator.fitTransform(input, { ...options, ...overrides });
    const expectScores = (actual, expected) => expectClose(actual, expected, 1e-8 * maxAbs(expected.data));

    /** Returns each asynchronous call, as a function of its `signal` and `onProgress` options. */
    async function createAsyncCalls() {
      const { model, scores } = await fitTransform();
      return [
        (overrides) => fit(data, overrides),
        (overrides) => fitTransform(data, overrides),
        (overrides) => model.transform(newRows, overrides),
        (overrides) => model.transform([], overrides),
        (overrides) => model.inverseTransform(scores, overrides),
      ];
    }

    test('the input is not modified, and the model does not reference it', async () => {
      const input = mapElements(data, (value) => value);
      const { model, scores } = await fitTransform(input);
      const before = await model.transform(input);
      await model.inverseTransform(scores);
      expectSameBits(input, data);
      expectScores(scores, before);
      input.data.fill(NaN);
      expectSameBits(await model.transform(data), before);
    });

    test('fitTransform equals fit and then transform', async () => {
      expectScores((await fitTransform()).scores, await (await fit()).transform(data));
    });

    test('the scores are invariant to the order of the rows', async () => {
      const order = range(data.rows, (i) => (7 * i + 3) % data.rows);
      const { scores } = await fitTransform();
      expectScores((await fitTransform(gatherRows(data, order))).scores, gatherRows(scores, order));
    });

    test('the scores of a row do not depend on the other rows', async () => {
      const model = await fit();
      const allScores = await model.transform(newRows);
      for (const subset of [[4], [8, 0, 0]]) {
        expectScores(await model.transform(gatherRows(newRows, subset)), gatherRows(allScores, subset));
      }
      expect(await model.transform([])).toMatchObject({ rows: 0, cols: model.nComponents });
    });

    test('a model is immutable', async () => {
      const model = await fit();
      const before = await model.transform(newRows);
      expect(Object.isFrozen(model)).toBe(true);
      for (const field of [...Object.values(model), model.components?.data]) field?.fill?.(NaN);
      expectSameBits(await model.transform(newRows), before);
    });

    test('a JSON round trip preserves every bit', async () => {
      const { model, scores } = await fitTransform();
      const text = JSON.stringify(model);
      for (const loaded of [text, JSON.parse(text)].map(estimator.fromJSON)) {
        expect({ ...loaded }).toEqual({ ...model });
        expect(JSON.stringify(loaded)).toBe(text);
        expectSameBits(await loaded.transform(newRows), await model.transform(newRows));
        expectSameBits(await loaded.inverseTransform(scores), await model.inverseTransform(scores));
      }
    });

    test('a corrupt, foreign or newer file is rejected', async () => {
      const saved = (await fit()).toJSON();
      const expectRejected = (json, code, message) =>
        expectError(() => estimator.fromJSON(json), code, message);
      await expectRejected({ ...saved, version: 2 }, 'NEWER_FORMAT', /version 2.*Upgrade/);
      await expectRejected({ ...saved, format: 'other' }, 'INVALID_MODEL', /format is "other"/);
      await expectRejected(JSON.stringify(saved).slice(0, -9), 'INVALID_MODEL', /not JSON/);
      await expectRejected(null, 'INVALID_MODEL', /null/);
      for (const [field, value] of Object.entries(saved)) {
        await expectRejected({ ...saved, [field]: undefined }, 'INVALID_MODEL');
        if (!Array.isArray(value)) continue;
        await expectRejected({ ...saved, [field]: [...value, 1] }, 'INVALID_MODEL', field);
        if (value.length === 0) continue;
        await expectRejected({ ...saved, [field]: value.slice(1) }, 'INVALID_MODEL', field);
        await expectRejected(
          { ...saved, [field]: value.with(0, Number(value[0]) + 1e-9) },
          'INVALID_MODEL',
          /checksum/,
        );
      }
    });

    test.each(INVALID_INPUTS)(
      '%s is rejected, with the location of the error',
      async (_, input, code, message) => {
        await expectError(estimator.fit(input, options), code, message);
        await expectError((await fit()).transform(input), code, message);
      },
    );

    test('invalid shapes and unknown options are rejected', async () => {
      await expectError(fit([]), 'INVALID_INPUT', /no rows/);
      await expectError(fit([[1, 2]]), 'INVALID_INPUT', /only 1 row/);
      await expectError(fit(data, { nComponents: 49 }), 'INVALID_OPTION', /nComponents is 49.*at most/);
      await expectError(
        fit(data, { n_components: 2 }),
        'INVALID_OPTION',
        /no option "n_components".*nComponents/,
      );
      await expectError(estimator.fit(data, 2), 'INVALID_OPTION', /must be an object/);
      const model = await fit();
      await expectError(model.transform([[1, 2]]), 'SHAPE_MISMATCH', /2 columns.*5 features/);
      await expectError(model.inverseTransform(data), 'SHAPE_MISMATCH', /5 columns.*components/);
      await expectError(model.transform(data, { whiten: true }), 'INVALID_OPTION', /no option "whiten"/);
    });

    test("a cancelled call rejects with the signal's reason, and the next call succeeds", async () => {
      const reason = new Error('cancelled');
      for (const call of await createAsyncCalls()) {
        expect(await captureError(call({ signal: AbortSignal.abort(reason) }))).toBe(reason);
        const lateAbort = createAbortAtPhase('done');
        expect(await captureError(call(lateAbort.options))).toBe(lateAbort.reason);
        const controller = new AbortController();
        const pending = call({ signal: controller.signal });
        controller.abort(reason);
        expect(await captureError(pending)).toBe(reason);
        await expect(call({})).resolves.toBeDefined();
      }
    });

    test('progress never decreases, and ends at 1', async () => {
      for (const call of await createAsyncCalls()) {
        const reports = [];
        await call({ onProgress: (progress) => reports.push(progress) });
        const fractions = reports.map(({ fraction }) => fraction);
        expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
        expect(fractions[0]).toBeGreaterThanOrEqual(0);
        expect(reports.at(-1)).toEqual({ phase: 'done', fraction: 1 });
      }
    });

    test('a throwing onProgress rejects only its own call', async () => {
      const error = new Error('in onProgress');
      const onProgress = () => {
        throw error;
      };
      const [before, failed, after] = await Promise.all([
        fitTransform(),
        captureError(fit(data, { onProgress })),
        fitTransform(),
      ]);
      expect(failed).toBe(error);
      expectSameBits(after.scores, before.scores);
    });
  });
});
