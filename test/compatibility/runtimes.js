import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { runCommand } from '../package/packaging.js';
import { assertFitted } from './lib/assertions.js';
import { getAppPath, getToolPath, projectDirectory } from './lib/project.js';

const { OLD_NODE, DENO = 'deno', BUN = 'bun' } = process.env;
const COMMAND_BY_RUNTIME = {
  [`Node ${process.versions.node}`]: [process.execPath],
  'An older Node': OLD_NODE && [OLD_NODE],
  Deno: [DENO, 'run', '--allow-read', '--allow-sys'],
  Bun: [BUN],
};

for (const [name, command] of Object.entries(COMMAND_BY_RUNTIME)) {
  test(name, { skip: !command && 'OLD_NODE is not set' }, async (t) => {
    const env = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
    const runScript = async (script) =>
      JSON.parse(await runCommand(getAppPath('runtime'), [...command, script], env));

    await t.test('by import', async () => assertFitted(await runScript('import.js'), { hasAnalysis: true }));
    await t.test('by require, with the same instance', async () =>
      assertFitted(await runScript('require.cjs')),
    );
    await t.test("in the user's own worker", async () => assertFitted(await runScript('worker.js')));
    await t.test('without a worker', async () =>
      assertFitted(await runScript('no-worker.js'), { usesWorker: false }),
    );
    await t.test('with plots', async () => {
      const html = await runCommand(getAppPath('runtime'), [...command, 'plot.js'], env);
      // The variances are proportional to 1 / j², and the sum of 1 / j² up to j = 200 is 1.63995.
      assert.match(html, /<svg[^]*PC1 \(61\.0%\)/);
    });
    await t.test('importing has no side effect', async () =>
      assert.deepEqual(await runScript('import-only.js'), []),
    );

    for (const [format, extension] of [
      ['esm', 'mjs'],
      ['cjs', 'cjs'],
    ]) {
      await t.test(`bundled into one ${format} file`, async () => {
        // The bundle is written outside the project, so that it cannot resolve node_modules.
        const bundlePath = join(projectDirectory, `../bundle.${extension}`);
        await runCommand(getAppPath('runtime'), [
          getToolPath('esbuild'),
          'import.js',
          '--bundle',
          '--minify',
          '--platform=node',
          `--format=${format}`,
          `--outfile=${bundlePath}`,
        ]);
        assertFitted(await runScript(bundlePath), { hasAnalysis: true });
      });
    }
  });
}
