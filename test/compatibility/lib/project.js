// Creates a project outside the checkout, with this directory's apps and bundlers and the package's tarball installed.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  copySources,
  createTarball,
  createTemporaryDirectory,
  installPackages,
} from '../../package/packaging.js';

const temporaryDirectory = createTemporaryDirectory();
process.on('exit', () => rmSync(temporaryDirectory, { recursive: true, force: true, maxRetries: 5 }));

export const tarballPath = await createTarball(temporaryDirectory);

/** Copies an npm project of the checkout, installs its dependencies and the tarball, and resolves to the copy's path. */
export async function installCopy(sourceDirectory, env) {
  const targetDirectory = join(temporaryDirectory, sourceDirectory);
  await copySources(sourceDirectory, targetDirectory);
  await installPackages(targetDirectory, [`scree@file:${tarballPath}`], env);
  return targetDirectory;
}

export const projectDirectory = await installCopy('test/compatibility');
export const getAppPath = (name) => join(projectDirectory, 'apps', name);
export const getToolPath = (name) => join(projectDirectory, 'node_modules/.bin', name);
