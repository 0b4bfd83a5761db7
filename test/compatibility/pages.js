// Tests pages without a bundler, and pages under a Content-Security-Policy.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runCommand } from '../package/packaging.js';
import { BROWSERS, openPage, testInEachBrowser, TIMEOUT_OPTIONS } from './lib/browsers.js';
import { assertFitted } from './lib/assertions.js';
import { getAppPath, getToolPath, projectDirectory } from './lib/project.js';
import { ISOLATION, serveDirectory } from './lib/server.js';

const DIST_PATH = '/node_modules/scree/dist';
const WORKER_URL_PARAMETERS = { settings: JSON.stringify({ workerUrl: `${DIST_PATH}/worker.js` }) };

function createStrictCspHeaders(scriptSources = "'self' 'wasm-unsafe-eval'") {
  return {
    'Content-Security-Policy': `default-src 'none'; script-src ${scriptSources}; worker-src 'self'; connect-src 127.0.0.1:*`,
  };
}

async function openUnbundledPage(t, browser, headers, parameters) {
  const { origin, requests } = await serveDirectory(t, projectDirectory, headers);
  const result = await openPage(t, browser, `${origin}/apps/unbundled/index.html`, {
    library: `${DIST_PATH}/index.js`,
    ...parameters,
  });
  return { ...result, requests };
}

const listFetchedBinaries = (requests) =>
  requests.flatMap((path) => /\/(simd|relaxed)-/.exec(path)?.[1] ?? []);

test('a module script from another origin fetches one binary', (t) =>
  testInEachBrowser(t, async (t, browser, isIsolated) => {
    const otherServer = await serveDirectory(t, projectDirectory, { 'Access-Control-Allow-Origin': '*' });
    const result = await openUnbundledPage(t, browser, isIsolated ? ISOLATION : {}, {
      library: `${otherServer.origin}${DIST_PATH}/index.js`,
    });
    assertFitted(result, { hasSharedMemory: isIsolated });
    assert.deepEqual(listFetchedBinaries(otherServer.requests), [result.info.binary]);
    assert.doesNotMatch(otherServer.requests.join(), /analysis|distributions/);
  }));

test('a strict policy, with workerUrl', (t) =>
  testInEachBrowser(t, async (t, browser, isIsolated) => {
    const result = await openUnbundledPage(
      t,
      browser,
      { ...createStrictCspHeaders(), ...(isIsolated && ISOLATION) },
      WORKER_URL_PARAMETERS,
    );
    assertFitted(result, { hasSharedMemory: isIsolated });
  }));

for (const script of ['worker.js', 'analysis-worker.js']) {
  test(`a strict policy, with scree/analysis and ${script}`, TIMEOUT_OPTIONS, async (t) => {
    const parameters = {
      settings: JSON.stringify({ workerUrl: `${DIST_PATH}/${script}` }),
      analysis: `${DIST_PATH}/analysis.js`,
    };
    const result = await openUnbundledPage(
      t,
      'Chromium',
      { ...createStrictCspHeaders(), ...ISOLATION },
      parameters,
    );
    assertFitted(result, { hasAnalysis: true });
  });
}

test('a strict policy, with the worker as a Vite asset', TIMEOUT_OPTIONS, async (t) => {
  await runCommand(getAppPath('web'), [getToolPath('vite'), 'build', '--config', 'strict-csp.config.js']);
  const { origin } = await serveDirectory(t, join(getAppPath('web'), 'strict-csp'), {
    ...createStrictCspHeaders(),
    ...ISOLATION,
  });
  assertFitted(await openPage(t, 'Chromium', `${origin}/strict-csp.html`));
});

for (const browser of BROWSERS) {
  test(
    `${browser}: if the policy forbids blob: workers, the error names the directive`,
    TIMEOUT_OPTIONS,
    async (t) => {
      const { error } = await openUnbundledPage(t, browser, createStrictCspHeaders());
      assert.match(error, /^ENGINE_FAILED: .*worker-src blob:.*workerUrl/);
    },
  );

  test(
    `${browser}: if the policy forbids WebAssembly, the error names the directive`,
    TIMEOUT_OPTIONS,
    async (t) => {
      const { error } = await openUnbundledPage(
        t,
        browser,
        createStrictCspHeaders("'self'"),
        WORKER_URL_PARAMETERS,
      );
      assert.match(error, /^ENGINE_FAILED: .*script-src 'wasm-unsafe-eval'/s);
    },
  );

  test(`${browser}: without workers, the error names the setting`, TIMEOUT_OPTIONS, async (t) => {
    const { error } = await openUnbundledPage(t, browser, {}, { withoutWorkers: true });
    assert.match(error, /^ENGINE_FAILED: .*configure\(\{ worker: false \}\)/);
  });

  test(`${browser}: without workers, worker: false fits`, TIMEOUT_OPTIONS, async (t) => {
    const result = await openUnbundledPage(t, browser, createStrictCspHeaders(), {
      withoutWorkers: true,
      settings: '{"worker":false}',
    });
    assertFitted(result, { usesWorker: false });
  });

  test(`${browser}: without WebAssembly, the error names scree/reference`, TIMEOUT_OPTIONS, async (t) => {
    const { error } = await openUnbundledPage(t, browser, {}, { withoutWebAssembly: true });
    assert.match(error, /^ENGINE_FAILED: .*no WebAssembly.*scree\/reference/);
  });

  test(`${browser}: importing fetches no binary`, TIMEOUT_OPTIONS, async (t) => {
    const { exports, requests } = await openUnbundledPage(t, browser, {}, { importOnly: true });
    assert.ok(exports.includes('PCA'));
    assert.deepEqual(listFetchedBinaries(requests), []);
  });
}

// Of the three browsers in Debian, only Chromium enforces Trusted Types.
test('Trusted Types', async (t) => {
  const createHeaders = (allowList) => ({
    ...ISOLATION,
    'Content-Security-Policy': `require-trusted-types-for 'script'${allowList ? `; trusted-types ${allowList}` : ''}`,
  });

  for (const [name, allowList, parameters] of [
    ['with no allow-list', undefined, {}],
    ['with scree on the allow-list', 'app scree', {}],
    ['with scree on the allow-list, and workerUrl', 'scree', WORKER_URL_PARAMETERS],
    ["with the page's default policy", 'default', { withDefaultPolicy: true }],
  ]) {
    await t.test(name, TIMEOUT_OPTIONS, async (t) =>
      assertFitted(await openUnbundledPage(t, 'Chromium', createHeaders(allowList), parameters)),
    );
  }

  await t.test('if the allow-list omits scree, the error names the directive', TIMEOUT_OPTIONS, async (t) => {
    const { error } = await openUnbundledPage(t, 'Chromium', createHeaders('app'));
    assert.match(error, /^ENGINE_FAILED: .*scree in its trusted-types directive/);
  });

  await t.test('charts and the report cause no policy violation', TIMEOUT_OPTIONS, async (t) => {
    await runCommand(getAppPath('web'), [getToolPath('esbuild'), 'plots.js', '--bundle', '--outdir=plots']);
    writeFileSync(
      join(getAppPath('web'), 'plots/index.html'),
      '<!doctype html><script src="plots.js"></script>',
    );
    const { origin } = await serveDirectory(t, join(getAppPath('web'), 'plots'), createHeaders('scree'));
    const { pointCount, ...rest } = await openPage(t, 'Chromium', `${origin}/index.html`);
    assert.deepEqual(rest, { hasReport: true, violations: [] });
    assert.ok(pointCount >= 2000);
  });
});

test('a mock of an Electron renderer with Node integration', async (t) => {
  for (const [name, headers, flags, hasSharedMemory] of [
    ['not isolated', {}, [], false],
    ['isolated', ISOLATION, [], true],
    ['with SharedArrayBuffer enabled by a switch', {}, ['--enable-features=SharedArrayBuffer'], true],
  ]) {
    await t.test(name, TIMEOUT_OPTIONS, async (t) => {
      const { origin } = await serveDirectory(t, projectDirectory, headers);
      assertFitted(await openPage(t, 'Chromium', `${origin}/apps/electron/index.html`, {}, flags), {
        hasSharedMemory,
      });
    });
  }
});
