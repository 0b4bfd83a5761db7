// Runs adapters/scree.js on a cross-origin isolated page.
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { ISOLATION, LAUNCH_OPTIONS } from '../../scripts/chromium.js';
import { ADAPTER_DIRECTORY, CACHE_DIRECTORY, ROOT_DIRECTORY } from './paths.js';

/**
 * @import { AddressInfo } from 'node:net'
 * @import { ScreeRuntime } from './runner.js'
 */

/** @type {Record<string, string>} */
const CONTENT_TYPES = { '.js': 'text/javascript', '.wasm': 'application/wasm' };
const SERVED_DIRECTORIES = [join(ROOT_DIRECTORY, 'dist'), ADAPTER_DIRECTORY, CACHE_DIRECTORY];
const PAGE_HTML = '<!doctype html><script type="importmap">{"imports":{"scree":"/dist/index.js"}}</script>';

/** @type {import('node:http').RequestListener} */
function handleRequest(request, response) {
  const url = new URL(request.url ?? '/', 'http://localhost');
  const file = join(url.searchParams.get('file') ?? join(ROOT_DIRECTORY, url.pathname));
  const isServed = SERVED_DIRECTORIES.some((directory) => file.startsWith(directory));
  if (request.url === '/') {
    response.writeHead(200, { ...ISOLATION, 'Content-Type': 'text/html' }).end(PAGE_HTML);
  } else if (isServed && statSync(file, { throwIfNoEntry: false })?.isFile()) {
    const contentType = CONTENT_TYPES[extname(file)] ?? 'application/octet-stream';
    response.writeHead(200, { ...ISOLATION, 'Content-Type': contentType });
    createReadStream(file).pipe(response);
  } else {
    response.writeHead(404).end();
  }
}

/** @returns {Promise<ScreeRuntime>} */
export async function startChromium() {
  if (!LAUNCH_OPTIONS.executablePath) throw new Error('--chromium requires `chromium` on PATH.');
  const { chromium } = await import('playwright');
  const browser = await chromium.launch(LAUNCH_OPTIONS);
  const server = createServer(handleRequest).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}/`);
  const host = await page.evaluateHandle((url) => import(url), '/bench/adapters/browser.js');
  return {
    name: `Chromium ${parseInt(browser.version())}`,
    runner: {
      call: (method, params) =>
        host.evaluate(({ dispatch }, request) => dispatch(request), { method, params }),
      close: () => browser.close(),
    },
  };
}
