import { CALL_RULES, type CallOptions } from '../core/call.js';
import type { Matrix } from '../core/matrix.js';
import type { PCAModel } from '../pca/model.js';
import { describeVariablesOperation } from './loadings.ops.js';
import { runOnModel, toMatrices } from './model-access.js';

/** The loadings in both conventions. Each is features × components. */
export interface Loadings<Entry = Matrix> {
  /** Columns of unit norm: the transpose of `components`, and `rotation` in R's `prcomp`. */
  readonly unit: Entry;
  /** Each column times its component's standard deviation, as in factor analysis. */
  readonly scaled: Entry;
}

/** The result of {@link describeVariables}. Each matrix is features × components. */
export interface VariableDescription {
  /** The correlation between each variable and each component's scores. */
  readonly correlations: Matrix;
  /** Each variable's fraction of a component's variance. A column sums to 1. */
  readonly contributions: Matrix;
  /** Each component's fraction of a variable's variance. */
  readonly cos2: Matrix;
}

function computeVariableMatrices(
  model: PCAModel,
  options: CallOptions,
): Promise<Loadings & VariableDescription> {
  return runOnModel(model, options, CALL_RULES, async (call, { state }) => {
    const { components, stds, columnStds, mean, scale } = state;
    return toMatrices(
      await call.run(describeVariablesOperation.createJob({ components }, { stds, columnStds, mean, scale })),
    );
  });
}

/**
 * Returns the unit loadings and the scaled loadings.
 *
 * @param model - A fitted model.
 * @param options - `signal` and `onProgress`.
 * @throws `INVALID_INPUT` if `model` is not a PCA model, and `INVALID_MODEL` if it lacks its variances.
 * @example
 * ```js
 * const { unit, scaled } = await loadings(model);
 * ```
 */
export async function loadings(model: PCAModel, options: CallOptions = {}): Promise<Loadings> {
  const { unit, scaled } = await computeVariableMatrices(model, options);
  return { unit, scaled };
}

/**
 * Returns each variable's correlations with the components, its contributions to them and its squared cosines.
 *
 * @param model - A fitted model.
 * @param options - `signal` and `onProgress`.
 * @throws The errors of {@link loadings}.
 * @example
 * ```js
 * const { correlations } = await describeVariables(model);
 * ```
 */
export async function describeVariables(
  model: PCAModel,
  options: CallOptions = {},
): Promise<VariableDescription> {
  const { correlations, contributions, cos2 } = await computeVariableMatrices(model, options);
  return { correlations, contributions, cos2 };
}
