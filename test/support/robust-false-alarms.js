// False-alarm rates of robustFit on seeded normal data without outliers.
import { mapElements, range } from './algebra.js';
import { makeNoiseMatrix } from './data.js';

const getFlatDeviation = (column) => [6, 4][column] ?? 1;
const getUnequalDeviation = (column) => [20, 20, 4][column] ?? 0.5;

export const CLEAN_CASES = {
  '12 × 5': { rows: 12, cols: 5, getDeviation: getFlatDeviation },
  '20 × 5': { rows: 20, cols: 5, getDeviation: getFlatDeviation },
  '50 × 10, scaled': { rows: 50, cols: 10, getDeviation: getFlatDeviation, scale: true },
  '100 × 20': { rows: 100, cols: 20, getDeviation: getFlatDeviation },
  '40 × 200': { rows: 40, cols: 200, getDeviation: (column) => [20, 12][column] ?? 1 },
  '40 × 200, decaying variances': { rows: 40, cols: 200, getDeviation: (column) => 1 / (1 + column) },
  '100 × 30, unequal residual variances': { rows: 100, cols: 30, getDeviation: getUnequalDeviation },
  '5,000 × 50, unequal residual variances': { rows: 5000, cols: 50, getDeviation: getUnequalDeviation },
};

/**
 * Returns the mean fractions of rows flagged and excluded, and the ratio of the total variance to that of
 * `PCA.fit`.
 */
export async function measureFalseAlarms({ PCA, robustFit }, testCase, { sampleCount, alpha }) {
  const { rows, cols, getDeviation, scale = false } = testCase;
  const means = { flagged: 0, excluded: 0, varianceRatio: 0 };
  for (const seed of range(sampleCount)) {
    const data = mapElements(
      makeNoiseMatrix(rows, cols, seed),
      (value, _, column) => value * getDeviation(column),
    );
    const { model, outliers, fittedRows } = await robustFit(data, { nComponents: 2, scale, seed, alpha });
    const ordinary = await PCA.fit(data, { nComponents: 2, scale });
    means.flagged += outliers.length / rows / sampleCount;
    means.excluded += (1 - fittedRows.length / rows) / sampleCount;
    means.varianceRatio += model.totalVariance / ordinary.totalVariance / sampleCount;
  }
  return means;
}
