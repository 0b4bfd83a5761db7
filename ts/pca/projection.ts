import type { Solver } from '../core/linalg.js';
import { Matrix } from '../core/matrix.js';
import { cumulativeSum } from '../core/vectors.js';
import type { NumberList } from '../input/index.js';
import { getVarianceRatio } from '../statistics/variance.ops.js';
import type { Limits, ModelState, Recipe } from './state.js';
import { RowTransformer, type TransformRowOptions } from './transform-row.js';

/**
 * The part of a PCA model that needs no engine: its fields, and the projection of one row. Its arrays are copies, so
 * writing to one does not change what it computes.
 */
export class PCAProjection<Absent extends undefined = undefined> {
  /** The number of components. */
  readonly nComponents: number;
  /** The number of training rows, or the sum of their weights. */
  readonly nSamples: number | Absent;
  /** The number of columns. */
  readonly nFeatures: number;
  /** The names of the columns, if they had any. `transform` matches the names of its input to them. */
  readonly featureNames: readonly string[] | undefined;
  /** What is subtracted from each column. Zeros, if the data was not centered. */
  readonly mean: Float64Array;
  /** What each column is then divided by. Ones, if the data was not scaled. */
  readonly scale: Float64Array;
  /** The variance of each component, with the divisor n − 1, in descending order. */
  readonly explainedVariance: Float64Array;
  /** Each component's fraction of `totalVariance`. */
  readonly explainedVarianceRatio: Float64Array;
  /** The cumulative sum of `explainedVarianceRatio`. */
  readonly cumulativeVarianceRatio: Float64Array;
  /** The singular values of the centered and scaled data. */
  readonly singularValues: Float64Array | Absent;
  /** The variance of all components, kept or not. */
  readonly totalVariance: number | Absent;
  /** The mean variance of the discarded components. */
  readonly noiseVariance: number | Absent;
  /** The solver that produced the components. */
  readonly solver: Solver | Absent;
  /** How the model was fitted. */
  readonly recipe: Recipe | Absent;
  /** The control limits of T² and Q, once `calibrate` or `robustFit` in `scree/analysis` has set them. */
  readonly limits: Limits | undefined;
  readonly #state: ModelState;
  #components: Matrix | undefined;
  #rowTransformer: RowTransformer | undefined;

  /** @internal */
  constructor(state: ModelState) {
    const { nSamples, stds, totalStd, components } = state;
    this.nComponents = components.rows;
    this.nSamples = nSamples as number;
    this.nFeatures = components.cols;
    this.featureNames = state.featureNames && Object.freeze([...state.featureNames]);
    this.#state = state;
    this.mean = state.mean.slice();
    this.scale = state.scale.slice();
    this.explainedVariance = stds.map((std) => std ** 2);
    this.explainedVarianceRatio =
      totalStd === undefined ? new Float64Array(0) : stds.map((std) => getVarianceRatio(std, totalStd));
    this.cumulativeVarianceRatio = cumulativeSum(this.explainedVarianceRatio).map((total) =>
      Math.min(1, total),
    );
    this.singularValues = (nSamples && stds.map((std) => std * Math.sqrt(nSamples - 1))) as Float64Array;
    this.totalVariance = (totalStd && totalStd ** 2) as number;
    const noiseStd = getNoiseStd(state);
    this.noiseVariance = (noiseStd && noiseStd ** 2) as number;
    this.solver = state.solver as Solver;
    this.recipe = Object.freeze(state.recipe) as Recipe;
    this.limits = Object.freeze(state.limits);
  }

  /** The components as orthonormal rows, in each of which the element of largest magnitude is positive. */
  get components(): Matrix {
    const { components } = this.#state;
    return (this.#components ??= new Matrix({ ...components, data: components.data.slice() }));
  }

  /**
   * Returns the scores of one row, synchronously and without starting an engine.
   *
   * @param row - An array or typed array of numbers, or a record with the model's `featureNames`.
   * @param options - `normalize`.
   * @throws `SHAPE_MISMATCH` for a row of another length, `NOT_FINITE` for a missing value, and `INVALID_INPUT`.
   * @example
   * ```js
   * const query = model.transformRow(embedding, { normalize: true });
   * ```
   */
  transformRow(row: NumberList | object, options: TransformRowOptions = {}): Float64Array {
    // The state's own list of names can be the caller's array.
    this.#rowTransformer ??= new RowTransformer({ ...this.#state, featureNames: this.featureNames });
    return this.#rowTransformer.transform(row, options);
  }
}

/** The square root of the mean variance of the discarded components, as in scikit-learn. */
export function getNoiseStd({
  nSamples,
  activeRowCount = nSamples,
  components,
  residualStd,
}: ModelState): number | undefined {
  const discardedCount = Math.min(Math.ceil(activeRowCount ?? Infinity), components.cols) - components.rows;
  return residualStd && (discardedCount > 0 ? residualStd / Math.sqrt(discardedCount) : 0);
}
