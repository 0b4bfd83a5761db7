// Bundles ts/ into dist/. Rust is not needed, because the binaries are committed.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root } from './toolchain.js';

const SOURCE_MAP_COMMENT = /^\/\/# sourceMappingURL=.*\n/m;

/** @type {import('esbuild').BuildOptions} */
const commonOptions = {
  absWorkingDir: root,
  bundle: true,
  target: 'es2022',
  outdir: 'dist',
  logLevel: 'warning',
  sourcemap: true,
  // Node prints the whole source line of an uncaught error.
  lineLimit: 160,
};

/** @type {Map<string, string>} The contents of each embedded file, keyed by placeholder. */
const embeddedTexts = new Map();

/**
 * Loads a file as a short placeholder, to be replaced after bundling. `lineLimit` would break the text itself into
 * lines, which compress worse. The placeholder is a hash, so that the hash in the chunk's name still depends on the text.
 *
 * @param {string} text
 * @returns {import('esbuild').OnLoadResult}
 */
function embedText(text) {
  const placeholder = hash('sha256', text);
  embeddedTexts.set(placeholder, text);
  return { contents: placeholder, loader: 'text' };
}

/** @type {import('esbuild').Plugin} */
const embeddingPlugin = {
  name: 'embedding',
  setup(pluginBuild) {
    pluginBuild.onResolve({ filter: /^embedded:/ }, ({ path }) => ({
      path: join(root, `${path.replace('embedded:', 'dist/')}.js`),
    }));
    pluginBuild.onLoad({ filter: /dist.worker\.js$/ }, ({ path }) =>
      embedText(readFileSync(path, 'utf8').replace(SOURCE_MAP_COMMENT, '')),
    );
    // Hexadecimal keeps bytes aligned, so it compresses 20% smaller than base64.
    pluginBuild.onLoad({ filter: /\.wasm$/ }, ({ path }) => embedText(readFileSync(path, 'hex')));
  },
};

/**
 * wasm-bindgen's glue reads `document.currentScript.src`, which scree never uses and which throws in a partial DOM.
 *
 * @type {import('esbuild').Plugin}
 */
const hideDocumentPlugin = {
  name: 'hide-document',
  setup(pluginBuild) {
    pluginBuild.onLoad({ filter: /generated.glue\.js$/ }, ({ path }) => ({
      contents: `const document = undefined; ${readFileSync(path, 'utf8')}`,
    }));
  },
};

/**
 * Writes the bundle, and replaces each placeholder with its embedded text.
 *
 * @param {import('esbuild').OutputFile[]} files
 */
function writeChunks(files) {
  mkdirSync(join(root, 'dist/chunks'));
  for (const { path, text } of files.filter((file) => file.path.endsWith('.js'))) {
    const sourceMap = files.find((file) => file.path === `${path}.map`);
    // The lazily loaded chunks hold embedded text or other packages, whose source maps would add megabytes.
    const keepsSourceMap = sourceMap && !/chunks.(?!chunk-)[\w-]+\.js$/.test(path);
    if (keepsSourceMap) writeFileSync(sourceMap.path, sourceMap.text);
    const code = keepsSourceMap ? text : text.replace(SOURCE_MAP_COMMENT, '');
    writeFileSync(
      path,
      code.replace(/"([\da-f]{64})"/, (literal, key) => JSON.stringify(embeddedTexts.get(key)) ?? literal),
    );
  }
}

rmSync(join(root, 'dist'), { recursive: true, force: true });
await build({
  ...commonOptions,
  entryPoints: { worker: 'ts/backends/runtime/worker.ts' },
  format: 'iife',
  minify: true,
});
// The worker script is served under either name. The copy refers to the same source map.
cpSync(join(root, 'dist/worker.js'), join(root, 'dist/analysis-worker.js'));
const { outputFiles } = await build({
  ...commonOptions,
  entryPoints: ['ts/index.ts', 'ts/reference.ts', 'ts/analysis.ts', 'ts/plot.ts', 'ts/model.ts'],
  external: ['@observablehq/plot'],
  alias: {
    // linkedom would use this package if it were installed.
    canvas: './node_modules/linkedom/commonjs/canvas-shim.cjs',
    debug: './scripts/debug-stub.cjs',
    '@stdlib/assert-has-generator-support': './scripts/generator-support-stub.cjs',
  },
  format: 'esm',
  splitting: true,
  // Identifiers are not minified, so that stack traces stay readable.
  minifyWhitespace: true,
  minifySyntax: true,
  chunkNames: 'chunks/[name]-[hash]',
  plugins: [embeddingPlugin, hideDocumentPlugin],
  write: false,
});
writeChunks(outputFiles);
if (!process.argv.includes('--no-types')) {
  execFileSync(process.execPath, [join(root, 'node_modules/@typescript/native/bin/tsc')], {
    cwd: root,
    stdio: 'inherit',
  });
  // tsc does not copy declaration files, and its output refers to this one.
  cpSync(
    join(root, 'ts/backends/wasm/generated/glue.d.ts'),
    join(root, 'dist/types/backends/wasm/generated/glue.d.ts'),
  );
}
