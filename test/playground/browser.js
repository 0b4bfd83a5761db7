// Runs the playground in Chromium. An error in the page fails the test.
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import * as vite from '../../examples/playground/node_modules/vite/dist/node/index.js';
import { LAUNCH_OPTIONS } from '../../scripts/chromium.js';

const root = fileURLToPath(new URL('../../examples/playground', import.meta.url));

/** Serves the built files with Vite's `preview` options, or starts the development server if `dev` is set. */
export function setUpPlayground({ dev = false, ...preview } = {}) {
  let browser;
  let server;
  const pages = [];
  const errors = [];
  beforeAll(async () => {
    const config = { root, logLevel: 'error' };
    const address = { host: '127.0.0.1', port: 0 };
    if (dev) server = await (await vite.createServer({ ...config, server: address })).listen();
    else server = await vite.preview({ ...config, preview: { ...address, ...preview } });
    browser = await chromium.launch(LAUNCH_OPTIONS);
  });
  afterEach(async () => {
    await Promise.all(pages.splice(0).map((page) => page.close()));
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  return async function openView(view, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1100, height: 900 }, ...options });
    pages.push(page);
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    await page.goto(`${server.resolvedUrls.local[0]}#${view}`);
    if (view !== 'scale') await waitUntilIdle(page);
    return page;
  };
}

export const waitUntilIdle = (page) => page.locator('section[aria-busy=false]:not([hidden])').waitFor();

/** Waits until the visible view is idle, and resolves to the description of the term `name`. */
export async function readFact(page, name) {
  await waitUntilIdle(page);
  return page.locator(`dt:visible:text-is("${name}") + dd`).textContent();
}

export const parseNumbers = (text) =>
  text
    .replace(/(\d),(\d)/g, '$1$2')
    .match(/-?\d+(\.\d+)?/g)
    .map(Number);
