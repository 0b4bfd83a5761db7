// Child processes that answer each JSON line `{ method, params }` with a line `{ result }` or `{ error }`.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ADAPTER_DIRECTORY, BENCH_DIRECTORY, PYTHON_PATH } from './paths.js';

/**
 * @import { PythonMethods, RMethods, Runner, TimingMethods } from './protocol.js'
 * @typedef {Runner<TimingMethods & typeof import('../adapters/scree-node.js').methods>} ScreeRunner
 * @typedef {Runner<TimingMethods & typeof import('../adapters/scree.js').methods>} PortableScreeRunner
 * @typedef {{ name: string, runner: PortableScreeRunner }} ScreeRuntime
 */

export class TimeoutError extends Error {}

/**
 * The child starts at the first call, and restarts after `close` or a timeout.
 * @template Methods
 * @param {string} command
 * @param {string[]} args
 * @param {{ env?: NodeJS.ProcessEnv, detached?: boolean }} [options] With `detached`, `close` kills the process group.
 * @returns {Runner<Methods>}
 */
function createProcessRunner(command, args, options = {}) {
  /** @type {ReturnType<typeof spawnChild> | undefined} */
  let connection;

  function spawnChild() {
    const child = spawn(command, args, { ...options, stdio: ['pipe', 'pipe', 'inherit'] });
    // `call` reports a dead child when its stdout ends, so EPIPE adds nothing.
    child.stdin.on('error', () => {});
    child.on('error', (error) => console.error(error.message));
    return { child, replies: createInterface({ input: child.stdout })[Symbol.asyncIterator]() };
  }

  function close() {
    const child = connection?.child;
    connection = undefined;
    if (!child?.pid || child.exitCode !== null || child.signalCode !== null) return;
    process.kill(options.detached ? -child.pid : child.pid, 'SIGKILL');
  }

  return {
    close,
    async call(method, params, timeoutMs) {
      const { child, replies } = (connection ??= spawnChild());
      child.stdin.write(`${JSON.stringify({ method, params: params ?? {} })}\n`);
      let hasTimedOut = false;
      const onTimeout = () => {
        hasTimedOut = true;
        close();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, timeoutMs);
      const reply = await replies.next();
      clearTimeout(timer);
      if (hasTimedOut) throw new TimeoutError(`${method} exceeded its timeout of ${timeoutMs} ms.`);
      if (reply.done) {
        close();
        throw new Error(`${command} ${args.join(' ')} exited during ${method}.`);
      }
      const { result, error } = JSON.parse(reply.value);
      if (error) throw new Error(error);
      return result;
    },
  };
}

/**
 * @template [Methods=TimingMethods]
 * @param {string} adapterPath Relative to bench/.
 * @param {string} [nodePath]
 * @returns {Runner<Methods>}
 */
export function createNodeRunner(adapterPath, nodePath = process.execPath) {
  return createProcessRunner(nodePath, ['--expose-gc', join(ADAPTER_DIRECTORY, 'serve.js'), adapterPath]);
}

/** @type {(nodePath?: string) => ScreeRunner} */
export const createScreeRunner = (nodePath) => createNodeRunner('adapters/scree-node.js', nodePath);

/**
 * @template Result
 * @param {(runner: ScreeRunner) => Promise<Result>} callback Receives scree in a new process.
 */
export function runInNewProcess(callback) {
  const runner = createScreeRunner();
  return callback(runner).finally(runner.close);
}

/** @returns {Runner<PythonMethods>} */
export function createPythonRunner() {
  const env = { ...process.env };
  // These can select OpenBLAS microkernels for another processor, which would bias the ratios toward scree.
  delete env.OPENBLAS_CORETYPE;
  delete env.OPENBLAS_L2_SIZE;
  return createProcessRunner(PYTHON_PATH, [join(BENCH_DIRECTORY, 'python/serve.py')], { env });
}

/** @returns {Runner<RMethods>} */
export function createRRunner() {
  const rscriptPath = process.env.RSCRIPT ?? 'Rscript';
  return createProcessRunner(rscriptPath, [join(BENCH_DIRECTORY, 'r/serve.R')], { detached: true });
}
