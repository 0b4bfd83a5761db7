// crossValidate, and the behavior that it shares with parallelAnalysis and selectComponents.
import * as fc from 'fast-check';
import { PCA } from 'scree';
import { crossValidate, impute, parallelAnalysis, selectComponents } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import {
  createMatrix,
  gatherRows,
  getElement,
  mapElements,
  range,
  repeatIndices,
  sum,
} from '../support/algebra.js';
import { makeMatrixWithSpectrum, makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError, relativeTolerance } from '../support/expect.js';
import { createPopulation, LOW_RANK_CASES, withMissingValues } from '../support/simulations.js';

describe.each([
  ['parallelAnalysis', parallelAnalysis],
  ['crossValidate', crossValidate],
])('%s', (_, selectCount) => {
  test.each([...LOW_RANK_CASES, { rows: 60, cols: 200, signal: [20, 15] }])(
    'finds the $signal.length components of a population with $cols columns',
    async ({ rows, cols, signal }) => {
      for (const seed of range(4)) {
        const data = createPopulation(cols, signal, { seed }).draw(rows);
        expect((await selectCount(data, { seed })).nComponents, `seed ${seed}`).toBe(signal.length);
      }
    },
  );

  test('finds no component in at least 35 of 40 noise matrices', async () => {
    let zeroCount = 0;
    for (const seed of range(40))
      zeroCount +=
        (await selectCount(makeNoiseMatrix(100, 8, seed), { seed, scale: true })).nComponents === 0;
    expect(zeroCount).toBeGreaterThanOrEqual(35);
  });

  test('finds an exact rank, and no component in constant data', async () => {
    expect((await selectCount(makeMatrixWithSpectrum(60, 12, [9, 8, 7]).matrix)).nComponents).toBe(3);
    expect((await selectCount(range(20, () => [1, 2, 3]))).nComponents).toBe(0);
  });

  test("is deterministic for a seed, and drops rows with missing: 'drop'", async () => {
    const data = withMissingValues(createPopulation(6, [5]).draw(80), 0.02);
    const complete = gatherRows(
      data,
      range(80).filter((i) => range(6).every((j) => !Number.isNaN(getElement(data, i, j)))),
    );
    expect(await selectCount(data, { missing: 'drop', seed: 3 })).toEqual(
      await selectCount(complete, { seed: 3 }),
    );
    expect(await selectCount(complete, { seed: 4 })).not.toEqual(await selectCount(complete, { seed: 3 }));
    await expectError(selectCount(data), 'NOT_FINITE', /Row \d+, column \d/);
  });
});

test.each([
  [40, 5],
  [9, 6],
])(
  'the errors of crossValidate on %i × %i equal those of masking each element in turn',
  async (rows, cols) => {
    const data = createPopulation(cols, [4, 2]).draw(rows);
    const folds = range(rows, (i) => 'abc'[i % 3]);
    const { errors } = await crossValidate(data, { folds, scale: true, maxComponents: 3 });
    const expected = [0, 0, 0, 0];
    for (const fold of 'abc') {
      const fullModel = await PCA.fit(
        gatherRows(
          data,
          range(rows).filter((i) => folds[i] !== fold),
        ),
        { scale: true },
      );
      for (const i of range(rows).filter((i) => folds[i] === fold)) {
        const masked = createMatrix(cols, cols, (missingColumn, j) =>
          missingColumn === j ? NaN : getElement(data, i, j),
        );
        for (const count of range(4)) {
          const imputed = count > 0 && (await impute(fullModel.truncate(count), masked));
          const residuals = range(
            cols,
            (j) =>
              ((imputed ? imputed.get(j, j) : fullModel.mean[j]) - getElement(data, i, j)) /
              fullModel.scale[j],
          );
          expected[count] += sum(residuals.map((residual) => residual ** 2)) / (rows * cols);
        }
      }
    }
    expectClose(errors, expected, relativeTolerance(1e-8));
  },
);

describe('weights', () => {
  /** Returns the weighted mean of the squared training scores, plus that of the test scores. */
  function computeMeanSquares({ train, test, trainWeights, testWeights }) {
    const computeMean = (scores, weights = range(scores.rows, () => 1)) =>
      sum(mapElements(scores, (x, i) => weights[i] * x * x).data) / sum(weights);
    return computeMean(train, trainWeights) + computeMean(test, testWeights);
  }

  test('that are integers equal repeated rows', async () => {
    const property = fc.asyncProperty(
      fc.array(fc.nat(4), { minLength: 18, maxLength: 18 }),
      fc.constantFrom(4, 40),
      fc.boolean(),
      fc.constantFrom(false, true, 'robust'),
      async (drawnWeights, cols, hasNamedFolds, scale) => {
        const weights = [...drawnWeights, 1, 2, 1, 3, 1, 1];
        const data = createPopulation(cols, [8, 5]).draw(24);
        const indices = repeatIndices(weights);
        const repeated = gatherRows(data, indices);
        const weighted = { scale, weights, folds: hasNamedFolds ? range(24, (i) => i % 3) : 4 };
        const unweighted = { scale, folds: hasNamedFolds ? indices.map((i) => i % 3) : 4 };

        const actual = await crossValidate(data, weighted);
        const expected = await crossValidate(repeated, unweighted);
        expect([actual.nComponents, actual.errors.length]).toEqual([
          expected.nComponents,
          expected.errors.length,
        ]);
        expectClose(actual.errors.slice(0, 4), expected.errors.slice(0, 4), relativeTolerance(1e-6));
        expectClose(
          actual.standardErrors.slice(0, 4),
          expected.standardErrors.slice(0, 4),
          1e-6 * expected.errors[0],
        );

        const selection = { score: computeMeanSquares, candidates: [1, 2] };
        expectClose(
          (await selectComponents(data, { ...weighted, ...selection })).scores,
          (await selectComponents(repeated, { ...unweighted, ...selection })).scores,
          relativeTolerance(1e-6),
        );
        expectClose(
          (await parallelAnalysis(data, { scale, weights, iterations: 5 })).threshold,
          (await parallelAnalysis(repeated, { scale, iterations: 5 })).threshold,
          relativeTolerance(1e-6),
        );
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 15 });
  });

  test('are read from a column or a callback, and stay aligned when rows are dropped', async () => {
    const data = createPopulation(3, [5]).draw(30);
    const weights = range(30, (i) => (i % 4) / 2);
    const records = range(30, (i) => ({
      a: i === 5 ? null : getElement(data, i, 0),
      b: getElement(data, i, 1),
      c: getElement(data, i, 2),
      count: weights[i],
    }));
    const kept = range(30).filter((i) => i !== 5 && weights[i] > 0);
    const expected = await crossValidate(gatherRows(data, kept), { weights: kept.map((i) => weights[i]) });
    for (const input of ['count', () => weights, weights]) {
      const actual = await crossValidate(records, {
        columns: ['a', 'b', 'c'],
        missing: 'drop',
        weights: input,
      });
      expectClose(actual.errors, expected.errors, relativeTolerance(1e-10));
    }
  });

  test('that are fractional keep each row in one fold', async () => {
    const weights = range(20, (i) => 1.5 + i);
    const heldOut = [];
    const score = ({ trainRows, testRows, testWeights }) => {
      expect(trainRows.length + testRows.length).toBe(20);
      expectClose(
        testWeights,
        Array.from(testRows, (i) => weights[i]),
        0,
      );
      return heldOut.push(...testRows);
    };
    await selectComponents(makeNoiseMatrix(20, 3), { weights, score, candidates: [1] });
    expect(heldOut.sort((a, b) => a - b)).toEqual(range(20));
  });

  test('are rejected if they are negative, too few or nearly all 0', async () => {
    const data = makeNoiseMatrix(10, 3);
    await expectError(
      crossValidate(data, { weights: range(10, (i) => 3 - i) }),
      'INVALID_OPTION',
      /row 4 is -1/,
    );
    await expectError(crossValidate(data, { weights: [1, 2] }), 'INVALID_OPTION', /2 entries/);
    await expectError(
      crossValidate(data, { weights: range(10, (i) => (i ? 0 : 9)) }),
      'INVALID_INPUT',
      /only 1 row/,
    );
  });
});

test.each([
  ['crossValidate', crossValidate, {}],
  ['selectComponents', selectComponents, { score: () => 1 }],
  ['parallelAnalysis', parallelAnalysis, {}],
])('%s rejects input past a size limit before it reads an element', async (_, analyze, options) => {
  // Reading an element would raise NOT_FINITE.
  const rows = [new Float64Array(20_000).fill(NaN)];
  while (rows.length < 20_000) rows.push(rows[0]);
  for (const missing of ['error', 'drop'])
    await expectError(analyze(rows, { ...options, missing }), 'TOO_LARGE');
});
