import { PCA } from 'scree';
import { parallelAnalysis } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import { mapElements, range, sum } from '../support/algebra.js';
import { createRandom, makeNoiseMatrix } from '../support/data.js';
import { expectClose, relativeTolerance } from '../support/expect.js';
import { createPopulation } from '../support/simulations.js';

test.each([
  [30, 6],
  [5, 12],
])('the null eigenvalues for %i × %i match a direct simulation', async (rows, cols) => {
  const SAMPLE_COUNT = 1500;
  const spectra = [];
  for (const seed of range(SAMPLE_COUNT))
    spectra.push((await PCA.fit(makeNoiseMatrix(rows, cols, seed), { scale: true })).explainedVariance);
  const { expected, threshold } = await parallelAnalysis(makeNoiseMatrix(rows, cols), {
    scale: true,
    iterations: SAMPLE_COUNT,
  });
  expect(expected.length).toBe(Math.min(rows - 1, cols));
  expected.forEach((mean, a) => {
    expectClose(mean, sum(spectra.map((spectrum) => spectrum[a])) / SAMPLE_COUNT, relativeTolerance(0.04));
    expectClose(spectra.filter((spectrum) => spectrum[a] > threshold[a]).length / SAMPLE_COUNT, 0.05, 0.025);
  });
});

describe('parallelAnalysis', () => {
  test('finds a component in at most 6 of 40 noise matrices with unequal fractional weights', async () => {
    let falseAlarmCount = 0;
    for (const seed of range(40)) {
      const { uniform } = createRandom(seed + 100);
      const options = { scale: true, iterations: 50, seed, weights: range(200, () => -Math.log(uniform())) };
      falseAlarmCount += (await parallelAnalysis(makeNoiseMatrix(200, 10, seed), options)).nComponents > 0;
    }
    expect(falseAlarmCount).toBeLessThanOrEqual(6);
  });

  test.each([
    { rows: 200, cols: 12, scale: false },
    { rows: 200, cols: 12, scale: true },
    { rows: 30, cols: 60, scale: false },
  ])(
    'counts the mean of uncentered $rows × $cols data as one additional component',
    async ({ rows, cols, scale }) => {
      const signal = createPopulation(cols, [12, 11]).draw(rows);
      const data = mapElements(signal, (x, _, j) => x - 10 - j + 30 * (-1) ** j);
      expect((await parallelAnalysis(data, { center: false, scale, iterations: 50 })).nComponents).toBe(3);
    },
  );

  test('finds only the mean in uncentered noise', async () => {
    const countComponents = async (mean) =>
      (
        await parallelAnalysis(
          mapElements(makeNoiseMatrix(100, 8), (x) => x + mean),
          { center: false },
        )
      ).nComponents;
    expect([await countComponents(0), await countComponents(5)]).toEqual([0, 1]);
  });
});
