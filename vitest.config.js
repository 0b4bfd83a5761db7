// The portable tests run three times: in Node, and in Chromium with and without cross-origin isolation.
import { fileURLToPath } from 'node:url';
import { playwright } from '@vitest/browser-playwright';
import { defineConfig } from 'vitest/config';
import { ISOLATION, LAUNCH_OPTIONS } from './scripts/chromium.js';

// These directories mirror ts/, except test/properties/, whose tests apply to several features.
const PORTABLE =
  'test/{analysis,backends,core,cross-check,decomposition,input,kernel-pca,missing,model,pca,plot,properties,statistics}/**/*.test.js';
const NODE_ONLY = 'test/node/**/*.test.js';
/** Files that take more than 1.5 s of CPU time. */
const SLOW = '**/*.slow.test.js';

const getBuiltPath = (name) => fileURLToPath(new URL(`dist/${name}.js`, import.meta.url));
const resolve = {
  alias: [
    { find: /^scree$/, replacement: getBuiltPath('index') },
    { find: /^scree\/(\w+)$/, replacement: getBuiltPath('$1') },
  ],
};
// The timeouts only detect hangs.
const common = { testTimeout: 120_000, hookTimeout: 60_000, setupFiles: ['test/support/setup.js'] };

const defineNodeProject = (name, files) => ({
  resolve,
  test: {
    ...common,
    ...files,
    name,
    provide: { sharedMemory: true },
    // Node loads the built files itself, as it does for a user.
    server: { deps: { external: [/\/dist\//] } },
  },
});

const defineChromiumProject = (name, groupOrder, headers) => ({
  resolve,
  server: { headers },
  // Discovering a dependency during a run would reload the page.
  optimizeDeps: {
    include: [
      '@observablehq/plot',
      '@uwdata/flechette',
      'apache-arrow',
      'arquero',
      'fast-check',
      'ml-matrix',
      'ml-pca',
    ],
  },
  test: {
    ...common,
    name,
    include: [PORTABLE],
    sequence: { groupOrder },
    provide: { sharedMemory: headers === ISOLATION },
    browser: {
      enabled: true,
      headless: true,
      screenshotFailures: false,
      provider: playwright({ launchOptions: LAUNCH_OPTIONS }),
      instances: [{ browser: 'chromium' }],
    },
  },
});

export default defineConfig({
  test: {
    // Each engine starts a thread for every core, so more files at once would gain nothing.
    maxWorkers: 2,
    projects: [
      defineNodeProject('node', { include: [PORTABLE, NODE_ONLY, 'test/package/**/*.test.js'] }),
      defineNodeProject('fast', {
        include: [PORTABLE, NODE_ONLY],
        exclude: [SLOW, 'test/node/docs.test.js'],
      }),
      {
        test: {
          ...common,
          setupFiles: [],
          name: 'playground',
          include: ['test/playground/*.test.js'],
          fileParallelism: false,
          sequence: { groupOrder: 3 },
          expect: { poll: { timeout: 30_000 } },
        },
      },
      defineChromiumProject('isolated', 1, ISOLATION),
      defineChromiumProject('unisolated', 2, {}),
    ],
  },
});
