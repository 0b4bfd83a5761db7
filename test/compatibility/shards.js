import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { runCommand } from '../package/packaging.js';
import { makeCosineRows } from './apps/smoke-test.js';
import { TIMEOUT_OPTIONS } from './lib/browsers.js';
import { assertClose } from './lib/assertions.js';
import { startProcess } from './lib/process.js';
import { installCopy } from './lib/project.js';

async function startRedis(t, directory) {
  const portServer = createServer().listen(0, '127.0.0.1');
  await once(portServer, 'listening');
  const { port } = portServer.address();
  await once(portServer.close(), 'close');
  const redis = startProcess(directory, [
    'redis-server',
    '--bind',
    '127.0.0.1',
    '--port',
    String(port),
    '--save',
    '',
  ]);
  t.after(redis.stop);
  await redis.waitForOutput(/Ready to accept/);
  return `redis://127.0.0.1:${port}`;
}

test('the shards example', TIMEOUT_OPTIONS, async (t) => {
  const exampleDirectory = await installCopy('examples/shards');
  const env = { REDIS_URL: await startRedis(t, exampleDirectory), LOCK_MILLISECONDS: '2000' };
  const shardCount = 8;
  const shardRowCount = 5000;
  const columnCount = 60;
  const rows = makeCosineRows(shardCount * shardRowCount, columnCount);
  const files = Array.from({ length: shardCount }, (_, shardIndex) => {
    const shardRows = rows.slice(shardIndex * shardRowCount, (shardIndex + 1) * shardRowCount);
    const columns = shardRows[0].map((_, j) => [`x${j}`, Float64Array.from(shardRows, (row) => row[j])]);
    const file = join(exampleDirectory, `shard-${shardIndex}.arrow`);
    writeFileSync(
      file,
      tableToIPC(tableFromArrays(Object.fromEntries(columns)), shardIndex % 2 ? 'file' : 'stream'),
    );
    return file;
  });
  const startWorker = () => {
    const worker = startProcess(exampleDirectory, ['node', 'worker.js'], env);
    t.after(worker.stop);
    return worker;
  };
  const runFit = (paths) => runCommand(exampleDirectory, ['node', 'fit.js', ...paths], env);
  const listKeys = async () =>
    (await runCommand(exampleDirectory, ['redis-cli', '-u', env.REDIS_URL, 'KEYS', '*'])).trim();

  await t.test('leaves no key when it is interrupted before any worker starts', async () => {
    const fitProcess = startProcess(exampleDirectory, ['node', 'fit.js', ...files], env);
    t.after(fitProcess.stop);
    while (!(await listKeys()).includes(':wait')) await sleep(50);
    process.kill(fitProcess.pid, 'SIGINT');
    await assert.rejects(fitProcess.failure, /aborted/);
    assert.equal(await listKeys(), '');
  });

  await t.test('gives the same model when a worker is killed in the middle of a shard', async () => {
    const killedWorker = startWorker();
    const pendingModel = runFit(files);
    await killedWorker.waitForOutput(/Summarizing .*\n/);
    await killedWorker.stop();
    const interruptedJobLine = killedWorker
      .getOutput()
      .match(/Summarizing .*/g)
      .at(-1);
    const remainingWorkers = [startWorker(), startWorker(), startWorker()];
    const model = await pendingModel;
    assert.ok(
      remainingWorkers.some((worker) => worker.getOutput().includes(interruptedJobLine)),
      'another worker must retry the shard',
    );

    const { nSamples, deviations } = JSON.parse(model);
    assert.equal(nSamples, rows.length);
    assertClose(
      deviations,
      [2, 8].map((divisor) => Math.sqrt(nSamples / divisor / (nSamples - 1))),
    );
    assert.equal(await listKeys(), '');
    assert.equal(await runFit([...files.toReversed(), files[0]]), model);
  });

  await t.test('leaves no key after two fits at once, and idle workers write none', async () => {
    const models = await Promise.all([runFit(files.slice(0, 1)), runFit(files)]);
    assert.deepEqual(
      models.map((model) => JSON.parse(model).nSamples),
      [shardRowCount, rows.length],
    );
    assert.equal(await listKeys(), '');
    await sleep(1.5 * Number(env.LOCK_MILLISECONDS));
    assert.equal(await listKeys(), '');
  });

  const validBytes = readFileSync(files[0]);
  for (const [name, bytes] of [
    ['text', 'a,b\n1,2\n'],
    ['empty', ''],
    ['truncated', validBytes.subarray(0, validBytes.length / 2)],
  ]) {
    await t.test(`names the file of a shard that is ${name} in the error, and leaves no key`, async () => {
      writeFileSync(join(exampleDirectory, 'bad.arrow'), bytes);
      // bad.arrow sorts first, so the other jobs are still running or waiting when the fit fails.
      await assert.rejects(runFit([...files, 'bad.arrow']), /bad\.arrow: /);
      assert.equal(await listKeys(), '');
    });
  }
});
