// Opens what ml-pca's `toJSON` wrote.
import { formatValue, ScreeError } from '../core/errors.js';
import { zeros } from '../core/matrix.js';
import { BOOLEAN, FINITE, integerInRange, isObject, isTypedArray, POSITIVE } from '../core/options.js';
import { createFilledVector, norm, sum } from '../core/vectors.js';
import { createCorruptModelError, parseField, parseNumberList } from '../model/serialization.js';
import type { ModelState } from './state.js';

/** Components hold a zero for each excluded feature. This bounds their size by a multiple of the file's. */
const MAX_EXPANSION = 32;
const MIN_ELEMENT_LIMIT = 2 ** 24;

export function isMlPca(saved: unknown): saved is Record<string, unknown> {
  return isObject(saved) && saved.name === 'PCA' && saved.format === undefined;
}

/** Before it is written as text, `U` is an ml-matrix, and a list may be a typed array. */
function toArray(name: string, value: unknown): unknown[] {
  const list: unknown = isObject(value) && typeof value.toJSON === 'function' ? value.toJSON() : value;
  if (Array.isArray(list)) return list;
  if (isTypedArray(list)) return Array.from(list);
  throw createCorruptModelError(`${name} must be an array, but is ${formatValue(list)}`);
}

/**
 * The original indices of the features that are not excluded. ml-pca removes columns from left to right and records
 * each index after the earlier removals, so `excluded[i]` is the number of kept columns before the i-th excluded one.
 */
function getKeptColumns(excluded: readonly unknown[], keptCount: number): number[] {
  const kept: number[] = [];
  for (let i = 0; i <= excluded.length; i++) {
    const end =
      i < excluded.length
        ? parseField(`excludedFeatures[${i}]`, excluded[i], integerInRange(kept.length, keptCount))
        : keptCount;
    while (kept.length < end) kept.push(kept.length + i);
  }
  return kept;
}

export function readMlPca(saved: Record<string, unknown>): ModelState {
  const readVector = (name: string, length: number, rule = FINITE, value = saved[name]): Float64Array =>
    parseNumberList(name, toArray(name, value), length, rule);
  const isCentered = parseField<boolean>('center', saved.center, BOOLEAN);
  // ml-pca scales only data that it has centered, and a model from a covariance matrix has no means.
  const hasMeans = isCentered && saved.means !== null;
  const isScaled = hasMeans && parseField<boolean>('scale', saved.scale, BOOLEAN);
  const loadings = toArray('U', saved.U);
  const excluded = isScaled ? toArray('excludedFeatures', saved.excludedFeatures ?? []) : [];
  const cols = loadings.length + excluded.length;
  const count = parseField(
    'the length of S',
    toArray('S', saved.S).length,
    integerInRange(1, loadings.length),
  );

  const rows = Array.from(loadings, (row, i) => readVector(`U[${i}]`, count, FINITE, row));
  const kept = getKeptColumns(excluded, loadings.length);
  const divisors = isScaled ? readVector('stdevs', kept.length, POSITIVE) : createFilledVector(cols, 1);
  const mean = hasMeans ? readVector('means', cols) : createFilledVector(cols, 0);
  if (count * cols > Math.max(MIN_ELEMENT_LIMIT, MAX_EXPANSION * (count * kept.length + cols))) {
    const problem = `The model excludes ${excluded.length} of ${cols} features, so its ${count} components would be almost all zeros`;
    throw new ScreeError('TOO_LARGE', `${problem}. Remove the constant columns and fit it again.`);
  }

  const eigenvalues = readVector('S', count).map((value) => Math.max(0, value));
  const eigenvalueSum = sum(eigenvalues);
  if (!Number.isFinite(eigenvalueSum)) throw createCorruptModelError('the sum of S is not finite');
  // NIPALS finds only a few components, and leaves their sums of squares undivided by n − 1.
  const hasAllComponents =
    count === kept.length || (hasMeans && eigenvalues[count - 1] <= 1e-24 * eigenvalues[0]);
  // The variances of scaled columns sum to their number, which reveals that divisor.
  const divisor = isScaled && hasAllComponents ? Math.max(1, Math.round(eigenvalueSum / kept.length)) : 1;
  const stds = eigenvalues.map((value) => Math.sqrt(value / divisor));
  const components = zeros(count, cols);
  const scale = createFilledVector(cols, 1);
  const columnStds = createFilledVector(cols, 0);
  kept.forEach((column, i) => {
    scale[column] = divisors[i];
    rows[i].forEach((loading, j) => (components.data[j * cols + column] = loading));
    columnStds[column] = norm(rows[i].map((loading, j) => loading * stds[j]));
  });
  return {
    nSamples: undefined,
    mean,
    meanRemainder: createFilledVector(cols, 0),
    scale,
    components,
    stds: hasAllComponents ? stds : createFilledVector(0, 0),
    totalStd: hasAllComponents ? norm(stds) : undefined,
    residualStd: hasAllComponents ? 0 : undefined,
    columnStds: hasAllComponents ? columnStds : undefined,
    // The file does not say whether it came from a covariance matrix, whose eigenvalues have the larger error.
    noiseFloor: Math.sqrt((16 + cols) * Number.EPSILON) * stds[0],
    whiteningScales: undefined,
    solver: undefined,
  };
}
