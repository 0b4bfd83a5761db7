// Naive linear algebra on row-major `{ rows, cols, data }`. It shares no code with the library under test.

export const range = (length, getValue = (i) => i) => Array.from({ length }, (_, i) => getValue(i));

export function createMatrix(rows, cols, getValue) {
  const data = new Float64Array(rows * cols);
  for (let i = 0; i < rows; i++) for (let j = 0; j < cols; j++) data[i * cols + j] = getValue(i, j);
  return { rows, cols, data };
}

export const getElement = ({ data, cols }, i, j) => data[i * cols + j];
export const getRow = ({ data, cols }, i) => data.subarray(i * cols, (i + 1) * cols);
export const getColumn = (matrix, j) => range(matrix.rows, (i) => getElement(matrix, i, j));
export const fromRows = (rows) => createMatrix(rows.length, rows[0].length, (i, j) => rows[i][j]);
export const toRows = (matrix) => range(matrix.rows, (i) => Array.from(getRow(matrix, i)));
export const mapElements = (matrix, mapValue) =>
  createMatrix(matrix.rows, matrix.cols, (i, j) => mapValue(getElement(matrix, i, j), i, j));
export const gatherRows = (matrix, indices) =>
  createMatrix(indices.length, matrix.cols, (i, j) => getElement(matrix, indices[i], j));
export const transpose = (matrix) =>
  createMatrix(matrix.cols, matrix.rows, (i, j) => getElement(matrix, j, i));
export const createDiagonalMatrix = (values, rows = values.length, cols = rows) =>
  createMatrix(rows, cols, (i, j) => (i === j ? values[i] : 0));
export const createIdentityMatrix = (size) => createDiagonalMatrix(range(size, () => 1));
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function dot(a, b) {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

export function maxAbs(values) {
  let max = 0;
  for (let i = 0; i < values.length; i++) max = Math.max(max, Math.abs(values[i]));
  return max;
}

/** Returns `a · bᵀ`. */
export function multiplyTransposed(a, b) {
  const [left, right] = [a, b].map((matrix) => range(matrix.rows, (i) => getRow(matrix, i)));
  return createMatrix(a.rows, b.rows, (i, j) => dot(left[i], right[j]));
}

export const multiply = (a, b) => multiplyTransposed(a, transpose(b));
export const subtract = (a, b) => mapElements(a, (value, i, j) => value - getElement(b, i, j));

/** Returns the maximum absolute column sum, as LAPACK's `dlange('1')` does. */
export function oneNorm(matrix) {
  const sums = new Float64Array(matrix.cols);
  matrix.data.forEach((value, index) => (sums[index % matrix.cols] += Math.abs(value)));
  return maxAbs(sums);
}

export function centerColumns(matrix) {
  const columns = transpose(matrix);
  const mean = range(matrix.cols, (j) => sum(getRow(columns, j)) / matrix.rows);
  return mapElements(matrix, (value, _, j) => value - mean[j]);
}

export function computeCovariance(matrix) {
  const columns = transpose(centerColumns(matrix));
  return mapElements(multiplyTransposed(columns, columns), (value) => value / (matrix.rows - 1));
}

export const sliceRows = ({ data, rows, cols }, start, end = rows) => ({
  rows: Math.min(end, rows) - start,
  cols,
  data: data.subarray(start * cols, end * cols),
});

export const splitIntoBatches = (matrix, size) =>
  range(Math.ceil(matrix.rows / size), (i) => sliceRows(matrix, i * size, (i + 1) * size));

/** Returns each index `i` repeated `counts[i]` times. */
export const repeatIndices = (counts) => counts.flatMap((count, i) => range(count, () => i));
export const repeatRows = (matrix, counts) => gatherRows(matrix, repeatIndices(counts));

/** Converts a dense matrix to CSR. */
export function toSparse({ data, rows, cols }) {
  const values = [];
  const indices = [];
  const indptr = [0];
  data.forEach((value, index) => {
    if (value !== 0) indices[values.push(value) - 1] = index % cols;
    if ((index + 1) % cols === 0) indptr.push(values.length);
  });
  return {
    data: Float64Array.from(values),
    indices: Int32Array.from(indices),
    indptr: Int32Array.from(indptr),
    rows,
    cols,
  };
}
