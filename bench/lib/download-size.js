import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { ROOT_DIRECTORY } from './paths.js';

const BINARY_CHUNK_PATTERN = /simd|relaxed/;

/** Returns the gzipped size of each file that a browser loads for a fit, in descending order. */
export async function measureDownloadSizes() {
  const { metafile } = await build({
    absWorkingDir: ROOT_DIRECTORY,
    entryPoints: ['dist/index.js'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    metafile: true,
    write: false,
    logLevel: 'error',
  });
  const sizes = Object.keys(metafile.inputs)
    .map((file) => ({ file, bytes: gzipSync(readFileSync(join(ROOT_DIRECTORY, file))).length }))
    .sort((a, b) => b.bytes - a.bytes);
  // A browser loads only one of the two binaries, so only the larger is counted.
  const largerBinary = sizes.find(({ file }) => BINARY_CHUNK_PATTERN.test(file));
  return sizes.filter((size) => size === largerBinary || !BINARY_CHUNK_PATTERN.test(size.file));
}
