// Compares Kernel PCA with scikit-learn. test/fixtures/generate.py writes the expected values.
import { describe, test } from 'vitest';
import fixtures from '../fixtures/kernel-pca.json';
import { fromRows, mapElements, maxAbs } from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { expectClose, relativeTolerance } from '../support/expect.js';

const trainRows = fromRows(fixtures.train);
const newRows = fromRows(fixtures.test);

describe.each(BACKENDS)('KernelPCA on $name', ({ library: { KernelPCA }, settings }) => {
  useSettings(settings);

  describe.each(['auto', 'eigen', 'iterative'])('with the solver %s', (solver) => {
    test.each(fixtures.cases)('matches scikit-learn: $name', async ({ options, ...expected }) => {
      const { model, scores } = await KernelPCA.fitTransform(trainRows, { ...options, solver });
      expectClose(model.eigenvalues, expected.eigenvalues, relativeTolerance(1e-9));
      expectClose(
        model.explainedVariance,
        expected.eigenvalues.map((value) => value / 59),
        relativeTolerance(1e-9),
      );
      const tolerance = 1e-9 * maxAbs(scores.data);
      expectClose(scores, expected.scores, tolerance);
      expectClose(await model.transform(trainRows), expected.scores, tolerance);
      expectClose(await model.transform(newRows), expected.testScores, tolerance);
    });
  });

  test.each(fixtures.preimage)(
    'matches the pre-image of scikit-learn, and preserves the mean: $name',
    async ({ options, scores, inverse }) => {
      const centeredTrain = fromRows(fixtures.centeredTrain);
      expectClose(
        await (await KernelPCA.fit(centeredTrain, options)).inverseTransform(scores),
        inverse,
        1e-8,
      );
      if (options.kernel === 'poly') return;
      const model = await KernelPCA.fit(
        mapElements(centeredTrain, (value) => value + 100),
        options,
      );
      expectClose(
        await model.inverseTransform(scores),
        inverse.flat().map((value) => value + 100),
        1e-8,
      );
    },
  );
});
