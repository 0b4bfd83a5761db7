// Test frameworks replace the timers or run the library in another realm. Each command exits with 0 if its tests pass.
import { test } from 'node:test';
import { runCommand } from '../package/packaging.js';
import { getAppPath, getToolPath, projectDirectory } from './lib/project.js';

const directory = getAppPath('frameworks');

for (const environment of ['node', 'jsdom']) {
  for (const [format, env] of [
    ['esm', { NODE_OPTIONS: '--experimental-vm-modules' }],
    ['babel', {}],
  ]) {
    const flags = [
      `--env=${environment}`,
      '--testTimeout=60000',
      `--cacheDirectory=${projectDirectory}/.cache`,
    ];
    test(`Jest in the ${environment} environment, with ${format}`, () =>
      runCommand(directory, [getToolPath('jest'), `--config=jest-${format}.config.js`, ...flags], env));
  }
}

for (const flag of ['--before-import', '--after-import']) {
  test(`node:test with mocked timers, ${flag}`, () =>
    runCommand(directory, [process.execPath, 'node-timers.js', flag]));
}

for (const pool of ['forks', 'vmThreads']) {
  test(`Vitest with fake timers, in the ${pool} pool`, () =>
    runCommand(directory, [
      getToolPath('vitest'),
      'run',
      'vitest.test.js',
      `--pool=${pool}`,
      '--testTimeout=60000',
    ]));
}
