// Hotelling's T² and the squared prediction error Q.
import { PCA } from 'scree';
import { calibrate, diagnose, distanceShares, impute } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import r from '../fixtures/r.json';
import savedV1 from '../fixtures/saved-calibrated-v1.json';
import { mapElements, range, sum } from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { makeMatrixWithSpectrum, makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError, expectSameBits, relativeTolerance } from '../support/expect.js';
import { createPopulation } from '../support/simulations.js';

const fitAndCalibrate = async (PCA, data, options) => calibrate(await PCA.fit(data, options), data);

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);

  test("with all components, T² equals R's Mahalanobis distance and Q is 0", async () => {
    const { t2, q } = await diagnose(await fitAndCalibrate(PCA, r.rows, { scale: true }), r.rows);
    expectClose(t2, r.mahalanobis, relativeTolerance(1e-10));
    expectSameBits(
      q,
      range(50, () => 0),
    );
  });

  test('limits are saved with the model, and removed by truncate', async () => {
    const model = await fitAndCalibrate(PCA, r.rows, { scale: true, nComponents: 2 });
    const restored = PCA.fromJSON(JSON.stringify(model));
    expect(await diagnose(restored, r.rows)).toEqual(await diagnose(model, r.rows));
    expect((await diagnose(restored, [[1e3, 0, 0, 0]])).limits).toEqual(model.limits);
    await expectError(diagnose(model.truncate(1), r.rows), 'INVALID_MODEL', /calibrate/);
    await expectError(() => PCA.fromJSON({ ...model.toJSON(), q: undefined }), 'INVALID_MODEL', /q must be/);
  });

  test("with all components, the limit of T² matches R's F quantile", async () => {
    const model = await fitAndCalibrate(PCA, makeNoiseMatrix(50, 2));
    expectClose(model.limits.t2, ((2 * 49 * 51) / (50 * 48)) * r.fQuantile, relativeTolerance(1e-12));
  });

  test('distanceShares sum to each statistic, and identify the faulty variable', async () => {
    const { draw } = createPopulation(12, [9, 6]);
    const model = await fitAndCalibrate(PCA, draw(300), { nComponents: 2, scale: true });
    const newRows = mapElements(draw(12), (x, i, j) => (i === j ? x + 30 : x));
    const contributions = await distanceShares(model, newRows);
    const actual = await diagnose(model, newRows);
    for (const name of ['t2', 'q'])
      expectClose(
        range(12, (i) => sum(contributions[name].row(i))),
        actual[name],
        relativeTolerance(1e-10),
      );
    expectClose(actual.q, await model.reconstructionError(newRows));
    expect(range(12, (i) => contributions.q.row(i).indexOf(Math.max(...contributions.q.row(i))))).toEqual(
      range(12),
    );
    expect([...actual.outliers]).toEqual(range(12));
  });

  test('on data of exact rank, rounding errors flag no row and a residual of 1e-6 does', async () => {
    const { matrix } = makeMatrixWithSpectrum(30, 5, [4, 3]);
    const model = await calibrate(await PCA.fit(matrix), matrix, { alpha: 1e-6 });
    const perturbed = mapElements(matrix, (x, i, j) => (i === 7 && j === 4 ? x + 1e-6 : x));
    expect([...(await diagnose(model, perturbed)).outliers]).toEqual([7]);
  });
});

async function measureFalseAlarmRates({ rows, cols, signal, options, noise }) {
  const MODEL_COUNT = 100;
  const NEW_ROW_COUNT = 400;
  const flagged = { t2: 0, q: 0 };
  for (const seed of range(MODEL_COUNT)) {
    const { draw } = createPopulation(cols, signal, { seed, noise });
    const actual = await diagnose(
      await fitAndCalibrate(PCA, draw(rows), { nComponents: signal.length, ...options }),
      draw(NEW_ROW_COUNT),
    );
    for (const name in flagged)
      flagged[name] +=
        actual[name].filter((value) => value > actual.limits[name]).length / (MODEL_COUNT * NEW_ROW_COUNT);
  }
  return [flagged.t2, flagged.q];
}

test.each([
  { name: 'a table', rows: 200, cols: 10, signal: [6, 4, 3], options: {} },
  { name: 'a small table, scaled', rows: 80, cols: 8, signal: [6, 4], options: { scale: true } },
  { name: 'unequal noise', rows: 500, cols: 30, signal: [20, 15], options: {}, noise: (j) => 4 / (1 + j) },
  { name: 'noise components', rows: 500, cols: 20, signal: [8, 6], options: { nComponents: 4 } },
  { name: 'wide data', rows: 100, cols: 150, signal: [40, 30, 20], options: {} },
])('each limit flags 5% ± 1 of clean new rows: $name', async (setting) => {
  expectClose(await measureFalseAlarmRates(setting), [0.05, 0.05], 0.01);
});

test('a diagnosis in batches equals the diagnosis of each row', async () => {
  const data = createPopulation(20, [5, 4]).draw(100);
  const model = await fitAndCalibrate(PCA, data, { nComponents: 2 });
  const largeData = { rows: 500_000, cols: 20, data: new Float64Array(1e7) };
  for (let offset = 0; offset < 1e7; offset += 2000) largeData.data.set(data.data, offset);
  const actual = await diagnose(model, largeData);
  const expected = await diagnose(model, data);
  for (const name of ['t2', 'q']) expectClose(actual[name].subarray(-100), expected[name], 1e-10);
  expect(actual.outliers.length).toBe(5000 * expected.outliers.length);
});

test('a model saved in version 1 preserves its recipe, limits and imputation', async () => {
  const model = PCA.fromJSON(savedV1);
  expect(model.toJSON()).toEqual(savedV1);
  expect(model.recipe).toMatchObject({ scaledBy: 'standard', missing: 'impute', imputedEntries: 30 });
  expectClose(model.limits.t2, ((2 * 49 * 51) / (50 * 48)) * r.fQuantile, relativeTolerance(1e-12));
  expectClose(await impute(model, r.incomplete), r.imputePCA[1].completed, relativeTolerance(1e-4));
});

test('calibrate rejects too few residual degrees of freedom', async () => {
  await expectError(
    fitAndCalibrate(PCA, makeNoiseMatrix(6, 20)),
    'INVALID_INPUT',
    /5 components need at least 8 rows, got 6/,
  );
});
