/**
 * The bound of docs/accuracy.md: |error| ≤ tolerance · max(value, floor · largest value). It applies to
 * eigenvalues raised to `exponent`, because for PCA it is stated on singular values.
 * @type {Record<string, { tolerance: number, floor: number, exponent: number }>}
 */
const ERROR_BOUNDS = {
  pca: { tolerance: 1e-8, floor: 1e-5, exponent: 0.5 },
  kernel: { tolerance: 1e-8, floor: 1e-4, exponent: 1 },
};

/**
 * @param {number[]} actual
 * @param {number[]} expected In descending order.
 * @param {number} [floor] Each error is divided by at least `floor · expected[0]`, since zero has no relative error.
 */
export function getMaxRelativeError(actual, expected, floor = 0) {
  const errors = actual
    .slice(0, expected.length)
    .map((value, i) => Math.abs(value - expected[i]) / Math.max(Math.abs(expected[i]), floor * expected[0]));
  return Math.max(...errors);
}

/**
 * @param {string} task `'pca'` or `'kernel'`.
 * @param {number[]} actual Variances or kernel eigenvalues.
 * @param {number[]} expected
 */
export function checkAccuracy(task, actual, expected) {
  const { tolerance, floor, exponent } = ERROR_BOUNDS[task];
  /** @param {number[]} values */
  const applyExponent = (values) => values.map((value) => Math.max(value, 0) ** exponent);
  const boundedError = getMaxRelativeError(applyExponent(actual), applyExponent(expected), floor);
  return {
    error: getMaxRelativeError(actual, expected, floor ** (1 / exponent)),
    isAccurate: actual.length > 0 && boundedError <= tolerance,
  };
}
