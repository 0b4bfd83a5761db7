import { PCA } from 'scree';
import { describe, test } from 'vitest';
import r from '../fixtures/r.json';
import { mapElements } from '../support/algebra.js';
import { BACKENDS, useSettings } from '../support/backends.js';
import { makeNoiseMatrix } from '../support/data.js';
import { expectClose, relativeTolerance } from '../support/expect.js';

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);
  const fitArrests = (options) => PCA.fit(r.rows, { scale: true, ...options });

  test("the robust scale of USArrests matches R's mad", async () => {
    const model = await fitArrests({ scale: 'robust' });
    expectClose(model.scale, r.robust.mad);
    expectClose(model.explainedVariance.map(Math.sqrt), r.robust.sdev);
  });
});

describe.each(BACKENDS)('on $name', ({ library: { PCA }, settings }) => {
  useSettings(settings);

  test("scale: 'robust' ignores outliers, and handles a median absolute deviation of 0", async () => {
    const rows = [
      [1, 5, 2],
      [2, 5, 2],
      [3, 5, 2],
      [4, 5, 2],
      [1e9, 10, 2],
    ];
    expectClose((await PCA.fit(rows, { scale: 'robust' })).scale, [1.4826, Math.sqrt(5), 1]);
  });
});

test.each([
  ['in random order', (x) => x],
  ['with many ties', (x) => Math.round(x)],
  ['in ascending order', (_, i) => i ** 2],
  ['in a periodic pattern that biases a strided sample', (x, i) => (i % 10 === 0 ? 50 + x : x)],
])('the robust scale of long columns %s equals the result of sorting', async (_, mapValue) => {
  const computeMedian = (values) => {
    const sorted = values.toSorted((a, b) => a - b);
    return (sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2;
  };
  for (const rows of [10_240, 10_241]) {
    const data = mapElements(makeNoiseMatrix(rows, 1), mapValue);
    const center = computeMedian(data.data);
    const expected = 1.4826 * computeMedian(data.data.map((x) => Math.abs(x - center)));
    expectClose((await PCA.fit(data, { scale: 'robust' })).scale, expected, relativeTolerance(1e-14));
  }
});
