// Launches browsers directly, because Playwright cannot drive a stock Firefox. Each page posts its own result.
import { globSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { startProcess } from './process.js';
import { projectDirectory } from './project.js';
import { startHttpServer } from './server.js';

const FIREFOX_PREFERENCES = {
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
};

// Name resolution is disabled, because every page is served from 127.0.0.1.
const COMMAND_BUILDERS = {
  Chromium: (profileDirectory) => [
    process.env.CHROMIUM ?? 'chromium',
    ...['--headless', '--disable-gpu', '--no-first-run', '--disable-background-networking'],
    ...['--disable-component-update', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    `--user-data-dir=${profileDirectory}`,
  ],
  Firefox(profileDirectory) {
    const lines = Object.entries(FIREFOX_PREFERENCES).map(
      ([name, value]) => `user_pref("${name}", ${value});`,
    );
    writeFileSync(join(profileDirectory, 'user.js'), lines.join('\n'));
    return [process.env.FIREFOX ?? 'firefox-esr', '--headless', '--no-remote', '--profile', profileDirectory];
  },
  WebKit: () => [
    process.env.WEBKIT ?? globSync('/usr/lib/*/webkit2gtk-*/MiniBrowser').at(-1) ?? 'MiniBrowser',
  ],
};

/** WebKitGTK has no headless mode, so this starts an X server. Resolves to the browser's environment variables. */
async function prepareWebKit(t, profileDirectory, url) {
  const xServer = startProcess(profileDirectory, ['Xvfb', '-displayfd', '1', '-nolisten', 'tcp']);
  t.after(xServer.stop);
  const [, displayNumber] = await xServer.waitForOutput(/^(\d+)\n/m);
  const { headers } = await fetch(url, { method: 'HEAD' });
  return {
    DISPLAY: `:${displayNumber}`,
    XDG_CACHE_HOME: profileDirectory,
    XDG_DATA_HOME: profileDirectory,
    WEBKIT_DISABLE_COMPOSITING_MODE: '1',
    // Safari exposes SharedArrayBuffer to every isolated page. WebKitGTK also needs this option.
    JSC_useSharedArrayBuffer: String(headers.has('Cross-Origin-Embedder-Policy')),
  };
}

export const BROWSERS = Object.keys(COMMAND_BUILDERS);
/** The timeout only turns a hang into a failure. */
export const TIMEOUT_OPTIONS = { timeout: 180_000 };

/** Opens a page in a new browser, and resolves to the result that the page posts. */
export async function openPage(t, browser, pageUrl, parameters = {}, flags = []) {
  const result = Promise.withResolvers();
  const resultUrl = await startHttpServer(t, async (request, response) => {
    result.resolve(await json(request));
    response.writeHead(204, { 'Access-Control-Allow-Origin': '*' }).end();
  });
  const profileDirectory = mkdtempSync(join(projectDirectory, '../profile-'));
  const url = `${pageUrl}?${new URLSearchParams({ ...parameters, resultUrl })}`;
  const env = browser === 'WebKit' ? await prepareWebKit(t, profileDirectory, url) : {};
  const browserProcess = startProcess(
    profileDirectory,
    [...COMMAND_BUILDERS[browser](profileDirectory), ...flags, url],
    env,
  );
  t.after(browserProcess.stop);
  return Promise.race([result.promise, browserProcess.failure]);
}

/** Runs `testBody` as a subtest for each browser, with and without cross-origin isolation. */
export async function testInEachBrowser(t, testBody) {
  for (const browser of BROWSERS) {
    for (const isIsolated of [true, false]) {
      await t.test(`${browser}, ${isIsolated ? '' : 'not '}isolated`, TIMEOUT_OPTIONS, (t) =>
        testBody(t, browser, isIsolated),
      );
    }
  }
}
