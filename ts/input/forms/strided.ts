// One array with a declared shape and layout: a flat matrix, a tensor or an ndarray.
import type { MatrixReader } from '../../core/matrix-reader.js';
import type { Shape } from '../../core/matrix.js';
import { isList } from '../../core/options.js';
import {
  checkShape,
  convertBigint,
  copyList,
  createConflictError,
  createFieldError,
  createInputError,
  createReadMethod,
  createShapeError,
  type FillRows,
  formatList,
  getDeclaredShape,
  getListField,
  toNumber,
} from '../elements.js';
import { checkElementType, getArrayType } from './element-types.js';

/** Entry (i, j) is `data[offset + i * rowStride + j * columnStride]`. */
interface Layout {
  readonly offset: number;
  readonly rowStride: number;
  readonly columnStride: number;
}

const IS_COLUMN_MAJOR = new Map<unknown, boolean>([
  ['C', false],
  ['F', true],
  ['row-major', false],
  ['column-major', true],
]);

/** Whether `order` or `fortranOrder` declares column-major storage, or `undefined` if neither is given. */
function isDeclaredColumnMajor(
  { order, fortranOrder }: Record<string, unknown>,
  hasStrides: boolean,
): boolean | undefined {
  if (fortranOrder !== undefined && typeof fortranOrder !== 'boolean')
    throw createFieldError('fortranOrder', fortranOrder, 'true or false');
  // ndarray's `order` is a list of axes that it derives from `stride`.
  if (order === undefined || (hasStrides && isList(order))) return fortranOrder;
  const isColumnMajor = IS_COLUMN_MAJOR.get(order);
  if (isColumnMajor === undefined) throw createFieldError('order', order, '"C" or "F"');
  if (isColumnMajor === (fortranOrder ?? isColumnMajor)) return isColumnMajor;
  throw createConflictError('order', order, `fortranOrder ${fortranOrder}`);
}

function parseStrides(name: string, list: unknown): number[] | undefined {
  if (list === undefined) return undefined;
  const strides = isList(list) && list.length === 2 ? [list[0], list[1]].map(convertBigint) : undefined;
  if (strides?.every(Number.isSafeInteger)) return strides as number[];
  throw createFieldError(name, list, 'two integers');
}

function getDeclaredStrides(input: Record<string, unknown>): number[] | undefined {
  const strides = parseStrides('strides', input.strides);
  // In transformers.js, as in PyTorch, `stride` is a method.
  const stride = parseStrides('stride', typeof input.stride === 'function' ? input.stride() : input.stride);
  if (!strides || !stride || strides.every((value, axis) => value === stride[axis])) return strides ?? stride;
  throw createConflictError('strides', strides, `stride ${formatList(stride)}`);
}

function getLayout(input: Record<string, unknown>, { rows, cols }: Shape, length: number): Layout {
  const strides = getDeclaredStrides(input);
  const isColumnMajor = isDeclaredColumnMajor(input, strides !== undefined);
  const rowStride = strides?.[0] ?? (isColumnMajor ? 1 : cols);
  const columnStride = strides?.[1] ?? (isColumnMajor ? rows : 1);
  if (!strides && input.offset === undefined) {
    if (length !== rows * cols)
      throw createShapeError(
        `The field data has ${length} entries, but ${rows} rows of ${cols} columns need ${rows * cols}.`,
      );
    return { offset: 0, rowStride, columnStride };
  }
  const rowExtent = (rows - 1) * rowStride;
  const columnExtent = (cols - 1) * columnStride;
  const description = `strides [${rowStride}, ${columnStride}]`;
  // An axis of length 1 or stride 0 fits either order.
  if (rowExtent * columnExtent !== 0 && rows > 0 && isColumnMajor !== undefined) {
    const difference = Math.abs(rowStride) - Math.abs(columnStride);
    if (isColumnMajor ? difference > 0 : difference < 0) {
      throw createInputError(
        `The ${description} conflict with the declared order, which is ${isColumnMajor ? '"F"' : '"C"'}.`,
      );
    }
  }
  // As in ndarray, the default offset is the smallest at which negative strides stay in range.
  const minOffset = Math.max(0, -rowExtent) + Math.max(0, -columnExtent);
  const offset = (input.offset === undefined ? minOffset : convertBigint(input.offset)) as number;
  if (!Number.isSafeInteger(offset)) throw createFieldError('offset', offset, 'an integer');
  const maxIndex = offset + Math.max(0, rowExtent) + Math.max(0, columnExtent);
  if (rows * cols > 0 && (offset < minOffset || maxIndex >= length)) {
    throw createInputError(
      `The shape [${rows}, ${cols}], ${description} and offset ${offset} address indices ${offset - minOffset} to ${maxIndex}, but data has ${length} entries. Strides count elements, not bytes.`,
    );
  }
  return { offset, rowStride, columnStride };
}

/** Column-major data is transposed in tiles of this many columns, whose cache lines stay loaded from row to row. */
const TILE_WIDTH = 32;

export function createStridedReader(
  input: Record<string, unknown>,
  allowMissing: boolean,
  isTransposed: boolean,
): MatrixReader {
  const form = 'dims' in input || 'shape' in input ? 'A tensor' : 'A flat matrix';
  const shape = getDeclaredShape(input, form);
  const data = getListField(input, 'data', form);
  const { length } = data;
  const lookupTable = checkElementType(input, data);
  const layout = getLayout(input, shape, length);
  const { rows, cols } = isTransposed ? checkShape(shape.cols, shape.rows) : shape;
  const { offset } = layout;
  const rowStride = isTransposed ? layout.columnStride : layout.rowStride;
  const columnStride = isTransposed ? layout.rowStride : layout.columnStride;
  const checkLength = (): void => {
    // The buffer may have been transferred since the call began.
    if (data.length !== length)
      throw createShapeError(
        `The field data has ${data.length} entries, but had ${length} when the call began.`,
      );
  };

  if (!isTransposed && columnStride === 1 && rowStride === cols) {
    const read = (start: number, target: Float64Array): void => {
      checkLength();
      if (lookupTable) decodeBits(data as Uint16Array, offset + start, lookupTable, target);
      else copyList(data, offset + start, target.length, target, 0, start, cols, allowMissing);
    };
    const isFlat = length === rows * cols && getArrayType(data) === 'Float64Array';
    return { rows, cols, origin: input, flat: isFlat ? (data as Float64Array) : undefined, read };
  }

  const isColumnMajor = Math.abs(rowStride) < Math.abs(columnStride);
  const tileWidth = isColumnMajor ? TILE_WIDTH : cols;
  const isNumeric = !Array.isArray(data) && typeof data[0] === 'number';
  const fillRows: FillRows = (startRow, endRow, target) => {
    checkLength();
    for (let left = 0; left < cols; left += tileWidth) {
      const width = Math.min(tileWidth, cols - left);
      for (let i = startRow; i < endRow; i++) {
        const sourceIndex = offset + i * rowStride + left * columnStride;
        const targetIndex = (i - startRow) * cols + left;
        if (isNumeric)
          copyStrided(data as Float64Array, sourceIndex, columnStride, width, target, targetIndex);
        else {
          for (let k = 0, j = left; k < width; k++, j++) {
            const value = data[sourceIndex + k * columnStride];
            target[targetIndex + k] = toNumber(
              value,
              isTransposed ? j : i,
              isTransposed ? i : j,
              allowMissing,
            );
          }
        }
      }
    }
    if (lookupTable) decodeBits(target, 0, lookupTable, target);
  };
  return { rows, cols, origin: input, read: createReadMethod(rows, cols, fillRows, isColumnMajor) };
}

function copyStrided(
  data: Float64Array,
  sourceIndex: number,
  stride: number,
  count: number,
  target: Float64Array,
  targetIndex: number,
): void {
  for (const end = targetIndex + count; targetIndex < end; targetIndex++, sourceIndex += stride)
    target[targetIndex] = data[sourceIndex];
}

/** Fills `target` with the values of 16-bit floats, from their bit patterns. */
function decodeBits(
  bits: ArrayLike<number>,
  sourceIndex: number,
  lookupTable: Float32Array,
  target: Float64Array,
): void {
  for (let i = 0; i < target.length; i++) target[i] = lookupTable[bits[sourceIndex + i]];
}
