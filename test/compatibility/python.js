// Runs the manual's Python examples. `PYTHON` names an interpreter that has the packages of bench/requirements.txt.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { PCA } from '../../dist/index.js';
import { createTemporaryDirectory, runCommand } from '../package/packaging.js';
import { toRows } from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';

const ROWS = toRows(makeAnisotropicData(200, 12));
const directory = createTemporaryDirectory();
after(() => rmSync(directory, { recursive: true }));

/** Runs the Python block of `page` between `setup` and a print of `expression`, and returns the printed array. */
async function runExample(page, setup, expression) {
  const markdown = readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8');
  const [, example] = markdown.match(/^```python\n(.*?)^```/ms);
  const script = [
    'import json, numpy',
    `x = numpy.array(${JSON.stringify(ROWS)})`,
    setup,
    example,
    `print(json.dumps(${expression}.tolist()))`,
  ];
  writeFileSync(join(directory, 'example.py'), script.join('\n'));
  return JSON.parse(await runCommand(directory, [process.env.PYTHON ?? 'python3', 'example.py']));
}

function assertClose(actual, expected, tolerance) {
  assert.deepEqual([actual.length, actual[0].length], [expected.length, expected[0].length]);
  const expectedValues = expected.flat();
  const maxError = Math.max(...actual.flat().map((value, i) => Math.abs(value - expectedValues[i])));
  assert.ok(maxError <= tolerance, `The largest error is ${maxError}.`);
}

for (const [dtype, tolerance] of [
  ['float64', 1e-12],
  ['float32', 1e-5],
]) {
  for (const whiten of [false, true]) {
    test(`safetensors reads a ${dtype} model with whiten: ${whiten}, and NumPy reproduces its scores`, async () => {
      const { model, scores } = await PCA.fitTransform(ROWS, { nComponents: 5, scale: true, whiten });
      writeFileSync(join(directory, 'pca.safetensors'), model.toBytes({ dtype }));
      assertClose(await runExample('saving.md', '', 'scores'), scores.toArray(), tolerance);
    });
  }

  test(`a ${dtype} StandardScaler and whitened PCA from scikit-learn give the same scores`, async () => {
    const expected = await runExample(
      'migrating.md',
      `x = x.astype('${dtype}')`,
      'pca.transform(scaler.transform(x))',
    );
    const model = PCA.fromComponents(JSON.parse(readFileSync(join(directory, 'pca.json'), 'utf8')));
    assertClose((await model.transform(ROWS)).toArray(), expected, 10 * tolerance);
  });
}
