const { expect, test } = require('@jest/globals');
const { configure, PCA, shutdown } = require('scree');

test('require, with no transform', async () => {
  configure({ worker: true });
  const model = await PCA.fit([[1], [3]]);
  expect(model.mean).toStrictEqual(Float64Array.of(2));
  await shutdown();
});
