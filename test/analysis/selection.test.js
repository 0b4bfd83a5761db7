import { PCA } from 'scree';
import { selectComponents } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import { gatherRows, mapElements, range, sum } from '../support/algebra.js';
import { makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError, expectSameBits } from '../support/expect.js';
import { withMissingValues } from '../support/simulations.js';

describe('selectComponents', () => {
  // The classes differ only along the third component.
  const labels = range(200, (i) => i % 2);
  const data = mapElements(
    makeNoiseMatrix(200, 8),
    (x, i, j) => [30 * x, 15 * x, 0.3 * x + 6 * labels[i]][j] ?? x,
  );

  function scoreNearestCentroid({ train, test, trainRows, testRows, nComponents }) {
    const centroids = [0, 1].map((label) => {
      const members = range(train.rows).filter((i) => labels[trainRows[i]] === label);
      return range(nComponents, (a) => sum(members.map((i) => train.get(i, a))) / members.length);
    });
    const getSquaredDistance = (i, centroid) => sum(centroid.map((x, a) => (x - test.get(i, a)) ** 2));
    const correctRows = range(test.rows).filter(
      (i) =>
        Number(getSquaredDistance(i, centroids[1]) < getSquaredDistance(i, centroids[0])) ===
        labels[testRows[i]],
    );
    return correctRows.length / test.rows;
  }

  test('finds the fewest components that the classifier needs', async () => {
    const { nComponents, candidates, scores } = await selectComponents(data, {
      score: scoreNearestCentroid,
      whiten: true,
    });
    expect([nComponents, [...candidates]]).toEqual([3, range(8, (i) => i + 1)]);
    expect(scores[1]).toBeLessThan(0.65);
    expect(scores[2]).toBe(1);
  });

  test.each(['error', 'drop', 'impute'])(
    'fits each fold to its training rows only, with missing: %s',
    async (missing) => {
      const input = missing === 'error' ? data : withMissingValues(data, 0.02);
      const trials = [];
      const options = { scale: true, missing };
      await selectComponents(input, {
        ...options,
        folds: 4,
        candidates: [3, 1, 3],
        score: async (trial) => trials.push(trial),
      });
      expect(trials.map(({ nComponents }) => nComponents)).toEqual([1, 3, 1, 3, 1, 3, 1, 3]);
      const heldOutRows = trials.flatMap(({ nComponents, testRows }) =>
        nComponents === 1 ? [...testRows] : [],
      );
      for (const { nComponents, model, train, test, trainRows, testRows } of trials) {
        expect([...trainRows, ...testRows].sort()).toEqual([...new Set(heldOutRows)].sort());
        const expectedModel = await PCA.fit(gatherRows(input, trainRows), { ...options, nComponents: 3 });
        const computeScores = async (rows) =>
          (await expectedModel.transform(gatherRows(input, rows)))
            .toArray()
            .map((scores) => scores.slice(0, nComponents));
        expectSameBits(model.mean, expectedModel.mean);
        expectSameBits(model.scale, expectedModel.scale);
        expectClose(train, await computeScores(trainRows), 1e-10);
        expectClose(test, await computeScores(testRows), 1e-10);
      }
    },
  );

  test('returns the mean and standard error over explicit folds', async () => {
    const score = ({ testRows }) => [1, 2, 6][testRows[0]];
    const actual = await selectComponents(data, {
      score,
      candidates: [1, 2],
      folds: range(200, (i) => i % 3),
    });
    expectClose(
      [...actual.scores, actual.standardErrors[0], actual.nComponents],
      [3, 3, Math.sqrt(7 / 3), 1],
    );
  });

  test('rejects invalid options and scores with the cause', async () => {
    const select = (options) => selectComponents(data, { score: () => 1, ...options });
    await expectError(select({ score: undefined }), 'INVALID_OPTION', /score must be a function/);
    await expectError(select({ score: () => NaN }), 'INVALID_OPTION', /returned NaN for 1 comp/);
    await expectError(select({ score: () => null.x }), 'SOURCE_FAILED', /score failed/);
    await expectError(select({ candidates: [9] }), 'INVALID_OPTION', /candidates is 9.*at most 8/);
    await expectError(select({ folds: 201 }), 'INVALID_OPTION', /only 200 rows/);
    await expectError(select({ folds: [0, 1] }), 'INVALID_OPTION', /2 entries/);
    await expectError(select({ folds: range(200, () => 'a') }), 'INVALID_OPTION', /leaves 0/);
  });

  test('can be cancelled while a score is pending', async () => {
    const controller = new AbortController();
    const score = () => new Promise(() => setTimeout(() => controller.abort('cancelled')));
    await expect(selectComponents(data, { score, signal: controller.signal })).rejects.toBe('cancelled');
  });
});
