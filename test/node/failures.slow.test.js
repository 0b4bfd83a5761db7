// Uncaught errors, and runtimes with missing or restricted features. Each test runs a script in a child process.
import { spawnSync } from 'node:child_process';
import { cpSync, globSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { root } from '../../scripts/toolchain.js';

const PRELUDE = `
  import * as scree from 'scree';
  import * as reference from 'scree/reference';
  import * as analysis from 'scree/analysis';
  const { configure, engineInfo, PCA, ScreeError, SharedMatrix } = scree;
  const rows = Array.from({ length: 30 }, (_, i) => [i, (i * i) % 7, (i * i * i) % 11]);
  const invalidRows = [[1, 2], [3, NaN]];`;

function runScript(source, { flags = [], cwd = root } = {}) {
  return spawnSync(process.execPath, [...flags, '--input-type=module'], {
    cwd,
    input: `${PRELUDE}\n${source}`,
    encoding: 'utf8',
    timeout: 60_000,
  });
}

/** Runs `body` as an async function, and returns its result or the fields of its error. */
function evaluate(body, options) {
  const { stdout, stderr } = runScript(
    `const outcome = await (async () => { ${body} })().catch((error) => ({
      isScreeError: error instanceof ScreeError, code: error.code, message: error.message,
    }));
    console.log(JSON.stringify(outcome));`,
    options,
  );
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

function matchError(code, pattern) {
  return { isScreeError: true, code, message: expect.stringMatching(pattern) };
}

describe('an uncaught error', () => {
  test.each([
    ['a fit', 'await PCA.fit(invalidRows)', 'Row 1, column 1 is NaN'],
    ['a worker', 'configure({ worker: true }); await PCA.fit(invalidRows)', 'Row 1, column 1 is NaN'],
    ['a synchronous call', 'PCA.fromJSON({})', 'not a saved model'],
    ['scree/reference', 'await reference.PCA.fit(invalidRows)', 'Row 1, column 1 is NaN'],
    ['scree/analysis', 'await analysis.calibrate(await PCA.fit(rows), rows, { alpha: 2 })', 'alpha'],
    ['scree/plot', "await (await import('scree/plot')).screePlot(5)", 'ScreeError'],
    [
      'a worker that crashes',
      `const threads = process.getBuiltinModule('node:worker_threads');
      threads.Worker = class extends threads.Worker {
        constructor(script, options) { super('delete globalThis.Map;' + script, options); }
      };
      await engineInfo()`,
      'Map is not defined',
    ],
  ])('from %s prints its message and a short stack', (_, source, message) => {
    const { status, stderr } = runScript(source);
    expect(status).toBe(1);
    expect(stderr).toContain(message);
    expect(stderr.length).toBeLessThan(4000);
  });

  test('shows the TypeScript source under --enable-source-maps', () => {
    const { stderr } = runScript('PCA.fromJSON({})', { flags: ['--enable-source-maps'] });
    const [, path, lineNumber] = /at .*\((.*\.ts):(\d+):\d+\)/.exec(stderr);
    const line = readFileSync(path, 'utf8').split('\n')[lineNumber - 1];
    expect(line).toContain('new ScreeError(');
    expect(stderr).toContain(line);
  });
});

test.each(['worker.js', 'analysis-worker.js', 'analysis.js', 'plot.js', 'reference.js'])(
  'the source map of %s embeds its sources, and maps throw statements to throw statements',
  (name) => {
    const code = readFileSync(join(root, 'dist', name), 'utf8');
    const payload = JSON.parse(
      readFileSync(join(root, 'dist', /sourceMappingURL=(.*)/.exec(code)[1]), 'utf8'),
    );
    const map = new SourceMap(payload);
    const originals = code.split('\n').flatMap((line, lineIndex) =>
      Array.from(line.matchAll(/(?<=[;{})])throw /g), ({ index }) => {
        const { originalSource, originalLine } = map.findEntry(lineIndex, index);
        return payload.sourcesContent[payload.sources.indexOf(originalSource)].split('\n')[originalLine];
      }),
    );
    // The minifier merges some throws with the statements before them.
    expect(originals.filter((line) => line.includes('throw')).length).toBeGreaterThan(0.7 * originals.length);
  },
);

describe('without WebAssembly', () => {
  const flags = ['--jitless'];

  test.each(['PCA.fit(rows)', 'engineInfo()', 'SharedMatrix.allocate(2, 2)'])(
    '%s names the cause',
    (call) => {
      expect(evaluate(`await ${call};`, { flags })).toEqual(
        matchError('ENGINE_FAILED', /no WebAssembly.*scree\/reference/),
      );
    },
  );

  test('scree/reference fits, and its model can be analyzed', () => {
    const body = `
      const model = await reference.PCA.fit(rows, { nComponents: 2 });
      const { t2 } = await analysis.diagnose(await analysis.calibrate(model, rows), rows);
      return t2.reduce((sum, value) => sum + value);`;
    // T² sums to (n − 1)·k over the training rows.
    expect(evaluate(body, { flags })).toBeCloseTo(29 * 2, 8);
  });
});

test('scree/reference fits with neither MessageChannel nor the modules of Node', () => {
  const body = `
    delete globalThis.MessageChannel;
    delete process.getBuiltinModule;
    return (await reference.PCA.fitStream([rows, rows])).mean[0];`;
  expect(evaluate(body)).toBe(14.5);
});

test('the engine starts beside a partial DOM', () => {
  const body = `
    globalThis.document = (await import('linkedom')).parseHTML('<html></html>').document;
    return (await PCA.fit(rows)).mean[0];`;
  expect(evaluate(body)).toBe(14.5);
});

describe('engineInfo().limitation', () => {
  const body = 'const { mean } = await PCA.fit(rows); return { ...(await engineInfo()), mean: mean[0] };';

  test('names a missing SharedArrayBuffer, and the fit runs in one worker', () => {
    const flags = ['--enable-sharedarraybuffer-per-context'];
    expect(evaluate(`configure({ worker: true }); ${body}`, { flags })).toMatchObject({
      mean: 14.5,
      threads: 1,
      sharedMemory: false,
      limitation: expect.stringMatching(/no SharedArrayBuffer/),
    });
  });

  test('names the setting worker', () => {
    expect(evaluate(`configure({ worker: false }); ${body}`).limitation).toMatch(/worker is false/);
  });

  test('is absent when the requested thread count is available', () => {
    expect(evaluate(`configure({ threads: 1 }); ${body}`)).not.toHaveProperty('limitation');
  });
});

describe('under --permission', () => {
  const flags = ['--permission', `--allow-fs-read=${root}`];
  const fitWith = (worker) => `configure({ worker: ${worker} }); return (await PCA.fit(rows)).mean[0];`;

  test('a worker needs --allow-worker, which the error names', () => {
    expect(evaluate(fitWith(true), { flags })).toEqual(
      matchError('ENGINE_FAILED', /--allow-worker.*configure\(\{ worker: false \}\)/),
    );
    expect(evaluate(fitWith(true), { flags: [...flags, '--allow-worker'] })).toBe(14.5);
  });

  test('worker: false needs no further permission', () => {
    expect(evaluate(fitWith(false), { flags })).toBe(14.5);
  });
});

test.each([
  ['{relaxed,simd}', 'await PCA.fit(rows)'],
  ['{analysis-,}worker', 'await engineInfo()'],
  ['distributions', 'await analysis.calibrate(await PCA.fit(rows, { nComponents: 1 }), rows)'],
  ['distributions', 'await analysis.robustFit(rows, { nComponents: 1 })'],
  ['server-document', "await (await import('scree/plot')).screePlot(await PCA.fit(rows))"],
])('without the chunk %s, %s is ENGINE_FAILED', (chunk, body) => {
  const cwd = mkdtempSync(join(tmpdir(), 'scree-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const name of ['dist', 'package.json']) cpSync(join(root, name), join(cwd, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(cwd, 'node_modules'), 'junction');
  for (const path of globSync(join(cwd, `dist/chunks/${chunk}-*.js`))) rmSync(path);
  expect(evaluate(body, { cwd })).toEqual(matchError('ENGINE_FAILED', /could not be imported/));
});

describe('a failed allocation is OUT_OF_MEMORY', () => {
  /** Makes each large Float64Array allocation fail as it does in V8 when the system is out of memory. */
  const FAIL_LARGE_ALLOCATIONS = `
    globalThis.Float64Array = new Proxy(Float64Array, {
      construct(target, args) {
        const length = args.length === 1 ? (args[0].length ?? args[0]) : 0;
        if (length >= 50000) throw new RangeError('Array buffer allocation failed');
        return new target(...args);
      },
    });`;
  const FIT =
    'await PCA.fitTransform({ rows: 30000, cols: 2, data: Int8Array.from({ length: 60000 }, (_, i) => i % 7) })';
  const expected = matchError('OUT_OF_MEMORY', /refused to allocate/);

  test('for the memory of the engine', () => {
    expect(evaluate('await PCA.fit(rows)', { flags: ['--wasm-max-mem-pages=8'] })).toEqual(expected);
  });

  test.each([
    ['on the calling thread', `configure({ worker: false }); ${FIT}`],
    ['in scree/reference', FIT.replace('PCA', 'reference.PCA')],
    [
      'for a SharedMatrix that is not shared',
      'delete globalThis.SharedArrayBuffer; await SharedMatrix.allocate(300, 300)',
    ],
  ])('%s', (_, body) => {
    expect(evaluate(FAIL_LARGE_ALLOCATIONS + body)).toEqual(expected);
  });

  test('in a worker', () => {
    const body = `
      const threads = process.getBuiltinModule('node:worker_threads');
      threads.Worker = class extends threads.Worker {
        constructor(script, options) { super(${JSON.stringify(FAIL_LARGE_ALLOCATIONS)} + script, options); }
      };
      configure({ worker: true });
      ${FIT}`;
    expect(evaluate(body)).toEqual(expected);
  });
});
