import type { SharedMatrix } from '../backends/runtime/shared-matrix.js';
import type { Backend } from '../core/backend.js';
import { ScreeError } from '../core/errors.js';
import type { Solver } from '../core/linalg.js';
import type { Matrix } from '../core/matrix.js';
import { cumulativeSum } from '../core/vectors.js';
import type { MatrixLike } from '../input/index.js';
import type { Batches } from '../input/stream-reader.js';
import { type BytesOptions, encodeBytes } from '../model/binary-format.js';
import { encodeJson, type SavedModel } from '../model/json-format.js';
import {
  type Applied,
  APPLY_RULES,
  type ApplyOptions,
  mapRows,
  type RowMethod,
} from '../model/row-operation.js';
import { type StreamOptions, transformStream } from '../model/transform-stream.js';
import { saveKernelPca } from './format.js';
import type { KernelName } from './kernels.ops.js';
import type { KernelState } from './state.js';
import { kernelInverseOperation, kernelTransformOperation } from './transform.ops.js';

/** A fitted Kernel PCA: an immutable value that outlives any engine. Its arrays are copies. */
export class KernelPCAModel {
  /** The number of components, and of columns in the scores. */
  readonly nComponents: number;
  /** The number of training rows. */
  readonly nSamples: number;
  /** The number of columns that `transform` takes. */
  readonly nFeatures: number;
  /** The names of the training columns, if they had any. `transform` matches a table's columns to them. */
  readonly featureNames: readonly string[] | undefined;
  /** The kernel function. */
  readonly kernel: KernelName;
  /** The kernel's coefficient, as a number even if the option was `'median'` or absent. */
  readonly gamma: number;
  /** The exponent of `'poly'`. */
  readonly degree: number;
  /** The constant term of `'poly'` and `'sigmoid'`. */
  readonly coef0: number;
  /** The number of Nyström landmarks, or `undefined` for an exact fit. */
  readonly landmarks: number | undefined;
  /** The eigenvalues of the centered kernel matrix in descending order, not divided by n. */
  readonly eigenvalues: Float64Array;
  /** The variance of each component's scores, with the divisor n − 1. */
  readonly explainedVariance: Float64Array;
  /** Each component's fraction of `totalVariance`. */
  readonly explainedVarianceRatio: Float64Array;
  /** The cumulative sum of `explainedVarianceRatio`. */
  readonly cumulativeVarianceRatio: Float64Array;
  /** The sum of all positive eigenvalues, including those of omitted components, divided by n − 1. */
  readonly totalVariance: number;
  /** The solver that produced the model. */
  readonly solver: Solver;
  readonly #backend: Backend;
  readonly #state: KernelState;

  /** @internal */
  constructor(backend: Backend, state: KernelState) {
    const { nSamples, eigenvalues, eigenvalueSum, featureNames } = state;
    this.#backend = backend;
    this.nComponents = eigenvalues.length;
    this.nSamples = nSamples;
    this.nFeatures = state.support.cols;
    this.featureNames = featureNames && Object.freeze([...featureNames]);
    this.#state = { ...state, featureNames: this.featureNames };
    this.kernel = state.kernel;
    this.gamma = state.gamma;
    this.degree = state.degree;
    this.coef0 = state.coef0;
    this.landmarks = state.landmarks;
    this.eigenvalues = eigenvalues.slice();
    this.explainedVariance = eigenvalues.map((value) => value / (nSamples - 1));
    this.explainedVarianceRatio = eigenvalues.map((value) => value && value / eigenvalueSum);
    this.cumulativeVarianceRatio = cumulativeSum(this.explainedVarianceRatio).map((total) =>
      Math.min(1, total),
    );
    this.totalVariance = eigenvalueSum / (nSamples - 1);
    this.solver = state.solver;
    Object.freeze(this);
  }

  /**
   * Computes the scores of rows.
   *
   * @param data - Rows with the model's features. With a precomputed kernel, each row holds its kernel values with the
   * training rows.
   * @param options - `out` is a `SharedMatrix` to write the scores to.
   * @throws `SHAPE_MISMATCH` if the columns differ from the model's, `INVALID_INPUT` or `NOT_FINITE` for unusable data,
   * and `OVERFLOW` if a kernel value is not finite.
   * @example
   * ```js
   * const scores = await model.transform(newRows);
   * ```
   */
  transform<Out extends SharedMatrix | undefined = undefined>(
    data: MatrixLike,
    options: ApplyOptions<Out> = {},
  ): Promise<Applied<Out>> {
    const { kernel, gamma, degree, coef0, mean, meanRemainder, scale, shift, support, coefficients } =
      this.#state;
    const parameters = { kernel, gamma, degree, coef0, mean, meanRemainder, scale, shift };
    const columnNoun = kernel === 'precomputed' ? 'training rows' : 'features';
    const schema = { columnCount: this.nFeatures, columnNoun, columnNames: this.featureNames };
    const createJob: RowMethod['createJob'] = (rows) =>
      kernelTransformOperation.createJob({ data: rows, support, coefficients }, parameters);
    return mapRows(
      { backend: this.#backend, rules: APPLY_RULES, schema, outputColumnCount: this.nComponents, createJob },
      data,
      options,
    );
  }

  /**
   * Computes the scores of each batch of a stream, reading a batch only when its scores are requested.
   *
   * @param batches - Batches, rows or records.
   * @param options - `columns` and `signal`.
   * @throws `SOURCE_FAILED` if the stream throws, and the errors of {@link transform}.
   * @example
   * ```js
   * for await (const scores of model.transformStream(batches)) console.log(scores.rows);
   * ```
   */
  transformStream(batches: Batches, options: StreamOptions = {}): AsyncGenerator<Matrix, void> {
    return transformStream(this, batches, options);
  }

  /**
   * Maps scores back to approximate rows (pre-images), in the original units.
   *
   * @param scores - One column for each component.
   * @param options - `out` is a `SharedMatrix` to write the rows to.
   * @throws `INVALID_OPTION` if the model was fitted without `fitInverseTransform`, and the errors of {@link transform}.
   * @example
   * ```js
   * const denoised = await model.inverseTransform(await model.transform(noisyRows));
   * ```
   */
  async inverseTransform<Out extends SharedMatrix | undefined = undefined>(
    scores: MatrixLike,
    options: ApplyOptions<Out> = {},
  ): Promise<Applied<Out>> {
    const { kernel, gamma, degree, coef0, preimage } = this.#state;
    if (!preimage) {
      throw new ScreeError(
        'INVALID_OPTION',
        'This model has no inverse transform. Fit it with { fitInverseTransform: true }.',
      );
    }
    const { support, coefficients, mean } = preimage;
    const schema = { columnCount: this.nComponents, columnNoun: 'components' };
    const createJob: RowMethod['createJob'] = (data) =>
      kernelInverseOperation.createJob(
        { data, support, coefficients },
        { kernel, gamma, degree, coef0, mean },
      );
    return mapRows(
      { backend: this.#backend, rules: APPLY_RULES, schema, outputColumnCount: this.nFeatures, createJob },
      scores,
      options,
    );
  }

  /**
   * Serializes the model for `KernelPCA.fromJSON`. The result includes the training rows or the landmarks, which
   * `transform` needs.
   *
   * @example
   * ```js
   * const text = JSON.stringify(model);
   * ```
   */
  toJSON(): SavedModel {
    return encodeJson(saveKernelPca(this.#state));
  }

  /**
   * Returns the bytes of a safetensors file, from which `KernelPCA.fromBytes` restores it.
   *
   * @param options - `dtype: 'float32'` halves the size, and rounds the matrices.
   * @throws `INVALID_OPTION`, and `OVERFLOW` if a matrix is outside the range of float32.
   * @example
   * ```js
   * await writeFile('saved.safetensors', model.toBytes({ dtype: 'float32' }));
   * ```
   */
  toBytes(options: BytesOptions = {}): Uint8Array<ArrayBuffer> {
    return encodeBytes(saveKernelPca(this.#state), options);
  }
}
