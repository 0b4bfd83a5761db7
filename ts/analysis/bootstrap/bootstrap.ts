import type { Backend } from '../../core/backend.js';
import { checkSize, countElements, type Matrix } from '../../core/matrix.js';
import { FRACTION, integerInRange } from '../../core/options.js';
import { CallContext } from '../../input/call-context.js';
import type { MatrixLike } from '../../input/index.js';
import { PCAModel } from '../../pca/model.js';
import { getFitParameters, PCA_RULES, type PCAOptions } from '../../pca/options.js';
import { createRecipe } from '../../pca/state.js';
import type { Loadings } from '../loadings.js';
import { toMatrices } from '../model-access.js';
import { createColumnReader, fitAsStage, readSample, REFIT_RULES, type RefitOptions } from '../resampling.js';
import { bootstrapOperation } from './bootstrap.ops.js';

/** The options of {@link bootstrap}. */
export interface BootstrapOptions extends RefitOptions, Pick<PCAOptions, 'nComponents'> {
  /** The number of bootstrap samples. The default is 1,000. */
  replicates?: number | undefined;
  /** The confidence level of each interval. The default is 0.95. */
  level?: number | undefined;
}

/** A confidence interval for each element of an array or a matrix. */
export interface Interval<Bound> {
  /** The lower bounds. */
  readonly lower: Bound;
  /** The upper bounds. */
  readonly upper: Bound;
}

/** The result of {@link bootstrap}. */
export interface Bootstrap {
  /** The fit of all the rows. The intervals follow the order and signs of its components. */
  readonly model: PCAModel<never>;
  /** The intervals of the population's eigenvalues. */
  readonly explainedVariance: Interval<Float64Array>;
  /** The intervals of those eigenvalues as fractions of the total variance. */
  readonly explainedVarianceRatio: Interval<Float64Array>;
  /** The intervals of the unit and scaled loadings, as features × components. */
  readonly loadings: Loadings<Interval<Matrix>>;
  /**
   * Whether each component's variance differs significantly from both of its neighbors'. If it does not, the data
   * does not identify the component's direction, and its unit loadings have the bounds −1 and 1.
   */
  readonly separated: readonly boolean[];
}

const BOOTSTRAP_RULES = {
  ...REFIT_RULES,
  nComponents: PCA_RULES.nComponents,
  replicates: integerInRange(2, 1e6),
  level: FRACTION,
};

/** How many components beyond the model's each replicate computes, since their order can change. */
const EXTRA_COMPONENT_COUNT = 2;
/** How many eigenvalues beyond twice the model's component count the bias correction computes. */
const EXTRA_EIGENVALUE_COUNT = 100;

/** The upward correction of a trailing eigenvalue is the least reliable, so no lower bound exceeds the estimate. */
function capLowerBounds(
  { lower, upper }: Interval<Float64Array>,
  estimates: Float64Array,
): Interval<Float64Array> {
  return { lower: lower.map((bound, k) => Math.min(bound, estimates[k])), upper };
}

export function runBootstrap(
  backend: Backend,
  data: MatrixLike,
  options: BootstrapOptions,
): Promise<Bootstrap> {
  return CallContext.start(backend, options, BOOTSTRAP_RULES, async (call) => {
    const { options } = call;
    const { replicates = 1000, level = 0.95 } = options;
    const checkLoadingCount = (count: number): void =>
      checkSize(replicates, count, "The table of the replicates' loadings");
    const sample = await readSample(call, data, ({ rows, cols }) => {
      checkSize(rows, cols, 'The data');
      // A fraction or a rule gives at least one component, and the count is checked again after the fit.
      const { nComponents, rule } = getFitParameters(options, rows, cols);
      checkLoadingCount((rule ? 1 : Math.ceil(nComponents)) * cols);
    });
    const { droppedRows } = sample;
    const { rows, cols } = sample.data;
    const batch = { data: sample.data, weights: sample.weights && createColumnReader(sample.weights) };
    const { state } = await fitAsStage(call, batch, { ...options, missing: 'error' });
    const { components } = state;
    checkLoadingCount(countElements(components));

    const nComponents = Math.min(components.rows + EXTRA_COMPONENT_COUNT, rows, cols);
    const job = bootstrapOperation.createJob(
      { ...batch, components },
      {
        fitParameters: getFitParameters({ ...options, nComponents }, rows, cols),
        spectrumLength: Math.min(2 * components.rows + EXTRA_EIGENVALUE_COUNT, rows, cols),
        replicates,
        level,
      },
    );
    const { variances, ratios, unit, scaled, separated } = await call.runStage(job, [0, 1]);
    const model = new PCAModel<never>(backend, { ...state, recipe: createRecipe(options, { droppedRows }) });
    return {
      model,
      explainedVariance: capLowerBounds(variances, model.explainedVariance),
      explainedVarianceRatio: capLowerBounds(ratios, model.explainedVarianceRatio),
      loadings: { unit: toMatrices(unit), scaled: toMatrices(scaled) },
      separated: Array.from(separated, Boolean),
    };
  });
}
