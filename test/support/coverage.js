// The coverage of bootstrap intervals on seeded samples from populations with a known covariance.
import { createMatrix, dot, getElement, getRow, mapElements, multiply, range, sum } from './algebra.js';
import { createRandom, makeOrthonormalRows } from './data.js';

const padWithOnes = (leading, length) => range(length, (j) => leading[j] ?? 1);

/** Each function draws one row of uncorrelated values with variance 1. */
const DISTRIBUTIONS = {
  normal: ({ normal }, cols) => range(cols, normal),
  uniform: ({ uniform }, cols) => range(cols, () => Math.sqrt(12) * (uniform() - 0.5)),
  exponential: ({ uniform }, cols) => range(cols, () => -Math.log(uniform()) - 1),
  student5({ normal }, cols) {
    const factor = Math.sqrt(3 / sum(range(5, () => normal() ** 2)));
    return range(cols, () => factor * normal());
  },
};

/** `variances` are the population eigenvalues. The components are the columns if `isDiagonal`, or else random. */
export const COVERAGE_CASES = {
  'separated, 300 × 6': { rows: 300, variances: padWithOnes([37, 10], 6), nComponents: 2 },
  'separated, 12 × 4': { rows: 12, variances: [30, 6, 1, 0.2], nComponents: 4 },
  'separated, 30 × 5': { rows: 30, variances: [40, 10, 3, 1, 0.2], nComponents: 5 },
  'close, 100 × 6': { rows: 100, variances: [5, 4.5, 4, 1, 1, 1], nComponents: 3 },
  'nearly separated, 100 × 6': { rows: 100, variances: [8, 5, 3, 1, 1, 1], nComponents: 3 },
  'noise components, 100 × 10': { rows: 100, variances: padWithOnes([9, 4], 10), nComponents: 10 },
  'only noise, 60 × 30': { rows: 60, variances: padWithOnes([], 30), nComponents: 3 },
  'decaying as 1 / j, 100 × 40': { rows: 100, variances: range(40, (j) => 1 / (j + 1)), nComponents: 5 },
  'wide and weak, 50 × 200': {
    rows: 50,
    variances: padWithOnes([9, 4, 2.25], 200),
    nComponents: 3,
    isDiagonal: true,
  },
  'wide and strong, 40 × 200': {
    rows: 40,
    variances: padWithOnes([150, 30], 200),
    nComponents: 2,
    isDiagonal: true,
  },
  'wide and decaying, 30 × 100': { rows: 30, variances: range(100, (j) => (j + 1) ** -1.5), nComponents: 4 },
  'scaled, 100 × 8': {
    rows: 100,
    variances: [4.4, 1.6, 0.6, 0.4, 0.3, 0.3, 0.2, 0.2],
    nComponents: 3,
    scale: true,
  },
  'scaled, 20 × 4': { rows: 20, variances: [3.2, 0.6, 0.15, 0.05], nComponents: 4, scale: true },
  'scaled and wide, 40 × 128': {
    rows: 40,
    variances: range(128, (j) => [50, 15][j] ?? 0.5),
    nComponents: 3,
    scale: true,
  },
  'robustly scaled, 100 × 8': {
    rows: 100,
    variances: [4.4, 1.6, 0.6, 0.4, 0.3, 0.3, 0.2, 0.2],
    nComponents: 3,
    scale: 'robust',
  },
  'uniform, 60 × 6': {
    rows: 60,
    variances: padWithOnes([20, 5], 6),
    nComponents: 3,
    distribution: 'uniform',
  },
  'exponential, 100 × 6': {
    rows: 100,
    variances: padWithOnes([20, 5], 6),
    nComponents: 3,
    distribution: 'exponential',
  },
  'Student t(5), 100 × 6': {
    rows: 100,
    variances: padWithOnes([20, 5], 6),
    nComponents: 3,
    distribution: 'student5',
  },
  'Student t(5), 40 × 100': {
    rows: 40,
    variances: padWithOnes([60, 15], 100),
    nComponents: 3,
    distribution: 'student5',
  },
};

/** With Hadamard components all columns have the same variance, so scaling does not change the true components. */
function makeComponents({ variances: { length }, isDiagonal, scale }, seed) {
  const getSign = (bits) => (bits === 0 ? 1 : (bits & 1 ? -1 : 1) * getSign(bits >> 1));
  if (scale) return createMatrix(length, length, (i, j) => getSign(i & j) / Math.sqrt(length));
  return isDiagonal
    ? createMatrix(length, length, (i, j) => Number(i === j))
    : makeOrthonormalRows(length, length, seed);
}

/**
 * Returns, for each component, the fraction of `sampleCount` samples whose intervals cover the true value, the
 * fraction in which it is `separated`, and the median of upper / lower for its variance. `largestLoading` is the
 * loading with the largest bias.
 */
export async function measureCoverage(bootstrap, testCase, { sampleCount, ...options }) {
  const { rows, variances, nComponents, scale = false, distribution = 'normal' } = testCase;
  const cols = variances.length;
  const records = range(nComponents, () => []);
  for (const seed of range(sampleCount)) {
    const components = makeComponents(testCase, seed);
    const generator = createRandom(seed + 5000);
    const latent = range(rows, () => DISTRIBUTIONS[distribution](generator, cols));
    const scores = createMatrix(rows, cols, (i, j) => latent[i][j] * Math.sqrt(variances[j]));
    const data = mapElements(
      testCase.isDiagonal ? scores : multiply(scores, components),
      (value) => value + 10,
    );
    const result = await bootstrap(data, { nComponents, scale, seed, ...options });
    const isCovered = ({ lower, upper }, index, trueValue) =>
      Number((lower.data ?? lower)[index] <= trueValue && trueValue <= (upper.data ?? upper)[index]);
    records.forEach((record, a) => {
      const sign = Math.sign(dot(result.model.components.row(a), getRow(components, a)));
      const checkLoadings = (kind, factor) =>
        range(cols, (j) =>
          isCovered(result.loadings[kind], j * nComponents + a, sign * factor * getElement(components, a, j)),
        );
      const magnitudes = [...getRow(components, a)].map(Math.abs);
      const unit = checkLoadings('unit', 1);
      record.push({
        variance: isCovered(result.explainedVariance, a, variances[a]),
        ratio: isCovered(result.explainedVarianceRatio, a, variances[a] / sum(variances)),
        unit: sum(unit) / cols,
        largestLoading: unit[magnitudes.indexOf(Math.max(...magnitudes))],
        scaled: sum(checkLoadings('scaled', Math.sqrt(variances[a]))) / cols,
        separated: Number(result.separated[a]),
        width: result.explainedVariance.upper[a] / result.explainedVariance.lower[a],
      });
    });
  }
  return records.map((record) => ({
    ...Object.fromEntries(
      Object.keys(record[0]).map((key) => [key, sum(record.map((entry) => entry[key])) / sampleCount]),
    ),
    width: record.map(({ width }) => width).sort((a, b) => a - b)[sampleCount >> 1],
  }));
}
