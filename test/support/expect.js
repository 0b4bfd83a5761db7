import { PCA, ScreeError } from 'scree';
import { expect } from 'vitest';
import {
  createIdentityMatrix,
  createMatrix,
  dot,
  getRow,
  maxAbs,
  multiply,
  multiplyTransposed,
  subtract,
} from './algebra.js';

/** Returns the elements of a number, an array, an array of rows or a matrix. */
function getElements(value) {
  if (typeof value === 'number') return [value];
  return Array.isArray(value) ? value.flat() : (value.data ?? value);
}

/** `tolerance` is absolute, or a function of the expected element. NaN always fails. */
export function expectClose(actual, expected, tolerance = 1e-12, label = 'value') {
  const actualElements = getElements(actual);
  const expectedElements = getElements(expected);
  expect(actualElements.length, `${label}: length`).toBe(expectedElements.length);
  const bound = typeof tolerance === 'function' ? tolerance : () => tolerance;
  const index = expectedElements.findIndex(
    (value, i) => !(Math.abs(actualElements[i] - value) <= bound(value)),
  );
  if (index < 0) return;
  expect.fail(
    `${label}[${index}] is ${actualElements[index]}, not ${expectedElements[index]} ± ${bound(expectedElements[index])}`,
  );
}

export const relativeTolerance = (fraction) => (value) => fraction * Math.abs(value);

export function expectSameBits(actual, expected, label = 'value') {
  const actualElements = getElements(actual);
  const expectedElements = getElements(expected);
  expect(actualElements.length, `${label}: length`).toBe(expectedElements.length);
  const index = expectedElements.findIndex((value, i) => !Object.is(actualElements[i], value));
  if (index >= 0)
    expect.fail(`${label}[${index}] is ${actualElements[index]}, not ${expectedElements[index]}`);
}

export const expectFinite = (value, label) =>
  expect(getElements(value).every(Number.isFinite), label).toBe(true);

/** Resolves to the error that `call`, a promise or a function, rejects with or throws. */
export async function captureError(call) {
  try {
    await (typeof call === 'function' ? call() : call);
  } catch (error) {
    return error;
  }
  return expect.fail('The call succeeded.');
}

export async function expectError(call, code, message = /./) {
  const error = await captureError(call);
  expect(error).toBeInstanceOf(ScreeError);
  expect({ code: error.code, message: error.message }).toEqual({
    code,
    message: expect.stringMatching(message),
  });
}

export function expectOrthonormalRows(matrix, tolerance = 1e-10) {
  expectClose(
    multiplyTransposed(matrix, matrix),
    createIdentityMatrix(matrix.rows),
    tolerance,
    'inner products',
  );
}

export function expectSingularValues(actual, expected) {
  const bound = (value) => Math.max(1e-8 * value, 1e-13 * expected[0]);
  const padded = Array.from(actual, (_, i) => expected[i] ?? 0);
  expectClose(actual, padded, bound, 'singular values');
}

/** Asserts the accuracy contract of docs/accuracy.md, given the exact singular values and right singular vectors. */
export function expectAccuracyContract(model, { singularValues, axes }) {
  const { components } = model;
  expectSingularValues(model.singularValues, singularValues);
  expectOrthonormalRows(components);
  const cosines = multiplyTransposed(components, axes);
  const weightedCosines = createMatrix(
    cosines.rows,
    cosines.cols,
    (i, j) => cosines.data[i * cosines.cols + j] * singularValues[j] ** 2,
  );
  const scaled = createMatrix(
    components.rows,
    components.cols,
    (i, j) => components.get(i, j) * model.singularValues[i] ** 2,
  );
  const residuals = subtract(multiply(weightedCosines, axes), scaled);
  model.singularValues.forEach((value, i) => {
    const bound = Math.max(1e-6 * value ** 2, 1e-13 * singularValues[0] ** 2);
    expect(Math.sqrt(dot(getRow(residuals, i), getRow(residuals, i))), `residual ${i}`).toBeLessThanOrEqual(
      bound,
    );
    const component = components.row(i);
    expect(Math.max(...component), `sign ${i}`).toBeGreaterThanOrEqual(maxAbs(component) * (1 - 1e-8));
  });
}

/** Fits `exact.matrix`, and asserts the accuracy contract and the scores. Returns the model and the progress phases. */
export async function expectAccurateFit(expected, options) {
  const phases = new Set();
  const { model, scores } = await PCA.fitTransform(expected.matrix, {
    ...options,
    onProgress: ({ phase }) => phases.add(phase),
  });
  expectAccuracyContract(model, expected);
  expectClose(scores, await model.transform(expected.matrix), 1e-10 * expected.singularValues[0], 'scores');
  return { model, phases: [...phases] };
}

/** Asserts the accuracy contract and all statistics of `model`, against an `expected` model with all components. */
export function expectSameModel(model, expected) {
  expectAccuracyContract(model, { singularValues: expected.singularValues, axes: expected.components });
  expectClose(model.nSamples, expected.nSamples, relativeTolerance(1e-12), 'nSamples');
  const standardDeviation = Math.sqrt(expected.totalVariance) * maxAbs(expected.scale);
  expectClose(
    model.mean,
    expected.mean,
    (mean) => 4e-16 * Math.abs(mean) + 1e-13 * standardDeviation,
    'mean',
  );
  expectClose(model.scale, expected.scale, relativeTolerance(1e-11), 'scale');
  expectClose(model.totalVariance, expected.totalVariance, relativeTolerance(1e-11), 'totalVariance');
  const { noiseVariance } = expected.truncate(model.nComponents);
  const noiseTolerance =
    1e-6 * noiseVariance +
    2e-13 * Math.sqrt(noiseVariance * expected.totalVariance) +
    1e-26 * expected.totalVariance;
  expectClose(model.noiseVariance, noiseVariance, noiseTolerance, 'noiseVariance');
}
