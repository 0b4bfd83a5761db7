import type { Backend } from '../core/backend.js';
import { type Call, CALL_RULES, type CallOptions } from '../core/call.js';
import { formatValue, ScreeError } from '../core/errors.js';
import { isObject } from '../core/options.js';
import { type BatchSource, checkSameFeatures, createInMemorySource } from '../input/batch-source.js';
import { CallContext } from '../input/call-context.js';
import type { MatrixLike } from '../input/index.js';
import type { Batches } from '../input/stream-reader.js';
import { applyMissingPolicy } from '../missing/policy.js';
import { type Bytes, type BytesOptions, decodeBytes, encodeBytes } from '../model/binary-format.js';
import { decodeJson, encodeJson, type SavedModel } from '../model/json-format.js';
import { getSolverOptions } from '../model/options.js';
import { MOMENTS_FORMAT, readMoments, saveMoments } from './moments-format.js';
import { ROW_RULES, type RowOptions } from './options.js';
import {
  accumulateMoments,
  createTooWideError,
  MAX_MOMENTS_COLUMNS,
  mergeMoments,
} from './solvers/incremental-qr.js';
import type { MomentsState } from './solvers/incremental-qr.ops.js';

export interface NamedMoments {
  readonly state: MomentsState;
  readonly featureNames: readonly string[] | undefined;
}

/** An immutable summary of rows, from which their exact PCA can be found. Its size does not grow with the rows. */
export class Moments {
  /** The number of rows, or the sum of their weights. */
  readonly nSamples: number;
  /** The number of columns, or 0 for a summary of no rows. */
  readonly nFeatures: number;
  /** The names of the columns, if they had any. */
  readonly featureNames: readonly string[] | undefined;
  /** The mean of each column. */
  readonly mean: Float64Array;
  readonly #backend: Backend;
  readonly #state: MomentsState;

  /** @internal */
  constructor(backend: Backend, { state, featureNames }: NamedMoments) {
    this.#backend = backend;
    this.#state = state;
    this.nSamples = state.statistics.weightSum;
    this.nFeatures = state.factor.cols;
    this.featureNames = featureNames && Object.freeze([...featureNames]);
    this.mean = state.statistics.mean.slice();
    Object.freeze(this);
  }

  /** @internal */
  static getInternals(moments: unknown): NamedMoments {
    if (isObject(moments) && #state in moments)
      return { state: moments.#state, featureNames: moments.featureNames };
    throw new ScreeError(
      'INVALID_INPUT',
      `Moments were expected, and not ${formatValue(moments)}. Make them with Moments.of, or restore them with Moments.fromJSON.`,
    );
  }

  /**
   * Returns the summary of the rows of both summaries.
   *
   * @param other - A summary of the same columns, or of no rows.
   * @param options - `signal` and `onProgress`.
   * @throws `SHAPE_MISMATCH` if the column counts or names differ.
   * @example
   * ```js
   * const both = await monday.merge(tuesday);
   * ```
   */
  merge(other: Moments, options: CallOptions = {}): Promise<Moments> {
    return CallContext.start(this.#backend, options, CALL_RULES, async (call) => {
      const left = Moments.getInternals(this);
      const right = Moments.getInternals(other);
      if (other.nFeatures === 0 || this.nFeatures === 0)
        return new Moments(this.#backend, other.nFeatures === 0 ? left : right);
      if (this.nFeatures !== other.nFeatures) {
        throw new ScreeError(
          'SHAPE_MISMATCH',
          `One summary has ${this.nFeatures} columns, and the other ${other.nFeatures}.`,
        );
      }
      checkSameFeatures(right.featureNames, left.featureNames);
      const state = await mergeMoments(call, left.state, right.state);
      return new Moments(this.#backend, { state, featureNames: left.featureNames ?? right.featureNames });
    });
  }

  /**
   * Returns plain data for `JSON.stringify`, from which `Moments.fromJSON` restores the summary to the bit.
   *
   * @example
   * ```js
   * const text = JSON.stringify(moments);
   * ```
   */
  toJSON(): SavedModel {
    return encodeJson(saveMoments(Moments.getInternals(this)));
  }

  /**
   * Returns the bytes of a safetensors file, from which `Moments.fromBytes` restores it.
   *
   * @param options - `dtype: 'float32'` halves the size, and rounds the matrices.
   * @throws `INVALID_OPTION`, and `OVERFLOW` if a matrix is outside the range of float32.
   * @example
   * ```js
   * await writeFile('saved.safetensors', moments.toBytes({ dtype: 'float32' }));
   * ```
   */
  toBytes(options: BytesOptions = {}): Uint8Array<ArrayBuffer> {
    return encodeBytes(saveMoments(Moments.getInternals(this)), options);
  }
}

/** The methods of `Moments`, each of which creates a summary. */
export interface MomentsEstimator {
  /**
   * Summarizes rows.
   *
   * @param data - Any number of rows, of up to 4,096 columns.
   * @param options - `columns`, `weights` and `missing`.
   * @throws `TOO_LARGE` for more columns, and the input errors of `PCA.fit`.
   * @example
   * ```js
   * const moments = await Moments.of(rows);
   * ```
   */
  of(data: MatrixLike, options?: RowOptions): Promise<Moments>;
  /**
   * Summarizes a stream, which is read once.
   *
   * @param batches - Batches, rows or records.
   * @param options - As for {@link of}.
   * @throws `SOURCE_FAILED` if the stream throws, and the errors of {@link of}.
   * @example
   * ```js
   * const moments = await Moments.ofStream(readBatches(path));
   * ```
   */
  ofStream(batches: Batches, options?: RowOptions): Promise<Moments>;
  /**
   * Restores a saved summary.
   *
   * @param json - What `toJSON` returned, or its JSON text.
   * @throws `INVALID_MODEL` if it is damaged or of another format, and `NEWER_FORMAT`.
   * @example
   * ```js
   * const restored = Moments.fromJSON(JSON.stringify(moments));
   * ```
   */
  fromJSON(json: unknown): Moments;
  /**
   * Restores what `toBytes` saved.
   *
   * @param bytes - A `Uint8Array` or an `ArrayBuffer`, which is copied.
   * @throws `INVALID_MODEL` if it is damaged, truncated or of another format, and `NEWER_FORMAT`.
   * @example
   * ```js
   * const restored = Moments.fromBytes(await readFile('saved.safetensors'));
   * ```
   */
  fromBytes(bytes: Bytes): Moments;
}

function checkMomentsWidth(cols: number): void {
  if (cols > MAX_MOMENTS_COLUMNS) throw createTooWideError(cols, 'PCA.fitStream takes wider rows.');
}

export function defineMoments(backend: Backend): MomentsEstimator {
  const summarize = async (call: Call, source: BatchSource): Promise<Moments> => {
    const state = await accumulateMoments(call, source, 0.99, getSolverOptions({}), checkMomentsWidth);
    return new Moments(backend, {
      state,
      featureNames: state.factor.cols > 0 ? source.columnNames : undefined,
    });
  };

  return Object.freeze<MomentsEstimator>({
    of: (input, options = {}) =>
      CallContext.start(backend, options, ROW_RULES, (call) => {
        const batch = call.readBatch(input, call.options);
        checkMomentsWidth(batch.data.cols);
        return applyMissingPolicy(call, batch, call.options.missing, (complete) =>
          summarize(call, createInMemorySource(complete)),
        );
      }),

    ofStream: (batches, options = {}) =>
      CallContext.start(backend, options, ROW_RULES, (call) =>
        summarize(call, call.readStream(batches, call.options)),
      ),

    fromJSON: (json) => new Moments(backend, decodeJson(json, MOMENTS_FORMAT, readMoments)),

    fromBytes: (bytes) => new Moments(backend, decodeBytes(bytes, MOMENTS_FORMAT, readMoments)),
  });
}
