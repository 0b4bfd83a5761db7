const assert = require('node:assert/strict');
const scree = require('scree');

Promise.all([import('scree'), import('../smoke-test.js')]).then(async ([imported, { runSmokeTest }]) => {
  // A second module instance would have its own thread pool and its own ScreeError class.
  assert.equal(imported.PCA, scree.PCA);
  console.log(JSON.stringify(await runSmokeTest(scree)));
});
