// Packs and installs the package outside the checkout, as a user receives it.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, realpathSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../../scripts/toolchain.js';

/** `npm run` and the test runners set these variables, which would point a child process back at the checkout. */
const EXCLUDED_VARIABLES =
  /^(npm_(package|lifecycle)_|npm_config_(local_)?prefix$|NODE_ENV$|NODE_PATH$|NODE_TEST_)/;
export const userEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !EXCLUDED_VARIABLES.test(name)),
);

/** Resolves to the command's stdout. The timeout turns a hang into a failure. */
export async function runCommand(cwd, [program, ...args], env = {}) {
  try {
    const options = { cwd, env: { ...userEnv, ...env }, timeout: 300_000 };
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    error.message += `\n${error.stdout}`;
    throw error;
  }
}

export function createTemporaryDirectory() {
  return realpathSync(mkdtempSync(join(tmpdir(), 'scree-')));
}

/** Copies the files that git does not ignore from `relativeDirectory` of the checkout to `targetDirectory`. */
export async function copySources(relativeDirectory, targetDirectory) {
  const sourceDirectory = join(root, relativeDirectory);
  const fileList = await runCommand(
    sourceDirectory,
    'git ls-files -z --cached --others --exclude-standard'.split(' '),
  );
  for (const path of fileList.split('\0')) {
    const sourcePath = join(sourceDirectory, path);
    if (path && existsSync(sourcePath)) cpSync(sourcePath, join(targetDirectory, path));
  }
}

/** Resolves to the tarball's path. It packs a copy of the checkout, because packing rebuilds dist/ while other tests read it. */
export async function createTarball(outputDirectory) {
  const sourceDirectory = join(outputDirectory, 'sources');
  await copySources('.', sourceDirectory);
  symlinkSync(join(root, 'node_modules'), join(sourceDirectory, 'node_modules'), 'junction');
  const stdout = await runCommand(sourceDirectory, [
    'npm',
    'pack',
    '--silent',
    '--pack-destination',
    outputDirectory,
  ]);
  return join(outputDirectory, stdout.trim().split('\n').at(-1));
}

export function installPackages(projectDirectory, specifiers, env) {
  return runCommand(
    projectDirectory,
    ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...specifiers],
    env,
  );
}
