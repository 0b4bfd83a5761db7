// robustFit compared with rrcov::PcaHubert, and on clean, contaminated and weighted data.
import * as fc from 'fast-check';
import { PCA } from 'scree';
import { diagnose, principalAngles, robustFit } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import fixtures from '../fixtures/robust.json';
import { createMatrix, gatherRows, getElement, getRow, mapElements, range, sum } from '../support/algebra.js';
import { createRandom, makeMatrixWithSpectrum, makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError, expectSameBits, relativeTolerance } from '../support/expect.js';
import { CLEAN_CASES, measureFalseAlarms } from '../support/robust-false-alarms.js';
import { createPopulation, fitSubspaceModel, toDegrees, withMissingValues } from '../support/simulations.js';

describe('robustFit', () => {
  const SIGNAL = [12, 9, 7];
  /** Each maps a clean value, a normal deviate and an element of a unit vector orthogonal to the signal. */
  const CONTAMINATIONS = {
    scattered: (x, normal) => x + 30 * normal,
    'a shifted cluster': (x, _, direction) => x + 40 * direction,
    'a tight cluster': (_, normal, direction, j) => 10 + j + 35 * direction + 0.01 * normal,
    'a cluster no farther than ordinary rows': (_, normal, direction, j) => 10 + j + 25 * direction + normal,
  };

  function makeContaminatedSample(rows, cols, kind, seed, fraction = 0.2) {
    const { axes, draw } = createPopulation(cols, [...SIGNAL, 0], { seed });
    const { normal } = createRandom(seed);
    const isOutlier = (i) => i % 20 < 20 * fraction;
    const data = mapElements(draw(rows), (x, i, j) =>
      isOutlier(i) ? CONTAMINATIONS[kind](x, normal(), getElement(axes, 3, j), j) : x,
    );
    return { data, isOutlier: isOutlier, trueAxes: gatherRows(axes, range(3)) };
  }
  const computeMaxAngle = async (model, trueAxes) =>
    toDegrees((await principalAngles(model, await fitSubspaceModel(PCA, trueAxes))).at(-1));

  describe.each([
    [400, 10],
    [1000, 40],
    [5000, 20],
  ])('on %i × %i', (rows, cols) => {
    test.each(Object.keys(CONTAMINATIONS))(
      'is within 5° of the true subspace, unlike PCA.fit, with 20% outliers: %s',
      async (kind) => {
        for (const seed of range(3)) {
          const {
            data,
            isOutlier: isOutlier,
            trueAxes: trueAxes,
          } = makeContaminatedSample(rows, cols, kind, seed);
          const { model, outliers } = await robustFit(data, { nComponents: 3, seed });
          expect(await computeMaxAngle(model, trueAxes)).toBeLessThan(5);
          expect(await computeMaxAngle(await PCA.fit(data, { nComponents: 3 }), trueAxes)).toBeGreaterThan(5);
          expect(outliers.filter(isOutlier).length).toBe(rows / 5);
          expect(outliers.length - rows / 5).toBeLessThan(0.015 * rows);
        }
      },
    );
  });

  test('tolerates 40% outliers with a lower coverage', async () => {
    const { data, trueAxes: trueAxes } = makeContaminatedSample(1000, 15, 'a shifted cluster', 0, 0.4);
    expect(
      await computeMaxAngle((await robustFit(data, { nComponents: 3, coverage: 0.5 })).model, trueAxes),
    ).toBeLessThan(5);
  });

  test('excludes score outliers and orthogonal outliers in wide data', async () => {
    const { axes, draw } = createPopulation(200, [30, 20]);
    const data = mapElements(draw(60), (x, i, j) =>
      i < 4 ? x + 500 * getElement(axes, 0, j) : i < 10 ? x + 3 * Math.sin(i * j) : x,
    );
    const { outliers, fittedRows } = await robustFit(data, { nComponents: 2 });
    expect([...outliers]).toEqual(range(10));
    expect(fittedRows[0]).toBe(10);
  });

  test('is within 1.5% of PCA.fit on clean data', async () => {
    const data = createPopulation(10, SIGNAL).draw(20_000);
    const { model, outliers } = await robustFit(data, { nComponents: 3 });
    expectClose(
      model.explainedVariance,
      (await PCA.fit(data, { nComponents: 3 })).explainedVariance,
      relativeTolerance(0.015),
    );
    expect(outliers.length).toBeLessThan(0.004 * 20_000);
  });

  test('equals PCA.fit on fittedRows, which index the input', async () => {
    const data = withMissingValues(makeContaminatedSample(200, 8, 'scattered', 0).data, 0.01);
    const options = { nComponents: 3, scale: true, whiten: true, missing: 'drop' };
    const { model, fittedRows, ...diagnosis } = await robustFit(data, options);
    expect([...diagnosis.keptRows]).toEqual(range(200).filter((i) => !getRow(data, i).some(Number.isNaN)));
    expectSameBits(
      await model.transform(data),
      await (await PCA.fit(gatherRows(data, fittedRows), options)).transform(data),
    );
    expect(await diagnose(PCA.fromJSON(model.toJSON()), data)).toEqual(diagnosis);
    expect(model.recipe.outlyingRows).toBe(diagnosis.keptRows.length - fittedRows.length);
  });

  test('finds a plane that contains most rows exactly, at any scale', async () => {
    for (const scaleFactor of [1, 1e-100, 1e100]) {
      const data = mapElements(
        makeMatrixWithSpectrum(50, 4, [9, 5]).matrix,
        (x, i, j) => scaleFactor * (i < 8 ? x + Math.sin(1 + i + j * j) : x),
      );
      expect([...(await robustFit(data, { nComponents: 2 })).outliers]).toEqual(range(8));
    }
  });

  test('requires an integer nComponents and enough rows', async () => {
    await expectError(
      robustFit(makeNoiseMatrix(20, 3), {}),
      'INVALID_OPTION',
      /nComponents must be a whole number/,
    );
    await expectError(
      robustFit(makeNoiseMatrix(5, 3), { nComponents: 2 }),
      'INVALID_INPUT',
      /at least 6 rows/,
    );
    expect((await robustFit(makeNoiseMatrix(6, 3), { nComponents: 2 })).model.nComponents).toBe(2);
  });
});

const getDataSet = (name) => fixtures.dataSets.find((dataSet) => dataSet.name === name);

describe('on the classic data sets', () => {
  // The zero-based indices of the outliers that the literature reports for each data set.
  test.each([
    ['wood', [3, 4, 5], [3, 5, 7, 18]],
    ['hbk', [1, 2, 3], range(14)],
    ['starsCYG', [1, 2], [10, 19, 29, 33]],
    ['bushfire', [2, 3, 4, 5], [6, 7, 8, 9, ...range(7, (i) => 31 + i)]],
    ['milk', [3, 4, 8], [0, 1, 11, 40, 43, 69, 73]],
    ['salinity', [3, 4], [15]],
    ['delivery', [1, 2], [8, 21]],
    ['aircraft', [2], [21]],
    ['aircraft', [2, 3, 4], [13]],
    ['octane', [2, 3], [24, 25, 35, 36, 37, 38]],
  ])('the defaults find the known outliers of %s with %j components', async (name, counts, expected) => {
    for (const nComponents of counts)
      for (const seed of range(4)) {
        const { outliers } = await robustFit(getDataSet(name).rows, { nComponents, seed });
        expect([...outliers], `${nComponents} components, seed ${seed}`).toEqual(
          expect.arrayContaining(expected),
        );
      }
  });

  // Under the PCA of the other rows, the Q of these is 0.96 and 0.97 of the limit at 0.001, so they are borderline.
  test.each([
    ['salinity', 2, 15],
    ['aircraft', 1, 21],
  ])("the outlier of %s is found with %i components at PcaHubert's alpha", async (name, nComponents, row) => {
    expect((await robustFit(getDataSet(name).rows, { nComponents, alpha: 0.025 })).outliers).toContain(row);
  });

  // A third of bushfire's rows are outliers, and PcaHubert with its coverage of 0.75 misses one of their two clusters.
  test.each(fixtures.dataSets.filter(({ name }) => name !== 'bushfire'))(
    'the defaults flag no row of $name that PcaHubert accepts',
    async ({ rows, fits }) => {
      for (const { nComponents, flagged } of fits)
        expect(flagged).toEqual(
          expect.arrayContaining([...(await robustFit(rows, { nComponents })).outliers]),
        );
    },
  );

  test("at PcaHubert's alpha, over nine tenths of the rows beyond 1.5 times its cutoffs are flagged", async () => {
    const isFlagged = [];
    for (const { rows, fits } of fixtures.dataSets)
      for (const { nComponents, gross } of fits) {
        const { outliers } = await robustFit(rows, { nComponents, alpha: 0.025 });
        isFlagged.push(...gross.map((row) => outliers.includes(row)));
      }
    expect(isFlagged.filter(Boolean).length / isFlagged.length).toBeGreaterThan(0.9);
  });
});

describe('on clean data', () => {
  // Two limits at 0.001 flag 0.2% of the rows.
  test.each([
    ['20 × 5', 100],
    ['40 × 200', 30],
    ['100 × 30, unequal residual variances', 20],
    ['5,000 × 50, unequal residual variances', 2],
  ])('%s has under 0.6% of its rows flagged, and an unbiased variance', async (name, sampleCount) => {
    const { flagged, excluded, varianceRatio } = await measureFalseAlarms(
      { PCA, robustFit },
      CLEAN_CASES[name],
      { sampleCount },
    );
    expect(Math.max(flagged, excluded)).toBeLessThan(0.006);
    expectClose(varianceRatio, 1, 0.015);
  });

  test.each(['20 × 5', '40 × 200'])(
    'fitted rows of %s are flagged at about alpha by each limit',
    async (name) => {
      const { flagged } = await measureFalseAlarms({ PCA, robustFit }, CLEAN_CASES[name], {
        sampleCount: 30,
        alpha: 0.05,
      });
      expectClose(flagged, 0.1, 0.035);
    },
  );
});

describe('with weights', () => {
  const makeContaminated = (rowCount) =>
    mapElements(
      createPopulation(6, [9, 5]).draw(rowCount),
      (value, i, j) => value + (i % 10 === 3 ? 20 * (-1) ** j * Math.sin(1 + j) : 0),
    );

  test.each([60, 3000])('integer weights equal repeated rows, for %i rows', async (rowCount) => {
    const data = makeContaminated(rowCount);
    const weights = range(rowCount, (i) => i % 3);
    const indices = weights.flatMap((weight, i) => range(weight, () => i));
    const toDistinctRows = (rows) => [...new Set(Array.from(rows, (row) => indices[row]))];
    const expected = await robustFit(gatherRows(data, indices), { nComponents: 2 });
    const actual = await robustFit(data, { nComponents: 2, weights });
    expect([...actual.fittedRows]).toEqual(toDistinctRows(expected.fittedRows));
    expect([...actual.outliers].filter((row) => weights[row] > 0)).toEqual(toDistinctRows(expected.outliers));
    expectClose(actual.model.explainedVariance, expected.model.explainedVariance, relativeTolerance(1e-9));
    expectClose(
      [actual.limits.t2, actual.limits.q],
      [expected.limits.t2, expected.limits.q],
      relativeTolerance(1e-9),
    );
    // A row of weight 0 is scored as a new row.
    expect(actual.outliers).toContain(3);
  });

  test.each([0.37, 1e9])('weights in units of %f exclude the outliers from the fit', async (weightUnit) => {
    const data = makeContaminated(300);
    const weights = range(300, (i) => weightUnit * (1 + (i % 3)));
    const { model, outliers } = await robustFit(data, { nComponents: 2, weights });
    expect(outliers.filter((row) => row % 10 === 3).length).toBe(30);
    expect(outliers.length).toBeLessThan(35);
    const expected = await PCA.fit(data, {
      nComponents: 2,
      weights: weights.map((weight, i) => (i % 10 === 3 ? 0 : weight)),
    });
    expect(toDegrees((await principalAngles(model, expected)).at(-1))).toBeLessThan(1);
  });
});

test('with a coverage of 1 every row is fitted, and a gross outlier among 12 is still flagged', async () => {
  const data = mapElements(makeNoiseMatrix(12, 5), (value, i, j) => (i === 4 && j === 0 ? 100 : value));
  const { fittedRows, outliers } = await robustFit(data, { nComponents: 2, coverage: 1 });
  expect([fittedRows.length, [...outliers]]).toEqual([12, [4]]);
});

test('a majority of the weight is fitted, also of discrete data with many equal rows', async () => {
  const property = fc.asyncProperty(
    fc.integer({ min: 12, max: 40 }),
    fc.integer({ min: 2, max: 6 }),
    fc.constantFrom(1, 2, 100),
    fc.constantFrom(0.7, 1, 5),
    fc.record({
      nComponents: fc.integer({ min: 1, max: 2 }),
      scale: fc.boolean(),
      coverage: fc.constantFrom(0.5, 0.75),
      seed: fc.nat(99),
    }),
    async (rowCount, columnCount, resolution, weightUnit, options) => {
      const data = mapElements(makeNoiseMatrix(rowCount, columnCount, options.seed), (value) =>
        Math.round(resolution * value),
      );
      const weights = range(rowCount, (i) => weightUnit * (1 + (i % 2)));
      const { fittedRows, limits, t2, q } = await robustFit(data, { ...options, weights });
      expect(sum(Array.from(fittedRows, (row) => weights[row])) / sum(weights)).toBeGreaterThan(0.499);
      expect([limits.t2, limits.q, ...t2, ...q].every(Number.isFinite)).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

test('regular rows that are all equal are rejected', async () => {
  const data = mapElements(makeNoiseMatrix(20, 3), (value, i) => (i < 3 ? value : 7));
  await expectError(
    robustFit(data, { nComponents: 1 }),
    'INVALID_INPUT',
    /17 regular rows of 20 are all equal/,
  );
});

test('too few rows or too many components are rejected before any element is read', async () => {
  const data = createMatrix(5, 3, () => NaN);
  await expectError(robustFit(data, { nComponents: 2 }), 'INVALID_INPUT', /at least 6 rows, got 5/);
  await expectError(robustFit(data, { nComponents: 4 }), 'INVALID_OPTION', /nComponents/);
});
