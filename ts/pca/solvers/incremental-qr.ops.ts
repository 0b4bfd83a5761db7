// Incremental QR (as in TSQR): the R factor of the centered rows, updated by blocks without forming the Gram matrix.
import type { LinearAlgebra } from '../../core/linalg.js';
import { type DenseMatrix, getElement, sliceRows, zeros } from '../../core/matrix.js';
import { type Cost, defineOperation } from '../../core/operation.js';
import {
  type Standardized,
  standardizeRows,
  withIdentityStandardization,
} from '../../core/standardization.js';
import { getPowerOfTwoScale, scaleColumns } from '../../core/vectors.js';
import {
  computeDenseStatistics,
  createEmptyStatistics,
  mergeStatistics,
  type WeightedColumnStatistics,
} from '../../statistics/column-statistics.ops.js';
import type { PcaState } from '../spectrum.ops.js';
import { appendRow, estimateFitCost, fitScatterFactor, type InMemoryFitParameters } from './in-memory.ops.js';

export interface MomentsState {
  readonly statistics: WeightedColumnStatistics;
  /** `factorᵀ · factor` is the scatter matrix about the mean. It has no more rows than columns. */
  readonly factor: DenseMatrix;
}

export function createEmptyMoments(cols: number): MomentsState {
  return { statistics: createEmptyStatistics(cols), factor: zeros(0, cols) };
}

/**
 * Returns true if some |R[j][j]| < 1e-3 · norm[j]. The columns are then nearly dependent and Cholesky QR would fail
 * its accuracy check, so the caller uses Householder QR. The threshold affects only speed.
 */
function isNearlyRankDeficient({ factor, statistics }: MomentsState): boolean {
  return (
    factor.rows === factor.cols &&
    statistics.norm.some((norm, j) => Math.abs(getElement(factor, j, j)) < 1e-3 * norm)
  );
}

function updateMoments(
  linalg: LinearAlgebra,
  previous: MomentsState,
  added: { statistics: WeightedColumnStatistics; centered: Standardized },
  allowCholeskyQr: boolean,
  out?: DenseMatrix,
): MomentsState {
  const { statistics, meanCorrectionRow } = mergeStatistics(previous.statistics, added.statistics);
  const { rows, cols } = added.centered.matrix;
  const firstAddedRow = previous.factor.rows + 1;
  if (firstAddedRow + rows <= cols) {
    const factor = appendRow(linalg, previous.factor, meanCorrectionRow, rows);
    standardizeRows(added.centered, sliceRows(factor, firstAddedRow, factor.rows));
    return { statistics, factor };
  }
  // Equilibration by powers of two is exact, and keeps each column's relative accuracy.
  const equilibration = statistics.norm.map(getPowerOfTwoScale);
  const scale = equilibration.map((factor) => 1 / factor);
  const equilibrated = linalg.updateQrFactor(
    { ...added.centered, scale },
    scaleColumns(appendRow(linalg, previous.factor, meanCorrectionRow), equilibration),
    allowCholeskyQr && !isNearlyRankDeficient(previous),
  );
  return { statistics, factor: scaleColumns(equilibrated, scale, out) };
}

function estimateQrCost(rows: number, cols: number): Cost {
  const rank = Math.min(rows, cols);
  return { flopCount: 4 * rows * cols * rank, workspaceLength: 3 * rank * cols };
}

interface BlockInputs {
  readonly data: DenseMatrix;
  readonly weights?: DenseMatrix | undefined;
  readonly factor: DenseMatrix;
  /** Only for a square `factor`, which it may alias. */
  readonly out?: DenseMatrix | undefined;
}

interface BlockParameters {
  readonly statistics: WeightedColumnStatistics;
  readonly firstRow: number;
  readonly allowCholeskyQr: boolean;
}

/** Adds one block of rows. The result is the new factor, with the new statistics. */
export const accumulateMomentsOperation = defineOperation({
  name: 'accumulateMoments',
  run(
    linalg,
    { data, weights, factor, out }: BlockInputs,
    { statistics, firstRow, allowCholeskyQr }: BlockParameters,
  ): DenseMatrix & Pick<MomentsState, 'statistics'> {
    const added = computeDenseStatistics(linalg, { ...data, firstRow }, weights);
    const updated = updateMoments(linalg, { statistics, factor }, added, allowCholeskyQr, out);
    return { ...updated.factor, statistics: updated.statistics };
  },
  estimateCost: ({ data, factor }) => estimateQrCost(data.rows + factor.rows, data.cols),
});

/** It never uses Cholesky QR, since moments may be merged any number of times. */
export const mergeMomentsOperation = defineOperation({
  name: 'mergeMoments',
  run(
    linalg,
    { left, right }: Record<'left' | 'right', DenseMatrix>,
    statistics: Record<'left' | 'right', WeightedColumnStatistics>,
  ): MomentsState {
    const added = { statistics: statistics.right, centered: withIdentityStandardization(right) };
    return updateMoments(linalg, { statistics: statistics.left, factor: left }, added, false);
  },
  estimateCost: ({ left, right }) => estimateQrCost(left.rows + right.rows, left.cols),
});

export const fitMomentsOperation = defineOperation({
  name: 'fitMoments',
  run: (
    linalg,
    { factor }: { factor: DenseMatrix },
    { statistics, parameters }: { statistics: WeightedColumnStatistics; parameters: InMemoryFitParameters },
  ): PcaState => fitScatterFactor(linalg, factor, statistics, parameters),
  estimateCost: ({ factor }, { parameters }) => estimateFitCost(factor, parameters),
});
