// Runs the examples of the README and the manual against the installed tarball, outside the checkout.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { expectExamplePasses, extractCodeBlocks, PAGES } from './manual.js';
import { createTarball, createTemporaryDirectory, installPackages } from './packaging.js';

/** The optional peer dependency, and the other packages that the examples import. */
const OTHER_PACKAGES = ['@observablehq/plot', 'apache-arrow', 'ml-pca'];

const temporaryDirectory = createTemporaryDirectory();
const appDirectory = join(temporaryDirectory, 'app');

beforeAll(async () => {
  mkdirSync(appDirectory);
  writeFileSync(join(appDirectory, 'package.json'), JSON.stringify({ private: true }));
  const specifiers = OTHER_PACKAGES.map((name) => `${name}@${manifest.devDependencies[name]}`);
  await installPackages(appDirectory, [await createTarball(temporaryDirectory), ...specifiers]);
}, 600_000);
afterAll(() => rmSync(temporaryDirectory, { recursive: true }));

const resolveInstalled = (specifier) => createRequire(join(appDirectory, 'package.json')).resolve(specifier);
const readInstalled = (specifier) => readFileSync(resolveInstalled(specifier), 'utf8');

for (const page of PAGES) {
  for (const { code, lineNumber } of extractCodeBlocks(page, 'js')) {
    test(`the example at ${page}:${lineNumber} gives the stated values`, () =>
      expectExamplePasses(code, appDirectory));
  }
}

test.each([
  ['iris', /Fisher.*CC BY 4\.0/],
  ['penguins', /Gorman.*CC0/],
  ['wine', /Forina.*CC BY 4\.0/],
])('the data set %s names its authors and license', (name, creditPattern) => {
  expect(JSON.parse(readInstalled(`scree/datasets/${name}.json`)).source).toMatch(creditPattern);
});

test('analysis-worker.js is the same script as worker.js', () => {
  expect(readInstalled('scree/analysis-worker.js')).toBe(readInstalled('scree/worker.js'));
});
