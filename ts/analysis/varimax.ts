import { CALL_RULES, type CallOptions } from '../core/call.js';
import type { Matrix } from '../core/matrix.js';
import { BOOLEAN } from '../core/options.js';
import type { PCAModel } from '../pca/model.js';
import { runOnModel, toMatrices } from './model-access.js';
import { varimaxOperation } from './varimax.ops.js';

/** The options of {@link varimax}. */
export interface VarimaxOptions extends CallOptions {
  /** Kaiser normalization, which gives each variable equal weight. The default is `true`, as in R. */
  normalize?: boolean | undefined;
}

/** The result of {@link varimax}. */
export interface Rotated {
  /** The scaled loadings times `rotation`, as features × components. */
  readonly loadings: Matrix;
  /** An orthogonal matrix. The whitened scores times it are the rotated components' scores. */
  readonly rotation: Matrix;
  /** The variance of each rotated component, in descending order. */
  readonly explainedVariance: Float64Array;
}

/**
 * Rotates the scaled loadings so that each variable loads on few components. It returns the best maximum of the varimax
 * criterion from several seeded starts. Constant columns do not count in the criterion.
 *
 * @param model - A fitted model, all of whose components are rotated.
 * @param options - `normalize`, `signal` and `onProgress`.
 * @throws `INVALID_MODEL` if the model lacks its variances, and `NO_CONVERGENCE`.
 * @example
 * ```js
 * const { loadings } = await varimax(await PCA.fit(rows, { scale: true, nComponents: 3 }));
 * ```
 */
export function varimax(model: PCAModel, options: VarimaxOptions = {}): Promise<Rotated> {
  return runOnModel(model, options, { ...CALL_RULES, normalize: BOOLEAN }, async (call, { state }) => {
    const { normalize = true } = call.options;
    const { components, stds, columnStds, mean, scale, noiseFloor } = state;
    const { explainedVariance, ...matrices } = await call.run(
      varimaxOperation.createJob({ components }, { stds, columnStds, mean, scale, noiseFloor, normalize }),
    );
    return { ...toMatrices(matrices), explainedVariance };
  });
}
