import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { root } from '../../scripts/toolchain.js';
import {
  copySources,
  createTarball,
  createTemporaryDirectory,
  installPackages,
  runCommand,
} from './packaging.js';

const TIMEOUT_MS = 600_000;
const temporaryDirectory = createTemporaryDirectory();
afterAll(() => rmSync(temporaryDirectory, { recursive: true }));

/** Returns environment variables under which every Rust tool fails, and no toolchain is cached. */
function createEnvWithoutRust() {
  const stubDirectory = join(temporaryDirectory, 'no-rust');
  mkdirSync(stubDirectory, { recursive: true });
  for (const name of ['cargo', 'rustc', 'rustup', 'wasm-pack', 'micromamba']) {
    writeFileSync(join(stubDirectory, name), '#!/bin/sh\nexit 127\n', { mode: 0o755 });
  }
  return { PATH: stubDirectory + delimiter + process.env.PATH, XDG_CACHE_HOME: stubDirectory };
}

/** Commits a copy of the checkout to a new repository, and resolves to its npm specifier. */
async function createRepository() {
  const repositoryPath = join(temporaryDirectory, 'repository');
  await copySources('.', repositoryPath);
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false'];
  const git = ['git', ...settings.flatMap((setting) => ['-c', setting])];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']])
    await runCommand(repositoryPath, [...git, ...args]);
  return `git+${pathToFileURL(repositoryPath)}`;
}

describe.each([
  ['tarball', () => createTarball(temporaryDirectory)],
  ['repository', createRepository],
])('installed from a %s, without Rust', { timeout: TIMEOUT_MS }, (name, createSpecifier) => {
  const appDirectory = join(temporaryDirectory, `from-${name}`);

  beforeAll(async () => {
    cpSync(join(root, 'test/package/app'), appDirectory, { recursive: true });
    await installPackages(appDirectory, [await createSpecifier()], createEnvWithoutRust());
  }, TIMEOUT_MS);

  test('a five-line script fits a model in a worker, and the process exits', async () => {
    const stdout = await runCommand(appDirectory, [
      process.execPath,
      '--import',
      './count-workers.js',
      'fit.js',
    ]);
    const [variances, workerCount] = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    // The columns are orthogonal cosines, and n samples of a cosine of amplitude a have squares that sum to a²n/2.
    expect(variances).toEqual([expect.closeTo(2000 / 3999, 8), expect.closeTo(500 / 3999, 8)]);
    expect(workerCount).toBeGreaterThan(0);
  });

  test.each([
    ['nodenext', 'esnext', 'nodenext', ['typed.ts', 'using.ts']],
    ['bundler', 'esnext', 'esnext', ['typed.ts', 'using.ts']],
    ['bundler', 'es2022', 'esnext', ['typed.ts']],
  ])(
    'its declarations type-check under strict TypeScript with %s resolution, for %s',
    async (moduleResolution, target, module, files) => {
      const compilerOptions = {
        module,
        moduleResolution,
        target,
        types: [],
        noEmit: true,
        strict: true,
        exactOptionalPropertyTypes: true,
        skipLibCheck: false,
      };
      writeFileSync(join(appDirectory, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }));
      expect(
        await runCommand(appDirectory, [
          process.execPath,
          join(root, 'node_modules/@typescript/native/bin/tsc'),
        ]),
      ).toBe('');
    },
  );
});
