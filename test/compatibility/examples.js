import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runCommand } from '../package/packaging.js';
import { makeCosineRows } from './apps/smoke-test.js';
import { openPage, testInEachBrowser, TIMEOUT_OPTIONS } from './lib/browsers.js';
import { assertClose } from './lib/assertions.js';
import { startServer } from './lib/process.js';
import { getAppPath, installCopy } from './lib/project.js';
import { ISOLATION, serveDirectory } from './lib/server.js';

test('the React example draws the scores, and cancels on unmount', async (t) => {
  const exampleDirectory = await installCopy('examples/react');
  await runCommand(exampleDirectory, ['npm', 'run', 'build']);
  cpSync(getAppPath('react/main.jsx'), join(exampleDirectory, 'main.jsx'));
  for (const file of ['smoke-test.js', 'post-result.js'])
    cpSync(getAppPath(file), join(exampleDirectory, file));
  await runCommand(exampleDirectory, ['npm', 'run', 'build']);

  await testInEachBrowser(t, async (t, browser, isIsolated) => {
    const { origin } = await serveDirectory(t, join(exampleDirectory, 'dist'), isIsolated ? ISOLATION : {});
    const { points, ...rest } = await openPage(t, browser, `${origin}/index.html`);
    assert.deepEqual(rest, { aborted: [false, true], errors: [] });
    assertClose(
      points.flat(),
      makeCosineRows(1000, 2).flatMap(([x, y]) => [x, -y]),
    );
  });
});

test('the service example', TIMEOUT_OPTIONS, async (t) => {
  const exampleDirectory = await installCopy('examples/service');
  const origin = await startServer(t, exampleDirectory, ['npm', 'start'], { PORT: '0', HOST: undefined });
  const postBody = (path, body, signal) => fetch(origin + path, { method: 'POST', body, signal });
  const getJobCount = async () => (await (await fetch(`${origin}/health`)).json()).jobs;
  const rowCount = 4000;
  const columnCount = 500;
  const body = Float64Array.from(makeCosineRows(rowCount, columnCount).flat());

  await t.test(
    'fits and transforms for several clients, and responds to concurrent health checks',
    async () => {
      const runClient = async () => {
        const { id, explainedVariance } = await (await postBody(`/models?cols=${columnCount}`, body)).json();
        assertClose(explainedVariance, [rowCount / 2 / (rowCount - 1), rowCount / 8 / (rowCount - 1)]);
        const scores = await (await postBody(`/models/${id}/transform`, body)).arrayBuffer();
        assertClose(new Float64Array(scores), makeCosineRows(rowCount, 2).flat());
      };
      let isFinished = false;
      let maxJobCount = 0;
      const pollJobCount = async () => {
        while (!isFinished) maxJobCount = Math.max(maxJobCount, await getJobCount());
      };
      await Promise.all([
        pollJobCount(),
        Promise.all(Array.from({ length: 6 }, runClient)).finally(() => (isFinished = true)),
      ]);
      assert.ok(maxJobCount > 1);
    },
  );

  await t.test('rejects a ninth job, and cancels the jobs of disconnected clients', async () => {
    const controller = new AbortController();
    // Each request declares a Content-Length of 80, and sends only 8 bytes.
    const stalledRequests = Array.from({ length: 8 }, () =>
      fetch(`${origin}/models?cols=1`, {
        method: 'POST',
        headers: { 'Content-Length': '80' },
        body: new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(8)) }),
        duplex: 'half',
        signal: controller.signal,
      }),
    );
    while ((await getJobCount()) < 8);
    assert.equal((await postBody('/models?cols=1', Float64Array.of(1, 2))).status, 503);
    controller.abort();
    await Promise.allSettled(stalledRequests);
    while ((await getJobCount()) > 0);
  });

  for (const [name, status, path, invalidBody] of [
    ['an oversized body', 413, '/models?cols=1', new Uint8Array(2 ** 25 + 8)],
    ['a partial row', 400, '/models?cols=2', Float64Array.of(1, 2, 3)],
    ['a missing column count', 400, '/models', Float64Array.of(1, 2)],
    ['NaN', 422, '/models?cols=2', Float64Array.of(1, 2, 3, NaN)],
    ['an unknown model', 404, '/models/none/transform', Float64Array.of(1)],
  ]) {
    await t.test(`responds with ${status} to ${name}`, async () =>
      assert.equal((await postBody(path, invalidBody)).status, status),
    );
  }
});
