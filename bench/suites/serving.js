import { PCA } from 'scree';
import { loadModel } from 'scree/model';
import { formatNumber, formatRatio } from '../lib/format.js';
import { createTable } from '../lib/report.js';
import { median } from '../lib/statistics.js';

const SHAPES = [
  { cols: 50, nComponents: 5 },
  { cols: 384, nComponents: 128 },
  { cols: 1536, nComponents: 256 },
];
const MULTIPLICATIONS_PER_SAMPLE = 1e8;

/**
 * The loop that a user would write over a model's arrays.
 * @param {Float64Array} components
 * @param {Float64Array} mean
 * @param {Float32Array} row
 */
function projectWithLoop(components, mean, row) {
  const cols = mean.length;
  const centered = new Float64Array(cols);
  for (let j = 0; j < cols; j++) centered[j] = row[j] - mean[j];
  const scores = new Float64Array(components.length / cols);
  for (let i = 0; i < scores.length; i++) {
    let sum = 0;
    for (let j = 0; j < cols; j++) sum += components[i * cols + j] * centered[j];
    scores[i] = sum;
  }
  return scores;
}

/**
 * @param {() => Float64Array} call
 * @param {number} repeatCount
 * @returns {number} The mean time of a call, in microseconds.
 */
function timeCall(call, repeatCount) {
  const start = performance.now();
  for (let i = 0; i < repeatCount; i++) call();
  return (1000 * (performance.now() - start)) / repeatCount;
}

/** @type {import('../lib/context.js').Suite} */
export default async ({ runCases, roundCount, isSmoke }) => {
  const cases = SHAPES.slice(0, isSmoke ? 1 : undefined).map((shape) => ({
    name: `${formatNumber(shape.cols)} → ${shape.nComponents}`,
    ...shape,
  }));
  const rows = await runCases(cases, async ({ cols, nComponents }) => {
    const data = Float32Array.from({ length: 2 * nComponents * cols }, (_, i) => Math.sin(i * i));
    const fitted = await PCA.fit({ data, rows: 2 * nComponents, cols }, { nComponents });
    const bytes = fitted.toBytes({ dtype: 'float32' });
    const model = loadModel(bytes);
    const row = data.subarray(0, cols);
    const components = model.components.data;
    const calls = [() => model.transformRow(row), () => projectWithLoop(components, model.mean, row)];
    const repeatCount = isSmoke ? 1 : Math.ceil(MULTIPLICATIONS_PER_SAMPLE / components.length);
    // The first round is the warm-up.
    const [, ...rounds] = Array.from({ length: roundCount + 1 }, () =>
      calls.map((call) => timeCall(call, repeatCount)),
    );
    const [scores, expected] = calls.map((call) => call());
    return {
      microseconds: median(rounds.map(([own]) => own)),
      speedup: median(rounds.map(([own, loop]) => loop / own)),
      maxError: Math.max(...scores.map((score, i) => Math.abs(score - expected[i]))),
      byteCount: bytes.length,
      jsonLength: JSON.stringify(fitted).length,
    };
  });
  return [
    createTable(rows, {
      title: 'Serving a model',
      note: 'The peer is a plain JavaScript loop in the same process, which validates nothing.',
      columns: {
        Model: ({ name }) => name,
        '`transformRow`, µs': ({ microseconds }) => formatNumber(microseconds),
        'vs a loop': ({ speedup }) => formatRatio(speedup),
        'Float32 bytes, kB': ({ byteCount }) => formatNumber(byteCount / 1000),
        'JSON, kB': ({ jsonLength }) => formatNumber(jsonLength / 1000),
      },
      isAccurate: ({ maxError }) => maxError < 1e-10,
    }),
  ];
};
