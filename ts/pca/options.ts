import { CALL_RULES, type CallOptions } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import {
  anyOf,
  arrayOf,
  BOOLEAN,
  FINITE,
  integerInRange,
  isObject,
  NON_NEGATIVE,
  oneOf,
  type Rules,
} from '../core/options.js';
import { type Weights, WEIGHTS_RULE } from '../input/weights.js';
import { ERROR_OR_DROP_RULE, type Missing, MISSING_RULE } from '../missing/options.js';
import { COUNT_RULES, type CountRule } from '../model/component-count.ops.js';
import {
  checkMaxCount,
  COLUMN_RULES,
  type ColumnOptions,
  FIT_RULES,
  type FitOptions,
  getScaleOption,
  getSolverOptions,
} from '../model/options.js';
import type { InMemoryFitParameters } from './solvers/in-memory.ops.js';
import type { FitParameters } from './spectrum.ops.js';

/** The options that select and weight rows and columns. */
export interface RowOptions extends CallOptions, ColumnOptions {
  /** Frequency weights: how many times each row counts. */
  weights?: Weights | undefined;
  /** What to do about missing values. The default is `'error'`. */
  missing?: 'error' | 'drop' | undefined;
}

/** The options of the decomposition and of its preprocessing. */
export interface ModelOptions extends Omit<FitOptions, 'nComponents'> {
  /** A count, a fraction of the variance between 0 and 1, or a rule that chooses the count. */
  nComponents?: number | CountRule | undefined;
  /** Whether to subtract each column's mean. The default is `true`. */
  center?: boolean | undefined;
  /** Gives each score unit variance. `epsilon` is added to each variance first. */
  whiten?: boolean | { readonly epsilon: number } | undefined;
}

/** The options of `PCA.fitStream`. */
export interface FitStreamOptions extends RowOptions, ModelOptions {}

/** The options of `PCA.fit`. Unlike a stream, it can scale by medians and impute, which need all rows at once. */
export interface PCAOptions extends Omit<FitStreamOptions, 'scale' | 'missing'> {
  /** `true` divides each column by its standard deviation, and `'robust'` by its MAD. An array gives the divisors. */
  scale?: ModelOptions['scale'] | 'robust';
  /** What to do about missing values. The default is `'error'`. */
  missing?: Missing | undefined;
}

/** The options of `PCA.fromCovariance`. */
export interface CovarianceOptions
  extends CallOptions, Pick<ModelOptions, 'nComponents' | 'scale' | 'whiten'> {
  /** What `transform` subtracts. The default is zeros. */
  mean?: ArrayLike<number> | undefined;
  /** The number of rows behind the matrix. Without it, the model has no `singularValues`. */
  nSamples?: number | undefined;
}

export const ROW_RULES: Rules<RowOptions> = {
  ...CALL_RULES,
  ...COLUMN_RULES,
  weights: WEIGHTS_RULE,
  missing: ERROR_OR_DROP_RULE,
};

export const MODEL_RULES: Rules<ModelOptions> = {
  ...FIT_RULES,
  nComponents: anyOf(FIT_RULES.nComponents, oneOf(...COUNT_RULES)),
  center: BOOLEAN,
  whiten: anyOf(BOOLEAN, {
    expected: '{ epsilon } with a number of at least 0',
    accepts: (value) =>
      isObject(value) && Object.keys(value).length === 1 && NON_NEGATIVE.accepts(value.epsilon),
  }),
};

export const STREAM_RULES: Rules<FitStreamOptions> = { ...MODEL_RULES, ...ROW_RULES };

export const PCA_RULES: Rules<PCAOptions> = {
  ...STREAM_RULES,
  scale: anyOf(MODEL_RULES.scale, oneOf('robust')),
  missing: MISSING_RULE,
};

export const COVARIANCE_RULES: Rules<CovarianceOptions> = {
  ...CALL_RULES,
  nComponents: MODEL_RULES.nComponents,
  scale: MODEL_RULES.scale,
  whiten: MODEL_RULES.whiten,
  mean: arrayOf(FINITE),
  nSamples: integerInRange(2),
};

export function getWhiteningEpsilon({ whiten = false }: Pick<PCAOptions, 'whiten'>): number | undefined {
  if (typeof whiten === 'object') return whiten.epsilon;
  return whiten ? 0 : undefined;
}

/** `reason` says what limits the number of components. */
export function getComponentRequest(
  { nComponents }: Pick<ModelOptions, 'nComponents'>,
  { rows, cols }: { rows: number | undefined; cols: number },
  reason: string,
): Pick<FitParameters, 'nComponents' | 'rule'> {
  const maxCount = Math.min(rows ?? cols, cols);
  if (nComponents === 'mle' && (rows === undefined || rows <= cols)) {
    const requirement =
      rows === undefined
        ? 'the option nSamples'
        : `more rows than columns, and there are ${rows} and ${cols}`;
    throw new ScreeError('INVALID_OPTION', `The rule 'mle' needs ${requirement}.`);
  }
  if (typeof nComponents !== 'number') return { nComponents: maxCount, rule: nComponents };
  checkMaxCount('nComponents', nComponents, maxCount, reason);
  return { nComponents };
}

/** Resolves the options for data of this shape. `rows` is infinite while a stream has not ended. */
export function getFitParameters(
  options: PCAOptions,
  rows: number,
  cols: number,
  withScores = false,
): InMemoryFitParameters {
  const { center = true, scale, missing } = options;
  const reason =
    rows === Infinity ? 'the number of columns' : `the smaller of ${rows} rows and ${cols} columns`;
  const hasRobustScale = scale === 'robust';
  // Spreading these into the result would show in the time of a tiny fit.
  const { solver, tol, seed } = getSolverOptions(options);
  const { nComponents, rule } = getComponentRequest(options, { rows, cols }, reason);
  return {
    solver,
    tol,
    seed,
    nComponents,
    rule,
    center,
    scale: hasRobustScale || getScaleOption({ scale }, cols),
    hasRobustScale,
    imputes: missing === 'impute',
    epsilon: getWhiteningEpsilon(options),
    withScores,
  };
}
