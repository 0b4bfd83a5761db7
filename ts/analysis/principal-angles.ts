import { CALL_RULES, type CallOptions } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import { checkSameFeatures } from '../input/batch-source.js';
import { CallContext } from '../input/call-context.js';
import { PCAModel } from '../pca/model.js';
import { principalAnglesOperation } from './principal-angles.ops.js';

/**
 * Returns the principal angles between the spans of two models' components, in radians and in ascending order.
 *
 * @param first - A fitted model.
 * @param second - A model with the same features, and any number of components.
 * @param options - `signal` and `onProgress`.
 * @throws `SHAPE_MISMATCH` if the models have different features.
 * @example
 * ```js
 * const angles = await principalAngles(await PCA.fit(before), await PCA.fit(after));
 * ```
 */
export async function principalAngles(
  first: PCAModel,
  second: PCAModel,
  options: CallOptions = {},
): Promise<Float64Array> {
  const [a, b] = [first, second].map(PCAModel.getInternals);
  if (first.nFeatures !== second.nFeatures) {
    throw new ScreeError(
      'SHAPE_MISMATCH',
      `The first model has ${first.nFeatures} features, but the second has ${second.nFeatures}.`,
    );
  }
  checkSameFeatures(b.state.featureNames, a.state.featureNames);
  const [smaller, larger] = [a.state.components, b.state.components].sort((x, y) => x.rows - y.rows);
  return CallContext.start(a.backend, options, CALL_RULES, (call) =>
    call.run(principalAnglesOperation.createJob({ smaller, larger }, undefined)),
  );
}
