// Validation and copying that all forms of input share.
import { createInvalidElementError, formatValue, getErrorMessage, ScreeError } from '../core/errors.js';
import type { MatrixReader } from '../core/matrix-reader.js';
import { MAX_ELEMENT_COUNT, type Shape } from '../core/matrix.js';
import { isList, isTypedArray } from '../core/options.js';

export function createInputError(message: string): ScreeError {
  return new ScreeError('INVALID_INPUT', message);
}

export function createShapeError(message: string): ScreeError {
  return new ScreeError('SHAPE_MISMATCH', message);
}

export function createFieldError(name: string, value: unknown, expected: string): ScreeError {
  return createInputError(`The field ${name} must be ${expected}, but is ${formatList(value)}.`);
}

/** `other` completes "which conflicts with …". */
export function createConflictError(name: string, value: unknown, other: string): ScreeError {
  return createInputError(`The field ${name} is ${formatList(value)}, which conflicts with ${other}.`);
}

export function checkShape(rows: unknown, cols: unknown): Shape {
  const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
  if (!isCount(rows) || !isCount(cols)) {
    throw createInputError(
      `The row and column counts must be non-negative whole numbers, but are ${formatValue(rows)} and ${formatValue(cols)}.`,
    );
  }
  if (rows > 0 && cols === 0) throw createInputError('The data has no columns.');
  if (cols > MAX_ELEMENT_COUNT / 8) {
    throw new ScreeError(
      'TOO_LARGE',
      `The data has ${cols} columns, and can have at most ${MAX_ELEMENT_COUNT / 8}.`,
    );
  }
  return { rows, cols };
}

function parseShape(dimensions: unknown, name: string, form: string): Shape | undefined {
  if (dimensions === undefined) return undefined;
  if (isList(dimensions) && dimensions.length === 2)
    return checkShape(convertBigint(dimensions[0]), convertBigint(dimensions[1]));
  const hint =
    isList(dimensions) && dimensions.length > 2
      ? " Reduce tokens targetIndex one row by pooling, as with { pooling: 'mean' }."
      : '';
  throw createInputError(`${form} must have ${name} [rows, cols], but has ${formatList(dimensions)}.${hint}`);
}

/** The shape that `input` declares, as `shape`, `dims`, or `rows` and `cols`. All that are given must agree. */
export function getDeclaredShape(input: Record<string, unknown>, form: string): Shape {
  const dims = parseShape(input.dims, 'dims', form);
  const declared = parseShape(input.shape, 'shape', form) ?? dims;
  if (dims && (dims.rows !== declared!.rows || dims.cols !== declared!.cols)) {
    throw createInputError(
      `${form} has dims ${formatList(input.dims)}, which conflict with shape ${formatList(input.shape)}.`,
    );
  }
  const { rows = declared?.rows, cols = declared?.cols } = input;
  if (rows === undefined || cols === undefined) {
    const absentField = rows !== undefined ? 'cols' : cols !== undefined ? 'rows' : 'both';
    throw createInputError(`${form} needs either shape, or rows and cols, but lacks ${absentField}.`);
  }
  if (!declared) return checkShape(rows, cols);
  if (rows === declared.rows && cols === declared.cols) return declared;
  throw createInputError(
    `${form} has rows ${formatValue(rows)} and cols ${formatValue(cols)}, which conflict with its shape [${declared.rows}, ${declared.cols}].`,
  );
}

export function convertBigint(value: unknown): unknown {
  return typeof value === 'bigint' ? Number(value) : value;
}

export function formatList(value: unknown): string {
  return isList(value) && value.length <= 8
    ? `[${Array.from(value, formatValue).join(', ')}]`
    : formatValue(value);
}

/** `form` names the recognized form of input, as in "A tensor". */
export function getListField(input: Record<string, unknown>, name: string, form: string): ArrayLike<unknown> {
  let list: unknown;
  try {
    list = input[name];
  } catch (cause) {
    // A disposed SharedMatrix has its own error code.
    if (cause instanceof ScreeError) throw cause;
    // The getter of an ONNX tensor throws if the tensor is disposed or on the GPU.
    const message = `${form} has a field ${name} that cannot be read: ${getErrorMessage(cause)}`;
    throw new ScreeError('INVALID_INPUT', message, { cause });
  }
  if (isList(list)) return list;
  throw createInputError(
    `${form} was recognized: its field ${name} must be an array of numbers, but is ${formatValue(list)}.`,
  );
}

/** Unlike `Number`, it rejects strings, null and booleans. With `allowMissing`, null is read as NaN. */
export function toNumber(value: unknown, row: number, column: number | string, allowMissing = false): number {
  if (typeof value === 'number') return value;
  if (typeof value === 'bigint') return Number(value);
  if (allowMissing && value === null) return NaN;
  throw createInvalidElementError(value, row, column);
}

/** Also rejects a non-finite number, for forms whose column names or indices a later check could not report. */
export function toFiniteNumber(
  value: unknown,
  row: number,
  column: number | string,
  allowMissing = false,
): number {
  const number = toNumber(value, row, column, allowMissing);
  if (Number.isFinite(number) || (allowMissing && Number.isNaN(number))) return number;
  throw createInvalidElementError(number, row, column);
}

/**
 * Copies `count` entries from `list[sourceIndex]` on to `target[targetIndex]` on. It stops at an entry that is not of
 * type number, and returns how many it has copied.
 */
function copyNumbers(
  list: ArrayLike<unknown>,
  sourceIndex: number,
  count: number,
  target: Float64Array,
  targetIndex: number,
): number {
  if (count >= 32 && isTypedArray(list) && typeof list[0] === 'number') {
    target.set(list.length === count ? list : list.subarray(sourceIndex, sourceIndex + count), targetIndex);
    return count;
  }
  for (let i = 0; i < count; i++) {
    const value = list[sourceIndex + i];
    if (typeof value !== 'number') return i;
    target[targetIndex + i] = value;
  }
  return count;
}

/**
 * As {@link copyNumbers}, for any entries. `start` is the row-major position of `target[0]` in a matrix of `cols`
 * columns.
 */
export function copyList(
  list: ArrayLike<unknown>,
  sourceIndex: number,
  count: number,
  target: Float64Array,
  targetIndex: number,
  start: number,
  cols: number,
  allowMissing: boolean,
): void {
  for (let i = copyNumbers(list, sourceIndex, count, target, targetIndex); i < count; i++) {
    const value = list[sourceIndex + i];
    const position = start + targetIndex + i;
    target[targetIndex + i] =
      typeof value === 'number'
        ? value
        : toNumber(value, Math.floor(position / cols), position % cols, allowMissing);
  }
}

/** Fills `target` with the rows from `startRow` up to `endRow`. */
export type FillRows = (startRow: number, endRow: number, target: Float64Array) => void;

/** Column-major data is transposed in panels of this many rows, so that each cache line is loaded about once. */
const PANEL_ROW_COUNT = 32;
const MAX_PANEL_LENGTH = 2 ** 20;

/** Adapts `fillRows` to `MatrixReader.read`. A request for less than a panel of rows is served from a cached panel. */
export function createReadMethod(
  rows: number,
  cols: number,
  fillRows: FillRows,
  isColumnMajor = false,
): MatrixReader['read'] {
  const panelRowCount = isColumnMajor ? Math.min(PANEL_ROW_COUNT, Math.ceil(MAX_PANEL_LENGTH / cols)) : 1;
  let panel: Float64Array | undefined;
  let panelStart = 0;
  let panelEnd = 0;
  return (start, target) => {
    const end = start + target.length;
    for (let position = start; position < end;) {
      if (position >= panelStart && position < panelEnd) {
        const stop = Math.min(end, panelEnd);
        target.set(panel!.subarray(position - panelStart, stop - panelStart), position - start);
        position = stop;
        continue;
      }
      const row = Math.floor(position / cols);
      const panelEndRow = Math.min(rows, row + panelRowCount);
      const endRow = Math.floor(end / cols);
      if (position === row * cols && endRow >= panelEndRow) {
        const isEntireTarget = position === start && endRow * cols === end;
        fillRows(
          row,
          endRow,
          isEntireTarget ? target : target.subarray(position - start, endRow * cols - start),
        );
        position = endRow * cols;
      } else {
        panel ??= new Float64Array(Math.min(rows, panelRowCount) * cols);
        panelEnd = 0;
        fillRows(row, panelEndRow, panel.subarray(0, (panelEndRow - row) * cols));
        panelStart = row * cols;
        panelEnd = panelEndRow * cols;
      }
    }
  };
}
