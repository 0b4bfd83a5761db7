// The element types that `type` or `dtype` may declare, and the decoding of 16-bit floats.
import { formatValue } from '../../core/errors.js';
import { createConflictError, createInputError } from '../elements.js';

/** The type names that each array type is compatible with, in the spellings of ONNX, NumPy and ndarray. */
const DECLARATIONS: Record<string, readonly string[] | undefined> = {
  Float64Array: ['float64', 'f8'],
  // npyjs widens half floats by default, and still reports "f2".
  Float32Array: ['float32', 'f4', 'f2'],
  Float16Array: ['float16', 'f2'],
  Int8Array: ['int8', 'i1'],
  Int16Array: ['int16', 'i2'],
  Int32Array: ['int32', 'i4'],
  BigInt64Array: ['int64', 'i8', 'bigint64'],
  Uint8Array: ['uint8', 'u1', 'buffer'],
  Uint8ClampedArray: ['uint8', 'u1', 'uint8_clamped'],
  Uint16Array: ['uint16', 'u2', 'float16', 'f2', 'bfloat16'],
  Uint32Array: ['uint32', 'u4'],
  BigUint64Array: ['uint64', 'u8', 'biguint64'],
  Array: ['array', 'generic'],
};

type HalfType = 'float16' | 'bfloat16';

const HALF_TYPES: Record<string, HalfType | undefined> = {
  float16: 'float16',
  f2: 'float16',
  bfloat16: 'bfloat16',
};

const lookupTables: Partial<Record<HalfType, Float32Array>> = {};

/** The value of each of the type's 65,536 bit patterns. */
export function getLookupTable(type: HalfType): Float32Array {
  if (lookupTables[type]) return lookupTables[type];
  const table = new Float32Array(2 ** 16);
  const words = new Uint32Array(table.buffer);
  for (let bits = 0; bits < 2 ** 15; bits++) {
    // bfloat16 is the upper half of a float32. IEEE 754 binary16 has 5 exponent bits with bias 15, and 10 fraction bits.
    if (type === 'bfloat16') words[bits] = bits << 16;
    else if (bits < 0x400) table[bits] = bits / 2 ** 24;
    else words[bits] = (bits << 13) + ((bits < 0x7c00 ? 127 - 15 : 255 - 31) << 23);
    table[bits + 2 ** 15] = -table[bits];
  }
  return (lookupTables[type] = table);
}

/** The name of an array's built-in type. Unlike `instanceof`, it holds for arrays from another realm. */
export function getArrayType(list: ArrayLike<unknown>): string {
  return Array.isArray(list) ? 'Array' : (list as Float64Array)[Symbol.toStringTag];
}

/** Returns the 16-bit float type if `data` holds its bit patterns. */
function checkDeclaration(field: string, declared: unknown, data: ArrayLike<unknown>): HalfType | undefined {
  // NumPy's descriptors start with the byte order.
  const name = typeof declared === 'string' ? declared.replace(/^[<|=]/, '') : '';
  const arrayType = getArrayType(data);
  if (DECLARATIONS[arrayType]?.includes(name))
    return arrayType === 'Uint16Array' ? HALF_TYPES[name] : undefined;
  if (!Object.values(DECLARATIONS).some((names) => names!.includes(name))) {
    throw createInputError(
      `The field ${field} is ${formatValue(declared)}, which is not a supported element type. The supported types are float64, float32, float16, bfloat16, and integers of 8 to 64 bits.`,
    );
  }
  // In a plain array, 16-bit floats could be either values or bit patterns.
  if (arrayType === 'Array' && !HALF_TYPES[name]) return undefined;
  throw createConflictError(field, declared, `data of type ${arrayType}`);
}

/** Checks `type` and `dtype` against `data`. Returns the lookup table for its elements, if they are bit patterns. */
export function checkElementType(
  { type, dtype }: Record<string, unknown>,
  data: ArrayLike<unknown>,
): Float32Array | undefined {
  const typeHalfType = type === undefined ? undefined : checkDeclaration('type', type, data);
  const halfType = dtype === undefined ? typeHalfType : checkDeclaration('dtype', dtype, data);
  if (type !== undefined && halfType !== typeHalfType)
    throw createConflictError('type', type, `dtype ${formatValue(dtype)}`);
  return halfType && getLookupTable(halfType);
}
