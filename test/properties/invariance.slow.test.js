import * as fc from 'fast-check';
import { PCA } from 'scree';
import * as reference from 'scree/reference';
import { expect, test } from 'vitest';
import {
  centerColumns,
  dot,
  gatherRows,
  mapElements,
  maxAbs,
  multiplyTransposed,
  range,
  sum,
} from '../support/algebra.js';
import { SOLVERS } from '../support/backends.js';
import { makeMatrixWithSpectrum, makeOrthonormalRows } from '../support/data.js';
import { expectAccuracyContract, expectClose, expectSingularValues } from '../support/expect.js';

// Small integers make ties, zero columns and rank deficiency frequent.
const element = fc.oneof(
  fc.integer({ min: -2, max: 2 }),
  fc.integer({ min: -1e6, max: 1e6 }).map((value) => value / 1024),
);
const matrices = fc
  .tuple(fc.integer({ min: 2, max: 30 }), fc.integer({ min: 1, max: 30 }), fc.boolean())
  .chain(([rows, cols, isBinary]) => {
    const elements = fc.array(isBinary ? fc.nat(1) : element, {
      minLength: rows * cols,
      maxLength: rows * cols,
    });
    return elements.map((data) => ({ rows, cols, data: Float64Array.from(data) }));
  });
const fits = fc.tuple(matrices, fc.constantFrom(...SOLVERS), fc.nat(29)).map(([data, solver, count]) => ({
  data,
  options: { solver, nComponents: 1 + (count % Math.min(data.rows, data.cols)) },
}));

const testProperty = (name, checkCase) =>
  test(name, () => fc.assert(fc.property(fits, checkCase), { seed: 1, numRuns: 150 }));

testProperty(
  'every solver meets the accuracy contract against the reference SVD',
  async ({ data, options }) => {
    const { singularValues, vt } = await reference.svd(centerColumns(data));
    expectAccuracyContract(await PCA.fit(data, options), { singularValues, axes: vt });
  },
);

testProperty(
  'explained variance and reconstruction error sum to the total variance',
  async ({ data, options }) => {
    const model = await PCA.fit(data, options);
    const deviations = centerColumns(data).data;
    const total = dot(deviations, deviations);
    expectClose(
      dot(model.singularValues, model.singularValues) + sum(await model.reconstructionError(data)),
      total,
      1e-7 * total,
    );
    expect(model.cumulativeVarianceRatio.at(-1)).toBeLessThanOrEqual(1);
  },
);

testProperty(
  'with all components, inverseTransform reconstructs the data',
  async ({ data, options: { solver } }) => {
    const { model, scores } = await PCA.fitTransform(data, { solver, scale: true });
    expectClose(await model.inverseTransform(scores), data, 1e-9 * maxAbs(data.data));
  },
);

const TRANSFORMATIONS = [
  ['shifting', (data) => mapElements(data, (value, _, j) => value + 4096 * j), 1],
  ['scaling', (data) => mapElements(data, (value) => -3 * value), 3],
  [
    'rotating',
    (data) => multiplyTransposed(centerColumns(data), makeOrthonormalRows(data.cols, data.cols, 1)),
    1,
  ],
  [
    'repeating each row',
    (data) =>
      gatherRows(
        data,
        range(2 * data.rows, (i) => i >> 1),
      ),
    Math.SQRT2,
  ],
];
for (const [name, transformData, factor] of TRANSFORMATIONS) {
  testProperty(`${name} multiplies the singular values by ${factor}`, async ({ data, options }) => {
    const [before, after] = await Promise.all(
      [data, transformData(data)].map((input) => PCA.fit(input, options)),
    );
    expectSingularValues(
      after.singularValues,
      before.singularValues.map((value) => value * factor),
    );
  });
}

test('a few components of a steep spectrum meet the contract, on tall and on wide data', async () => {
  const cases = fc.record({
    minDimension: fc.integer({ min: 90, max: 260 }),
    maxDimension: fc.integer({ min: 300, max: 1200 }),
    isWide: fc.boolean(),
    nComponents: fc.integer({ min: 1, max: 9 }),
    decay: fc.integer({ min: 1, max: 30 }).map((tenths) => tenths / 10),
  });
  const checkCase = async ({ minDimension, maxDimension, isWide, nComponents, decay }) => {
    const values = range(minDimension - 1, (i) => (i + 1) ** -decay);
    const expected = isWide
      ? makeMatrixWithSpectrum(minDimension, maxDimension, values)
      : makeMatrixWithSpectrum(maxDimension, minDimension, values);
    const { model, scores } = await PCA.fitTransform(expected.matrix, { nComponents });
    expectAccuracyContract(model, expected);
    expectClose(scores, await model.transform(expected.matrix), 1e-10);
  };
  await fc.assert(fc.property(cases, checkCase), { seed: 1, numRuns: 20 });
});
