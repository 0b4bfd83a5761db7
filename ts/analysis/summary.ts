// A text summary of a model.
import { TIE_TOLERANCE } from '../core/tolerances.js';
import type { PCAModel } from '../pca/model.js';
import type { Recipe } from '../pca/state.js';
import { getVarianceRatio } from '../statistics/variance.ops.js';
import { getModelContext } from './model-access.js';

/** The result of {@link summary}. */
export interface Summary {
  /** How the model was fitted, as pairs of a heading and its text. */
  readonly facts: readonly (readonly [heading: string, text: string])[];
  /** The fraction of the total variance that the components do not explain. */
  readonly unexplainedRatio: number;
  /** The root mean square residual of the training values, after scaling. */
  readonly residualRms: number;
  /** Returns the facts and a table of the components, which is also what Node's `console.log` prints. */
  toString(): string;
}

const SCALING_DESCRIPTIONS: Record<Recipe['scaledBy'], string> = {
  none: 'none',
  standard: 'each column divided by its standard deviation',
  robust: 'each column divided by its median absolute deviation × 1.4826',
  given: 'each column divided by a given number',
};

const COUNT_RULE_DESCRIPTIONS: Record<Exclude<Recipe['chosenBy'], number>, string> = {
  all: 'all that there are',
  count: 'as asked for',
  elbow: 'those before the elbow of the scree plot',
  kaiser: "those with more than a column's average variance (Kaiser)",
  mle: "the most likely number (Minka's MLE)",
};

const NOT_RECORDED = 'not recorded';
const MAX_TABLE_ROW_COUNT = 20;
const TOP_LOADING_COUNT = 3;

export const formatPercent = (fraction: number): string => `${(100 * fraction).toFixed(1)}%`;
/** Rounds to four significant digits. */
export const formatNumber = (value: number): string => String(Number(value.toPrecision(4)));
const formatCount = (count: number, singular: string, plural = `${singular}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? singular : plural}`;

export function getFeatureName({ featureNames }: PCAModel, index: number): string {
  return featureNames?.[index] ?? `column ${index}`;
}

function describeData({ nSamples, nFeatures, recipe }: PCAModel): string {
  const columns = formatCount(nFeatures, 'column');
  return [
    nSamples === undefined ? columns : `${formatCount(nSamples, 'row')} of ${columns}`,
    recipe?.fittedTo === 'covariance' && 'given as a covariance matrix',
    recipe?.weighted && 'with each row counted by its weight',
    recipe?.droppedRows && `after dropping ${formatCount(recipe.droppedRows, 'row')} with missing entries`,
    recipe?.outlyingRows && `after leaving out ${formatCount(recipe.outlyingRows, 'outlying row')}`,
    recipe?.imputedEntries &&
      `with ${formatCount(recipe.imputedEntries, 'missing entry', 'missing entries')} imputed`,
  ]
    .filter(Boolean)
    .join(', ');
}

function describeMethod({
  fittedTo,
  centered,
  scaledBy,
  chosenBy,
}: Recipe): Record<'centering' | 'scaling' | 'divisor' | 'countRule', string> {
  const subtraction = fittedTo === 'rows' ? "each column's mean subtracted" : 'a given mean subtracted';
  return {
    centering: centered ? subtraction : 'none',
    scaling: SCALING_DESCRIPTIONS[scaledBy],
    divisor: fittedTo === 'rows' ? 'n − 1' : 'that of the matrix',
    countRule:
      typeof chosenBy === 'number'
        ? `the fewest that explain over ${formatNumber(100 * chosenBy)}% of the variance`
        : COUNT_RULE_DESCRIPTIONS[chosenBy],
  };
}

/** The rank of the imputation is the number of components with nonzero `shrinkage`. */
function describeImputation(shrinkage: Float64Array, recipe: Recipe | undefined): string {
  const rank = shrinkage.findLastIndex((factor) => factor > 0) + 1;
  if (rank < shrinkage.length)
    return `rank ${rank}${rank === 0 ? " (the columns' means)" : ''}, chosen by generalised cross-validation`;
  return recipe?.chosenBy === 'count'
    ? `rank ${rank}, as requested`
    : `rank ${rank}: all of the components, of a rank at least as high that generalised cross-validation chose`;
}

/** Lists the features with the largest absolute loadings on `component`. Ties keep the order of the features. */
function formatTopLoadings(model: PCAModel, component: number): string {
  const loadings = model.components.row(component);
  const topFeatures: number[] = [];
  loadings.forEach((loading, j) => {
    const index = topFeatures.findIndex(
      (other) => Math.abs(loading) > Math.abs(loadings[other]) + TIE_TOLERANCE,
    );
    topFeatures.splice(index < 0 ? topFeatures.length : index, 0, j);
    topFeatures.length = Math.min(topFeatures.length, TOP_LOADING_COUNT);
  });
  return topFeatures
    .map(
      (j) => `${getFeatureName(model, j)} ${loadings[j] < 0 ? '−' : '+'}${Math.abs(loadings[j]).toFixed(2)}`,
    )
    .join(', ');
}

/** Returns the cells of a table of the first components. `footer` has one line if it omits any. */
export function createComponentTable(model: PCAModel): {
  header: string[];
  rows: string[][];
  footer: string[];
} {
  const omittedCount = model.nComponents - MAX_TABLE_ROW_COUNT;
  return {
    header: ['', 'Variance', 'Share', 'Cumulative', 'Largest unit loadings'],
    rows: Array.from(model.explainedVariance.subarray(0, MAX_TABLE_ROW_COUNT), (variance, k) => [
      `PC${k + 1}`,
      formatNumber(variance),
      formatPercent(model.explainedVarianceRatio[k]),
      formatPercent(model.cumulativeVarianceRatio[k]),
      formatTopLoadings(model, k),
    ]),
    footer: omittedCount > 0 ? [`and ${omittedCount} more`] : [],
  };
}

/**
 * Describes how a model was fitted, and how much variance it leaves unexplained.
 *
 * @param model - A fitted model.
 * @throws `INVALID_INPUT` if `model` is not a PCA model, and `INVALID_MODEL` if it lacks its variances.
 * @example
 * ```js
 * console.log(String(summary(model)));
 * ```
 */
export function summary(model: PCAModel): Summary {
  const { totalStd, residualStd, whiteningScales, shrinkage } = getModelContext(model).state;
  const { nSamples = Infinity, nFeatures, nComponents, recipe, limits } = model;
  const method = recipe && describeMethod(recipe);
  const unexplainedRatio = getVarianceRatio(residualStd, totalStd);
  const residualRms = residualStd * Math.sqrt((1 - 1 / nSamples) / nFeatures);
  const units = recipe?.scaledBy === 'none' ? '' : ', in scaled units';
  const facts: [string, string][] = [
    ['Data', describeData(model)],
    ['Centring', method?.centering ?? NOT_RECORDED],
    ['Scaling', method?.scaling ?? NOT_RECORDED],
    ['Divisor', method?.divisor ?? NOT_RECORDED],
    [
      'Components',
      `${nComponents}: ${method?.countRule ?? 'as saved'}${whiteningScales ? '; scores whitened' : ''}`,
    ],
    [
      'Error left',
      `${formatPercent(unexplainedRatio)} of the variance; ${formatNumber(residualRms)} for each entry (root mean square${units})`,
    ],
  ];
  if (shrinkage) facts.push(['Imputation', describeImputation(shrinkage, recipe)]);
  if (limits)
    facts.push([
      'Limits',
      `T² ${formatNumber(limits.t2)} and Q ${formatNumber(limits.q)}, each at α = ${limits.alpha}`,
    ]);
  const toString = (): string => {
    const { header, rows, footer } = createComponentTable(model);
    const lines = [header, ...rows].map(
      ([name, variance, ratio, cumulativeRatio, topLoadings]) =>
        `${name.padEnd(5)}${variance.padStart(12)}${ratio.padStart(8)}${cumulativeRatio.padStart(12)}  ${topLoadings}`,
    );
    return [...facts.map(([heading, text]) => heading.padEnd(12) + text), '', ...lines, ...footer].join('\n');
  };
  return Object.defineProperties(
    { facts, unexplainedRatio, residualRms },
    { toString: { value: toString }, [Symbol.for('nodejs.util.inspect.custom')]: { value: toString } },
  );
}
