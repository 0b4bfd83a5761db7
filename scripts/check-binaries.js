// Fails if the committed binaries were not built from the current sources.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { computeSourceHash } from './source-hash.js';
import { root } from './toolchain.js';

if (
  readFileSync(join(root, 'ts/backends/wasm/generated/sources.sha256'), 'utf8').trim() !== computeSourceHash()
) {
  console.error('The committed binaries are stale. Run `npm run build:wasm`, and commit what it writes.');
  process.exitCode = 1;
}
