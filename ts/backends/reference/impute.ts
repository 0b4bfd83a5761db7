// The conditional means of missing values, one row at a time.
import type { LinearAlgebra } from '../../core/linalg.js';
import { getElement, getRow, getRows, sliceRows, tabulate, transpose } from '../../core/matrix.js';
import { solveCholesky } from '../../core/small-systems.js';
import { withStandardization } from '../../core/standardization.js';
import { createFilledVector, dot } from '../../core/vectors.js';
import { mapElements, multiplyByTranspose, standardizeMatrix } from './dense.js';

export const solveConditionalMeans: LinearAlgebra['solveConditionalMeans'] = (
  matrix,
  indices,
  loadings,
  standardization,
) => {
  const { mean, meanRemainder, scale } = standardization;
  const basis = transpose(loadings);
  const pivots = createFilledVector(matrix.rows, Infinity);
  for (let next = 0; next < indices.length;) {
    const rowIndex = Math.floor(indices[next] / matrix.cols);
    const row = getRow(matrix, rowIndex);
    const columns: number[] = [];
    while (indices[next] < (rowIndex + 1) * matrix.cols) columns.push(indices[next++] % matrix.cols);
    for (const j of columns) row[j] = mean[j];
    const rowMatrix = sliceRows(matrix, rowIndex, rowIndex + 1);
    const standardized = standardizeMatrix(withStandardization(rowMatrix, standardization));
    const scores = multiplyByTranspose(standardized, basis).data;
    const missing = tabulate(columns.length, loadings.cols, (i, a) => getElement(loadings, columns[i], a));
    const solvesForScores = missing.rows > missing.cols;
    const factor = solvesForScores ? transpose(missing) : missing;
    const system = mapElements(multiplyByTranspose(factor, factor), (value, i, j) => Number(i === j) - value);
    if (solvesForScores) pivots[rowIndex] = solveCholesky(system.data, system.rows, scores);
    const values = Float64Array.from(getRows(missing), (loading) => dot(loading, scores));
    if (!solvesForScores) pivots[rowIndex] = solveCholesky(system.data, system.rows, values);
    columns.forEach((j, i) => (row[j] = mean[j] + (meanRemainder[j] + values[i] * scale[j])));
  }
  return pivots;
};
