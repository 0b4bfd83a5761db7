import assert from 'node:assert/strict';
import { availableParallelism } from 'node:os';
import { ROW_COUNT } from '../apps/smoke-test.js';

export function assertClose(actual, expected) {
  assert.equal(actual.length, expected.length);
  expected.forEach((value, i) =>
    assert.ok(
      Math.abs(actual[i] - value) < 1e-6,
      `${actual[i]} differs from the expected ${value} at index ${i}`,
    ),
  );
}

/** Checks the result of `runSmokeTest` against the closed-form solution. */
export function assertFitted(
  result,
  { hasSharedMemory = true, usesWorker = true, hasAnalysis = false } = {},
) {
  assert.equal(result.error, undefined);
  // The columns are orthogonal cosines, so they are the components, and a cosine of amplitude a has variance a²/2.
  const amplitudes = [1, 1 / 2];
  assertClose(
    result.variances,
    amplitudes.map((a) => ((a * a) / 2) * (ROW_COUNT / (ROW_COUNT - 1))),
  );
  assertClose(result.firstScores, amplitudes);
  // Both cosines have their maximum in the first row.
  if (hasAnalysis) assertClose([result.firstT2], [(4 * (ROW_COUNT - 1)) / ROW_COUNT]);
  assert.equal(result.usedWorker, usesWorker);
  assert.equal(result.info.sharedMemory, hasSharedMemory);
  assert.equal(result.info.threads > 1, hasSharedMemory && usesWorker && availableParallelism() > 1);
  if (!hasSharedMemory) assert.match(result.info.limitation, /Cross-Origin-Embedder-Policy/);
}
