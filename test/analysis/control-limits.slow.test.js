// The false-alarm rates of the limits for T² and Q, and what the limits for training rows detect.
import * as fc from 'fast-check';
import { PCA } from 'scree';
import { calibrate, describeRows, diagnose, distanceShares, robustFit } from 'scree/analysis';
import { report } from 'scree/plot';
import { describe, expect, test } from 'vitest';
import { createIdentityMatrix, mapElements, gatherRows, range, getRow, sum } from '../support/algebra.js';
import { makeNoiseMatrix, createRandom } from '../support/data.js';
import { expectClose, expectError, relativeTolerance } from '../support/expect.js';
import { createSampler, measureFalseAlarms } from '../support/false-alarms.js';

function expectWithinFactorOfTwo(rates) {
  for (const { alpha, t2, q } of rates) {
    for (const [name, ratio] of Object.entries({ t2, q })) {
      expect(ratio, `${name} at alpha = ${alpha}`).toBeGreaterThan(0.5);
      expect(ratio, `${name} at alpha = ${alpha}`).toBeLessThan(2);
    }
  }
}

const calibrateFit = async (data, options = {}) =>
  calibrate(await PCA.fit(data, options), data, { weights: options.weights });

test.each([
  { rows: 12, columns: 20, population: 'flat', scale: true, alpha: 0.05, trainingSetCount: 60 },
  { rows: 40, columns: 100, population: 'flat', nComponents: 0.95, alpha: 0.01, trainingSetCount: 20 },
  { rows: 40, columns: 100, population: 'flat', weighted: true, alpha: 0.01, trainingSetCount: 30 },
  { rows: 200, columns: 20, population: 'flat', missing: 'impute', alpha: 0.01, trainingSetCount: 10 },
  {
    rows: 200,
    columns: 50,
    population: 'flat',
    missing: 'impute',
    completeNewRows: true,
    alpha: 0.01,
    trainingSetCount: 5,
  },
  { rows: 500, columns: 20, population: 'flat', nComponents: 10, alpha: 0.001, trainingSetCount: 10 },
  { rows: 2000, columns: 20, population: 'spiked', alpha: 0.001, trainingSetCount: 4 },
  { rows: 2000, columns: 20, population: 'decaying', sampleRows: 100, alpha: 0.01, trainingSetCount: 10 },
  {
    rows: 100,
    columns: 20,
    population: 'flat',
    nComponents: 1,
    center: false,
    alpha: 0.01,
    trainingSetCount: 10,
  },
  {
    rows: 100,
    columns: 20,
    population: 'independent',
    mean: 1,
    center: false,
    alpha: 0.01,
    trainingSetCount: 20,
  },
  { rows: 400, columns: 800, population: 'blocks', nComponents: 5, alpha: 0.05, trainingSetCount: 2 },
])('new rows exceed each limit at about alpha: %j', async ({ alpha, trainingSetCount, ...setting }) => {
  const newRowCount = Math.ceil(100 / alpha / trainingSetCount);
  expectWithinFactorOfTwo(
    await measureFalseAlarms(setting, { alphas: [alpha], trainingSetCount, newRowCount }),
  );
});

test.each([
  { rows: 12, columns: 5, population: 'flat' },
  { rows: 12, columns: 100, population: 'flat', nComponents: 8, scale: true },
  { rows: 20, columns: 20, population: 'spiked' },
  { rows: 12, columns: 5, population: 'flat', nComponents: 1, center: false },
])('training rows exceed each of their limits at about alpha: %j', async (setting) => {
  const rates = await measureFalseAlarms(setting, { alphas: [0.05], trainingSetCount: 150, training: true });
  expectClose([rates[0].t2, rates[0].q], [1, 1], 0.25);
  expect(rates[0].any).toBeLessThan(2.4);
});

test('the limit of T² for training rows is a quantile of the Beta distribution', async () => {
  // With 2 components of 12 rows, T² is 11² / 12 times a Beta(1, 4.5) variable, whose tail is (1 − x)^4.5.
  const data = makeNoiseMatrix(12, 6);
  const { limits } = await diagnose(await PCA.fit(data, { nComponents: 2 }), data, {
    training: true,
    alpha: 0.01,
  });
  expectClose(limits.t2, (121 / 12) * (1 - 0.01 ** (1 / 4.5)), relativeTolerance(1e-10));
});

test('the limit of Q follows rows whose tails are not normal', async () => {
  const drawRows = (count, seed) => {
    const factors = range(count, createRandom(seed + 1).uniform).map((value) => 0.5 + value);
    return mapElements(
      makeNoiseMatrix(count, 40, seed),
      (value, i, j) => value * (j === 0 ? 10 : factors[i]),
    );
  };
  const { q, limits } = await diagnose(
    await calibrateFit(drawRows(2000, 0), { nComponents: 1 }),
    drawRows(4000, 5),
  );
  expectClose(q.filter((value) => value > limits.q).length / 4000, 0.05, 0.025);
});

test('tied variances, as in a full factorial design, do not collapse the limit of T²', async () => {
  const design = range(256, (i) => range(8, (j) => ((i >> j) & 1 ? 1 : -1)));
  const { t2, limits } = await diagnose(
    await calibrateFit(design, { nComponents: 3 }),
    makeNoiseMatrix(4000, 8),
  );
  expectClose(t2.filter((value) => value > limits.t2).length / 4000, 0.05, 0.015);
});

test('limits follow the unit of the data', async () => {
  const setting = fc.record({
    rows: fc.integer({ min: 8, max: 40 }),
    columns: fc.integer({ min: 2, max: 50 }),
    count: fc.integer({ min: 1, max: 5 }),
    unit: fc.constantFrom(2 ** -300, 2 ** 300),
    weighted: fc.boolean(),
    seed: fc.nat(1000),
  });
  const property = fc.asyncProperty(setting, async ({ rows, columns, count, unit, weighted, seed }) => {
    const data = mapElements(makeNoiseMatrix(rows, columns, seed), (value, _, j) => value / (1 + j));
    const weights = weighted ? range(rows, (i) => 1 + (i % 3)) : undefined;
    const options = { nComponents: Math.min(count, columns - 1), weights };
    const { limits } = await calibrateFit(data, options);
    const rescaled = (
      await calibrateFit(
        mapElements(data, (value) => value * unit),
        options,
      )
    ).limits;
    expectClose([rescaled.t2 / limits.t2, rescaled.q / unit / unit / limits.q], [1, 1], 1e-6);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('limits are finite and monotonic in alpha, down to the smallest alpha that is accepted', async () => {
  const setting = fc.record({
    rowCount: fc.integer({ min: 8, max: 60 }),
    columnCount: fc.integer({ min: 2, max: 40 }),
    count: fc.integer({ min: 1, max: 4 }),
    population: fc.constantFrom('flat', 'spiked', 'independent', 'blocks'),
    scale: fc.boolean(),
    center: fc.boolean(),
    weighted: fc.boolean(),
    training: fc.boolean(),
    seed: fc.nat(1000),
  });
  const property = fc.asyncProperty(setting, async (input) => {
    const { rowCount, columnCount, scale, center, training } = input;
    const data = createSampler(columnCount, input.population, input.seed)(rowCount);
    const weights = input.weighted ? range(rowCount, (i) => 1 + (i % 3)) : undefined;
    const model = await PCA.fit(data, {
      nComponents: Math.min(input.count, columnCount),
      scale,
      center,
      weights,
    });
    let previous = { t2: 0, q: 0 };
    for (const alpha of [0.5, 0.051, 0.05, 0.049, 0.01, 0.0099, 1e-3, 9e-4, 1e-5, 1e-9]) {
      const result = training
        ? await diagnose(model, data, { alpha, weights, training })
        : await calibrate(model, data, { alpha, weights }).catch((error) => error);
      if (result instanceof Error) {
        expect(alpha).toBeLessThan(0.049);
        expect(result.message).toMatch(/Limits at alpha=/);
        previous = { t2: Infinity, q: Infinity };
        continue;
      }
      for (const name of ['t2', 'q']) {
        expect(result.limits[name], `${name} at ${alpha}`).toBeGreaterThanOrEqual(previous[name]);
        expect(result.limits[name]).toBeLessThan(Infinity);
      }
      previous = result.limits;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('limits from a sample are monotonic in alpha', async () => {
  const data = createSampler(30, 'AR(1)')(500);
  const model = await PCA.fit(data, { nComponents: 6 });
  let previous = { t2: 0, q: 0 };
  for (const alpha of range(12, (i) => 0.05 * 0.97 ** i)) {
    const { limits } = await calibrate(model, gatherRows(data, range(40)), { alpha });
    for (const name of ['t2', 'q']) expect(limits[name]).toBeGreaterThanOrEqual(previous[name]);
    previous = limits;
  }
});

test('robustFit extrapolates monotonically where calibrate rejects alpha', async () => {
  const data = makeNoiseMatrix(8, 30);
  const loose = (await robustFit(data, { nComponents: 1, alpha: 0.05 })).limits;
  const strict = (await robustFit(data, { nComponents: 1, alpha: 1e-9 })).limits;
  expect(strict.t2).toBeGreaterThan(loose.t2);
  expect(strict.q).toBeGreaterThan(loose.q);
});

test('an alpha that the rows cannot support is an error that names the rows and the alpha needed', async () => {
  const data = makeNoiseMatrix(12, 20);
  const model = await PCA.fit(data, { nComponents: 2, scale: true });
  const message = /alpha=0.001 need at least 25 rows, got 12.*alpha of at least 0.0096/;
  await expectError(calibrate(model, data, { alpha: 0.001 }), 'INVALID_INPUT', message);
  expect((await calibrate(model, data, { alpha: 0.0096 })).limits.alpha).toBe(0.0096);
  // With a component for each column, the F distribution is exact at any alpha.
  const narrow = makeNoiseMatrix(5, 2);
  const { limits } = await calibrate(await PCA.fit(narrow), narrow, { alpha: 1e-6 });
  expectClose(limits.t2, (24 / 5) * (1e-6 ** (-2 / 3) - 1), relativeTolerance(1e-8));
});

test.each([false, true])('no row of an identity matrix is an outlier, with scale: %s', async (scale) => {
  const data = createIdentityMatrix(10);
  for (const nComponents of [1, 2, 5, 7]) {
    const { outliers } = await diagnose(await PCA.fit(data, { nComponents, scale }), data, {
      training: true,
    });
    expect([...outliers]).toEqual([]);
  }
});

test('tied components do not hide an outlier that dominates no column', async () => {
  const design = range(256, (i) => range(8, (j) => ((i >> j) & 1 ? 1 : -1)));
  const data = [...design, range(8, () => 5)];
  const { outliers } = await diagnose(await PCA.fit(data, { nComponents: 3 }), data, {
    training: true,
    alpha: 0.001,
  });
  expect([...outliers]).toEqual([256]);
});

test('too few rows are an error that names the number needed', async () => {
  await expectError(
    calibrateFit(makeNoiseMatrix(6, 20), { nComponents: 4 }),
    'INVALID_INPUT',
    /at least 7 rows, got 6/,
  );
  const model = await PCA.fit(makeNoiseMatrix(100, 5), { nComponents: 2 });
  await expectError(
    calibrate(model, makeNoiseMatrix(10, 5)),
    'INVALID_INPUT',
    /sample need at least 20 rows, got 10/,
  );
  const constant = mapElements(makeNoiseMatrix(100, 5), () => 1);
  await expectError(calibrate(model, constant), 'INVALID_INPUT', /rows that it was fitted to/);
  await expectError(diagnose(model, constant, { alpha: 0.1 }), 'INVALID_OPTION', /training: true/);
});

test('Q of a row with missing values includes their expected part, and its shares still sum to it', async () => {
  const drawRows = createSampler(20, 'flat');
  const model = await calibrateFit(drawRows(2000), { nComponents: 3 });
  const complete = drawRows(2000);
  const incomplete = mapElements(complete, (value, i, j) => ((i + j) % 4 === 0 ? NaN : value));
  const { q } = await diagnose(model, incomplete, { missing: 'impute' });
  expectClose(sum(q), sum((await diagnose(model, complete)).q), relativeTolerance(0.03));
  const shares = await distanceShares(model, incomplete, { missing: 'impute' });
  expectClose(
    range(5, (i) => sum(shares.q.row(i))),
    q.subarray(0, 5),
    relativeTolerance(1e-10),
  );
});

describe('weights', () => {
  const data = mapElements(createSampler(6, 'flat')(60), (value, i) => (i < 5 ? 50 * value : value));
  const weights = range(60, (i) => Number(i >= 5));

  test('rows of weight 0 set no limit, however the weights are given', async () => {
    const expected = (
      await calibrateFit(
        gatherRows(
          data,
          range(55, (i) => i + 5),
        ),
        { nComponents: 3 },
      )
    ).limits;
    const columns = [...'abcdef'];
    const records = range(60, (i) => ({
      ...Object.fromEntries(columns.map((name, j) => [name, getRow(data, i)[j]])),
      count: weights[i],
    }));
    const model = await PCA.fit(records, { columns, weights, nComponents: 3 });
    for (const given of [weights, 'count', (batch) => batch.map(({ count }) => count)]) {
      const { limits } = await calibrate(model, records, { weights: given });
      expectClose([limits.t2, limits.q], [expected.t2, expected.q], relativeTolerance(1e-6));
    }
    const { outliers } = await diagnose(model, records, { weights, training: true, alpha: 1e-4 });
    expect([...outliers]).toEqual(range(5));
  });

  test('a weighted model needs its weights', async () => {
    const model = await PCA.fit(data, { weights, nComponents: 3 });
    await expectError(calibrate(model, data), 'INVALID_OPTION', /fitted with weights/);
    expect(await report(model, data)).toMatch(/no limit can be estimated.*option weights/);
    expect(await report(model, data, { weights })).toMatch(/beyond a limit/);
  });

  test("a row's contribution is that of its repeats", async () => {
    const rows = makeNoiseMatrix(4, 3);
    const counts = [1, 3, 0, 2];
    const repeated = gatherRows(rows, [0, 1, 1, 1, 3, 3]);
    const single = (await describeRows(await PCA.fit(repeated, { nComponents: 2 }), rows)).contributions;
    const model = await PCA.fit(rows, { nComponents: 2, weights: counts });
    const { contributions } = await describeRows(model, rows, { weights: counts });
    expectClose(
      contributions.data,
      single.data.map((value, at) => value * counts[at >> 1]),
      1e-10,
    );
    expectClose(sum(contributions.data), 2, 1e-10);
  });
});

describe.each([
  [12, 5],
  [12, 40],
  [20, 10],
])('one value 100 times too large in %i × %i', (rows, columns) => {
  const data = mapElements(createSampler(columns, 'flat')(rows), (value, i, j) =>
    i === 3 && j === 1 ? 100 * value : value,
  );

  test.each([false, true])('is found with any number of components, with scale: %s', async (scale) => {
    for (const nComponents of range(Math.min(rows - 3, columns), (a) => a + 1)) {
      const model = await PCA.fit(data, { scale, nComponents });
      expect([...(await diagnose(model, data, { training: true, alpha: 0.001 })).outliers]).toContain(3);
    }
    // A calibrated model's limits are for new rows, which its training rows could not reach.
    const calibrated = await calibrateFit(data, { scale, nComponents: 2 });
    for (const model of [await PCA.fit(data, { scale }), calibrated]) {
      const html = await report(model, data);
      expect(html).toMatch(/\b[1-4] beyond a limit/);
      expect(html).toMatch(/those for training rows/);
    }
  });
});
