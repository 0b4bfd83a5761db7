import { execFileSync, execSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { BENCH_DIRECTORY, PEER_DIRECTORY, PYTHON_PATH, VENV_DIRECTORY } from './paths.js';

/**
 * Installers write to stderr, because stdout is the report.
 * @type {import('node:child_process').StdioOptions}
 */
const stdio = ['ignore', process.stderr, process.stderr];

/**
 * Calls `install` unless `directory` has a copy of the manifest, which a completed installation leaves there.
 * @param {string} manifestPath
 * @param {string} directory
 * @param {() => void} install
 */
function installIfChanged(manifestPath, directory, install) {
  const stampPath = join(directory, `.installed-${basename(manifestPath)}`);
  if (existsSync(stampPath) && readFileSync(stampPath).equals(readFileSync(manifestPath))) return;
  install();
  copyFileSync(manifestPath, stampPath);
}

/** @param {{ includeJsPeers: boolean }} options */
export function installPeers({ includeJsPeers }) {
  const requirementsPath = join(BENCH_DIRECTORY, 'requirements.txt');
  installIfChanged(requirementsPath, VENV_DIRECTORY, () => {
    execFileSync('python3', ['-m', 'venv', VENV_DIRECTORY], { cwd: BENCH_DIRECTORY, stdio });
    execFileSync(PYTHON_PATH, ['-m', 'pip', 'install', '--quiet', '-r', requirementsPath], { stdio });
  });
  if (!includeJsPeers) return;
  installIfChanged(join(PEER_DIRECTORY, 'package-lock.json'), join(PEER_DIRECTORY, 'node_modules'), () =>
    execSync('npm ci --no-audit --no-fund', { cwd: PEER_DIRECTORY, stdio }),
  );
}
