import type { Backend } from '../core/backend.js';
import type { Call } from '../core/call.js';
import type { Batch } from '../core/matrix-reader.js';
import { Matrix, withKeptRows } from '../core/matrix.js';
import { CallContext } from '../input/call-context.js';
import type { MatrixLike } from '../input/index.js';
import { type Batches, canReadAgain } from '../input/stream-reader.js';
import { applyMissingPolicy } from '../missing/policy.js';
import { type Bytes, decodeBytes } from '../model/binary-format.js';
import { decodeJson } from '../model/json-format.js';
import { getScaleOption, requireRows, requireSquare, toColumnVector } from '../model/options.js';
import { parseJson } from '../model/serialization.js';
import { fitRows, fitStream } from './fit.js';
import { PCA_FORMAT, readPca } from './format.js';
import { type ComponentFields, importComponents } from './from-components.js';
import { isMlPca, readMlPca } from './ml-pca.js';
import { PCAModel } from './model.js';
import { Moments } from './moments.js';
import {
  COVARIANCE_RULES,
  type CovarianceOptions,
  type FitStreamOptions,
  getComponentRequest,
  getWhiteningEpsilon,
  MODEL_RULES,
  type ModelOptions,
  PCA_RULES,
  type PCAOptions,
  STREAM_RULES,
} from './options.js';
import { checkFitLimits } from './plan.js';
import { fitCovarianceOperation } from './solvers/covariance.ops.js';
import { fitMoments } from './solvers/incremental-qr.js';
import { createRecipe } from './state.js';

/** The methods of `PCA`, each of which creates a model. */
export interface PCAEstimator {
  /**
   * Fits a PCA.
   *
   * @param data - At least two rows, with one observation in each.
   * @param options - The component count, the preprocessing and the solver.
   * @throws `INVALID_INPUT`, `NOT_FINITE` or `SHAPE_MISMATCH` for unusable data, `INVALID_OPTION`, and `TOO_LARGE` or
   * `OUT_OF_MEMORY` past a limit.
   * @example
   * ```js
   * const model = await PCA.fit(rows, { nComponents: 2, scale: true });
   * ```
   */
  fit(data: MatrixLike, options?: PCAOptions): Promise<PCAModel<never>>;
  /**
   * Fits a PCA and returns the scores of the same rows, faster than `fit` followed by `transform`.
   *
   * @param data - At least two rows, with one observation in each.
   * @param options - As for {@link fit}.
   * @throws The errors of {@link fit}.
   * @example
   * ```js
   * const { model, scores } = await PCA.fitTransform(rows, { nComponents: 2 });
   * ```
   */
  fitTransform(data: MatrixLike, options?: PCAOptions): Promise<{ model: PCAModel<never>; scores: Matrix }>;
  /**
   * Fits the exact PCA of a stream, in memory that does not grow with its rows.
   *
   * @param batches - Batches, rows or records. Beyond 4,096 columns, an array or a function that returns a new stream.
   * @param options - As for {@link fit}, without `scale: 'robust'` and `missing: 'impute'`.
   * @throws `SOURCE_FAILED` if the stream throws, and the errors of {@link fit}.
   * @example
   * ```js
   * const model = await PCA.fitStream(() => readBatches(path), { nComponents: 50 });
   * ```
   */
  fitStream(batches: Batches, options?: FitStreamOptions): Promise<PCAModel<never>>;
  /**
   * Fits the exact PCA of the rows that `moments` summarizes.
   *
   * @param moments - A summary of at least two rows.
   * @param options - The component count, the preprocessing and the solver.
   * @throws `INVALID_INPUT` for fewer rows, and `INVALID_OPTION`.
   * @example
   * ```js
   * const model = await PCA.fromMoments(await monday.merge(tuesday), { scale: true });
   * ```
   */
  fromMoments(moments: Moments, options?: ModelOptions): Promise<PCAModel<never>>;
  /**
   * Fits the PCA of a covariance matrix, or with `scale: true` of its correlation matrix.
   *
   * @param matrix - A symmetric positive semidefinite matrix.
   * @param options - `mean` and `nSamples` describe the rows behind it.
   * @throws `SHAPE_MISMATCH` if it is not square, `INVALID_INPUT` if it is not symmetric, and `NOT_POSITIVE`.
   * @example
   * ```js
   * const model = await PCA.fromCovariance([[2, 1], [1, 2]], { mean: [10, 20] });
   * ```
   */
  fromCovariance(matrix: MatrixLike, options?: CovarianceOptions): Promise<PCAModel>;
  /**
   * Restores a saved model.
   *
   * @param json - What `toJSON` returned, in scree or in ml-pca, or its JSON text.
   * @throws `INVALID_MODEL` if it is damaged or of another format, and `NEWER_FORMAT`.
   * @example
   * ```js
   * const restored = PCA.fromJSON(JSON.stringify(model));
   * ```
   */
  fromJSON(json: unknown): PCAModel;
  /**
   * Restores what `toBytes` saved.
   *
   * @param bytes - A `Uint8Array` or an `ArrayBuffer`, which is copied.
   * @throws `INVALID_MODEL` if it is damaged, truncated or of another format, and `NEWER_FORMAT`.
   * @example
   * ```js
   * const restored = PCA.fromBytes(await readFile('saved.safetensors'));
   * ```
   */
  fromBytes(bytes: Bytes): PCAModel;
  /**
   * Creates a model from components that were fitted elsewhere. They keep their signs.
   *
   * @param fields - Only `components` is required. The arrays are copied.
   * @throws `INVALID_INPUT` if the components are not orthonormal, `SHAPE_MISMATCH`, and `INVALID_OPTION` for a field that does not fit them.
   * @example
   * ```js
   * const model = PCA.fromComponents({ components, mean, explainedVariance, whiten: true });
   * ```
   */
  fromComponents(fields: ComponentFields): PCAModel;
}

/** Fits the rows of `batch`, with its weights in place of `options.weights`. Without `withScores`, `scores` is absent. */
export function fitBatch(
  call: Call,
  batch: Batch,
  options: PCAOptions,
  withScores: boolean,
): Promise<{ model: PCAModel<never>; scores: Matrix }> {
  checkFitLimits(batch, options, withScores);
  return applyMissingPolicy(call, batch, options.missing, async (complete) => {
    const droppedRows = batch.data.rows - complete.data.rows;
    requireRows(complete.data.rows, droppedRows);
    const { state, scores, imputedEntries = 0 } = await fitRows(call, complete, options, withScores);
    const recipe = createRecipe(options, { droppedRows, imputedEntries });
    return {
      model: new PCAModel(call.backend, { ...state, featureNames: batch.data.columnNames, recipe }),
      scores: (scores && withKeptRows(new Matrix(scores), complete.keptRows))!,
    };
  });
}

async function fitGivenCovariance(call: CallContext<CovarianceOptions>, matrix: unknown): Promise<PCAModel> {
  const { options } = call;
  const data = requireSquare(call.readInput(matrix), 'A covariance matrix');
  const size = data.rows;
  const { nSamples, mean = new Float64Array(size) } = options;
  const reason = (nSamples ?? size) >= size ? 'the size of the matrix' : 'the number of samples';
  const parameters = {
    ...getComponentRequest(options, { rows: nSamples, cols: size }, reason),
    nSamples,
    mean: toColumnVector('mean', mean, size),
    scale: getScaleOption(options, size),
    epsilon: getWhiteningEpsilon(options),
  };
  const state = await call.run(fitCovarianceOperation.createJob({ data }, parameters));
  const recipe = createRecipe(options, { fittedTo: 'covariance', centered: options.mean !== undefined });
  return new PCAModel(call.backend, { ...state, featureNames: data.columnNames, recipe });
}

export function definePca(backend: Backend): PCAEstimator {
  const fit = (data: unknown, options: PCAOptions, withScores: boolean): ReturnType<typeof fitBatch> =>
    CallContext.start(backend, options, PCA_RULES, (call) =>
      fitBatch(call, call.readBatch(data, call.options), call.options, withScores),
    );

  return Object.freeze<PCAEstimator>({
    fit: async (data, options = {}) => (await fit(data, options, false)).model,

    fitTransform: (data, options = {}) => fit(data, options, true),

    fitStream: (batches, options = {}) =>
      CallContext.start(backend, options, STREAM_RULES, async (call) => {
        const source = call.readStream(batches, call.options);
        const state = await fitStream(call, source, canReadAgain(batches), call.options);
        const recipe = createRecipe(call.options, { droppedRows: source.droppedRows });
        return new PCAModel(backend, { ...state, featureNames: source.columnNames, recipe });
      }),

    fromMoments: (moments, options = {}) =>
      CallContext.start(backend, options, MODEL_RULES, async (call) => {
        const { state: momentsState, featureNames } = Moments.getInternals(moments);
        const { weightSum, activeRowCount } = momentsState.statistics;
        const state = await fitMoments(call, momentsState, call.options);
        const recipe = createRecipe(call.options, { weighted: weightSum !== activeRowCount });
        return new PCAModel(backend, { ...state, featureNames, recipe });
      }),

    fromCovariance: (matrix, options = {}) =>
      CallContext.start(backend, options, COVARIANCE_RULES, (call) => fitGivenCovariance(call, matrix)),

    fromJSON(json) {
      const saved = parseJson(json);
      return new PCAModel(
        backend,
        isMlPca(saved)
          ? readMlPca(saved)
          : decodeJson(typeof saved === 'string' ? json : saved, PCA_FORMAT, readPca),
      );
    },

    fromBytes: (bytes) => new PCAModel(backend, decodeBytes(bytes, PCA_FORMAT, readPca)),

    fromComponents: (fields) => new PCAModel(backend, importComponents(fields)),
  });
}
