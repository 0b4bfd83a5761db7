// Measures of each row's outlyingness that need no robust fit. Their smallest values give initial subsets.
import type { LinearAlgebra } from '../../core/linalg.js';
import { type DenseMatrix, getRow, getRows, sliceRows, transpose } from '../../core/matrix.js';
import { createRandomGenerator } from '../../core/random.js';
import {
  getColumnFactors,
  type Standardized,
  withIdentityStandardization,
  withStandardization,
} from '../../core/standardization.js';
import { fitPca } from '../../pca/solvers/in-memory.ops.js';
import type { FitParameters } from '../../pca/spectrum.ops.js';
import { transform } from '../../pca/transform.ops.js';
import { computeMedianAndMad, computeRobustScales, forEachColumn } from '../../statistics/median.ops.js';
import { computeMcdDistances } from './mcd.ops.js';

/** As in ROBPCA. */
const DIRECTION_COUNT = 250;
/** FAST-MCD runs up to this many rows and dimensions. With more rows, the projections find a small cluster reliably. */
const MAX_MCD_ROW_COUNT = 500;
const MAX_MCD_DIMENSION = 10;
const MAX_MCD_START_COUNT = 250;
/** Bounds the start count times rows × dimensions². */
const MAX_MCD_FLOPS = 2e6;

/** Raises each entry of `outlyingness` to its row's largest robust z-score over the columns of `projections`. */
function updateOutlyingness(outlyingness: Float64Array, projections: DenseMatrix): void {
  forEachColumn(projections, (column) => {
    const { median, mad } = computeMedianAndMad(column.slice());
    if (mad === 0) return;
    for (let i = 0; i < outlyingness.length; i++) {
      const zScore = Math.abs(column[i] - median) / mad;
      if (zScore > outlyingness[i]) outlyingness[i] = zScore;
    }
  });
}

/** Projects the rows on the differences of random pairs of rows. */
function projectOnRowDifferences(
  linalg: LinearAlgebra,
  data: Standardized,
  random: () => number,
): DenseMatrix {
  const { matrix } = data;
  const factors = getColumnFactors(data);
  const directions = linalg.allocate(DIRECTION_COUNT, matrix.cols);
  const drawRow = (): Float64Array => getRow(matrix, Math.floor(random() * matrix.rows));
  for (const direction of getRows(directions)) {
    const from = drawRow();
    const to = drawRow();
    direction.set(factors.map((factor, j) => (to[j] - from[j]) * factor));
  }
  const projections = linalg.allocate(matrix.rows, DIRECTION_COUNT);
  linalg.project(data, directions, projections);
  return projections;
}

/**
 * `stahelDonoho` is each row's largest robust z-score over many directions. `mcd` is its distance from the minimum
 * covariance determinant subset of `subsetSize` rows, if the sample is small.
 */
export function computeOutlyingness(
  linalg: LinearAlgebra,
  data: DenseMatrix,
  parameters: FitParameters,
  subsetSize: number,
): { stahelDonoho: Float64Array; mcd?: Float64Array } {
  const { rows, cols } = data;
  const random = createRandomGenerator(parameters.seed);
  const scale =
    parameters.scale === true ? computeRobustScales(data, undefined, () => undefined) : parameters.scale;
  const mcdDimension =
    rows > MAX_MCD_ROW_COUNT ? 0 : Math.min(MAX_MCD_DIMENSION, Math.floor(subsetSize / 3), cols);
  // A cluster of outliers attracts a classical component. Further components would add only noise to the maximum.
  const projectionDimension = Math.min(2 * parameters.nComponents + 2, rows, cols);
  const nComponents = Math.max(projectionDimension, mcdDimension);
  const { state } = fitPca(linalg, { data }, { ...parameters, scale, nComponents, center: true, epsilon: 0 });
  const stds = state.whiteningScales!;
  const whiten = (count: number): DenseMatrix =>
    transform(
      linalg,
      { data, components: sliceRows(state.components, 0, count) },
      { ...state, whiteningScales: stds.subarray(0, count) },
    );
  const whitened = whiten(projectionDimension);
  const stahelDonoho = new Float64Array(rows);
  updateOutlyingness(stahelDonoho, whitened);
  for (const space of [
    withIdentityStandardization(whitened),
    withStandardization(data, state, 1 / (state.totalStd || 1)),
  ])
    updateOutlyingness(stahelDonoho, projectOnRowDifferences(linalg, space, random));
  const columns =
    mcdDimension > 0 ? getRows(transpose(whiten(mcdDimension))).filter((_, k) => stds[k] > 0) : [];
  if (columns.length === 0) return { stahelDonoho };
  const startCount = Math.min(MAX_MCD_START_COUNT, Math.ceil(MAX_MCD_FLOPS / rows / columns.length ** 2));
  return { stahelDonoho, mcd: computeMcdDistances(columns, subsetSize, startCount, parameters.seed) };
}
