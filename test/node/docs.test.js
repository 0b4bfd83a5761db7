// Runs the examples of the README and the manual against dist/, and checks their links.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { root } from '../../scripts/toolchain.js';
import { expectExamplePasses, extractCodeBlocks, PAGES, readProse } from '../package/manual.js';
import { runCommand } from '../package/packaging.js';

function listAnchors(page) {
  return Array.from(readProse(page).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

describe.each(PAGES)('%s', (page) => {
  for (const { code, lineNumber } of extractCodeBlocks(page, 'js')) {
    // In the package's own directory, Node resolves `scree` through the exports of package.json.
    test(`the example at line ${lineNumber} gives the stated values`, () => expectExamplePasses(code, root));
  }

  for (const { code, lineNumber } of extractCodeBlocks(page, 'js no-run')) {
    test(`the example at line ${lineNumber} is part of an app of the compatibility tests`, () => {
      const appSource = readFileSync(join(root, 'test/compatibility/apps/web/strict-csp.js'), 'utf8');
      expect(appSource.split('\n')).toEqual(expect.arrayContaining(code.split('\n')));
    });
  }

  test('relative links resolve', () => {
    const links = Array.from(readProse(page).matchAll(/\]\((?!\w+:)([^)]+)\)/g), ([, link]) => link);
    const brokenLinks = links.filter((link) => {
      const [path, anchor] = link.split('#');
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(root, target)) || (anchor && !listAnchors(target).includes(anchor));
    });
    expect(brokenLinks).toEqual([]);
  });
});

test("in the denoising example, Kernel PCA's error is below PCA's, which is below the noise", async () => {
  const stdout = await runCommand(root, [process.execPath, 'examples/denoise.js']);
  const matches = stdout.matchAll(/^(.+): mean squared error ([\d.]+)/gm);
  const errors = Object.fromEntries(Array.from(matches, ([, name, error]) => [name, Number(error)]));
  expect(errors['Kernel PCA']).toBeLessThan(errors.PCA);
  expect(errors.PCA).toBeLessThan(errors.Noisy);
});
