import type { Backend } from '../core/backend.js';
import { Matrix } from '../core/matrix.js';
import { CallContext } from '../input/call-context.js';
import type { MatrixLike } from '../input/index.js';
import { type Bytes, decodeBytes } from '../model/binary-format.js';
import { decodeJson } from '../model/json-format.js';
import { requireRows } from '../model/options.js';
import { fitKernelPcaOperation } from './fit.ops.js';
import { KERNEL_PCA_FORMAT, readKernelPca } from './format.js';
import { KernelPCAModel } from './model.js';
import { KERNEL_RULES, type KernelPCAOptions } from './options.js';
import { planKernelPcaFit } from './plan.js';

/** The methods of `KernelPCA`, each of which creates a model. */
export interface KernelPCAEstimator {
  /**
   * Fits a Kernel PCA.
   *
   * @param data - At least two rows, with one observation in each, or a precomputed kernel matrix.
   * @param options - The kernel, the component count, the preprocessing and the solver.
   * @throws `INVALID_INPUT`, `NOT_FINITE` or `SHAPE_MISMATCH` for unusable data, `INVALID_OPTION`, `OVERFLOW` if a
   * kernel value is not finite, `NOT_POSITIVE` if a requested component has a negative eigenvalue, and `TOO_LARGE` or
   * `OUT_OF_MEMORY` past a limit.
   * @example
   * ```js
   * const model = await KernelPCA.fit(rows, { kernel: 'rbf', gamma: 'median', nComponents: 2 });
   * ```
   */
  fit(data: MatrixLike, options?: KernelPCAOptions): Promise<KernelPCAModel>;
  /**
   * Fits a Kernel PCA and returns the scores of the same rows, faster than `fit` followed by `transform`.
   *
   * @param data - As for {@link fit}.
   * @param options - As for {@link fit}.
   * @throws The errors of {@link fit}.
   * @example
   * ```js
   * const { model, scores } = await KernelPCA.fitTransform(rows, { kernel: 'rbf', nComponents: 2 });
   * ```
   */
  fitTransform(
    data: MatrixLike,
    options?: KernelPCAOptions,
  ): Promise<{ model: KernelPCAModel; scores: Matrix }>;
  /**
   * Restores a saved model.
   *
   * @param json - What `toJSON` returned, or its JSON text.
   * @throws `INVALID_MODEL` if it is damaged or of another format, and `NEWER_FORMAT`.
   * @example
   * ```js
   * const restored = KernelPCA.fromJSON(JSON.stringify(model));
   * ```
   */
  fromJSON(json: unknown): KernelPCAModel;
  /**
   * Restores what `toBytes` saved.
   *
   * @param bytes - A `Uint8Array` or an `ArrayBuffer`, which is copied.
   * @throws `INVALID_MODEL` if it is damaged, truncated or of another format, and `NEWER_FORMAT`.
   * @example
   * ```js
   * const restored = KernelPCA.fromBytes(await readFile('saved.safetensors'));
   * ```
   */
  fromBytes(bytes: Bytes): KernelPCAModel;
}

export function defineKernelPca(backend: Backend): KernelPCAEstimator {
  const fit = (
    input: unknown,
    options: KernelPCAOptions,
    withScores: boolean,
  ): ReturnType<KernelPCAEstimator['fitTransform']> =>
    CallContext.start(backend, options, KERNEL_RULES, async (call) => {
      const data = call.readInput(input, call.options);
      requireRows(data.rows);
      const parameters = planKernelPcaFit(data, call.options, withScores);
      const { state, scores } = await call.run(fitKernelPcaOperation.createJob({ data }, parameters));
      return {
        model: new KernelPCAModel(backend, { ...state, featureNames: data.columnNames }),
        scores: (scores && new Matrix(scores))!,
      };
    });

  return Object.freeze<KernelPCAEstimator>({
    fit: async (data, options = {}) => (await fit(data, options, false)).model,

    fitTransform: (data, options = {}) => fit(data, options, true),

    fromJSON: (json) => new KernelPCAModel(backend, decodeJson(json, KERNEL_PCA_FORMAT, readKernelPca)),

    fromBytes: (bytes) => new KernelPCAModel(backend, decodeBytes(bytes, KERNEL_PCA_FORMAT, readKernelPca)),
  });
}
