// A hash of everything that the committed binaries are built from.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './toolchain.js';

export function computeSourceHash() {
  const sources = ['crate/src', 'crate/patches']
    .flatMap((directory) =>
      readdirSync(join(root, directory), { recursive: true }).map((name) => `${directory}/${name}`),
    )
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => /\.(rs|toml)$/.test(path) && !/\/(tests|testing)\.rs$/.test(path));
  const hash = createHash('sha256');
  for (const path of [
    ...sources.sort(),
    'crate/Cargo.toml',
    'crate/Cargo.lock',
    'crate/rust-toolchain.toml',
    'scripts/toolchain.js',
    'scripts/build-wasm.js',
    'scripts/generate-abi.js',
  ]) {
    hash.update(`${path}\0${readFileSync(join(root, path), 'utf8')}\0`);
  }
  return hash.digest('hex');
}
