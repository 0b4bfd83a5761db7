// Projects one row on the calling thread, in plain JavaScript.
import { formatValue, ScreeError } from '../core/errors.js';
import { getListLengths, getListName } from '../core/feature-names.js';
import { createOverflowError } from '../core/finite.js';
import { type DenseMatrix, getRow } from '../core/matrix.js';
import { BOOLEAN, checkOptions, isList, isObject, type Rules } from '../core/options.js';
import { getColumnFactors } from '../core/standardization.js';
import { dot, normalizeRows, scaleColumns } from '../core/vectors.js';
import { getWhiteningFactors } from '../model/whitening.ops.js';
import type { ModelState } from './state.js';

/** The options of `transformRow`. */
export interface TransformRowOptions {
  /** Scales each row of scores to unit 2-norm. A row of zeros stays zero. */
  normalize?: boolean | undefined;
}

export const TRANSFORM_ROW_RULES: Rules<TransformRowOptions> = { normalize: BOOLEAN };

/** Looks up a feature in a record. The feature `x[3]` is element 3 of the list `x`, unless a field has its name. */
type FeatureGetter = (record: Record<string, unknown>) => unknown;

/** Holds what the projections of one model reuse. */
export class RowTransformer {
  readonly #state: ModelState;
  readonly #columnFactors: Float64Array;
  readonly #whiteningFactors: Float64Array | undefined;
  readonly #standardized: Float64Array;
  #featureGetters: readonly FeatureGetter[] | undefined;

  constructor(state: ModelState) {
    this.#state = state;
    this.#columnFactors = getColumnFactors({ scale: state.scale, scaleFactor: 1 });
    this.#whiteningFactors = state.whiteningScales && getWhiteningFactors(state.whiteningScales);
    this.#standardized = new Float64Array(state.mean.length);
  }

  transform(row: unknown, options: TransformRowOptions): Float64Array {
    checkOptions(options, TRANSFORM_ROW_RULES);
    const { components, mean, meanRemainder, featureNames } = this.#state;
    const values = this.#readValues(row);
    const factors = this.#columnFactors;
    const standardized = this.#standardized;
    for (let j = 0; j < standardized.length; j++) {
      const value = values[j];
      const number = typeof value === 'bigint' ? Number(value) : value;
      if (!Number.isFinite(number)) throw createInvalidValueError(value, featureNames?.[j] ?? j);
      standardized[j] = ((number as number) - mean[j] - meanRemainder[j]) * factors[j];
    }
    const scores = { rows: 1, cols: components.rows, data: multiplyVector(components, standardized) };
    if (this.#whiteningFactors) scaleColumns(scores, this.#whiteningFactors);
    if (!scores.data.every(Number.isFinite)) throw createOverflowError();
    if (options.normalize) normalizeRows(scores);
    return scores.data;
  }

  #readValues(row: unknown): ArrayLike<unknown> {
    const { featureNames, mean } = this.#state;
    if (isList(row)) {
      if (row.length === mean.length) return row;
      throw new ScreeError(
        'SHAPE_MISMATCH',
        `The row has ${row.length} columns, but the model has ${mean.length} features.`,
      );
    }
    if (!isObject(row) || !featureNames) {
      const forms = featureNames
        ? 'an array of numbers or a record'
        : 'an array of numbers, since the model has no featureNames';
      throw new ScreeError('INVALID_INPUT', `The row must be ${forms}, but is ${formatValue(row)}.`);
    }
    this.#featureGetters ??= createFeatureGetters(featureNames);
    return this.#featureGetters.map((getFeature) => getFeature(row));
  }
}

function createFeatureGetters(featureNames: readonly string[]): FeatureGetter[] {
  const listLengths = getListLengths(featureNames);
  return featureNames.map((name) => {
    const listName = getListName(name);
    if (listName === name) return (record) => record[name];
    const index = Number(name.slice(listName.length + 1, -1));
    const length = listLengths.get(listName);
    return (record) => {
      const list = record[listName];
      if (!isList(list) || name in record) return record[name];
      if (list.length === length) return list[index];
      throw new ScreeError(
        'SHAPE_MISMATCH',
        `The list ${formatValue(listName)} has ${list.length} elements, but the model has ${length}.`,
      );
    };
  });
}

function createInvalidValueError(value: unknown, column: string | number): ScreeError {
  const problem = `Column ${formatValue(column)} is ${formatValue(value)}, but must be a finite number`;
  return typeof value === 'number' || value === null || value === undefined
    ? new ScreeError('NOT_FINITE', `${problem}. To impute a missing value, use transform.`)
    : new ScreeError('INVALID_INPUT', `${problem}.`);
}

/** `matrix · vector` (xGEMV). Four rows at a time share each load of `vector`, and their additions overlap. */
function multiplyVector(matrix: DenseMatrix, vector: Float64Array): Float64Array {
  const { rows, cols } = matrix;
  const product = new Float64Array(rows);
  let row = 0;
  for (; row + 4 <= rows; row += 4) {
    const row0 = getRow(matrix, row);
    const row1 = getRow(matrix, row + 1);
    const row2 = getRow(matrix, row + 2);
    const row3 = getRow(matrix, row + 3);
    let sum0 = 0;
    let sum1 = 0;
    let sum2 = 0;
    let sum3 = 0;
    for (let j = 0; j < cols; j++) {
      const value = vector[j];
      sum0 += row0[j] * value;
      sum1 += row1[j] * value;
      sum2 += row2[j] * value;
      sum3 += row3[j] * value;
    }
    product[row] = sum0;
    product[row + 1] = sum1;
    product[row + 2] = sum2;
    product[row + 3] = sum3;
  }
  for (; row < rows; row++) product[row] = dot(getRow(matrix, row), vector);
  return product;
}
