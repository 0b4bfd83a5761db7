import { eigh, PCA, SharedMatrix, svd } from 'scree';
import { expect, onTestFinished, test } from 'vitest';
import { computeCovariance, range } from '../support/algebra.js';
import { createSharedMatrix, SOLVERS, withSettings } from '../support/backends.js';
import { makeMatrixWithSpectrum } from '../support/data.js';
import { expectAccuracyContract, expectSameBits } from '../support/expect.js';

test('data above the 2 GiB address gives the same results', async () => {
  await withSettings({ worker: true });
  const exact = makeMatrixWithSpectrum(
    6000,
    200,
    range(200, (i) => 0.9 ** i),
  );
  const symmetric = computeCovariance(exact.matrix);
  async function computeResults(data, out) {
    const outputs = [(await svd(data)).u, (await eigh(symmetric)).vectors];
    for (const solver of SOLVERS) {
      const { model, scores } = await PCA.fitTransform(data, { solver, nComponents: 5 });
      expectAccuracyContract(model, exact);
      outputs.push(scores, await model.reconstructionError(data), await model.inverseTransform(scores));
      outputs.push((await model.transform(data, { out })).data.slice());
    }
    return outputs;
  }
  const lowAddressResults = await computeResults(exact.matrix);

  await withSettings({ worker: true });
  for (let half = 0; half < 2; half++) {
    const padding = await SharedMatrix.allocate(2 ** 20, 2 ** 7);
    onTestFinished(() => padding.dispose());
  }
  const [shared, out] = await Promise.all([exact.matrix, { rows: 6000, cols: 5 }].map(createSharedMatrix));
  expect(shared.data.byteOffset).toBeGreaterThan(2 ** 31);
  for (const data of [shared, exact.matrix]) {
    (await computeResults(data, out)).forEach((result, i) =>
      expectSameBits(result, lowAddressResults[i], `result ${i}`),
    );
  }
});
