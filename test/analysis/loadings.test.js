// Compares loadings and contributions with R's prcomp and FactoMineR.
import { describeRows, describeVariables, loadings } from 'scree/analysis';
import { describe, test } from 'vitest';
import r from '../fixtures/r.json';
import { computeCovariance, createMatrix, getElement, mapElements, range } from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { makeAnisotropicData } from '../support/data.js';
import { expectClose } from '../support/expect.js';

/** Flips each column of `table` in which `referenceLoadings` and `actualLoadings` have opposite signs. */
function alignSigns(table, referenceLoadings, actualLoadings) {
  return table.map((values) =>
    values.map((x, a) => x * Math.sign(referenceLoadings[0][a] * actualLoadings.get(0, a))),
  );
}

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);
  const fitArrests = (options) => PCA.fit(r.rows, { scale: true, ...options });

  test('the deviations, loadings and scores of USArrests match prcomp', async () => {
    const model = await fitArrests();
    const { sdev, rotation, x } = r.prcomp;
    const { unit, scaled } = await loadings(model);
    expectClose(model.explainedVariance.map(Math.sqrt), sdev);
    expectClose(unit, alignSigns(rotation, rotation, unit));
    expectClose(
      scaled,
      alignSigns(rotation, rotation, unit).map((values) => values.map((v, a) => v * sdev[a])),
    );
    expectClose(await model.transform(r.rows), alignSigns(x, rotation, unit));
  });

  test.each([2, 4])('the tables of USArrests match FactoMineR with %i components', async (nComponents) => {
    const model = await fitArrests({ nComponents, whiten: true });
    const takeLeadingColumns = (table, factor = 1) =>
      table.map((values) => values.slice(0, nComponents).map((x) => x * factor));
    const { correlations, contributions, cos2 } = await describeVariables(model);
    expectClose(correlations, alignSigns(takeLeadingColumns(r.variables.cor), r.variables.cor, correlations));
    expectClose(contributions, takeLeadingColumns(r.variables.contrib, 0.01));
    expectClose(cos2, takeLeadingColumns(r.variables.cos2));

    // FactoMineR scales with the divisor n.
    const divisorRatio = Math.sqrt(49 / 50);
    const rows = await describeRows(model, r.rows);
    expectClose(
      rows.coordinates,
      alignSigns(takeLeadingColumns(r.individuals.coord, divisorRatio), r.variables.cor, correlations),
    );
    expectClose(rows.contributions, takeLeadingColumns(r.individuals.contrib, 0.01));
    expectClose(rows.cos2, takeLeadingColumns(r.individuals.cos2));
    expectClose(
      rows.distances,
      r.individuals.dist.map(([distance]) => distance * divisorRatio),
    );
  });

  test('correlations equal those between features and scores without scaling, and are 0 for a constant', async () => {
    const data = mapElements(makeAnisotropicData(30, 4), (x, _, j) => (j === 2 ? 0.1 : x));
    const { model, scores } = await PCA.fitTransform(data, { nComponents: 2 });
    const jointCovariance = computeCovariance(
      createMatrix(30, 6, (i, j) => (j < 4 ? getElement(data, i, j) : scores.get(i, j - 4))),
    );
    const getCovariance = (i, j) => getElement(jointCovariance, i, j);
    const expected = range(4, (j) =>
      [4, 5].map((a) =>
        j === 2 ? 0 : getCovariance(j, a) / Math.sqrt(getCovariance(j, j) * getCovariance(a, a)),
      ),
    );
    expectClose((await describeVariables(model)).correlations, expected);
  });
});
