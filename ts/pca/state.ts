// The state of a PCA model, and the quantities that are derived from it.
import { ScreeError } from '../core/errors.js';
import type { MatrixReader } from '../core/matrix-reader.js';
import { type DenseMatrix, sliceRows } from '../core/matrix.js';
import type { Job } from '../core/operation.js';
import { isFraction } from '../core/options.js';
import { computeShrinkageFactors } from '../missing/conditional-mean.ops.js';
import type { Missing } from '../missing/options.js';
import type { CountRule } from '../model/component-count.ops.js';
import type { InputSchema } from '../model/row-operation.js';
import { getResidualStd } from '../statistics/variance.ops.js';
import type { PCAOptions } from './options.js';
import type { PcaState } from './spectrum.ops.js';
import { transformOperation, type TransformParameters, transformSparseOperation } from './transform.ops.js';

/** How a model was fitted. */
export interface Recipe {
  /** Whether the input was rows or a covariance matrix. */
  readonly fittedTo: 'rows' | 'covariance';
  /** Whether the rows had weights. */
  readonly weighted: boolean;
  /** Whether the column means were subtracted. */
  readonly centered: boolean;
  /** What each column was divided by: nothing, its standard deviation, its MAD, or a given divisor. */
  readonly scaledBy: 'none' | 'standard' | 'robust' | 'given';
  /** How the number of components was chosen. A number is the requested fraction of the variance. */
  readonly chosenBy: 'all' | 'count' | CountRule | number;
  /** The option `missing`, which is also the default of the model's methods. */
  readonly missing: Missing;
  /** The number of rows that `missing: 'drop'` removed. */
  readonly droppedRows: number;
  /** The number of values that `missing: 'impute'` filled in. */
  readonly imputedEntries: number;
  /** The number of rows that `robustFit` excluded. */
  readonly outlyingRows: number;
}

/** Control limits, each of which a new in-control row exceeds with probability `alpha`. */
export interface Limits {
  /** The false-alarm rate of each limit. */
  readonly alpha: number;
  /** The limit of Hotelling's T². */
  readonly t2: number;
  /** The limit of Q, the squared residual. */
  readonly q: number;
}

type OptionalField = 'totalStd' | 'residualStd' | 'columnStds' | 'noiseFloor' | 'solver';

/** A model that another library saved may lack these. Without `totalStd`, its `stds` may be empty. */
export type ModelState = Omit<PcaState, OptionalField> & {
  readonly [Field in OptionalField]: PcaState[Field] | undefined;
} & {
  readonly featureNames?: readonly string[] | undefined;
  readonly recipe?: Recipe | undefined;
  readonly limits?: Limits | undefined;
};

export function createRecipe(options: PCAOptions, overrides: Partial<Recipe> = {}): Recipe {
  const { center = true, scale = false, nComponents = 'all', missing = 'error' } = options;
  return {
    fittedTo: 'rows',
    weighted: options.weights !== undefined,
    centered: center,
    scaledBy: typeof scale === 'object' ? 'given' : scale === 'robust' ? scale : scale ? 'standard' : 'none',
    chosenBy: typeof nComponents === 'number' && !isFraction(nComponents) ? 'count' : nComponents,
    missing,
    droppedRows: 0,
    imputedEntries: 0,
    outlyingRows: 0,
    ...overrides,
  };
}

export function truncateState<State extends ModelState>(state: State, count: number): State {
  const { components, stds, residualStd, whiteningScales, shrinkage } = state;
  const kept = sliceRows(components, 0, count);
  return {
    ...state,
    components: { ...kept, data: kept.data.slice() },
    stds: stds.slice(0, count),
    residualStd: residualStd === undefined ? undefined : getResidualStd({ stds, residualStd }, count),
    whiteningScales: whiteningScales?.slice(0, count),
    shrinkage: shrinkage?.slice(0, count),
  };
}

export function createMissingFieldError(field: string): ScreeError {
  return new ScreeError(
    'INVALID_MODEL',
    `This needs ${field}, which the model lacks. Fit it again from its rows.`,
  );
}

/** The factors that imputation multiplies scores by. Without saved ones, they are those of probabilistic PCA. */
export function getShrinkage({ shrinkage, components, stds, residualStd }: ModelState): Float64Array {
  if (shrinkage) return shrinkage;
  if (residualStd === undefined) throw createMissingFieldError('the variances');
  const { rows: count, cols } = components;
  // If all components are kept, using the last one's variance as the noise gives the same covariance.
  return computeShrinkageFactors(
    stds,
    count < cols ? residualStd / Math.sqrt(cols - count) : stds[count - 1],
  );
}

export function getInputSchema({ components, featureNames, recipe }: ModelState): InputSchema {
  return {
    columnCount: components.cols,
    columnNoun: 'features',
    columnNames: featureNames,
    missing: recipe?.missing,
  };
}

export function getTransformParameters(
  state: ModelState,
  imputes = false,
  normalize = false,
): TransformParameters {
  const { mean, meanRemainder, scale, whiteningScales } = state;
  const shrinkage = imputes ? getShrinkage(state) : undefined;
  return { mean, meanRemainder, scale, whiteningScales, shrinkage, stds: shrinkage && state.stds, normalize };
}

export function createTransformJob(
  data: MatrixReader,
  state: ModelState,
  imputes = false,
  normalize = false,
): Job<DenseMatrix> {
  const { components } = state;
  const parameters = getTransformParameters(state, imputes, normalize);
  return data.packed
    ? transformSparseOperation.createJob(
        { data: data.packed, components },
        { ...parameters, rowCount: data.rows },
      )
    : transformOperation.createJob({ data, components }, parameters);
}
