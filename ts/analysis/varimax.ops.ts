// Kaiser's varimax rotation (1958) by Jacobi sweeps. The criterion has local maxima, so it runs from several starts.
import { ScreeError } from '../core/errors.js';
import type { LinearAlgebra } from '../core/linalg.js';
import {
  countElements,
  type DenseMatrix,
  getElement,
  getRows,
  tabulate,
  transpose,
  zeros,
} from '../core/matrix.js';
import { defineOperation, SCALAR_FLOPS } from '../core/operation.js';
import { createRandomGenerator } from '../core/random.js';
import { isNonConstant } from '../core/standardization.js';
import { createIndexRange, dot, findMaxAbs, norm, scaleRows } from '../core/vectors.js';
import { getRowSigns } from '../model/signs.ops.js';
import type { PcaState } from '../pca/spectrum.ops.js';

const MAX_SWEEP_COUNT = 20_000;
/** The criterion's slope, relative to its terms, below which a pair of components is not rotated. */
const FINAL_TOLERANCE = 1e-10;
/** The same for each start of the search, whose maximum only has to be ranked. */
const SEARCH_TOLERANCE = 1e-5;
/** Criteria that differ by less than this, relative to their terms, belong to one maximum. */
const SAME_MAXIMUM_TOLERANCE = 1e-6;
const MIN_START_COUNT = 4;
const MAX_START_COUNT = 500;
/** No start is added beyond the minimum once the sweeps have visited this many pairs of loadings. */
const MAX_VISIT_COUNT = 1e8;
/** The number of visits between two progress reports, which also check for cancellation. */
const REPORT_INTERVAL = 1e5;
/** The search ends when the maxima not yet found are expected to attract less than this fraction of starts. */
const MAX_UNEXPLORED_FRACTION = 0.002;

/** Each row holds a component's loadings, followed by its row of the accumulated rotation matrix. */
type AugmentedRows = Float64Array[];

/** Returns the angle that maximizes the criterion of the loadings `x` and `y`. `u` and `v` are Kaiser's notation. */
function computeBestAngle(x: Float64Array, y: Float64Array, length: number, tolerance: number): number {
  let sumU = 0;
  let sumV = 0;
  let sumUU = 0;
  let sumVV = 0;
  let sumUV = 0;
  for (let j = 0; j < length; j++) {
    const u = x[j] * x[j] - y[j] * y[j];
    const v = 2 * x[j] * y[j];
    sumU += u;
    sumV += v;
    sumUU += u * u;
    sumVV += v * v;
    sumUV += u * v;
  }
  const slope = 2 * (sumUV - (sumU * sumV) / length);
  const curvature = sumUU - sumVV - (sumU * sumU - sumV * sumV) / length;
  const threshold = tolerance * (sumUU + sumVV);
  return Math.abs(slope) <= threshold && curvature >= -threshold ? 0 : Math.atan2(slope, curvature) / 4;
}

/** Applies a Givens rotation to each pair of rows, and returns whether any angle was nonzero. */
function applySweep(rows: AugmentedRows, getAngle: (x: Float64Array, y: Float64Array) => number): boolean {
  let isChanged = false;
  for (let second = 1; second < rows.length; second++) {
    for (let first = 0; first < second; first++) {
      const x = rows[first];
      const y = rows[second];
      const angle = getAngle(x, y);
      if (angle === 0) continue;
      const cosine = Math.cos(angle);
      const sine = Math.sin(angle);
      for (let j = 0; j < x.length; j++) {
        const previous = x[j];
        x[j] = cosine * previous + sine * y[j];
        y[j] = cosine * y[j] - sine * previous;
      }
      isChanged = true;
    }
  }
  return isChanged;
}

/** Returns the sum over the components of the variance of their squared loadings, times `featureCount`. */
function computeCriterion(rows: AugmentedRows, featureCount: number): number {
  let criterion = 0;
  for (const row of rows) {
    let squaredNorm = 0;
    for (let j = 0; j < featureCount; j++) {
      squaredNorm += row[j] * row[j];
      criterion += (row[j] * row[j]) ** 2;
    }
    criterion -= (squaredNorm * squaredNorm) / featureCount;
  }
  return criterion;
}

/** Returns the rows of the best rotation of the rows of `loadings`. The stopping rule is Boender and Rinnooy Kan's (1987). */
function findBestRotation(linalg: LinearAlgebra, loadings: DenseMatrix): Float64Array[] {
  const { rows: count, cols: featureCount } = loadings;
  const unrotated = tabulate(count, featureCount + count, (k, j) =>
    j < featureCount ? getElement(loadings, k, j) : Number(k === j - featureCount),
  );
  const createStart = (): AugmentedRows => getRows({ ...unrotated, data: unrotated.data.slice() });
  let visitCount = 0;
  let nextReport = 0;
  /** Returns whether the sweeps converged. */
  const maximize = (rows: AugmentedRows, tolerance: number): boolean => {
    const getAngle = (x: Float64Array, y: Float64Array): number => {
      if (visitCount >= nextReport) {
        linalg.reportProgress('iterate', visitCount / (visitCount + MAX_VISIT_COUNT));
        nextReport = visitCount + REPORT_INTERVAL;
      }
      visitCount += x.length;
      return computeBestAngle(x, y, featureCount, tolerance);
    };
    for (let sweep = 0; sweep < MAX_SWEEP_COUNT; sweep++) if (!applySweep(rows, getAngle)) return true;
    return false;
  };

  let best = createStart();
  // One angle maximizes the criterion of two components globally.
  if (count > 2 && featureCount > 0) {
    maximize(best, SEARCH_TOLERANCE);
    const resolution =
      (SAME_MAXIMUM_TOLERANCE * dot(loadings.data, loadings.data) ** 2) / (featureCount * count);
    const maxima = [computeCriterion(best, featureCount)];
    const random = createRandomGenerator(0);
    for (let startCount = 1; startCount < MAX_START_COUNT; startCount++) {
      const isExplored =
        maxima.length * (maxima.length + 1) < MAX_UNEXPLORED_FRACTION * startCount * (startCount - 1);
      if (isExplored || (startCount >= MIN_START_COUNT && visitCount > MAX_VISIT_COUNT)) break;
      const candidate = createStart();
      applySweep(candidate, () => 2 * Math.PI * random());
      maximize(candidate, SEARCH_TOLERANCE);
      const criterion = computeCriterion(candidate, featureCount);
      if (maxima.some((maximum) => Math.abs(criterion - maximum) <= resolution)) continue;
      if (criterion > Math.max(...maxima)) best = candidate;
      maxima.push(criterion);
    }
  }
  if (featureCount > 0 && !maximize(best, FINAL_TOLERANCE)) {
    throw new ScreeError(
      'NO_CONVERGENCE',
      `The varimax rotation did not converge in ${MAX_SWEEP_COUNT} sweeps. Rotate fewer components.`,
    );
  }
  return best.map((row) => row.subarray(featureCount));
}

interface VarimaxParameters extends Pick<PcaState, 'stds' | 'columnStds' | 'mean' | 'scale' | 'noiseFloor'> {
  readonly normalize: boolean;
}

export const varimaxOperation = defineOperation({
  name: 'varimax',
  run(
    linalg,
    { components }: { components: DenseMatrix },
    { stds, columnStds, mean, scale, noiseFloor, normalize }: VarimaxParameters,
  ) {
    const { rows: count, cols } = components;
    const scaled = getRows(transpose(scaleRows(components, stds, zeros(count, cols))));
    const norms = Float64Array.from(scaled, norm);
    const maxNorm = findMaxAbs(norms) || 1;
    // Loadings below the noise floor have no direction to normalize.
    const features = createIndexRange(cols).filter(
      (j) => isNonConstant(columnStds[j] * scale[j], mean[j]) && (!normalize || norms[j] > noiseFloor),
    );
    const rotation = findBestRotation(
      linalg,
      tabulate(
        count,
        features.length,
        (k, j) => scaled[features[j]][k] / (normalize ? norms[features[j]] : maxNorm),
      ),
    );

    const rotated = tabulate(count, cols, (k, j) => dot(rotation[k], scaled[j]));
    const signs = getRowSigns(rotated);
    const rotatedStds = getRows(rotated).map(norm);
    const order = createIndexRange(count).sort((a, b) => rotatedStds[b] - rotatedStds[a]);
    // Adding zero turns −0 into 0.
    const toSortedColumns = (rows: Float64Array[]): DenseMatrix =>
      tabulate(rows[0].length, count, (j, k) => signs[order[k]] * rows[order[k]][j] + 0);
    return {
      loadings: toSortedColumns(getRows(rotated)),
      rotation: toSortedColumns(rotation),
      explainedVariance: Float64Array.from(order, (k) => rotatedStds[k] ** 2),
    };
  },
  estimateCost({ components }) {
    // More than two components are rotated from many starts.
    const sweepCount = components.rows > 2 ? 500 : 2;
    return {
      flopCount: sweepCount * SCALAR_FLOPS * components.rows * countElements(components),
      workspaceLength: 0,
    };
  },
});
