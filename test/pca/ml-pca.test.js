import { PCA as MlPca } from 'ml-pca';
import { PCA } from 'scree';
import { expect, test } from 'vitest';
import { computeCovariance, mapElements, range, toRows } from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';
import { expectClose, expectError } from '../support/expect.js';

const data = makeAnisotropicData(30, 7);
const withConstants = mapElements(data, (value, _, j) => ([0, 1, 4].includes(j) ? 2 : value));
const newRows = toRows(makeAnisotropicData(5, 7, 1));

test.each([
  ['defaults', data, {}],
  ['scaling', data, { scale: true }],
  ['scaling, which ml-pca ignores without centering', data, { center: false, scale: true }],
  ['excluded features', withConstants, { scale: true, ignoreZeroVariance: true }],
  ['the covariance method on rank-deficient data', withConstants, { method: 'covarianceMatrix' }],
  ['fewer rows than columns', makeAnisotropicData(4, 7), {}],
])('an imported model with %s gives the scores and variances of ml-pca', async (_, trainingData, options) => {
  const original = new MlPca(toRows(trainingData), options);
  for (const saved of [JSON.stringify(original), original.toJSON()]) {
    const model = PCA.fromJSON(PCA.fromJSON(saved).toJSON());
    expectClose(await model.transform(newRows), original.predict(newRows).to2DArray());
    expectClose(model.explainedVariance, original.getEigenvalues());
    expectClose(model.explainedVarianceRatio, original.getExplainedVariance());
    expect(model).toMatchObject({
      nFeatures: 7,
      nSamples: undefined,
      singularValues: undefined,
      solver: undefined,
    });
  }
});

test('inverseTransform restores excluded features to their means', async () => {
  const original = new MlPca(toRows(withConstants), { scale: true, ignoreZeroVariance: true });
  expect(original.toJSON().excludedFeatures).toEqual([0, 0, 2]);
  const model = PCA.fromJSON(JSON.stringify(original));
  expectClose(await model.inverseTransform(await model.transform(withConstants)), withConstants);
});

test('a model of a covariance matrix subtracts no mean', async () => {
  const original = new MlPca(toRows(computeCovariance(data)), { isCovarianceMatrix: true });
  const model = PCA.fromJSON(JSON.stringify(original));
  expectClose(await model.transform([[1, 0, 0, 0, 0, 0, 0]]), original.getEigenvectors().getRow(0));
});

test('a truncated NIPALS model transforms rows, and reports no variances', async () => {
  const original = new MlPca(toRows(data), { method: 'NIPALS', nCompNIPALS: 3 });
  const model = PCA.fromJSON(JSON.stringify(PCA.fromJSON(JSON.stringify(original)).truncate(2)));
  expectClose(await model.transform(newRows), original.predict(newRows, { nComponents: 2 }).to2DArray());
  expect(model).toMatchObject({ totalVariance: undefined, noiseVariance: undefined });
  expect([...model.explainedVariance, ...model.explainedVarianceRatio]).toEqual([]);
});

test.each([
  [{ U: undefined }, /U must be an array/],
  [{ U: [[1], [1]] }, /length of S/],
  [{ means: [1] }, /means must be an array of length 7/],
  [{ stdevs: [1, 1, 1, 0, 1, 1, 1] }, /stdevs\[3\]/],
  [{ excludedFeatures: [9] }, /excludedFeatures\[0\]/],
  [{ excludedFeatures: [3, 1] }, /excludedFeatures\[1\]/],
])('a file with %j is rejected', (overrides, message) => {
  const saved = JSON.parse(JSON.stringify(new MlPca(toRows(data), { scale: true })));
  return expectError(() => PCA.fromJSON({ ...saved, ...overrides }), 'INVALID_MODEL', message);
});

/** Returns an ml-pca file of `keptCount` features, with `excludedCount` constant features after the first. */
const makeSavedModel = (keptCount, excludedCount) => ({
  name: 'PCA',
  center: true,
  scale: true,
  means: Array(keptCount + excludedCount).fill(0),
  stdevs: Array(keptCount).fill(2),
  U: range(keptCount, (i) => range(keptCount, (j) => Number(i === j))),
  S: Array(keptCount).fill(1),
  excludedFeatures: Array(excludedCount).fill(1),
});

// A quadratic algorithm would take minutes.
test('a million excluded features are read in linear time', { timeout: 20_000 }, () => {
  const { scale } = PCA.fromJSON(makeSavedModel(2, 1e6));
  expect([scale.length, scale[0], scale[1], scale.at(-2), scale.at(-1)]).toEqual([1e6 + 2, 2, 1, 1, 2]);
});

test('a file is rejected if its components would be far larger than the file', () =>
  expectError(() => PCA.fromJSON(makeSavedModel(400, 250_000)), 'TOO_LARGE', /excludes 250000 of 250400/));

test('a scaled NIPALS model with every component has variances, not sums of squares', () => {
  const rows = Array.from({ length: 30 }, (_, i) => [Math.sin(i), Math.sin(i) + Math.cos(3 * i), i % 7]);
  const saved = JSON.stringify(new MlPca(rows, { method: 'NIPALS', nCompNIPALS: 3, scale: true }));
  expectClose(PCA.fromJSON(saved).explainedVariance, new MlPca(rows, { scale: true }).getEigenvalues(), 1e-6);
});
