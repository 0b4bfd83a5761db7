import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { userEnv } from '../../package/packaging.js';

// The terminal's SIGINT does not reach other process groups, and by default skips the exit handlers that kill them.
process.once('SIGINT', () => process.exit(130));

/** Starts a program in its own process group, so that `stop` also kills its children. */
export function startProcess(cwd, [program, ...args], env = {}) {
  const child = spawn(program, args, { cwd, env: { ...userEnv, ...env }, detached: true, stdio: 'pipe' });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const exited = once(child, 'exit');
  const killProcessGroup = () =>
    child.pid && child.exitCode === null && !child.signalCode && process.kill(-child.pid, 'SIGKILL');
  process.on('exit', killProcessGroup);
  const failure = exited.then(() => Promise.reject(new Error(`${program} exited:\n${output}`)));
  failure.catch(() => undefined);

  /** Resolves to the first match of `pattern` in the output, or rejects if the program exits first. */
  function waitForOutput(pattern) {
    const firstMatch = new Promise((resolve) => {
      const checkOutput = () => {
        const match = pattern.exec(stripVTControlCharacters(output));
        if (match) resolve(match);
      };
      child.stdout.on('data', checkOutput);
      checkOutput();
    });
    return Promise.race([firstMatch, failure]);
  }

  return {
    pid: child.pid,
    /** Rejects with the output when the program exits. */
    failure,
    waitForOutput,
    getOutput: () => output,
    async stop() {
      process.off('exit', killProcessGroup);
      killProcessGroup();
      await exited;
    },
  };
}

/** Runs a server until the end of test `t`, and resolves to the origin that it prints. */
export async function startServer(t, cwd, command, env) {
  const server = startProcess(cwd, command, env);
  t.after(server.stop);
  const [, origin] = await server.waitForOutput(/(http:\/\/127\.0\.0\.1:\d+)\D/);
  return origin;
}
