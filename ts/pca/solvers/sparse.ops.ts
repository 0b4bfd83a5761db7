// Operations on a sparse matrix that is in memory, none of which expands its rows.
import { type CsrMatrix, unpackCsr } from '../../core/csr.js';
import type { IterationOptions, LinearAlgebra, SparseDecomposition } from '../../core/linalg.js';
import { type DenseMatrix, sliceRows, tabulate } from '../../core/matrix.js';
import { defineOperation } from '../../core/operation.js';
import {
  getColumnFactors,
  type Standardized,
  withIdentityStandardization,
  withStandardization,
} from '../../core/standardization.js';
import { createFilledVector, createIndexRange, scaleRows, sum } from '../../core/vectors.js';
import type { FitStatistics } from '../../statistics/fit-statistics.ops.js';

/**
 * The expansion of a column's squared residual has an error of about 1e-14 of the column's squared norm (the bound
 * on the sparse products), and so a relative error of 1e-8 where the residual is this fraction of it.
 */
const MIN_RESIDUAL_FRACTION = 1e-6;

const BLOCK_LENGTH = 2 ** 16;

interface Projection {
  readonly data: Standardized<CsrMatrix>;
  readonly components: DenseMatrix;
  /** Each row is multiplied by the square root of its weight. */
  readonly scores: DenseMatrix;
  readonly rootWeights: Float64Array;
}

/** For each column a of the data and v of the components, `‖a‖² − 2 aᵀTv + ‖Tv‖²`, where T is the scores. */
function expandResiduals(
  linalg: LinearAlgebra,
  { data, components, scores, rootWeights }: Projection,
  squaredNorms: Float64Array,
): Float64Array {
  const { rows: count, cols } = components;
  // ‖Tv‖ = ‖Rv‖ for the QR factor R, which keeps each score column's relative accuracy.
  const factor = linalg.updateQrFactor(
    withIdentityStandardization(scores),
    sliceRows(linalg.allocate(1, count), 0, 0),
    false,
  );
  const fitted = linalg.allocate(count, cols);
  linalg.reconstruct(factor, components, createFilledVector(cols, 0), fitted);
  const weighted = scaleRows(scores, rootWeights, linalg.allocate(scores.rows, count));
  const products = linalg.multiplyTransposed(data, weighted).data;
  const residuals = squaredNorms.slice();
  for (let i = 0, index = 0; i < count; i++) {
    for (let j = 0; j < cols; j++, index++) {
      residuals[j] += fitted.data[index] ** 2 - 2 * products[index] * components.data[index];
    }
  }
  return residuals;
}

/** The sum of the squared residuals in `columns`, each formed explicitly. It takes O(rows · columns) time. */
function sumExplicitResiduals(
  linalg: LinearAlgebra,
  { data, components, scores, rootWeights }: Projection,
  columns: Uint32Array,
): number {
  const { rows, cols, values, indices, indptr } = data.matrix;
  const { mean, meanRemainder } = data;
  const factors = getColumnFactors(data);
  const width = columns.length;
  const basis = tabulate(components.rows, width, (i, j) => components.data[i * cols + columns[j]]);
  const blockRows = Math.ceil(BLOCK_LENGTH / width);
  const fitted = linalg.allocate(blockRows, width);
  const origin = createFilledVector(width, 0);
  const expanded = createFilledVector(cols, 0);
  let total = 0;
  for (let firstRow = 0; firstRow < rows; firstRow += blockRows) {
    const end = Math.min(rows, firstRow + blockRows);
    linalg.withAllocationScope(() =>
      linalg.reconstruct(
        sliceRows(scores, firstRow, end),
        basis,
        origin,
        sliceRows(fitted, 0, end - firstRow),
      ),
    );
    let blockTotal = 0;
    for (let row = firstRow, index = 0; row < end; row++) {
      for (let position = indptr[row]; position < indptr[row + 1]; position++)
        expanded[indices[position]] = values[position];
      for (let i = 0; i < width; i++, index++) {
        const j = columns[i];
        const value = (expanded[j] - mean[j] - meanRemainder[j]) * factors[j] * rootWeights[row];
        blockTotal += (value - fitted.data[index]) ** 2;
        expanded[j] = 0;
      }
    }
    total += blockTotal;
  }
  return total;
}

interface SparseInputs {
  readonly packed: DenseMatrix;
  readonly weights?: DenseMatrix | undefined;
}

/** Block Lanczos. The result is `undefined` if it stalls. */
export const decomposeSparseOperation = defineOperation({
  name: 'decomposeSparse',
  run: (
    linalg,
    { packed, weights }: SparseInputs,
    { statistics, count, options }: { statistics: FitStatistics; count: number; options: IterationOptions },
  ): SparseDecomposition | undefined =>
    linalg.decomposeSparse(
      withStandardization(unpackCsr(packed, weights), statistics, statistics.scaleFactor),
      count,
      options,
    ),
  estimateCost: ({ packed }, { statistics: { mean }, count }) => ({
    flopCount: 1000 * (packed.cols + count * mean.length) * count,
    workspaceLength: (4 * count + 80) * mean.length,
  }),
});

export const sparseResidualOperation = defineOperation({
  name: 'sparseResidual',
  run: computeSparseResidual,
  estimateCost: ({ packed, components }, { rowCount }) => ({
    flopCount: 100 * packed.cols * components.rows,
    workspaceLength: 2 * components.rows * (rowCount + components.cols),
  }),
});

/**
 * The Frobenius norm of the weighted, standardized data after its projection onto `components` is removed. Only
 * columns that the components almost reproduce are expanded.
 */
function computeSparseResidual(
  linalg: LinearAlgebra,
  { packed, weights, components }: SparseInputs & { readonly components: DenseMatrix },
  { statistics }: { statistics: FitStatistics; rowCount: number },
): number {
  const { columnStds, scaleFactor, nSamples } = statistics;
  const squaredNorms = columnStds.map((std) => (std * scaleFactor * Math.sqrt(nSamples - 1)) ** 2);
  const data = withStandardization(unpackCsr(packed, weights), statistics, scaleFactor);
  const rootWeights = weights?.data.map(Math.sqrt) ?? createFilledVector(data.matrix.rows, 1);
  const scores = linalg.allocate(data.matrix.rows, components.rows);
  linalg.project(data, components, scores);
  const projection = { data, components, scores: scaleRows(scores, rootWeights), rootWeights };
  const residuals = expandResiduals(linalg, projection, squaredNorms);

  const isCancelling = (j: number): boolean => residuals[j] < MIN_RESIDUAL_FRACTION * squaredNorms[j];
  const cancellingColumns = createIndexRange(residuals.length).filter(isCancelling);
  // A column's cancellation is harmless if its error is small against the other columns' residuals.
  const lowerBound = sum(residuals.filter((_, j) => !isCancelling(j)));
  const maxSquaredNorm = lowerBound / MIN_RESIDUAL_FRACTION / cancellingColumns.length;
  const explicitColumns = cancellingColumns.filter((j) => squaredNorms[j] > maxSquaredNorm);
  for (const j of explicitColumns) residuals[j] = 0;
  const explicitTotal =
    explicitColumns.length > 0 ? sumExplicitResiduals(linalg, projection, explicitColumns) : 0;
  return Math.sqrt(Math.max(0, sum(residuals) + explicitTotal));
}
