import { CALL_RULES, type CallOptions } from '../core/call.js';
import { Matrix } from '../core/matrix.js';
import type { MatrixLike } from '../input/index.js';
import { COLUMN_RULES, type ColumnOptions } from '../model/options.js';
import type { PCAModel } from '../pca/model.js';
import { imputeOperation } from './impute.ops.js';
import { runOnModel, runRowOperation } from './model-access.js';

/**
 * Replaces each missing value by its conditional mean under the model. Other values are unchanged.
 *
 * @param model - A fitted model.
 * @param data - Rows with the model's features, in which `NaN` and `null` are missing.
 * @param options - `columns`, `signal` and `onProgress`.
 * @throws `SHAPE_MISMATCH` if `data` has other columns, and `NOT_FINITE` for an infinite value.
 * @example
 * ```js
 * const completed = await impute(model, [[5.1, NaN, 1.4, 0.2]]);
 * ```
 */
export function impute(
  model: PCAModel,
  data: MatrixLike,
  options: CallOptions & ColumnOptions = {},
): Promise<Matrix> {
  return runOnModel(model, options, { ...CALL_RULES, ...COLUMN_RULES }, (call, context) =>
    runRowOperation(call, context, data, imputeOperation, {}, (result) => new Matrix(result), 'impute'),
  );
}
