// Chromium launch options and cross-origin isolation headers, shared by the tests and the benchmark.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Response headers that enable cross-origin isolation. */
export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** Options of Playwright's `chromium.launch`. */
export const LAUNCH_OPTIONS = {
  executablePath:
    process.env.CHROMIUM ??
    (process.env.PATH ?? '')
      .split(delimiter)
      .map((directory) => join(directory, 'chromium'))
      .find(existsSync),
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ],
};
