// Data sets and their exact eigenvalues. Python computes each once, and later runs read the cache.
import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE_DIRECTORY } from './paths.js';

/** @import { DatasetSpec, Job, MatrixFile, PythonMethods, Runner } from './protocol.js' */

const SEED_DIRECTORY_PREFIX = 'seed-';

/**
 * Generates the data set's file unless it is cached.
 * @param {Runner<PythonMethods>} python
 * @param {DatasetSpec} dataset
 * @returns {Promise<MatrixFile>}
 */
export async function ensureDataset(python, dataset) {
  const { seed, ...parameters } = dataset;
  const directory = seed === undefined ? 'fixed' : SEED_DIRECTORY_PREFIX + seed;
  const file = join(CACHE_DIRECTORY, directory, `${Object.values(parameters).join('-')}.f64`);
  if (!existsSync(file)) await python.call('generateDataset', { file, ...dataset });
  return { file, rows: dataset.rows, cols: dataset.cols };
}

/**
 * Deletes the cached data of every seed except `seed`. Each takes up to 2 GB.
 * @param {number} seed
 */
export function evictOtherSeeds(seed) {
  for (const name of readdirSync(CACHE_DIRECTORY)) {
    if (name.startsWith(SEED_DIRECTORY_PREFIX) && name !== SEED_DIRECTORY_PREFIX + seed) {
      rmSync(join(CACHE_DIRECTORY, name), { recursive: true });
    }
  }
}

/**
 * @param {Runner<PythonMethods>} python
 * @param {Job} job
 * @returns {Promise<number[]>} The exact variances or kernel eigenvalues, in descending order.
 */
export async function getExactEigenvalues(python, { task, data, options: { gamma, nComponents } }) {
  const isKernel = task === 'kernel';
  const file = `${data.file}.${isKernel ? `kernel-${gamma}-${nComponents ?? 'all'}` : 'variances'}.json`;
  if (!existsSync(file)) {
    const eigenvalues = isKernel
      ? await python.call('computeKernelEigenvalues', { data, gamma, count: nComponents })
      : await python.call('computeVariances', { data });
    writeFileSync(file, JSON.stringify(eigenvalues));
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}
