// Unblocked dense matrix operations.
import { type CsrMatrix, type DenseOrCsrMatrix, isSparse } from '../../core/csr.js';
import { type DenseMatrix, getElement, getRows, tabulate, transpose, zeros } from '../../core/matrix.js';
import { type Standardized, standardizeRows } from '../../core/standardization.js';
import { dot } from '../../core/vectors.js';

export function mapElements(
  matrix: DenseMatrix,
  transform: (value: number, row: number, column: number) => number,
): DenseMatrix {
  return tabulate(matrix.rows, matrix.cols, (i, j) => transform(getElement(matrix, i, j), i, j));
}

/** A vector with one element for each row of `matrix`. */
export function reduceRows(
  matrix: DenseMatrix,
  reduce: (row: Float64Array, index: number) => number,
): Float64Array {
  return Float64Array.from(getRows(matrix), reduce);
}

/** `left · rightᵀ`, or with `combine` any other function of each pair of rows. */
export function multiplyByTranspose(left: DenseMatrix, right: DenseMatrix, combine = dot): DenseMatrix {
  const leftRows = getRows(left);
  const rightRows = getRows(right);
  return tabulate(left.rows, right.rows, (i, j) => combine(leftRows[i], rightRows[j]));
}

export function multiplyMatrices(left: DenseMatrix, right: DenseMatrix): DenseMatrix {
  return multiplyByTranspose(left, transpose(right));
}

function densifyCsr({ rows, cols, values, indices, indptr }: CsrMatrix): DenseMatrix {
  const matrix = zeros(rows, cols);
  for (let i = 0; i < rows; i++) {
    for (let k = indptr[i]; k < indptr[i + 1]; k++) matrix.data[i * cols + indices[k]] = values[k];
  }
  return matrix;
}

/** A standardized dense copy of `matrix`, which is by default that of `data`. */
export function standardizeMatrix(data: Standardized<DenseOrCsrMatrix>, matrix = data.matrix): DenseMatrix {
  return standardizeRows(
    { ...data, matrix: isSparse(matrix) ? densifyCsr(matrix) : matrix },
    zeros(matrix.rows, matrix.cols),
  );
}
