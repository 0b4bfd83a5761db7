// Every entry point checks its size limits before it reads the input.
import { eigh, KernelPCA, Moments, PCA, svd } from 'scree';
import * as analysis from 'scree/analysis';
import { describe, test } from 'vitest';
import { makeAnisotropicData, makeUnreadableMatrix } from '../support/data.js';
import { expectError } from '../support/expect.js';

describe('input past a size limit is rejected before any element is read', () => {
  const TALL = makeUnreadableMatrix(3e6, 100);
  const SQUARE = makeUnreadableMatrix(20_000, 20_000);

  test.each([
    ["fitTransform with missing: 'drop'", () => PCA.fitTransform(TALL, { missing: 'drop' })],
    ["all components with missing: 'drop'", () => PCA.fit(SQUARE, { missing: 'drop' })],
    ['a count rule', () => PCA.fit(SQUARE, { nComponents: 'elbow', missing: 'drop' })],
    [
      'fitTransform with a count rule',
      () => PCA.fitTransform(makeUnreadableMatrix(3e8, 2), { nComponents: 'kaiser' }),
    ],
    ['a robust scale', () => PCA.fit(TALL, { scale: 'robust', missing: 'drop' })],
    ['Moments.of', () => Moments.of(makeUnreadableMatrix(1e5, 5000), { missing: 'drop' })],
    ['a kernel fit', () => KernelPCA.fit(TALL, { kernel: 'rbf' })],
    ['svd', () => svd(TALL)],
    ['eigh', () => eigh(SQUARE)],
    ['bootstrap', () => analysis.bootstrap(TALL, { nComponents: 1 })],
    ['robustFit', () => analysis.robustFit(TALL, { nComponents: 1 })],
    ['crossValidate', () => analysis.crossValidate(TALL)],
    ['parallelAnalysis', () => analysis.parallelAnalysis(SQUARE, { missing: 'drop' })],
    ['selectComponents', () => analysis.selectComponents(SQUARE, { score: () => 0 })],
  ])('in %s', (_, call) => expectError(call, 'TOO_LARGE'));

  test("in a model's methods and its analysis", async () => {
    const model = await PCA.fit(makeAnisotropicData(200, 100), { missing: 'drop' });
    await expectError(model.transform(TALL), 'TOO_LARGE');
    await expectError(analysis.describeRows(model.truncate(2), TALL), 'TOO_LARGE');
    await expectError(analysis.distanceShares(model.truncate(2), TALL), 'TOO_LARGE');
    await expectError(analysis.impute(model, TALL), 'TOO_LARGE');
  });
});
