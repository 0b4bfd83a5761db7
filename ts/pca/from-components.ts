// Imports a PCA that was fitted elsewhere.
import { ScreeError } from '../core/errors.js';
import { createNonFiniteError, createOverflowError } from '../core/finite.js';
import { readAll } from '../core/matrix-reader.js';
import { type DenseMatrix, getRows } from '../core/matrix.js';
import {
  arrayOf,
  checkOptions,
  checkValue,
  FINITE,
  isObject,
  NON_NEGATIVE,
  POSITIVE,
  type Rules,
} from '../core/options.js';
import { createRandomGenerator } from '../core/random.js';
import { axpy } from '../core/small-systems.js';
import { RELATIVE_NOISE_FLOOR } from '../core/tolerances.js';
import { createFilledVector, dot, norm, sum } from '../core/vectors.js';
import { type MatrixLike, openInput } from '../input/index.js';
import { COLUMN_RULES, toColumnVector } from '../model/options.js';
import { computeWhiteningScales } from '../model/whitening.ops.js';
import { SAMPLE_COUNT_RULE } from './format.js';
import { getWhiteningEpsilon, MODEL_RULES, type ModelOptions } from './options.js';
import type { ModelState } from './state.js';

/** What `PCA.fromComponents` takes. */
export interface ComponentFields {
  /** Components × features, with orthonormal rows. Float32 precision is enough. */
  components: MatrixLike;
  /** What is subtracted from each column. The default is zeros. */
  mean?: ArrayLike<number> | undefined;
  /** What each column is then divided by. The default is ones. */
  scale?: ArrayLike<number> | undefined;
  /** The variance of each component, in descending order. `whiten` needs it. */
  explainedVariance?: ArrayLike<number> | undefined;
  /** The variance of all components, kept or not. `explainedVarianceRatio` needs it, unless all are kept. */
  totalVariance?: number | undefined;
  /** The number of training rows. */
  nSamples?: number | undefined;
  /** As in `PCA.fit`. */
  whiten?: ModelOptions['whiten'];
  /** The names of the columns. */
  featureNames?: readonly string[] | undefined;
}

const COMPONENT_RULES: Rules<ComponentFields> = {
  components: { expected: 'a matrix', accepts: isObject },
  mean: arrayOf(FINITE),
  scale: arrayOf(POSITIVE),
  explainedVariance: arrayOf(NON_NEGATIVE),
  totalVariance: NON_NEGATIVE,
  nSamples: SAMPLE_COUNT_RULE,
  whiten: MODEL_RULES.whiten,
  featureNames: COLUMN_RULES.columns,
};

/** The relative error that a float32 fit can leave in its orthonormality, and in the order and sum of its variances. */
const FLOAT32_FIT_TOLERANCE = 1e-3;

/** Tests `V · Vᵀ · x = x` on one random vector (Freivalds), which is far cheaper than forming `V · Vᵀ`. */
function checkOrthonormal(components: DenseMatrix): void {
  const drawUniform = createRandomGenerator(0);
  const rows = getRows(components);
  const coefficients = rows.map(() => (drawUniform() < 0.5 ? -1 : 1) * (1 + drawUniform()));
  const combination = new Float64Array(components.cols);
  rows.forEach((row, i) => axpy(coefficients[i], row, combination));
  const index = rows.findIndex(
    (row, i) => !(Math.abs(dot(row, combination) - coefficients[i]) <= FLOAT32_FIT_TOLERANCE),
  );
  if (index < 0) return;
  throw new ScreeError(
    'INVALID_INPUT',
    `The rows of components must be orthonormal, but row ${index}, of norm ${norm(rows[index]).toPrecision(6)}, is not a unit vector orthogonal to the others. If the components are columns, pass transposeMatrix(components).`,
  );
}

function readComponents(input: MatrixLike): {
  components: DenseMatrix;
  columnNames: readonly string[] | undefined;
} {
  const reader = openInput(input);
  const { rows, cols, columnNames } = reader;
  if (rows === 0 || rows > cols) {
    throw new ScreeError(
      'SHAPE_MISMATCH',
      `The field components is ${rows} × ${cols}, but must have from 1 row to as many rows as columns. If the components are columns, pass transposeMatrix(components).`,
    );
  }
  const components = readAll(reader);
  if (!components.data.every(Number.isFinite)) throw createNonFiniteError(components);
  checkOrthonormal(components);
  return { components, columnNames };
}

function readVariances(
  { explainedVariance, totalVariance, whiten }: ComponentFields,
  count: number,
): Float64Array {
  const reject = (problem: string): never => {
    throw new ScreeError('INVALID_OPTION', `${problem}.`);
  };
  if (!explainedVariance) {
    if (whiten || totalVariance !== undefined)
      reject(`The field ${whiten ? 'whiten' : 'totalVariance'} needs explainedVariance`);
    return new Float64Array(0);
  }
  const variances = Float64Array.from(explainedVariance);
  if (variances.length !== count)
    reject(`The field explainedVariance has ${variances.length} entries, but there are ${count} components`);
  if (variances.some((variance, i) => variance > variances[i - 1] * (1 + FLOAT32_FIT_TOLERANCE)))
    reject('The field explainedVariance must be in descending order');
  const explainedSum = sum(variances);
  if (explainedSum === Infinity) throw createOverflowError();
  if (explainedSum > (totalVariance ?? Infinity) * (1 + FLOAT32_FIT_TOLERANCE)) {
    reject(
      `The field totalVariance is ${totalVariance}, which is less than the sum of explainedVariance, ${explainedSum}`,
    );
  }
  return variances;
}

/** The components keep their signs, so the scores are those of the program that fitted them. */
export function importComponents(fields: ComponentFields): ModelState {
  checkOptions(fields, COMPONENT_RULES);
  checkValue('The field components', fields.components, COMPONENT_RULES.components);
  const { components, columnNames } = readComponents(fields.components);
  const { rows: count, cols } = components;
  const { mean, scale, nSamples, featureNames = columnNames } = fields;
  if (featureNames && featureNames.length !== cols) {
    throw new ScreeError(
      'INVALID_OPTION',
      `The field featureNames has ${featureNames.length} entries, but there are ${cols} columns.`,
    );
  }
  const variances = readVariances(fields, count);
  const stds = variances.map(Math.sqrt);
  const hasAllVariances = variances.length === cols;
  const totalVariance = hasAllVariances ? sum(variances) : fields.totalVariance;
  const totalStd = totalVariance && Math.sqrt(totalVariance);
  const epsilon = getWhiteningEpsilon(fields);
  // The fit's precision is unknown, so only a variance that is zero within the float64 contract counts as zero.
  const noiseFloor = RELATIVE_NOISE_FLOOR * (stds[0] ?? 0);
  return {
    mean: mean ? toColumnVector('mean', mean, cols) : new Float64Array(cols),
    meanRemainder: new Float64Array(cols),
    scale: scale ? toColumnVector('scale', scale, cols) : createFilledVector(cols, 1),
    nSamples,
    featureNames,
    components,
    stds,
    totalStd,
    residualStd: totalVariance && Math.sqrt(Math.max(0, totalVariance - sum(variances))),
    columnStds: undefined,
    noiseFloor,
    whiteningScales:
      epsilon === undefined ? undefined : computeWhiteningScales(stds, epsilon, () => noiseFloor),
    solver: undefined,
  };
}
