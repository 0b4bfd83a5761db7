import * as fc from 'fast-check';
import { bootstrap } from 'scree/analysis';
import { expect, test } from 'vitest';
import iris from '../../examples/data/iris.json';
import { createMatrix, mapElements, range, repeatRows, sum } from '../support/algebra.js';
import { COVERAGE_CASES, measureCoverage } from '../support/coverage.js';
import { makeAnisotropicData, makeMatrixWithSpectrum, makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError } from '../support/expect.js';
import { createPopulation } from '../support/simulations.js';

const STATISTICS = ['variance', 'ratio', 'unit', 'largestLoading', 'scaled'];

test('95% intervals of separated components have a coverage of 90–98.5%', async () => {
  const testCase = COVERAGE_CASES['separated, 300 × 6'];
  for (const rates of await measureCoverage(bootstrap, testCase, { sampleCount: 300, replicates: 200 })) {
    for (const name of STATISTICS) expectClose(rates[name], 0.9425, 0.0425, name);
    expect(rates.separated).toBe(1);
    // The exact interval for the variance of 300 normal values has upper / lower = 1.38.
    expectClose(rates.width, 1.38, 0.04);
  }
});

// With 60 samples, a true rate of 95% gives under 85% with probability 0.001.
test.each([
  'separated, 12 × 4',
  'close, 100 × 6',
  'noise components, 100 × 10',
  'wide and weak, 50 × 200',
  'wide and strong, 40 × 200',
  'scaled, 20 × 4',
  'Student t(5), 100 × 6',
])('95% intervals have a coverage of at least 85%: %s', async (name) => {
  const components = await measureCoverage(bootstrap, COVERAGE_CASES[name], {
    sampleCount: 60,
    replicates: 60,
  });
  for (const rates of components)
    for (const statistic of STATISTICS) expect(rates[statistic], statistic).toBeGreaterThanOrEqual(0.85);
});

test('the eigenvalue bias of wide data is corrected, not absorbed by a wider interval', async () => {
  // The second sample eigenvalue is near 30 · (1 + 25 / 29) = 56, with 25 columns for each row.
  const { draw } = createPopulation(1000, [Math.sqrt(299), Math.sqrt(29)]);
  const { model, explainedVariance } = await bootstrap(draw(41), { nComponents: 2, replicates: 200 });
  expect(explainedVariance.lower[1]).toBeLessThan(30);
  expect(explainedVariance.upper[1]).toBeGreaterThan(30);
  expect(explainedVariance.upper[1]).toBeLessThan(1.25 * model.explainedVariance[1]);
});

test('replicates are sign-aligned when the sign convention is unstable', async () => {
  // The second component, (0, 0, 1, −1) / √2, has two elements of maximum magnitude.
  const { data } = makeNoiseMatrix(400, 4);
  const rows = createMatrix(
    400,
    4,
    (i, j) => [2, 2, 1, -1][j] * data[4 * i + (j >> 1)] + 0.1 * data[4 * i + 3 - (j % 2)],
  );
  const { model, loadings } = await bootstrap(rows, { nComponents: 2, replicates: 300 });
  const feature = model.components.row(1).findIndex((element) => element > 0.6);
  expect(loadings.unit.lower.get(feature, 1)).toBeGreaterThan(0.65);
});

test('tied components are not separated, and their unit loadings are unbounded', async () => {
  const { separated, loadings } = await bootstrap(makeMatrixWithSpectrum(200, 4, [90, 30, 29.9, 5]).matrix, {
    replicates: 50,
  });
  expect(separated).toEqual([true, false, false, true]);
  expect([loadings.unit.lower.get(0, 1), loadings.unit.upper.get(0, 1)]).toEqual([-1, 1]);
});

test('every component of iris is separated, and each interval contains its estimate', async () => {
  const { model, explainedVariance, separated } = await bootstrap(iris.rows);
  expect(separated).toEqual([true, true, true, true]);
  model.explainedVariance.forEach((variance, a) => {
    expect(explainedVariance.lower[a]).toBeLessThan(variance);
    expect(explainedVariance.upper[a]).toBeGreaterThan(variance);
  });
});

const listIntervals = ({ explainedVariance, explainedVarianceRatio, loadings }) =>
  [explainedVariance, explainedVarianceRatio, loadings.unit, loadings.scaled].map(({ lower, upper }) => ({
    lower: lower.data ?? lower,
    upper: upper.data ?? upper,
  }));

test('bounds are finite and ordered for tiny, discrete and degenerate data', async () => {
  const property = fc.asyncProperty(
    fc.integer({ min: 2, max: 9 }),
    fc.integer({ min: 1, max: 6 }),
    fc.constantFrom(0.1, 0.5, 100),
    fc.constantFrom(1e-100, 1, 1e100),
    fc.record({
      scale: fc.constantFrom(false, true, 'robust'),
      center: fc.boolean(),
      level: fc.constantFrom(0.01, 0.5, 0.95),
      seed: fc.nat(99),
    }),
    async (rows, cols, resolution, scaleFactor, options) => {
      const data = mapElements(
        makeNoiseMatrix(rows, cols, options.seed),
        (value) => scaleFactor * Math.round(resolution * value),
      );
      const result = await bootstrap(data, { ...options, replicates: 30 });
      for (const { lower, upper } of listIntervals(result)) {
        expect([...lower, ...upper].every(Number.isFinite)).toBe(true);
        lower.forEach((bound, index) => expect(bound).toBeLessThanOrEqual(upper[index]));
      }
      result.explainedVariance.lower.forEach((bound, a) => {
        expect(bound).toBeGreaterThanOrEqual(0);
        expect(bound).toBeLessThanOrEqual(result.model.explainedVariance[a]);
      });
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 300 });
});

test.each([false, true, 'robust'])('integer weights equal repeated rows, with scale: %s', async (scale) => {
  const data = createPopulation(5, [9, 3]).draw(60);
  const weights = range(60, (i) => i % 4);
  const repeated = repeatRows(data, weights);
  const options = { nComponents: 2, replicates: 100, scale };
  const expected = listIntervals(await bootstrap(repeated, options));
  listIntervals(await bootstrap(data, { ...options, weights })).forEach(({ lower, upper }, index) => {
    expectClose(lower, expected[index].lower, 1e-6);
    expectClose(upper, expected[index].upper, 1e-6);
  });
});

test('weights that sum to billions give the standard error of that many rows', async () => {
  const data = makeNoiseMatrix(200, 1);
  const { model, explainedVariance } = await bootstrap(data, { weights: range(200, () => 5e7) });
  const variance = model.explainedVariance[0];
  const kurtosis = sum(range(200, (i) => (data.data[i] - model.mean[0]) ** 4)) / 200 / variance ** 2;
  const expectedWidth = 2 * 1.96 * variance * Math.sqrt((kurtosis - 1) / 1e10);
  expectClose((explainedVariance.upper[0] - explainedVariance.lower[0]) / expectedWidth, 1, 0.1);
});

test('a replicate table past the size limit is rejected before any element is read', async () => {
  const data = createMatrix(20, 20, () => NaN);
  await expectError(bootstrap(data, { replicates: 1e6 }), 'TOO_LARGE', /replicates' loadings/);
});

test('a bootstrap is deterministic for a seed, and a higher level gives wider intervals', async () => {
  const runBootstrap = (options) =>
    bootstrap(makeAnisotropicData(50, 4), {
      replicates: 100,
      scale: 'robust',
      nComponents: 'kaiser',
      ...options,
    });
  const baseline = await runBootstrap();
  expect((await runBootstrap()).loadings).toEqual(baseline.loadings);
  expect((await runBootstrap({ seed: 1 })).loadings).not.toEqual(baseline.loadings);
  expect((await runBootstrap({ level: 0.5 })).explainedVariance.upper[0]).toBeLessThan(
    baseline.explainedVariance.upper[0],
  );
});
