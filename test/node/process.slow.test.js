// Process lifetime and memory use. Each test runs a script in a child process.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const MEGABYTE = 2 ** 20;

/** Runs `body` as an async function, waits for the process to exit, and returns the result. */
async function runInChildProcess(body, flags = []) {
  const script = `
    import { setTimeout as sleep } from 'node:timers/promises';
    import { configure, PCA, SharedMatrix } from 'scree';
    import { makeAnisotropicData } from './test/support/data.js';
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [...flags, '--input-type=module', '--eval', script],
    {
      cwd: fileURLToPath(new URL('../..', import.meta.url)),
      timeout: 100_000,
    },
  );
  return JSON.parse(stdout);
}

test('a script that used every kind of executor exits without shutdown', async () => {
  const count = await runInChildProcess(`
    const inputs = [makeAnisotropicData(10, 3), makeAnisotropicData(400, 20), makeAnisotropicData(2000, 80)];
    await SharedMatrix.allocate(2, 2);
    return (await Promise.all(Array.from({ length: 150 }, (_, i) => PCA.fit(inputs[i % 3])))).length;`);
  expect(count).toBe(150);
});

test.concurrent.each([
  [
    'a 2 GB job',
    'await PCA.fit({ rows: 2.5e5, cols: 1e3, data: new Int8Array(2.5e8) }, { nComponents: 1 });',
    1900,
  ],
  [
    'a shared matrix that is disposed late',
    'globalThis.sharedMatrix = await SharedMatrix.allocate(1e5, 1e3); await sleep(3500);',
    750,
  ],
])('after %s, an idle engine releases its memory', async (_, job, megabytes) => {
  const { peak, after } = await runInChildProcess(`
    configure({ threads: 2 });
    ${job}
    const peak = process.memoryUsage.rss();
    globalThis.sharedMatrix?.dispose();
    for (let attempt = 0; attempt < 300 && process.memoryUsage.rss() > ${300 * MEGABYTE}; attempt++) await sleep(100);
    return { peak, after: process.memoryUsage.rss() };`);
  expect(peak).toBeGreaterThan(megabytes * MEGABYTE);
  expect(after).toBeLessThan(300 * MEGABYTE);
});

test.concurrent.each(['auto', true])(
  'with worker: %s, memory is constant over 6,000 calls, including failed and cancelled calls',
  async (worker) => {
    const growth = await runInChildProcess(
      `configure({ worker: ${JSON.stringify(worker)}, threads: 2, maxMemory: 2 ** 24 });
    const data = makeAnisotropicData(200, 8);
    const invalid = { ...data, data: data.data.with(9, NaN) };
    const model = await PCA.fit(data);
    const { signal } = new AbortController();
    async function measureRetainedBytes(rounds) {
      for (let round = 0; round < rounds; round++) {
        await PCA.fitTransform(data, { signal, onProgress() {} });
        await model.transform(data);
        await PCA.fit(invalid).catch((error) => { if (error.code !== 'NOT_FINITE') throw error; });
        const controller = new AbortController();
        const call = PCA.fit(data, { signal: controller.signal }).catch(() => {});
        controller.abort();
        await call;
      }
      gc();
      await sleep(20);
      gc();
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      return heapUsed + arrayBuffers;
    }
    const before = await measureRetainedBytes(500);
    return (await measureRetainedBytes(1500)) - before;`,
      ['--expose-gc'],
    );
    expect(growth).toBeLessThan(MEGABYTE / 2);
  },
);
