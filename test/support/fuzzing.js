// Generators of valid and invalid input, predicates for validity, and the driver of the fuzz tests.
import * as fc from 'fast-check';
import * as scree from 'scree';
import { expect } from 'vitest';
import { createMatrix, range, sum, toRows } from './algebra.js';
import { SOLVERS } from './backends.js';
import { createRandom } from './data.js';
import { expectFinite } from './expect.js';

const RUN_COUNT = 1000;
export const EXTREMES = [
  0, -0, 1, -1, 0.1, 5e-324, 1e-310, 1e-200, 1e-160, 1e-20, 1e20, 1e150, -1e154, 1e200, 1.7e308,
];
const TOLERANCES = [1e-12, 1e-6, 0.1];
const COUNT_RULES = ['elbow', 'kaiser', 'mle'];

export const anyValue = fc.anything({
  withBigInt: true,
  withTypedArray: true,
  withNullPrototype: true,
  withSparseArray: true,
  withMap: true,
  maxDepth: 2,
});
/** Replaces 1 in 13 values of `arbitrary` with a value of any type. */
export const orAnyValue = (arbitrary) =>
  fc.oneof({ weight: 12, arbitrary }, { weight: 1, arbitrary: anyValue });
export const drawOptionalFields = (fields) => fc.record(fields, { requiredKeys: [] });

// Each matrix uses 1 to 3 magnitudes. 7 of the 15 are moderate, so about a quarter of the matrices are well scaled.
export const matrices = fc
  .tuple(
    fc.nat(40),
    fc.nat(40),
    fc.array(fc.constantFrom(...EXTREMES), { minLength: 1, maxLength: 3 }),
    fc.nat(),
    fc.nat(3),
  )
  .map(([rows, cols, magnitudes, seed, patternIndex]) => {
    const { normal, randomChoice } = createRandom(seed);
    const patterns = [
      () => randomChoice(magnitudes),
      () => randomChoice(magnitudes) * normal(),
      (i) => magnitudes[i % magnitudes.length] * normal(),
      (_, j) => magnitudes[j % magnitudes.length] * normal(),
    ];
    return createMatrix(rows, cols, patterns[patternIndex]);
  });

/** Draws `{ input, matrix }`, where `matrix` holds the elements of `input` unless `input` is corrupt. */
export const inputs = fc.oneof(
  { weight: 1, arbitrary: anyValue.map((input) => ({ input })) },
  { weight: 4, arbitrary: matrices.map((matrix) => ({ input: matrix, matrix })) },
  { weight: 4, arbitrary: matrices.map((matrix) => ({ input: toRows(matrix), matrix })) },
  { weight: 4, arbitrary: matrices.chain(drawCorruptibleInput) },
);

function drawCorruptibleInput(matrix) {
  const { data, rows, cols } = matrix;
  const drawField = (value) => orAnyValue(fc.constant(value));
  return fc
    .oneof(
      fc.record({ data: drawField(data), rows: drawField(rows), cols: drawField(cols) }),
      fc.record({ data: fc.constant(data), dims: orAnyValue(fc.tuple(drawField(rows), fc.constant(cols))) }),
    )
    .map((input) => {
      const shape = 'dims' in input ? input.dims : [input.rows, input.cols];
      const isIntact = input.data === data && shape?.length === 2 && shape[0] === rows && shape[1] === cols;
      return { input, matrix: isIntact ? matrix : undefined };
    });
}

export const commonOptions = drawOptionalFields({
  nComponents: orAnyValue(fc.oneof(fc.nat(4), fc.double({ min: 0, max: 1 }))),
  scale: orAnyValue(fc.boolean()),
  solver: orAnyValue(fc.constantFrom(...SOLVERS)),
  tol: orAnyValue(fc.constantFrom(...TOLERANCES)),
  seed: orAnyValue(fc.nat()),
});
export const pcaOptions = drawOptionalFields({
  center: orAnyValue(fc.boolean()),
  whiten: orAnyValue(fc.oneof(fc.boolean(), fc.record({ epsilon: fc.constantFrom(...EXTREMES) }))),
});
export const analysisOptions = drawOptionalFields({
  nComponents: orAnyValue(fc.oneof(fc.nat(4), fc.constantFrom(0.9, ...COUNT_RULES))),
  scale: orAnyValue(fc.constantFrom(false, true, 'robust')),
  center: fc.boolean(),
});
export const weightCycles = fc.option(
  fc.array(fc.constantFrom(...EXTREMES, 2, 3), { minLength: 1, maxLength: 3 }),
  {
    nil: undefined,
  },
);
export const makeWeights = (rowCount, cycle) =>
  cycle && range(rowCount, (i) => Math.abs(cycle[i % cycle.length]));

// The predicates below are sufficient for success, but not necessary.

const isBoolean = (value) => typeof value === 'boolean';
export const isIntegerIn = (value, min, max) => Number.isInteger(value) && value >= min && value <= max;
/** Returns true for a number whose fourth power neither overflows nor underflows. */
export const isModerate = (value) =>
  value === 0 || (typeof value === 'number' && Math.abs(value) > 1e-30 && Math.abs(value) < 1e30);
export const isWellScaled = (matrix) =>
  matrix?.rows >= 2 && matrix.cols >= 1 && matrix.data.every(isModerate);

/** Returns true for continuous data of one order of magnitude, which has full rank and no ties. */
export function isGeneric(matrix) {
  if (!isWellScaled(matrix)) return false;
  const magnitudes = matrix.data.map(Math.abs);
  return (
    new Set(magnitudes).size === magnitudes.length && Math.max(...magnitudes) < 1e6 * Math.min(...magnitudes)
  );
}

export const areValidWeights = (weights) =>
  !weights || (weights.every(isModerate) && sum(weights) >= 2.01 && weights.filter(Boolean).length >= 2);

export function areValidOptions(options, { rows, cols }, estimatorName = 'PCA') {
  const predicates = {
    nComponents: (value) =>
      isIntegerIn(value, 1, Math.min(rows, cols)) ||
      (typeof value === 'number' && value > 0 && value < 1) ||
      (estimatorName === 'PCA' && COUNT_RULES.includes(value) && (value !== 'mle' || rows > cols)),
    scale: (value) => isBoolean(value) || (estimatorName === 'PCA' && value === 'robust'),
    solver: (value) => SOLVERS.includes(value) && (estimatorName === 'PCA' || value !== 'svd'),
    tol: (value) => TOLERANCES.includes(value),
    seed: (value) => isIntegerIn(value, 0, 2 ** 31),
    center: isBoolean,
    whiten: (value) => isBoolean(value) || (isModerate(value?.epsilon) && value.epsilon >= 0),
    kernel: () => true,
    fitInverseTransform: isBoolean,
  };
  return Object.entries(options).every(([name, value]) => predicates[name](value));
}

function expectAllFinite(value, path) {
  if (typeof value === 'number' || value instanceof Float64Array) return expectFinite(value, path);
  if (typeof value !== 'object' || value === null) return;
  for (const [name, field] of Object.entries(value)) expectAllFinite(field, `${path}.${name}`);
}

/** Resolves to the result of `call`. Unless `mustSucceed`, resolves to undefined if it rejects the input. */
export async function checkCall(call, mustSucceed = false) {
  let result;
  try {
    result = await call();
  } catch (error) {
    if (mustSucceed) throw error;
    // A requested rank is never lowered, so imputation rejects one at which it cannot converge.
    if (error.code === 'NO_CONVERGENCE' && /^Imputation at rank [1-9]/.test(error.message)) return undefined;
    if (!(error instanceof scree.ScreeError) || ['ENGINE_FAILED', 'NO_CONVERGENCE'].includes(error.code))
      throw error;
    return undefined;
  }
  expectAllFinite(result, 'result');
  return result;
}

/**
 * Runs `checkCase` on values drawn from `arbitraries`. It returns true for a case that it required to succeed, and
 * those must be at least `minValidFraction` of the cases. That bound is about half of the generators' rate of valid
 * cases, and does not depend on the library.
 */
export async function fuzz(minValidFraction, arbitraries, checkCase) {
  let validCount = 0;
  const property = fc.property(...arbitraries, async (...values) => {
    if (await checkCase(...values)) validCount++;
  });
  await fc.assert(property, { seed: 2, numRuns: RUN_COUNT });
  expect(validCount / RUN_COUNT, 'fraction of valid cases').toBeGreaterThanOrEqual(minValidFraction);
}

/** Fits, saves, loads, transforms and inverts. Returns `isValid`. */
export async function checkEstimator(estimator, data, options, isValid) {
  const fitted = await checkCall(() => estimator.fitTransform(data, options), isValid);
  if (fitted) {
    const { model, scores } = fitted;
    expectAllFinite(estimator.fromJSON(JSON.stringify(model)), 'the loaded model');
    await checkCall(() => model.transform(data), isValid);
    await checkCall(() => model.inverseTransform(scores), isValid);
  }
  return isValid;
}
