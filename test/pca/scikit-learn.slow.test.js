// Compares PCA with scikit-learn on four data sets. test/fixtures/generate.py writes the expected values.
import { describe, expect, test } from 'vitest';
import breastCancer from '../../examples/data/breast-cancer.json';
import digits from '../../examples/data/digits.json';
import iris from '../../examples/data/iris.json';
import wine from '../../examples/data/wine.json';
import fixture from '../fixtures/pca.json';
import { maxAbs } from '../support/algebra.js';
import { SOLVER_CASES, useSettings } from '../support/backends.js';
import { expectClose, expectSingularValues, relativeTolerance } from '../support/expect.js';

const DATA_SETS = { iris, wine, digits, 'breast-cancer': breastCancer };

describe.each(SOLVER_CASES)('$name', ({ library: { PCA }, settings, solver }) => {
  useSettings(settings);

  describe.each(Object.entries(fixture.dataSets))('%s', (name, { cases, fractions }) => {
    const { rows } = DATA_SETS[name];

    test.each(Object.entries(cases))('the %s fit matches scikit-learn', async (_, expected) => {
      const { model, scores } = await PCA.fitTransform(rows, { ...expected.options, solver });
      expectClose(model.mean, expected.mean, relativeTolerance(1e-13));
      expectSingularValues(model.singularValues, expected.singularValues);
      for (const field of ['explainedVariance', 'explainedVarianceRatio', 'noiseVariance']) {
        expectClose(model[field], expected[field], relativeTolerance(2e-8), field);
      }
      // The contract bounds residuals, and the error of a vector is its residual divided by the spectral gap.
      const getTolerance = (values) => (model.solver === 'iterative' ? 1e-4 : 1e-7) * maxAbs(values.flat());
      expectClose(model.components, expected.components, getTolerance(expected.components), 'components');
      const count = expected.scores.length;
      expectClose(scores.toArray().slice(0, count), expected.scores, getTolerance(expected.scores), 'scores');
      expectClose(
        await model.transform(rows.slice(0, count)),
        expected.scores,
        getTolerance(expected.scores),
        'transform',
      );
      expectClose(
        await model.inverseTransform(expected.scores),
        expected.inverse,
        getTolerance(expected.inverse),
        'inverse',
      );
    });

    test('a variance fraction selects the same component count as scikit-learn', async () => {
      for (const { fraction, count } of fractions) {
        expect((await PCA.fit(rows, { nComponents: fraction, solver })).nComponents, `${fraction}`).toBe(
          count,
        );
      }
    });
  });
});
