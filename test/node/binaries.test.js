import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { computeSourceHash } from '../../scripts/source-hash.js';

test('the committed binaries were built from the current sources', () => {
  const recorded = readFileSync(
    new URL('../../ts/backends/wasm/generated/sources.sha256', import.meta.url),
    'utf8',
  );
  expect(recorded.trim(), 'Run npm run build:wasm').toBe(computeSourceHash());
});
