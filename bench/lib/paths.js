import { join } from 'node:path';

export const BENCH_DIRECTORY = join(import.meta.dirname, '..');
export const ROOT_DIRECTORY = join(BENCH_DIRECTORY, '..');
export const ADAPTER_DIRECTORY = join(BENCH_DIRECTORY, 'adapters');
export const PEER_DIRECTORY = join(BENCH_DIRECTORY, 'peers');
export const CACHE_DIRECTORY = join(BENCH_DIRECTORY, '.cache');
export const VENV_DIRECTORY = join(BENCH_DIRECTORY, '.venv');
export const PYTHON_PATH = join(
  VENV_DIRECTORY,
  process.platform === 'win32' ? 'Scripts/python.exe' : 'bin/python',
);
