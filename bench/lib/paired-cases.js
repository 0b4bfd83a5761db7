// The calls that bench/paired.js times. Each case gives both builds the same input.
import { randomLcg, randomUniform } from 'd3-random';
import { PCA_WORKLOADS } from './workloads.js';

/**
 * @import { MatrixLike, PCAModel, PCAOptions } from 'scree'
 * @import { DenseMatrix } from './protocol.js'
 * @typedef {typeof import('scree') & typeof import('scree/analysis')} Build
 * @typedef {() => Promise<unknown>} TimedCall
 * @typedef {(builds: Build[]) => Promise<TimedCall[]>} PairedCase Returns one call for each build.
 */

const SMOKE_MAX_ROW_COUNT = 200;
const SMOKE_MAX_COLUMN_COUNT = 64;

/**
 * Returns rows with mean 1 and standard deviations j^-decay, in a basis rotated by one Householder reflection.
 * @param {number} rows
 * @param {number} cols
 * @returns {DenseMatrix}
 */
function createDenseData(rows, cols, decay = 0.7) {
  const drawUniform = randomUniform.source(randomLcg(1))(-1, 1);
  const deviations = Float64Array.from({ length: cols }, (_, j) => (j + 1) ** -decay);
  const data = new Float64Array(rows * cols);
  for (let start = 0; start < data.length; start += cols) {
    let sum = 0;
    for (let j = 0; j < cols; j++) sum += data[start + j] = drawUniform() * deviations[j];
    for (let j = 0; j < cols; j++) data[start + j] += 1 - (2 * sum) / cols;
  }
  return { data, rows, cols };
}

/**
 * Returns a CSR matrix whose rows have one stored entry in each of `rowLength` column ranges.
 * @param {number} rows
 * @param {number} cols
 * @param {number} rowLength
 */
function createSparseData(rows, cols, rowLength) {
  const drawUniform = randomLcg(1);
  const indices = new Uint32Array(rows * rowLength).map(
    (_, i) => (((i % rowLength) + drawUniform()) * cols) / rowLength,
  );
  const data = Float64Array.from(indices, (column) => drawUniform() / Math.sqrt(1 + column));
  return { data, indices, indptr: new Uint32Array(rows + 1).map((_, i) => i * rowLength), rows, cols };
}

/** @param {DenseMatrix} matrix */
const toRows = ({ data, rows, cols }) =>
  Array.from({ length: rows }, (_, i) => Array.from(data.subarray(i * cols, (i + 1) * cols)));

/**
 * @template Input
 * @param {() => Input} createInput
 * @param {(build: Build, input: Input) => TimedCall | Promise<TimedCall>} createCall
 * @returns {PairedCase}
 */
const defineCase = (createInput, createCall) => async (builds) => {
  const input = createInput();
  return Promise.all(builds.map((build) => createCall(build, input)));
};

/** @type {(createInput: () => MatrixLike, options?: PCAOptions) => PairedCase} */
const defineFit = (createInput, options) =>
  defineCase(
    createInput,
    ({ PCA }, input) =>
      () =>
        PCA.fitTransform(input, options),
  );

/**
 * @param {boolean} isSmoke
 * @returns {Record<string, PairedCase>}
 */
export function createPairedCases(isSmoke) {
  /** @param {number} rows */
  const limitRows = (rows) => (isSmoke ? Math.min(rows, SMOKE_MAX_ROW_COUNT) : rows);
  /** @type {typeof createDenseData} */
  const createData = (rows, cols, decay) =>
    createDenseData(limitRows(rows), isSmoke ? Math.min(cols, SMOKE_MAX_COLUMN_COUNT) : cols, decay);

  /**
   * @param {number} rows
   * @param {(build: Build, model: PCAModel, input: DenseMatrix) => TimedCall | Promise<TimedCall>} createCall
   */
  const defineModelCase = (rows, createCall) =>
    defineCase(
      () => createData(rows, 384),
      async (build, input) =>
        createCall(build, await build.PCA.fit(createData(1000, 384), { nComponents: 50 }), input),
    );

  /** @type {(rows: number, cols: number, call: (build: Build, input: DenseMatrix) => Promise<unknown>) => PairedCase} */
  const defineAnalysis = (rows, cols, call) =>
    defineCase(
      () => createData(rows, cols),
      (build, input) => () => call(build, input),
    );

  const fits = PCA_WORKLOADS.map(({ name, dataset: { rows, cols, decay }, options }) => [
    `fit: ${name}`,
    defineFit(() => createData(rows, cols, decay), options),
  ]);
  const transforms = [1, 100, 1000, 10_000, 100_000].map((rows) => [
    `transform: ${rows} rows`,
    defineModelCase(rows, (_, model, input) => () => model.transform(input)),
  ]);
  const smallFitCount = isSmoke ? 20 : 1000;
  const createSmallData = () => createData(400, 20);
  return {
    ...Object.fromEntries([...fits, ...transforms]),
    'fit: arrays of rows': defineFit(() => toRows(createData(5000, 50))),
    'fit: dropping rows': defineFit(() => createData(20_000, 100), { nComponents: 5, missing: 'drop' }),
    'fit: weights': defineFit(() => createData(20_000, 100), {
      nComponents: 5,
      weights: Array(limitRows(20_000)).fill(2),
    }),
    'fit: imputing': defineFit(
      () => {
        const matrix = createData(2000, 30);
        return { ...matrix, data: matrix.data.map((value, i) => (i % 11 ? value : NaN)) };
      },
      { nComponents: 3, missing: 'impute' },
    ),
    'fit: sparse': defineFit(() => createSparseData(limitRows(20_000), 5000, 50), { nComponents: 10 }),
    'fit: stream': defineCase(
      () => createData(5000, 100),
      ({ PCA }, batch) =>
        () =>
          PCA.fitStream(() => Array(40).fill(batch), { nComponents: 10 }),
    ),
    'fit: kernel': defineCase(
      () => createData(3000, 20),
      ({ KernelPCA }, input) =>
        () =>
          KernelPCA.fitTransform(input, { kernel: 'rbf', nComponents: 5 }),
    ),
    'fit: 1,000 small ones in sequence': defineCase(createSmallData, ({ PCA }, input) => async () => {
      for (let i = 0; i < smallFitCount; i++) await PCA.fit(input);
    }),
    'fit: 1,000 small ones at once': defineCase(
      createSmallData,
      ({ PCA }, input) =>
        () =>
          Promise.all(Array.from({ length: smallFitCount }, () => PCA.fit(input))),
    ),
    'shared: fit': defineModelCase(20_000, async ({ PCA, SharedMatrix }, _, input) => {
      const shared = await SharedMatrix.allocate(input.rows, input.cols);
      shared.data.set(input.data);
      return () => PCA.fit(shared, { nComponents: 10 });
    }),
    'shared: transform': defineModelCase(10_000, async ({ SharedMatrix }, model, input) => {
      const shared = await SharedMatrix.allocate(input.rows, input.cols);
      const out = await SharedMatrix.allocate(input.rows, model.nComponents);
      shared.data.set(input.data);
      return () => model.transform(shared, { out });
    }),
    'analysis: calibrate': defineCase(
      () => createData(20_000, 100),
      async ({ calibrate, PCA }, input) => {
        const model = await PCA.fit(input, { nComponents: 5 });
        return () => calibrate(model, input);
      },
    ),
    'analysis: bootstrap': defineAnalysis(500, 20, ({ bootstrap }, input) =>
      bootstrap(input, { nComponents: 2, replicates: 200 }),
    ),
    'analysis: robustFit': defineAnalysis(5000, 50, ({ robustFit }, input) =>
      robustFit(input, { nComponents: 3 }),
    ),
    'analysis: crossValidate': defineAnalysis(2000, 50, ({ crossValidate }, input) => crossValidate(input)),
  };
}
