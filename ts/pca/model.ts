import type { SharedMatrix } from '../backends/runtime/shared-matrix.js';
import type { Backend } from '../core/backend.js';
import { formatValue, ScreeError } from '../core/errors.js';
import { type Kept, type Matrix, withKeptRows } from '../core/matrix.js';
import { checkValue, integerInRange, isObject } from '../core/options.js';
import type { MatrixLike } from '../input/index.js';
import type { Batches } from '../input/stream-reader.js';
import { type BytesOptions, encodeBytes } from '../model/binary-format.js';
import { encodeJson, type SavedModel } from '../model/json-format.js';
import {
  type Applied,
  APPLY_RULES,
  type ApplyOptions,
  mapRows,
  NEW_ROW_RULES,
  type NewRowOptions,
  type RowMethod,
  TRANSFORM_RULES,
} from '../model/row-operation.js';
import { type StreamOptions, transformStream } from '../model/transform-stream.js';
import { savePca } from './format.js';
import { PCAProjection } from './projection.js';
import {
  createTransformJob,
  getInputSchema,
  getTransformParameters,
  type ModelState,
  truncateState,
} from './state.js';
import { TRANSFORM_ROW_RULES, type TransformRowOptions } from './transform-row.js';
import { inverseTransformOperation, reconstructionErrorOperation } from './transform.ops.js';

const PCA_TRANSFORM_RULES = { ...TRANSFORM_RULES, ...TRANSFORM_ROW_RULES };

/**
 * A fitted PCA: an immutable value that outlives any engine. Its arrays are copies, so writing to one does
 * not change what the model does.
 *
 * A model from a covariance matrix without `nSamples`, or from ml-pca lacks a row count, and with it singular values. `Absent`
 * is `never` where the model is known to come from rows.
 */
export class PCAModel<Absent extends undefined = undefined> extends PCAProjection<Absent> {
  readonly #backend: Backend;
  readonly #state: ModelState;

  /** @internal */
  constructor(backend: Backend, state: ModelState) {
    super(state);
    this.#backend = backend;
    this.#state = { ...state, featureNames: this.featureNames };
    Object.freeze(this);
  }

  /** @internal */
  static getInternals(model: unknown): { backend: Backend; state: ModelState } {
    if (isObject(model) && #state in model) return { backend: model.#backend, state: model.#state };
    const advice = 'Make one with PCA.fit, or restore one with PCA.fromJSON.';
    throw new ScreeError(
      'INVALID_INPUT',
      `A PCA model was expected, and not ${formatValue(model)}. ${advice}`,
    );
  }

  /**
   * Projects rows onto the components, and returns their scores as rows × components.
   *
   * @param data - Rows with the model's features.
   * @param options - `columns`, `missing`, `normalize` and `out`.
   * @throws `SHAPE_MISMATCH` if the columns or `out` do not match the model, and `NOT_FINITE` for a missing value.
   * @example
   * ```js
   * const scores = await model.transform(rows);
   * ```
   */
  transform<Out extends SharedMatrix | undefined = undefined>(
    data: MatrixLike,
    options: ApplyOptions<Out> & NewRowOptions & TransformRowOptions = {},
  ): Promise<Applied<Out>> {
    // The job may be created after the caller has changed `options`.
    const normalize = options?.normalize;
    const createJob: RowMethod['createJob'] = (rows, imputes) =>
      createTransformJob(rows, this.#state, imputes, normalize);
    const schema = getInputSchema(this.#state);
    return mapRows(
      {
        backend: this.#backend,
        rules: PCA_TRANSFORM_RULES,
        schema,
        outputColumnCount: this.nComponents,
        createJob,
      },
      data,
      options,
    );
  }

  /**
   * Yields the scores of each batch of a stream. A batch is read only when its scores are requested.
   *
   * @param batches - Batches, rows or records.
   * @param options - `columns`, `missing`, `normalize` and `signal`.
   * @throws `SOURCE_FAILED` if the stream throws, and the errors of {@link transform}.
   * @example
   * ```js
   * for await (const scores of model.transformStream(batches)) console.log(scores.rows);
   * ```
   */
  transformStream(
    batches: Batches,
    options: StreamOptions & Pick<NewRowOptions, 'missing'> & TransformRowOptions = {},
  ): AsyncGenerator<Matrix, void> {
    return transformStream(this, batches, options, {
      missing: NEW_ROW_RULES.missing,
      ...TRANSFORM_ROW_RULES,
    });
  }

  /**
   * Reconstructs rows from their scores, in the original units.
   *
   * @param scores - Rows × components, as `transform` returns them.
   * @param options - `columns` and `out`.
   * @throws `SHAPE_MISMATCH` if `scores` or `out` does not match the model, and `NOT_FINITE`.
   * @example
   * ```js
   * const denoised = await model.inverseTransform(await model.transform(rows));
   * ```
   */
  inverseTransform<Out extends SharedMatrix | undefined = undefined>(
    scores: MatrixLike,
    options: ApplyOptions<Out> = {},
  ): Promise<Applied<Out>> {
    const { components } = this.#state;
    const createJob: RowMethod['createJob'] = (data) =>
      inverseTransformOperation.createJob({ data, components }, getTransformParameters(this.#state));
    const schema = { columnCount: this.nComponents, columnNoun: 'components' };
    return mapRows(
      { backend: this.#backend, rules: APPLY_RULES, schema, outputColumnCount: this.nFeatures, createJob },
      scores,
      options,
    );
  }

  /**
   * Returns each row's squared distance from its reconstruction, in scaled units.
   *
   * @param data - Rows with the model's features.
   * @param options - `columns` and `missing`.
   * @throws The errors of {@link transform}.
   * @example
   * ```js
   * const errors = await model.reconstructionError(rows);
   * ```
   */
  async reconstructionError(data: MatrixLike, options: NewRowOptions = {}): Promise<Float64Array & Kept> {
    const { components } = this.#state;
    const createJob: RowMethod['createJob'] = (rows, imputes) =>
      reconstructionErrorOperation.createJob(
        { data: rows, components },
        getTransformParameters(this.#state, imputes),
      );
    const schema = getInputSchema(this.#state);
    const errors: Matrix = await mapRows(
      { backend: this.#backend, rules: NEW_ROW_RULES, schema, outputColumnCount: 1, createJob },
      data,
      options,
    );
    return withKeptRows(errors.data, errors.keptRows);
  }

  /**
   * Returns the model with only its leading components. That drops its control limits.
   *
   * @param count - From 1 to `nComponents`.
   * @throws `INVALID_OPTION` if `count` is out of range.
   * @example
   * ```js
   * const plane = model.truncate(2);
   * ```
   */
  truncate(count: number): PCAModel<Absent> {
    checkValue('The number of components', count, integerInRange(1, this.nComponents));
    const { recipe } = this.#state;
    if (count === this.nComponents) return this;
    return new PCAModel(this.#backend, {
      ...truncateState(this.#state, count),
      recipe: recipe && { ...recipe, chosenBy: 'count' },
      limits: undefined,
    });
  }

  /**
   * Returns plain data for `JSON.stringify`, from which `PCA.fromJSON` restores the model to the bit.
   *
   * @example
   * ```js
   * const text = JSON.stringify(model);
   * ```
   */
  toJSON(): SavedModel {
    return encodeJson(savePca(this.#state));
  }

  /**
   * Returns the bytes of a safetensors file, from which `PCA.fromBytes` restores it.
   *
   * @param options - `dtype: 'float32'` halves the size, and rounds the matrices.
   * @throws `INVALID_OPTION`, and `OVERFLOW` if a matrix is outside the range of float32.
   * @example
   * ```js
   * await writeFile('saved.safetensors', model.toBytes({ dtype: 'float32' }));
   * ```
   */
  toBytes(options: BytesOptions = {}): Uint8Array<ArrayBuffer> {
    return encodeBytes(savePca(this.#state), options, {
      explainedVariance: this.#state.stds.map((std) => std ** 2),
    });
  }
}
