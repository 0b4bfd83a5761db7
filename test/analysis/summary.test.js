import { summary } from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import r from '../fixtures/r.json';
import { range, sum } from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);
  const fitArrests = (options) => PCA.fit(r.rows, { scale: true, ...options });

  test('the summary reports the preprocessing, the component count and the explained variance', async () => {
    const text = String(
      summary(await fitArrests({ nComponents: 0.8, columns: ['Murder', 'Assault', 'UrbanPop', 'Rape'] })),
    );
    const unexplainedRatio = sum(r.prcomp.sdev.slice(2).map((deviation) => deviation ** 2)) / 4;
    for (const line of [
      /Data +50 rows of 4 columns\n/,
      /Centring +each column's mean subtracted/,
      /Scaling +each column divided by its standard deviation/,
      /Divisor +n − 1/,
      /Components +2: the fewest that explain over 80%/,
      `${(100 * unexplainedRatio).toFixed(1)}% of the variance; ${Math.sqrt((unexplainedRatio * 49) / 50).toFixed(4)} for each entry`,
      /PC1 +2\.48 +62\.0% +62\.0% +Assault \+0\.58, Rape \+0\.54, Murder \+0\.54/,
    ])
      expect(text).toMatch(line);
    const weightedModel = await PCA.fit(r.rows, {
      center: false,
      nComponents: 'kaiser',
      weights: range(50, () => 2),
    });
    expect(String(summary(PCA.fromJSON(JSON.stringify(weightedModel))))).toMatch(
      /100 rows.*weight\nCentring +none\nScaling +none[^]*Kaiser/,
    );
  });
});
