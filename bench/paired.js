// Compares this build with another one, in one process and in alternating order.
// Usage: node bench/paired.js <other checkout> [--only REGEX] [--seconds N] [--smoke]
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { createPairedCases } from './lib/paired-cases.js';
import { ROOT_DIRECTORY } from './lib/paths.js';
import { geometricMean, median } from './lib/statistics.js';

/** @import { Build, TimedCall } from './lib/paired-cases.js' */

/** Short calls are repeated until one sample takes this long. */
const MIN_SAMPLE_MS = 15;
/** Lets the other build's threads stop spin-waiting. */
const PAUSE_MS = 3;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string', default: '' },
    seconds: { type: 'string', default: '3' },
    smoke: { type: 'boolean', default: false },
  },
});
if (positionals.length !== 1) throw new Error('Pass the directory of another checkout, with dist/ built.');
const minRoundCount = values.smoke ? 1 : 5;
const caseDurationMs = values.smoke ? 0 : 1000 * Number(values.seconds);

/**
 * @param {string} directory
 * @returns {Promise<Build>}
 */
async function loadBuild(directory) {
  /** @param {string} name */
  const importEntry = (name) => import(pathToFileURL(join(directory, `dist/${name}.js`)).href);
  return { ...(await importEntry('index')), ...(await importEntry('analysis')) };
}

/**
 * @param {TimedCall} call
 * @param {number} repeatCount
 * @returns {Promise<number>} The mean time of a call, in milliseconds.
 */
async function timeCall(call, repeatCount) {
  await sleep(PAUSE_MS);
  const start = performance.now();
  for (let i = 0; i < repeatCount; i++) await call();
  return (performance.now() - start) / repeatCount;
}

const builds = [await loadBuild(resolve(positionals[0])), await loadBuild(ROOT_DIRECTORY)];
const ratios = [];
console.log('| Case | Other (ms) | This (ms) | This / other | Rounds |\n|---|---|---|---|---|');
for (const [name, prepareCalls] of Object.entries(createPairedCases(values.smoke))) {
  if (!new RegExp(values.only).test(name)) continue;
  const calls = await prepareCalls(builds);
  let warmMs = 0;
  for (const call of [...calls, ...calls]) warmMs = await timeCall(call, 1);
  const repeatCount = Math.ceil(MIN_SAMPLE_MS / warmMs);
  /** @type {number[][]} */
  const timesByBuild = builds.map(() => []);
  const deadline = performance.now() + caseDurationMs;
  for (let round = 0; round < minRoundCount || performance.now() < deadline; round++) {
    for (const buildIndex of round % 2 ? [1, 0] : [0, 1]) {
      timesByBuild[buildIndex].push(await timeCall(calls[buildIndex], repeatCount));
    }
  }
  const [otherTimes, ownTimes] = timesByBuild;
  const ratio = median(ownTimes.map((time, round) => time / otherTimes[round]));
  ratios.push(ratio);
  const cells = [
    name,
    ...timesByBuild.map((times) => median(times).toPrecision(3)),
    ratio.toFixed(3),
    ownTimes.length,
  ];
  console.log(`| ${cells.join(' | ')} |`);
  // Each case starts with new engines, so that none inherits the memory of another.
  await Promise.all(builds.map((build) => build.shutdown()));
}
console.log(`\nGeometric mean: ${geometricMean(ratios).toFixed(3)}`);
