// Usage: node scripts/install.js [directory ...]
// Runs `npm ci` in each `directory` (default: the repository's root) if any of its dependencies is missing.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './toolchain.js';

const directories = process.argv.length > 2 ? process.argv.slice(2) : ['.'];
for (const cwd of directories.map((directory) => join(root, directory))) {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'));
  const packageNames = Object.keys({ ...dependencies, ...devDependencies });
  if (packageNames.every((name) => existsSync(join(cwd, 'node_modules', name)))) continue;
  // npm's output goes to stderr, so that stdout holds only the output of the calling script.
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error', {
    cwd,
    stdio: ['ignore', process.stderr, process.stderr],
  });
}
