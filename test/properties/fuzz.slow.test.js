// Any input gives a finite result or a ScreeError, and the engine survives. Each test also predicts, from the
// documented rules, the drawn cases that must succeed, and asserts that enough of them were drawn.
import * as fc from 'fast-check';
import { PCA as MlPca } from 'ml-pca';
import * as scree from 'scree';
import * as analysis from 'scree/analysis';
import { describe, expect, test } from 'vitest';
import {
  createMatrix,
  getRow,
  multiplyTransposed,
  range,
  splitIntoBatches,
  sum,
  toRows,
  toSparse,
} from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';
import { ESTIMATORS } from '../support/estimators.js';
import {
  analysisOptions,
  anyValue,
  areValidOptions,
  areValidWeights,
  checkCall,
  checkEstimator,
  commonOptions,
  drawOptionalFields,
  EXTREMES,
  fuzz,
  inputs,
  isGeneric,
  isIntegerIn,
  isModerate,
  isWellScaled,
  makeWeights,
  matrices,
  orAnyValue,
  pcaOptions,
  weightCycles,
} from '../support/fuzzing.js';
import { withMissingValues } from '../support/simulations.js';

describe.each(ESTIMATORS)('$name $options', ({ name, options: baseOptions }) => {
  const estimator = scree[name];

  test('handles any data and options', () =>
    fuzz(0.05, [inputs, commonOptions], ({ input, matrix }, overrides) => {
      const options = { ...baseOptions, ...overrides };
      const isValid = isWellScaled(matrix) && areValidOptions(options, matrix, name);
      return checkEstimator(estimator, input, options, isValid);
    }));

  test('loads a modified file only if it is the same model', async () => {
    const data = makeAnisotropicData(12, 4);
    const model = await estimator.fit(data, baseOptions);
    const saved = model.toJSON();
    const scores = await model.transform(data);
    const text = JSON.stringify(saved);
    const modifiedFiles = fc.oneof(
      anyValue,
      fc
        .tuple(fc.constantFrom(...Object.keys(saved)), fc.oneof(anyValue, fc.nat()))
        .map(([field, value]) => ({ ...saved, [field]: value })),
      fc
        .tuple(fc.nat(text.length), fc.constantFrom('', ...'019e-.,"[]{}'))
        .map(([index, character]) => text.slice(0, index) + character + text.slice(index + 1)),
    );
    // A third of the cases replace one character, and about 1 in 20 of those leave the text unchanged.
    await fuzz(0.005, [modifiedFiles], async (json) => {
      // Other edits may also preserve the value, such as one to the last of 17 digits.
      const loaded = await checkCall(() => estimator.fromJSON(json), json === text);
      if (loaded) expect(await loaded.transform(data)).toEqual(scores);
      return json === text;
    });
  });
});

test('PCA handles any center and whiten options', () =>
  fuzz(0.05, [matrices, commonOptions, pcaOptions], (data, common, specific) => {
    const options = { ...common, ...specific };
    return checkEstimator(scree.PCA, data, options, isWellScaled(data) && areValidOptions(options, data));
  }));

test('svd, eigh and fromCovariance handle any matrix', () =>
  fuzz(0.15, [inputs, matrices, fc.boolean()], async ({ input, matrix }, factor, scale) => {
    const cases = [
      { data: input, isValid: isWellScaled(matrix), isGram: false },
      { data: multiplyTransposed(factor, factor), isValid: isWellScaled(factor), isGram: true },
    ];
    for (const { data, isValid, isGram } of cases) {
      await checkCall(() => scree.svd(data), isValid);
      await checkCall(() => scree.eigh(data), isValid && isGram);
      await checkCall(() => scree.PCA.fromCovariance(data, { scale, whiten: true }), isValid && isGram);
    }
    return isWellScaled(factor);
  }));

test('weighted fits, streams and moments handle any data', () =>
  fuzz(
    0.015,
    [matrices, weightCycles, commonOptions, pcaOptions, orAnyValue(fc.constant([]))],
    async (data, cycle, common, specific, lastBatch) => {
      const weights = makeWeights(data.rows, cycle);
      const options = { ...common, ...specific };
      const hasValidRows = isWellScaled(data) && areValidWeights(weights);
      const activeRowCount = weights?.filter(Boolean).length ?? data.rows;
      const isValid = hasValidRows && areValidOptions(options, { ...data, rows: activeRowCount });
      await checkEstimator(scree.PCA, data, { ...options, weights }, isValid);
      await checkCall(
        () => scree.PCA.fitStream([...splitIntoBatches(data, 7), lastBatch], { ...options, weights }),
        isValid && Array.isArray(lastBatch) && lastBatch.length === 0,
      );
      await checkCall(() => scree.PCA.fitStream(lastBatch));
      const moments = await checkCall(() => scree.Moments.of(data, { weights }), hasValidRows);
      if (moments) {
        const restored = scree.Moments.fromJSON(JSON.stringify(moments));
        await checkCall(async () => scree.PCA.fromMoments(await restored.merge(moments), options), isValid);
      }
      return isValid;
    },
  ));

test('PCA handles any sparse matrix', () => {
  const corruptions = fc.option(
    fc.tuple(fc.constantFrom('data', 'indices', 'indptr'), fc.nat(), fc.oneof(fc.nat(50), anyValue)),
    { freq: 2 },
  );
  const arbitraries = [matrices, weightCycles, fc.boolean(), pcaOptions, corruptions];
  return fuzz(0.02, arbitraries, ({ data: values }, cycle, scale, specific, corruption) => {
    // This shape is large enough to select the iterative solver.
    const dense = createMatrix(45, 42, (i, j) =>
      (i * j) % 5 < 2 ? (values[(i * 42 + j) % values.length] ?? 0) : 0,
    );
    const sparse = toSparse(dense);
    if (corruption) {
      const [field, index, value] = corruption;
      sparse[field] = Array.from(sparse[field], (element, i) =>
        i === index % sparse[field].length ? value : element,
      );
    }
    const weights = makeWeights(45, cycle);
    const isValid =
      !corruption && isWellScaled(dense) && areValidWeights(weights) && areValidOptions(specific, dense);
    return checkEstimator(scree.PCA, sparse, { nComponents: 2, scale, ...specific, weights }, isValid);
  });
});

// A table is valid only if each of its up to 30 cells is, so the second case draws moderate values only.
test.each([
  ['extreme', EXTREMES, 0.001],
  ['moderate', EXTREMES.filter(isModerate), 0.01],
])('PCA handles any records of %s values', (_, values, minValidFraction) => {
  const cell = orAnyValue(fc.constantFrom(...values));
  const record = fc.record({ a: cell, b: orAnyValue(fc.tuple(cell, cell)), n: orAnyValue(fc.nat(3)) });
  const arbitraries = [
    fc.array(orAnyValue(record)),
    orAnyValue(fc.subarray(['a', 'b', 'b[0]'])),
    orAnyValue(fc.constant('n')),
  ];
  const isValidCell = (value, column) =>
    column === 'a'
      ? isModerate(value)
      : Array.isArray(value) && value.length === 2 && [...value].every(isModerate);
  return fuzz(minValidFraction, arbitraries, (records, columns, weights) => {
    const isValid =
      weights === 'n' &&
      Array.isArray(columns) &&
      ['a', 'b', 'a,b'].includes(columns.filter((column) => typeof column === 'string').join()) &&
      records.every(
        (row) => isIntegerIn(row?.n, 0, 3) && columns.every((column) => isValidCell(row[column], column)),
      ) &&
      records.filter(({ n }) => n > 0).length >= 2;
    return checkEstimator(scree.PCA, records, { columns, weights }, isValid);
  });
});

describe('a file with one field replaced', () => {
  const data = makeAnisotropicData(12, 4);
  const vectors = fc.array(fc.constantFrom(...EXTREMES), { minLength: 4, maxLength: 4 });
  const drawReplacement = (saved) => [
    fc.constantFrom(...Object.keys(saved)),
    fc.oneof(anyValue, fc.nat(), vectors),
  ];

  test('is rejected by Moments unless the value is unchanged', async () => {
    const saved = JSON.parse(JSON.stringify(await scree.Moments.of(data)));
    const checkCase = async (field, value) => {
      const isValid = value === saved[field];
      const loaded = await checkCall(() => scree.Moments.fromJSON({ ...saved, [field]: value }), isValid);
      expect(loaded !== undefined).toBe(isValid);
      if (loaded) await checkCall(() => scree.PCA.fromMoments(loaded), true);
      return isValid;
    };
    for (const [field, value] of Object.entries(saved)) expect(await checkCase(field, value)).toBe(true);
    await fuzz(0, drawReplacement(saved), checkCase);
  });

  test("is handled by the importer of ml-pca's format", () => {
    const saved = JSON.parse(JSON.stringify(new MlPca(toRows(data), { scale: true })));
    // This format has no checksum, so any finite means are valid: 1 of 8 fields, and a third of the values.
    return fuzz(0.02, drawReplacement(saved), async (field, value) => {
      const isValid =
        field === 'means' && Array.isArray(value) && value.length === 4 && [...value].every(Number.isFinite);
      const loaded = await checkCall(() => scree.PCA.fromJSON({ ...saved, [field]: value }), isValid);
      if (loaded) await checkCall(() => loaded.transform(data), isValid && value.every(isModerate));
      return isValid;
    });
  });
});

test('count rules, robust scales and missing values handle any data', () =>
  fuzz(
    0.015,
    [
      matrices,
      weightCycles,
      analysisOptions,
      orAnyValue(fc.constantFrom('drop', 'impute')),
      fc.constantFrom(0, 0.02, 0.3),
    ],
    (complete, cycle, options, missing, missingFraction) => {
      const data = withMissingValues(complete, missingFraction);
      const weights = makeWeights(data.rows, cycle);
      const keptWeights = range(data.rows).flatMap((i) =>
        getRow(data, i).includes(NaN) ? [] : [weights?.[i] ?? 1],
      );
      // Imputation may not converge, so it must succeed only if no value is missing.
      const isValid =
        (missing === 'drop' || (missing === 'impute' && !data.data.includes(NaN))) &&
        isWellScaled(complete) &&
        areValidWeights(keptWeights) &&
        areValidOptions(options, {
          ...data,
          rows: Math.min(keptWeights.filter(Boolean).length, Math.floor(sum(keptWeights))),
        });
      return checkEstimator(scree.PCA, data, { ...options, missing, weights }, isValid);
    },
  ));

test('the analysis functions handle any model', () =>
  fuzz(0.01, [matrices, analysisOptions], async (data, options) => {
    const isValidFit = isWellScaled(data) && areValidOptions(options, data);
    const fitted = await checkCall(() => scree.PCA.fit(data, options), isValidFit);
    if (!fitted) return false;
    // The control limits and the precision matrix need more rows than columns.
    const isValid = isValidFit && isGeneric(data) && data.rows >= data.cols + 10;
    const model = (await checkCall(() => analysis.calibrate(fitted, data), isValid)) ?? fitted;
    expect(String(analysis.summary(scree.PCA.fromJSON(JSON.stringify(model))))).not.toMatch(
      /NaN|Infinity|undefined/,
    );
    for (const name of ['loadings', 'describeVariables', 'varimax', 'covariance', 'precision'])
      await checkCall(() => analysis[name](model), isValid);
    for (const name of ['describeRows', 'diagnose', 'distanceShares', 'logLikelihood'])
      await checkCall(() => analysis[name](model, data), isValid);
    await checkCall(() => analysis.impute(model, withMissingValues(data, 0.3)), isValid);
    await checkCall(() => analysis.principalAngles(model, model.truncate(1)), isValid);
    return isValid;
  }));

test('the resampling functions handle any data', () =>
  fuzz(0.01, [inputs, analysisOptions], async ({ input, matrix }, { nComponents, ...options }) => {
    const isValid =
      isGeneric(matrix) && matrix.rows >= 16 && matrix.cols >= 2 && areValidOptions(options, matrix);
    const hasValidCount = isValid && isIntegerIn(nComponents, 1, Math.min(4, matrix.cols));
    const selection = { candidates: [1, 2], folds: 2, score: ({ test }) => Math.sign(test.data[0]) };
    await checkCall(() => analysis.parallelAnalysis(input, { ...options, iterations: 3 }), isValid);
    await checkCall(() => analysis.crossValidate(input, options), isValid);
    await checkCall(() => analysis.selectComponents(input, { ...options, ...selection }), isValid);
    await checkCall(
      () => analysis.robustFit(input, { ...options, nComponents: nComponents ?? 1 }),
      hasValidCount,
    );
    await checkCall(
      () => analysis.bootstrap(input, { ...options, nComponents, replicates: 3 }),
      hasValidCount,
    );
    return isValid;
  }));

test('PCA handles any declared layout, sparse format, table or stream of rows', () => {
  const smallInteger = fc.integer({ min: -1, max: 4 });
  const list = orAnyValue(fc.array(orAnyValue(smallInteger), { maxLength: 6 }));
  const pair = orAnyValue(fc.tuple(smallInteger, smallInteger));
  const stridedFields = {
    data: fc.oneof(list, fc.uint16Array({ maxLength: 6 })),
    shape: pair,
    strides: pair,
    offset: orAnyValue(smallInteger),
    order: orAnyValue(fc.constantFrom('C', 'F')),
    dtype: orAnyValue(fc.constantFrom('float16', 'uint16')),
  };
  const sparseFields = {
    format: orAnyValue(fc.constantFrom('csr', 'csc')),
    data: orAnyValue(fc.constant([1, 2])),
    indices: pair,
    indptr: orAnyValue(fc.tuple(fc.constant(0), orAnyValue(smallInteger), fc.constant(2))),
    shape: orAnyValue(fc.constant([2, 2])),
  };
  const record = drawOptionalFields({ a: fc.oneof(smallInteger, list), b: orAnyValue(smallInteger) });
  const forms = fc.oneof(
    fc.record(stridedFields, { requiredKeys: ['data', 'shape'] }),
    fc.record(sparseFields),
    fc.record({ a: list, b: list }),
    fc.array(orAnyValue(record), { maxLength: 4 }),
    fc.array(list, { maxLength: 4 }),
  );
  const selections = drawOptionalFields({
    columns: fc.constantFrom(['a'], ['b', 'a'], ['a[0]', 'a[1]']),
    missing: fc.constant('drop'),
  });

  const isColumn = (values) => Array.isArray(values) && values.length >= 2 && [...values].every(isModerate);
  const isValidTable = ({ a, b }, columns = []) =>
    isColumn(a) && isColumn(b) && a.length === b.length && !columns.includes('a[0]');
  const isValidSparse = ({ format, data, indices, indptr, shape }) =>
    ['csr', 'csc'].includes(format) &&
    [data, indices, indptr, shape].every(isColumn) &&
    [data, indptr, shape].join(';') === '1,2;0,1,2;2,2' &&
    /^[01],[01]$/.test(indices.join());

  return fuzz(0.005, [forms, selections], async (input, options) => {
    const isValid = isValidTable(input, options.columns) || (!options.columns && isValidSparse(input));
    await checkCall(() => scree.PCA.fit(input, options), isValid);
    await checkCall(() => scree.PCA.fit(scree.transposeMatrix(input), options), isValid && !options.columns);
    await checkCall(() => scree.PCA.fitStream(Array.isArray(input) ? input : [input], options), isValid);
    return isValid;
  });
});
