import type { Kept, Matrix } from '../core/matrix.js';
import type { MatrixLike } from '../input/index.js';
import type { PCAModel } from '../pca/model.js';
import { describeRowsOperation } from './describe-rows.ops.js';
import {
  getSampleCount,
  runOnModel,
  runRowOperation,
  toMatrices,
  WEIGHTED_ROW_RULES,
  type WeightedRowOptions,
} from './model-access.js';

/** The result of {@link describeRows}. Each matrix is rows × components. */
export interface RowDescription extends Kept {
  /** The scores, never whitened. */
  readonly coordinates: Matrix;
  /** Each row's fraction of a component's variance. Over the training rows, with their weights, a column sums to 1. */
  readonly contributions: Matrix;
  /** Each component's fraction of a row's squared distance from the mean. */
  readonly cos2: Matrix;
  /** Each row's distance from the mean, after scaling. */
  readonly distances: Float64Array;
}

/**
 * Returns each row's scores, contributions, squared cosines and distance from the mean.
 *
 * @param model - A model that was fitted to rows.
 * @param data - The training rows, or supplementary ones.
 * @param options - `weights` multiply the contributions. Without them, each row has the weight 1.
 * @throws `INVALID_MODEL` if the model lacks its row count, and `SHAPE_MISMATCH` if `data` has other columns.
 * @example
 * ```js
 * const { contributions } = await describeRows(await PCA.fit(rows, { weights }), rows, { weights });
 * ```
 */
export function describeRows(
  model: PCAModel,
  data: MatrixLike,
  options: WeightedRowOptions = {},
): Promise<RowDescription> {
  return runOnModel(model, options, WEIGHTED_ROW_RULES, (call, context) =>
    runRowOperation(
      call,
      context,
      data,
      describeRowsOperation,
      { nSamples: getSampleCount(context) },
      ({ distances, ...matrices }) => ({ ...toMatrices(matrices), distances }),
    ),
  );
}
