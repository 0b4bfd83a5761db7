import { PCA, transposeMatrix } from 'scree';
import { expect, test } from 'vitest';
import { makeAnisotropicData, makeOrthonormalRows } from '../support/data.js';
import { expectClose, expectError } from '../support/expect.js';

const components = [
  [-0.6, -0.8, 0],
  [0, 0, 1],
];

test('components alone project and reconstruct, keep their signs, and claim no variances', async () => {
  const model = PCA.fromComponents({ components });
  expectClose(await model.transform([[3, 4, 2]]), [-5, 2]);
  expectClose(await model.inverseTransform([[-5, 2]]), [3, 4, 2]);
  expect(model).toMatchObject({
    nComponents: 2,
    nFeatures: 3,
    nSamples: undefined,
    totalVariance: undefined,
  });
  expect([...model.explainedVariance, ...model.explainedVarianceRatio]).toEqual([]);
});

test('ratios need the total variance, unless every component is given', () => {
  const partial = PCA.fromComponents({ components, explainedVariance: [9, 4], nSamples: 5 });
  expectClose(partial.explainedVariance, [9, 4]);
  expectClose(partial.singularValues, [6, 4]);
  expect([...partial.explainedVarianceRatio]).toEqual([]);
  const withTotal = PCA.fromComponents({ components, explainedVariance: [9, 4], totalVariance: 16 });
  expectClose(withTotal.explainedVarianceRatio, [9 / 16, 4 / 16]);
  expectClose(withTotal.noiseVariance, 3);
  const complete = PCA.fromComponents({
    components: [
      [1, 0],
      [0, 1],
    ],
    explainedVariance: [3, 1],
  });
  expectClose(complete.explainedVarianceRatio, [0.75, 0.25]);
});

test.each([
  {},
  { explainedVariance: [9, 4], whiten: true },
  { explainedVariance: [9, 4], totalVariance: 16 },
])('a model with %j is saved and truncated', async (fields) => {
  const model = PCA.fromComponents({ components, featureNames: ['a', 'b', 'c'], ...fields });
  for (const restored of [PCA.fromJSON(JSON.stringify(model)), PCA.fromBytes(model.toBytes())]) {
    expect({ ...restored }).toEqual({ ...model });
    const first = PCA.fromJSON(JSON.stringify(restored.truncate(1)));
    expectClose(await first.transform([{ a: 3, b: 4, c: 2 }]), [fields.whiten ? -5 / 3 : -5]);
  }
});

test("a fitted model's fields give its scores", async () => {
  const data = makeAnisotropicData(50, 8);
  const { model, scores } = await PCA.fitTransform(data, { nComponents: 3, scale: true, whiten: true });
  const { mean, scale, explainedVariance, totalVariance, nSamples } = model;
  const imported = PCA.fromComponents({
    components: model.components,
    mean,
    scale,
    explainedVariance,
    totalVariance,
    nSamples,
    whiten: true,
  });
  expectClose(await imported.transform(data), scores, 1e-10);
  expectClose(imported.noiseVariance, model.noiseVariance, 1e-10);
});

test('float32 components are accepted and copied', () => {
  const data = Float32Array.from(makeOrthonormalRows(200, 300, 1).data);
  const model = PCA.fromComponents({ components: { data, shape: [200, 300] } });
  const firstRow = data.slice(0, 300);
  data.fill(0);
  expectClose(model.transformRow(firstRow).subarray(0, 2), [1, 0], 1e-6);
});

test.each([
  [{ components: undefined }, 'INVALID_OPTION', /components must be a matrix/],
  [{ components: transposeMatrix(components) }, 'SHAPE_MISMATCH', /3 × 2.*transposeMatrix/],
  [{ components: [[1, 1, 0]] }, 'INVALID_INPUT', /orthonormal.*1\.414/],
  [
    {
      components: [
        [1, 0, 0],
        [0.6, 0.8, 0],
      ],
    },
    'INVALID_INPUT',
    /orthonormal/,
  ],
  [{ components: [[NaN, 0, 0]] }, 'NOT_FINITE', /Row 0, column 0/],
  [{ mean: [1, 2] }, 'INVALID_OPTION', /mean has 2 entries/],
  [{ scale: [1, 0, 1] }, 'INVALID_OPTION', /scale must be/],
  [{ featureNames: ['a'] }, 'INVALID_OPTION', /featureNames has 1/],
  [{ explainedVariance: [1] }, 'INVALID_OPTION', /2 components/],
  [{ explainedVariance: [1, 2] }, 'INVALID_OPTION', /descending/],
  [{ explainedVariance: [2, 1], totalVariance: 1 }, 'INVALID_OPTION', /less than the sum/],
  [{ whiten: true }, 'INVALID_OPTION', /whiten needs explainedVariance/],
  [{ singularValues: [2, 1] }, 'INVALID_OPTION', /no option "singularValues"/],
])('invalid fields %# are rejected', (fields, code, message) =>
  expectError(() => PCA.fromComponents({ components, ...fields }), code, message),
);

test('featureNames are copied', () => {
  const featureNames = ['a', 'b'];
  const model = PCA.fromComponents({ components: [[1, 0]], featureNames });
  featureNames.reverse();
  expect(Array.from(model.transformRow({ a: 2, b: 3 }))).toEqual([2]);
});
