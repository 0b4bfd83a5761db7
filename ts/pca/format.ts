// The saved format `scree.pca`, which docs/saving.md describes.
import { type Solver, SOLVERS } from '../core/linalg.js';
import {
  anyOf,
  BOOLEAN,
  FRACTION,
  integerInRange,
  NON_NEGATIVE,
  numberWhere,
  oneOf,
  POSITIVE,
  type Rules,
} from '../core/options.js';
import { MISSING_RULE } from '../missing/options.js';
import { COUNT_RULES } from '../model/component-count.ops.js';
import {
  type FieldReader,
  type ModelFields,
  readStandardization,
  writeStandardization,
} from '../model/serialization.js';
import type { Limits, ModelState, Recipe } from './state.js';

export const PCA_FORMAT = 'scree.pca';

export const SAMPLE_COUNT_RULE = numberWhere('a number of at least 2', (value) => value >= 2);

const RECIPE_RULES: Rules<Recipe> = {
  fittedTo: oneOf('rows', 'covariance'),
  weighted: BOOLEAN,
  centered: BOOLEAN,
  scaledBy: oneOf('none', 'standard', 'robust', 'given'),
  chosenBy: anyOf(oneOf('all', 'count', ...COUNT_RULES), FRACTION),
  missing: MISSING_RULE,
  droppedRows: integerInRange(0),
  imputedEntries: integerInRange(0),
  outlyingRows: integerInRange(0),
};

/** The keys are those of format version 1, whatever the state's fields are named. */
export function savePca(state: ModelState): ModelFields {
  const { components, recipe, limits } = state;
  const fields = {
    nComponents: components.rows,
    nFeatures: components.cols,
    featureNames: state.featureNames,
    fittedTo: recipe?.fittedTo,
    weighted: recipe?.weighted,
    centered: recipe?.centered,
    scaledBy: recipe?.scaledBy,
    chosenBy: recipe?.chosenBy,
    missing: recipe?.missing,
    droppedRows: recipe?.droppedRows,
    imputedEntries: recipe?.imputedEntries,
    outlyingRows: recipe?.outlyingRows,
    alpha: limits?.alpha,
    t2: limits?.t2,
    q: limits?.q,
    ...writeStandardization(state),
    nSamples: state.nSamples,
    weightedRows: state.activeRowCount,
    deviations: state.stds,
    totalDeviation: state.totalStd,
    residualDeviation: state.residualStd,
    columnDeviations: state.columnStds,
    rounding: state.noiseFloor,
    whitening: state.whiteningScales,
    shrinkage: state.shrinkage,
    solver: state.solver,
    components,
  };
  return { format: PCA_FORMAT, fields };
}

export function readPca(reader: FieldReader): ModelState {
  const cols = reader.readValue('nFeatures', integerInRange(1));
  const count = reader.readValue('nComponents', integerInRange(1, cols));
  const totalStd = reader.readOptional('totalDeviation', NON_NEGATIVE);
  const readOptionalVector = (name: string, length: number, rule = NON_NEGATIVE): Float64Array | undefined =>
    reader.has(name) ? reader.readVector(name, length, rule) : undefined;
  return {
    ...readStandardization(reader, cols),
    nSamples: reader.readOptional('nSamples', SAMPLE_COUNT_RULE),
    activeRowCount: reader.readOptional('weightedRows', integerInRange(2)),
    components: reader.readMatrix('components', count, cols),
    stds: reader.readVector(
      'deviations',
      totalStd === undefined && reader.getLength('deviations') === 0 ? 0 : count,
      NON_NEGATIVE,
    ),
    totalStd,
    residualStd: reader.readOptional('residualDeviation', NON_NEGATIVE),
    columnStds: readOptionalVector('columnDeviations', cols),
    noiseFloor: reader.readOptional('rounding', NON_NEGATIVE),
    shrinkage: readOptionalVector('shrinkage', count, anyOf(oneOf(0), FRACTION)),
    whiteningScales: readOptionalVector('whitening', count),
    solver: reader.readOptional<Solver>('solver', oneOf(...SOLVERS.slice(1))),
    featureNames: reader.readFeatureNames(cols),
    recipe: reader.readGroup<Recipe>(RECIPE_RULES),
    limits: reader.readGroup<Limits>({ alpha: FRACTION, t2: POSITIVE, q: NON_NEGATIVE }),
  };
}
