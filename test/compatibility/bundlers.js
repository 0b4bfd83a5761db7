import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runCommand } from '../package/packaging.js';
import { openPage, testInEachBrowser, TIMEOUT_OPTIONS } from './lib/browsers.js';
import { assertFitted } from './lib/assertions.js';
import { startServer } from './lib/process.js';
import { getAppPath, getToolPath } from './lib/project.js';
import { ISOLATION, serveDirectory } from './lib/server.js';

const webDirectory = getAppPath('web');

function testBuiltPage(t, directory, page = 'index.html') {
  return testInEachBrowser(t, async (t, browser, isIsolated) => {
    const { origin } = await serveDirectory(t, join(webDirectory, directory), isIsolated ? ISOLATION : {});
    assertFitted(await openPage(t, browser, `${origin}/${page}`), {
      hasSharedMemory: isIsolated,
      hasAnalysis: page === 'index.html',
    });
  });
}

test('Vite dev', (t) =>
  testInEachBrowser(t, async (t, browser, isIsolated) => {
    const configArguments = isIsolated ? ['--config', 'isolated.config.js'] : [];
    const origin = await startServer(t, webDirectory, [
      getToolPath('vite'),
      '--host',
      '127.0.0.1',
      ...configArguments,
    ]);
    assertFitted(await openPage(t, browser, origin), { hasSharedMemory: isIsolated, hasAnalysis: true });
  }));

test('Vite build', async (t) => {
  await runCommand(webDirectory, [getToolPath('vite'), 'build']);
  await testBuiltPage(t, 'dist');
});

test("Vite build, in the user's own worker", async (t) => {
  await runCommand(webDirectory, [getToolPath('vite'), 'build', '--config', 'nested.config.js']);
  await testBuiltPage(t, 'nested', 'nested.html');
});

for (const [name, ...args] of [
  ['webpack', './main.js', '--mode=production', '--output-path=webpack'],
  ['esbuild', 'main.js', '--bundle', '--minify', '--outdir=esbuild'],
]) {
  test(name, async (t) => {
    await runCommand(webDirectory, [getToolPath(name), ...args]);
    cpSync(join(webDirectory, 'index.html'), join(webDirectory, name, 'index.html'));
    await testBuiltPage(t, name);
  });
}

test('Next.js', async (t) => {
  const env = { NEXT_TELEMETRY_DISABLED: '1' };
  await runCommand(getAppPath('next'), [getToolPath('next'), 'build'], env);
  const origin = await startServer(
    t,
    getAppPath('next'),
    [getToolPath('next'), 'start', '-H', '127.0.0.1', '-p', '0'],
    env,
  );
  await t.test('a route handler', TIMEOUT_OPTIONS, async () => {
    assertFitted(await (await fetch(`${origin}/api`, { method: 'POST' })).json());
  });
  await testInEachBrowser(t, async (t, browser, isIsolated) => {
    assertFitted(await openPage(t, browser, origin, { isolated: isIsolated }), {
      hasSharedMemory: isIsolated,
    });
  });
});
