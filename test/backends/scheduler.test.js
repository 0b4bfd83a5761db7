// Unit tests of routing, the executor and the pool, on fake engines.
import { describe, expect, test, vi } from 'vitest';
import { Executor } from '../../ts/backends/runtime/executor.js';
import { EngineLifecycle } from '../../ts/backends/runtime/lifecycle.js';
import { EnginePool } from '../../ts/backends/runtime/pool.js';
import { routeJob, Scheduler } from '../../ts/backends/runtime/scheduler.js';
import { Cancellable } from '../../ts/core/call.js';

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function createFakeEngine(name, memoryBytes = 0) {
  return {
    name,
    lifecycle: new EngineLifecycle(),
    properties: { memoryLimit: 2 ** 32, workers: { setKeepAlive: vi.fn() } },
    residentBlocks: new Set(),
    getMemorySize: async () => memoryBytes,
  };
}

const createExecutor = (name) => new Executor(async () => createFakeEngine(name));
const getEngineName = (engine) => engine.name;

/** Occupies `executor` until the returned function is called. */
function blockExecutor(executor) {
  const { promise, resolve } = Promise.withResolvers();
  void executor.submit(() => promise);
  return resolve;
}

describe('routeJob', () => {
  test.each([
    ['a job that costs less than a message', { flopCount: 1e6 }, 'inline', false],
    ['a tiny job', { flopCount: 3e7 }, 'inline', true],
    ['a tiny job that mostly copies', { flopCount: 1e7, inputLength: 1e6 }, 'inline', false],
    ['a tiny job without an inline engine', { flopCount: 1e3, hasInlineEngine: false }, 'main', true],
    ['a tiny job in place', { flopCount: 3e7, isInPlace: true }, 'main', false],
    [
      'the same while the main engine is busy',
      { flopCount: 3e7, isInPlace: true, isMainIdle: false },
      'inline',
      false,
    ],
    ['a small job', { flopCount: 1e9 }, 'main', true],
    ['a job that its copying makes small', { flopCount: 3e7, inputLength: 1e6 }, 'main', true],
    ['a small job in place', { flopCount: 1e9, isInPlace: true, isMainIdle: false }, 'main', false],
    ['a job of many flops', { flopCount: 3e9 }, 'main', false],
    ['a job with over 16 MiB of input', { flopCount: 1, inputLength: 2 ** 21 + 1 }, 'main', false],
    ['a job with over 16 MiB of workspace', { flopCount: 1, workspaceLength: 2 ** 21 + 1 }, 'main', false],
  ])('routes %s', (_, { flopCount, workspaceLength = 0, ...facts }, primary, canUsePool) => {
    const defaults = { inputLength: 0, isInPlace: false, hasInlineEngine: true, isMainIdle: true };
    expect(routeJob({ ...defaults, ...facts, cost: { flopCount, workspaceLength } })).toEqual({
      primary,
      canUsePool,
    });
  });
});

describe('Executor', () => {
  test('runs tasks in order, one at a time, on one engine, and never synchronously', async () => {
    const startEngine = vi.fn(async () => createFakeEngine());
    const executor = new Executor(startEngine);
    await executor.submit(getEngineName);
    const events = [];
    const results = [3, 1, 2].map((delay) =>
      executor.submit(async () => {
        events.push(`start ${delay}`);
        await sleep(delay);
        events.push(`end ${delay}`);
      }),
    );
    expect(events).toEqual([]);
    await Promise.all(results);
    expect(events).toEqual(['start 3', 'end 3', 'start 1', 'end 1', 'start 2', 'end 2']);
    expect(startEngine).toHaveBeenCalledOnce();
  });

  test('fails only the task whose engine did not start, and replaces an engine that ended', async () => {
    const startEngine = vi
      .fn()
      .mockRejectedValueOnce('no start')
      .mockResolvedValueOnce(createFakeEngine('first'))
      .mockResolvedValueOnce(createFakeEngine('second'));
    const executor = new Executor(startEngine);
    const tasks = [getEngineName, getEngineName, (engine) => engine.lifecycle.end(), getEngineName];
    const results = await Promise.allSettled(tasks.map((task) => executor.submit(task)));
    expect(results.map(({ value, reason }) => value ?? reason)).toEqual([
      'no start',
      'first',
      undefined,
      'second',
    ]);
  });

  test('rejects a stopped task at once, and never runs it', async () => {
    const executor = createExecutor();
    const unblock = blockExecutor(executor);
    const call = new Cancellable();
    const task = vi.fn();
    const result = executor.submit(task, call);
    call.stop('cancelled');
    await expect(result).rejects.toBe('cancelled');
    unblock();
    await executor.close();
    expect(task).not.toHaveBeenCalled();
  });

  test('keeps the process alive only while it has tasks', async () => {
    const executor = createExecutor();
    const { setKeepAlive } = (await executor.submit((engine) => engine)).properties.workers;
    expect(setKeepAlive).toHaveBeenLastCalledWith(false);
    expect(await executor.submit(() => setKeepAlive.mock.lastCall)).toEqual([true]);
    expect(setKeepAlive).toHaveBeenLastCalledWith(false);
  });

  test('ends its engine on close, after the queued tasks', async () => {
    const executor = createExecutor();
    const results = [0, 1].map(() =>
      executor.submit(({ lifecycle }) => sleep(1).then(() => lifecycle.hasEnded)),
    );
    await executor.close();
    expect(executor.engine).toBeUndefined();
    expect(await Promise.all(results)).toEqual([false, false]);
  });

  test('ends an idle engine only if it is large and has no resident block', async () => {
    const [small, large] = [99, 100].map((bytes) => createFakeEngine('engine', bytes));
    large.residentBlocks.add({});
    for (const engine of [small, large]) await new Executor(async () => engine, 100, 5).submit(getEngineName);
    await sleep(30);
    expect(large.lifecycle.hasEnded).toBe(false);
    large.residentBlocks.clear();
    await expect.poll(() => large.lifecycle.hasEnded).toBe(true);
    expect(small.lifecycle.hasEnded).toBe(false);
  });

  test('counts the idle timeout from the last task', async () => {
    const engine = createFakeEngine();
    const executor = new Executor(async () => engine, 0, 60);
    await executor.submit(getEngineName);
    await sleep(30);
    const lastTaskTime = await executor.submit(() => performance.now());
    const endTime = await new Promise((resolve) =>
      executor.engine.lifecycle.addCleanup(() => resolve(performance.now())),
    );
    expect(endTime - lastTaskTime).toBeGreaterThanOrEqual(60);
  });
});

describe('EnginePool', () => {
  test('starts no engine for tasks in sequence', async () => {
    const startEngine = vi.fn();
    const primary = createExecutor('primary');
    const pool = new EnginePool([new Executor(startEngine)], [primary]);
    for (let index = 0; index < 3; index++) {
      const task = (engine) => sleep(15).then(() => engine.name);
      expect(await pool.submit(primary, task, new Cancellable())).toBe('primary');
    }
    expect(startEngine).not.toHaveBeenCalled();
  });

  test('starts one engine for each waiting task, while the primary is blocked', async () => {
    const primary = createExecutor('primary');
    const executors = ['a', 'b', 'c'].map(createExecutor);
    const pool = new EnginePool(executors, [primary]);
    blockExecutor(primary);
    const task = (engine) => sleep(1).then(() => engine.name);
    const names = await Promise.all([0, 1].map(() => pool.submit(primary, task, new Cancellable())));
    expect(names).toEqual(['a', 'b']);
    expect(executors[2].engine).toBeUndefined();
    await pool.close();
    expect(executors.filter(({ engine }) => engine)).toEqual([]);
  });

  test('alternates between the backlogs of two primaries, each in order', async () => {
    const primaries = ['main', 'inline'].map(createExecutor);
    const pool = new EnginePool([createExecutor('pool')], primaries);
    primaries.forEach(blockExecutor);
    const order = [];
    await Promise.all(
      primaries.flatMap((primary, primaryIndex) =>
        [0, 1, 2].map((index) =>
          pool.submit(primary, () => order.push(`${primaryIndex}.${index}`), new Cancellable()),
        ),
      ),
    );
    expect(order).toEqual(['0.0', '1.0', '0.1', '1.1', '0.2', '1.2']);
  });

  test('leaves the backlog to the primary if its engine cannot start, and does not retry', async () => {
    const startEngine = vi.fn().mockRejectedValue('no start');
    const primary = createExecutor('primary');
    const pool = new EnginePool([new Executor(startEngine)], [primary]);
    const unblock = blockExecutor(primary);
    const results = [0, 1].map(() => pool.submit(primary, getEngineName, new Cancellable()));
    await expect.poll(() => startEngine.mock.calls.length).toBe(1);
    await sleep(40);
    unblock();
    expect(await Promise.all(results)).toEqual(['primary', 'primary']);
    expect(startEngine).toHaveBeenCalledOnce();
  });
});

test.each([
  [{ threads: 3 }, 3],
  [{ threads: 3, maxMemory: 2 ** 29 }, 2],
  [{ threads: 3, maxMemory: 2 ** 28 - 1 }, 0],
  [{ threads: 3, worker: false }, 0],
])('with %j, the pool has %i single-threaded engines of 128 MiB', async (settings, expectedCount) => {
  const startWorkerEngine = vi.fn(async () => createFakeEngine());
  const scheduler = new Scheduler(settings, {
    startWorkerEngine,
    startInlineEngine: async () => createFakeEngine(),
  });
  const unblock = blockExecutor(scheduler.main);
  const results = [0, 1, 2, 3].map(() =>
    scheduler.pool.submit(scheduler.main, getEngineName, new Cancellable()),
  );
  await sleep(30);
  unblock();
  await Promise.all(results);
  await scheduler.close();
  const poolCalls = startWorkerEngine.mock.calls.filter(([, threadCount]) => threadCount === 1);
  expect(poolCalls.map(([{ maxMemory }]) => maxMemory)).toEqual(Array(expectedCount).fill(2 ** 27));
});
