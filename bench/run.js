import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createContext } from './lib/context.js';
import { installPeers } from './lib/install.js';
import { CACHE_DIRECTORY, ROOT_DIRECTORY } from './lib/paths.js';
import { formatList } from './lib/report.js';
import { saveResult } from './lib/results.js';

/** Each is a module of suites/ whose default export is a `Suite` (lib/context.js). */
const SUITE_NAMES = [
  'pca',
  'flat',
  'shapes',
  'solvers',
  'kernel',
  'kernel-large',
  'large',
  'apply',
  'serving',
  'analysis',
  'plots',
  'factorizations',
  'throughput',
  'inputs',
  'startup',
  'footprint',
  'stress',
];

const USAGE = `Usage: node bench/run.js [suite…] [options]

Suites (default: all): ${SUITE_NAMES.join(', ')}

  --seed N       the seed of the random shapes (default: random, or 1 with --smoke)
  --only TEXT    run only the cases whose name contains TEXT
  --rounds N     timed rounds of each case (default: 5, or 1 with --smoke)
  --no-js-peers  skip scran.js, ml-pca and DruidJS
  --node PATH    also time scree on another Node, in pca and kernel; may be repeated
  --chromium     also time scree in the chromium on PATH, in pca and kernel
  --smoke        check that the suites run: tiny sizes, meaningless times, no saved results`;

/**
 * @param {string} message
 * @returns {never}
 */
function exitWithUsage(message) {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}

/** @type {(optionName: string, text: string, min: number) => number} */
const parseInteger = (optionName, text, min) =>
  /^\d{1,15}$/.test(text) && Number(text) >= min
    ? Number(text)
    : exitWithUsage(`--${optionName} must be an integer of at least ${min}, got '${text}'.`);

function parseCommandLine() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        seed: { type: 'string' },
        only: { type: 'string', default: '' },
        rounds: { type: 'string' },
        'no-js-peers': { type: 'boolean', default: false },
        node: { type: 'string', multiple: true, default: [] },
        chromium: { type: 'boolean', default: false },
        smoke: { type: 'boolean', default: false },
      },
    });
  } catch (error) {
    return exitWithUsage(String(error));
  }
}

const { values, positionals } = parseCommandLine();
const unknownName = positionals.find((name) => !SUITE_NAMES.includes(name));
if (unknownName) exitWithUsage(`Unknown suite '${unknownName}'.`);
if (!existsSync(join(ROOT_DIRECTORY, 'dist/index.js')))
  exitWithUsage('dist/index.js is missing: build the package first.');
const isSmoke = values.smoke;
const options = {
  seed: parseInteger('seed', values.seed ?? String(isSmoke ? 1 : randomInt(1e6)), 0),
  roundCount: parseInteger('rounds', values.rounds ?? (isSmoke ? '1' : '5'), 1),
  nameFilter: values.only,
  includeJsPeers: !values['no-js-peers'],
  nodePaths: values.node,
  includeChromium: values.chromium,
  isSmoke,
};

installPeers(options);
mkdirSync(CACHE_DIRECTORY, { recursive: true });
const context = await createContext(options);

/**
 * Runs a suite and prints its tables. Throws if a result is inaccurate or a table has an invalid cell.
 * @param {string} suiteName
 * @param {string[]} environment
 */
async function runSuite(suiteName, environment) {
  /** @type {{ default: import('./lib/context.js').Suite }} */
  const { default: suite } = await import(`./suites/${suiteName}.js`);
  const tables = (await suite(context)).filter(({ rows }) => rows.length);
  if (!tables.length) console.error(`  no case name contains '${options.nameFilter}'`);
  else if (!isSmoke) saveResult(suiteName, { date: new Date().toISOString(), environment, tables });
  for (const { markdown } of tables) console.log(markdown);
  for (const { title, markdown, inaccurateCases } of tables) {
    if (inaccurateCases.length)
      throw new Error(`Inaccurate results in '${title}': ${inaccurateCases.join('; ')}.`);
    if (/NaN|undefined/.test(markdown)) throw new Error(`The table '${title}' contains NaN or undefined.`);
  }
}

try {
  const environment = await context.describeEnvironment();
  console.log(
    `# ${isSmoke ? 'Smoke run: the times are meaningless' : 'Benchmark'}\n\n${formatList(environment)}\n`,
  );
  for (const suiteName of positionals.length ? positionals : SUITE_NAMES) {
    console.error(`[${Math.round(process.uptime())} s] ${suiteName}`);
    // A failure sets the exit code, and the remaining suites still run.
    await runSuite(suiteName, environment).catch((error) => {
      console.log(`## ${suiteName}\n\n**Failed:** ${error.message}\n`);
      process.exitCode = 1;
    });
  }
} finally {
  await context.close();
}
