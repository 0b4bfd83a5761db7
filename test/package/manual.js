// Extracts the code blocks of the README and the manual, and runs them as tests.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { root } from '../../scripts/toolchain.js';
import { userEnv } from './packaging.js';

const manualFileNames = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
/** Paths relative to the repository's root. */
export const PAGES = ['README.md', ...manualFileNames.map((name) => `docs/${name}`)];

const CODE_BLOCK_PATTERN = /^```(.*)\n([^]*?)^```$/gm;
/** Matches `expression; // → expected`, with or without `console.log` around the expression. */
const ASSERTION_PATTERN = /^ *(?:console\.log\((.*)\)|(.*)); \/\/ → (.*)$/gm;
const OUTPUT_PREFIX = 'assertion: ';
/** Appended to each example. It prints an assertion's actual and expected values as JSON. */
const REPORTER_SOURCE = `
function reportAssertion(actual, expected) {
  const replacer = (_, value) => (ArrayBuffer.isView(value) ? Array.from(value) : value);
  console.log('${OUTPUT_PREFIX}' + JSON.stringify([actual, expected], replacer));
}`;

const readPage = (page) => readFileSync(join(root, page), 'utf8');

/** Returns the text of `page` without its code blocks. */
export const readProse = (page) => readPage(page).replace(CODE_BLOCK_PATTERN, '');

/** Returns the code blocks of `page` whose opening fence has the given `infoString`, such as `js`. */
export function extractCodeBlocks(page, infoString) {
  const text = readPage(page);
  return [...text.matchAll(CODE_BLOCK_PATTERN)]
    .filter((match) => match[1] === infoString)
    .map((match) => ({ code: match[2], lineNumber: text.slice(0, match.index).split('\n').length }));
}

/** Replaces each number in `expected` with a matcher of the numbers that round to it. */
function createApproximateMatcher(expected, decimalCount) {
  if (typeof expected === 'number') return expect.closeTo(expected, decimalCount);
  if (Array.isArray(expected))
    return expected.map((element) => createApproximateMatcher(element, decimalCount));
  if (typeof expected !== 'object' || expected === null) return expected;
  return Object.fromEntries(
    Object.entries(expected).map(([key, value]) => [key, createApproximateMatcher(value, decimalCount)]),
  );
}

/** Returns the maximum number of decimals of the numbers in `text`, or 10 if all are integers. */
function getDecimalCount(text) {
  const decimalCounts = Array.from(text.matchAll(/\d\.(\d+)/g), ([, digits]) => digits.length);
  return decimalCounts.length > 0 ? Math.max(...decimalCounts) : 10;
}

/** Runs `code` in a new process, whose imports resolve from `cwd`, and checks each of its `// →` assertions. */
export function expectExamplePasses(code, cwd) {
  const assertions = [...code.matchAll(ASSERTION_PATTERN)];
  expect(assertions, 'each arrow must end a one-line statement').toHaveLength(code.split('// →').length - 1);
  const script = code.replace(
    ASSERTION_PATTERN,
    (_, loggedExpression, expression, expected) =>
      `reportAssertion(${loggedExpression ?? expression}, ${expected});`,
  );
  const options = { cwd, env: userEnv, input: script + REPORTER_SOURCE, encoding: 'utf8', timeout: 60_000 };
  const reports = execFileSync(process.execPath, ['--input-type=module'], options)
    .split('\n')
    .filter((line) => line.startsWith(OUTPUT_PREFIX));
  expect(reports, 'each assertion must run once').toHaveLength(assertions.length);
  assertions.forEach(([line, , , expectedText], index) => {
    const [actual, expected] = JSON.parse(reports[index].slice(OUTPUT_PREFIX.length));
    expect(actual, line).toEqual(createApproximateMatcher(expected, getDecimalCount(expectedText)));
  });
}
