import { test } from 'node:test';
import { runCommand } from '../package/packaging.js';
import { getToolPath, projectDirectory, tarballPath } from './lib/project.js';

test('publint reports no problem', () =>
  runCommand(projectDirectory, [getToolPath('publint'), 'run', tarballPath, '--strict']));

// The package is ESM only. The worker script is served as a file, and has no exports or types.
test('arethetypeswrong reports no problem', () =>
  runCommand(projectDirectory, [
    getToolPath('attw'),
    tarballPath,
    '--profile',
    'esm-only',
    '--no-definitely-typed',
    '--exclude-entrypoints',
    'worker.js',
    'analysis-worker.js',
  ]));
