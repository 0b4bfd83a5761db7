import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { expect, test } from 'vitest';

test('a bundle of scree/model is under 10 kB gzipped, and has no WebAssembly or worker', async () => {
  const { outputFiles } = await build({
    stdin: { contents: "export * from 'scree/model';", resolveDir: import.meta.dirname },
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    logLevel: 'error',
  });
  const [{ contents, text }] = outputFiles;
  expect(text).toContain('loadModel');
  expect(text).not.toMatch(/WebAssembly\.|new Worker/);
  expect(gzipSync(contents).length).toBeLessThan(10_000);
});
