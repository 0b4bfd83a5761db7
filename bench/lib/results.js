import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE_DIRECTORY } from './paths.js';

/** @typedef {{ date: string, environment: string[], tables: import('./report.js').Table[] }} SuiteResult */

const RESULTS_PATH = join(CACHE_DIRECTORY, 'results.json');

/** @returns {Record<string, SuiteResult | undefined>} The latest run of each suite. */
export const readResults = () =>
  existsSync(RESULTS_PATH) ? JSON.parse(readFileSync(RESULTS_PATH, 'utf8')) : {};

/** @type {(suiteName: string, result: SuiteResult) => void} */
export const saveResult = (suiteName, result) =>
  writeFileSync(RESULTS_PATH, JSON.stringify({ ...readResults(), [suiteName]: result }, null, 1));
