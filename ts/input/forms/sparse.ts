// SciPy's compressed sparse rows (CSR) and columns (CSC).
import { CSR_HEADER_LENGTH, getPackedLength, viewAsUint32 } from '../../core/csr.js';
import { formatValue, ScreeError } from '../../core/errors.js';
import type { MatrixReader } from '../../core/matrix-reader.js';
import { MAX_ELEMENT_COUNT } from '../../core/matrix.js';
import {
  checkShape,
  copyList,
  createInputError,
  createReadMethod,
  createShapeError,
  getDeclaredShape,
  getListField,
  toFiniteNumber,
} from '../elements.js';
import { checkElementType } from './element-types.js';

const SCIPY_FORMATS: readonly unknown[] = ['csr', 'csc', 'coo', 'bsr', 'dia', 'dok', 'lil'];

export function isSparseInput(input: Record<string, unknown>): boolean {
  return (
    'indptr' in input ||
    'indices' in input ||
    isCoordinateInput(input) ||
    SCIPY_FORMATS.includes(input.format)
  );
}

function isCoordinateInput(input: Record<string, unknown>): boolean {
  return !('indptr' in input) && ('coords' in input || ('col' in input && 'row' in input));
}

/** The major axis is the compressed one: rows in CSR, and columns in CSC. */
interface CompressedMatrix {
  readonly majorCount: number;
  readonly minorCount: number;
  readonly indices: ArrayLike<unknown>;
  readonly indptr: ArrayLike<unknown>;
  readonly data: ArrayLike<unknown>;
  /** Validates the first `count` slices along the major axis. Each is checked once, just before it is first read. */
  checkSlices(count: number): void;
}

/** NaN for a value that is neither an integer nor a bigint, so that every comparison fails. */
function toInteger(value: unknown): number {
  if (Number.isInteger(value)) return value as number;
  return typeof value === 'bigint' ? Number(value) : NaN;
}

function parseCompressed(input: Record<string, unknown>, isCsc: boolean): CompressedMatrix {
  const form = `A sparse matrix in ${isCsc ? 'CSC' : 'CSR'} format`;
  const { rows, cols } = getDeclaredShape(input, form);
  const majorCount = isCsc ? cols : rows;
  const minorCount = isCsc ? rows : cols;
  const majorNoun = isCsc ? 'column' : 'row';
  const minorNoun = isCsc ? 'row' : 'column';
  const [elements, indices, indptr] = ['data', 'indices', 'indptr'].map((name) =>
    getListField(input, name, form),
  );
  const lookupTable = checkElementType(input, elements);
  const data = lookupTable
    ? new Float32Array(elements as Uint16Array).map((bits) => lookupTable[bits])
    : elements;
  const storedCount = data.length;
  if (indptr.length !== majorCount + 1) {
    const hint = !isCsc && indptr.length === cols + 1 ? " For compressed columns, add format: 'csc'." : '';
    throw createShapeError(
      `The field indptr has ${indptr.length} entries, but ${majorCount} compressed ${majorNoun}s need ${majorCount + 1}.${hint}`,
    );
  }
  if (indices.length !== storedCount) {
    throw createShapeError(`The field indices has ${indices.length} entries, but data has ${storedCount}.`);
  }
  if (toInteger(indptr[0]) !== 0 || toInteger(indptr[majorCount]) !== storedCount) {
    throw createShapeError(
      `The field indptr must run from 0 to ${storedCount}, the length of data, but runs from ${formatValue(indptr[0])} to ${formatValue(indptr[majorCount])}.`,
    );
  }

  let checkedCount = 0;
  /** For each minor index, 1 + the last unsorted slice that stored it. */
  let lastMajors: Uint32Array | undefined;
  const checkSlice = (majorIndex: number): void => {
    const start = toInteger(indptr[majorIndex]);
    const end = toInteger(indptr[majorIndex + 1]);
    if (!(start <= end && end <= storedCount)) {
      throw createInputError(
        `indptr[${majorIndex + 1}] is ${formatValue(indptr[majorIndex + 1])}, but must be a whole number from ${start} to ${storedCount}.`,
      );
    }
    let isSorted = true;
    for (let k = start, previous = -1; k < end; k++) {
      const index = toInteger(indices[k]);
      if (!(index >= 0 && index < minorCount)) {
        throw createInputError(
          `indices[${k}], in ${majorNoun} ${majorIndex}, is ${formatValue(indices[k])}, but ${minorNoun}s run from 0 to ${minorCount - 1}.`,
        );
      }
      if (!Number.isFinite(data[k]))
        toFiniteNumber(data[k], isCsc ? index : majorIndex, isCsc ? majorIndex : index);
      isSorted &&= index > previous;
      previous = index;
    }
    for (let k = start; !isSorted && k < end; k++) {
      const index = Number(indices[k]);
      lastMajors ??= new Uint32Array(minorCount);
      if (lastMajors[index] === majorIndex + 1) {
        throw createInputError(
          `${isCsc ? 'Column' : 'Row'} ${majorIndex} stores ${minorNoun} ${index} twice. Sum the duplicates first.`,
        );
      }
      lastMajors[index] = majorIndex + 1;
    }
  };
  const checkSlices = (count: number): void => {
    for (; checkedCount < count; checkedCount++) checkSlice(checkedCount);
  };
  return { majorCount, minorCount, data, indices, indptr, checkSlices };
}

/** Exchanges the major and minor axes by a counting sort, in time linear in the stored entries. */
function swapAxes({
  majorCount,
  minorCount,
  data,
  indices,
  indptr,
  checkSlices,
}: CompressedMatrix): CompressedMatrix {
  checkSlices(majorCount);
  // Counts are stored at offset 2, so that the scatter advances pointers[i + 1] from the start of slice i to its end.
  const pointers = new Uint32Array(minorCount + 2);
  for (let k = 0; k < data.length; k++) pointers[Number(indices[k]) + 2]++;
  for (let i = 2; i < pointers.length; i++) pointers[i] += pointers[i - 1];
  const values = new Float64Array(data.length);
  const majorIndices = new Uint32Array(data.length);
  for (let majorIndex = 0, k = 0; majorIndex < majorCount; majorIndex++) {
    for (const end = Number(indptr[majorIndex + 1]); k < end; k++) {
      const destination = pointers[Number(indices[k]) + 1]++;
      values[destination] = Number(data[k]);
      majorIndices[destination] = majorIndex;
    }
  }
  return {
    majorCount: minorCount,
    minorCount: majorCount,
    data: values,
    indices: majorIndices,
    indptr: pointers.subarray(0, minorCount + 1),
    checkSlices: () => undefined,
  };
}

/** Column j of the input becomes column `destinations[j]` of the result. */
export function createSparseReader(
  input: Record<string, unknown>,
  isTransposed: boolean,
  destinations?: Uint32Array,
): MatrixReader {
  const { format = isCoordinateInput(input) ? 'coo' : 'csr' } = input;
  if (format !== 'csr' && format !== 'csc') {
    throw createInputError(
      `The sparse format ${formatValue(format)} is not supported. Convert the matrix to "csr" or "csc".`,
    );
  }
  const parsed = parseCompressed(input, format === 'csc');
  const isByColumn = (format === 'csc') !== isTransposed;
  const { rows, cols } = isByColumn
    ? checkShape(parsed.minorCount, parsed.majorCount)
    : checkShape(parsed.majorCount, parsed.minorCount);
  const storedCount = parsed.data.length;
  if (isByColumn && rows > MAX_ELEMENT_COUNT) {
    throw new ScreeError(
      'TOO_LARGE',
      `The sparse matrix has ${rows} rows, and can have at most ${MAX_ELEMENT_COUNT}.`,
    );
  }
  let csr = isByColumn ? undefined : parsed;
  const getCsr = (): CompressedMatrix => (csr ??= swapAxes(parsed));
  const getColumnIndex = (index: unknown): number =>
    destinations ? destinations[Number(index)] : Number(index);

  const read = createReadMethod(rows, cols, (startRow, endRow, target) => {
    const { data, indices, indptr, checkSlices } = getCsr();
    checkSlices(endRow);
    target.fill(0);
    for (let row = startRow; row < endRow; row++) {
      for (let k = Number(indptr[row]), stop = Number(indptr[row + 1]); k < stop; k++) {
        target[(row - startRow) * cols + getColumnIndex(indices[k])] = Number(data[k]);
      }
    }
  });

  let checkedRowCount = 0;
  /**
   * Reads the layout that `unpackCsr` takes: the header, the values, and then `indices` and `indptr` as 32-bit words.
   */
  const readPacked = (start: number, target: Float64Array): void => {
    const { data, indices, indptr, checkSlices } = getCsr();
    const end = start + target.length;
    const indicesStart = CSR_HEADER_LENGTH + storedCount;
    while (checkedRowCount < rows && CSR_HEADER_LENGTH + toInteger(indptr[checkedRowCount]) <= end)
      checkSlices(++checkedRowCount);
    let k = start;
    for (; k < Math.min(end, CSR_HEADER_LENGTH); k++) target[k - start] = [rows, cols, storedCount][k];
    const valueCount = Math.max(0, Math.min(end, indicesStart) - k);
    copyList(data, k - CSR_HEADER_LENGTH, valueCount, target, k - start, 0, 1, false);
    k += valueCount;
    const words = viewAsUint32(target.subarray(k - start));
    const wordOffset = 2 * (k - indicesStart);
    const indexCount = Math.max(0, Math.min(words.length, storedCount - wordOffset));
    for (let i = 0; i < indexCount; i++) words[i] = Number(indices[wordOffset + i]);
    for (let i = 0; destinations && i < indexCount; i++) words[i] = destinations[words[i]];
    for (let i = indexCount; i < words.length; i++)
      words[i] = Number(indptr[wordOffset + i - storedCount] ?? 0);
  };
  const packed = { rows: 1, cols: getPackedLength(rows, storedCount), origin: input, read: readPacked };
  return { rows, cols, origin: input, read, packed };
}
