// Decodes Arrow's buffers by their declared type. apache-arrow and flechette hold the same buffers under slightly
// different names, while the values that their getters return vary with version and extraction options.
import { formatValue, type ScreeError } from '../../core/errors.js';
import { isObject } from '../../core/options.js';
import { createInputError } from '../elements.js';
import { getLookupTable } from './element-types.js';

export interface ArrowField {
  readonly name: string;
  readonly type: ArrowType;
  readonly metadata?: ReadonlyMap<string, string> | null | undefined;
}

interface ArrowType {
  readonly typeId: number;
  readonly bitWidth?: number;
  readonly precision?: number;
  readonly scale?: number;
  readonly unit?: number;
  readonly isSigned?: boolean;
  readonly signed?: boolean;
  readonly listSize?: number;
  readonly stride?: number;
  readonly dictionary?: ArrowType;
  readonly children?: readonly ArrowField[];
}

/** apache-arrow's `Data` or flechette's `Batch`. In a slice, the buffers and fixed-size children are sliced already. */
export interface ArrowChunk {
  readonly type: ArrowType;
  readonly length: number;
  readonly nullCount: number;
  readonly values: ArrayBufferView & ArrayLike<number>;
  readonly valueOffsets?: ArrayLike<number | bigint>;
  readonly offsets?: ArrayLike<number | bigint>;
  readonly sizes?: ArrayLike<number | bigint>;
  readonly children: readonly ArrowChunk[];
  readonly dictionary?: ArrowVector;
  getValid?(index: number): boolean;
  isValid?(index: number): boolean;
}

export interface ArrowVector {
  readonly type: ArrowType;
  readonly length: number;
  readonly data: readonly ArrowChunk[];
}

/** The members of `Type` in Arrow's Schema.fbs, in order of their ids. Both libraries give Dictionary the id −1. */
const TYPE_NAMES = (
  'Dictionary NONE Null Int Float Binary Utf8 Bool Decimal Date Time Timestamp Interval List Struct Union ' +
  'FixedSizeBinary FixedSizeList Map Duration LargeBinary LargeUtf8 LargeList RunEndEncoded BinaryView Utf8View ' +
  'ListView LargeListView'
).split(' ');
const NUMERIC_TYPES = ['Null', 'Int', 'Float', 'Decimal', 'Date', 'Time', 'Timestamp', 'Duration'];
const HALF_PRECISION = 0;
const DAY_UNIT = 0;
const SECOND_UNIT = 0;
const MILLISECOND_UNIT = 1;

export function getTypeName({ typeId }: ArrowType): string {
  return TYPE_NAMES[typeId + 1] ?? `id ${typeId}`;
}

export function isListType(type: ArrowType): boolean {
  return getTypeName(type).includes('List');
}

export function isArrowVector(value: unknown): value is ArrowVector {
  return isObject(value) && isObject(value.type) && 'typeId' in value.type && Array.isArray(value.data);
}

function createTypeError(column: string, typeName: string): ScreeError {
  return createInputError(
    `The column ${formatValue(column)} has the Arrow type ${typeName}, which is not supported. Cast it to a numeric type, or select other columns with the option columns.`,
  );
}

/** The name of `type` if it is not a numeric scalar, with the types that enclose the unsupported one. */
function findUnsupportedType(type: ArrowType, allowList: boolean): string | undefined {
  const name = getTypeName(type);
  if (NUMERIC_TYPES.includes(name)) return undefined;
  const hasItems = name === 'RunEndEncoded' || (allowList && isListType(type));
  const inner = hasItems ? type.children?.at(-1)?.type : name === 'Dictionary' ? type.dictionary : undefined;
  if (!inner) return name;
  const unsupported = findUnsupportedType(inner, false);
  return unsupported && `${name}<${unsupported}>`;
}

/** Throws unless the field holds numbers or lists of numbers. */
export function checkArrowField({ name, type, metadata }: ArrowField, allowList = true): void {
  // An extension gives its storage type another meaning, such as booleans in Int8.
  const extension = metadata?.get('ARROW:extension:name');
  if (extension && extension !== 'arrow.fixed_shape_tensor')
    throw createTypeError(name, `extension ${formatValue(extension)}`);
  const unsupported = findUnsupportedType(type, allowList);
  if (unsupported) throw createTypeError(name, unsupported);
}

/** Whether the validity bitmap marks the entry as not null. */
export function isValid(chunk: ArrowChunk, index: number): boolean {
  return !chunk.nullCount || (chunk.getValid ? chunk.getValid(index) : chunk.isValid!(index));
}

/** The values of `chunk`, if they are stored as plain numbers. Those of null entries are arbitrary. */
export function getPlainValues({ type, values }: ArrowChunk): ArrayLike<number> | undefined {
  const name = getTypeName(type);
  const isPlain =
    name === 'Float' ? type.precision !== HALF_PRECISION : name === 'Int' && type.bitWidth! < 64;
  return isPlain ? values : undefined;
}

type Decoder = (index: number) => number | null;

/** The nearest double to an integer of `wordCount` little-endian words in two's complement, divided by 10^scale. */
function createDecimalDecoder(view: DataView, wordCount: number, scale: number): Decoder {
  const divisor = Number(`1e${scale}`);
  return (index) => {
    const start = 4 * wordCount * index;
    let word = wordCount - 1;
    let value = view.getInt32(start + 4 * word, true);
    while (word-- > 0) value = value * 2 ** 32 + view.getUint32(start + 4 * word, true);
    // With both operands exact, the division is the only rounding.
    if (Number.isSafeInteger(value) && scale >= 0 && scale <= 22) return value / divisor;
    let integer = 0n;
    for (word = wordCount; word-- > 0;)
      integer = (integer << 32n) | BigInt(view.getUint32(start + 4 * word, true));
    return Number(`${BigInt.asIntN(32 * wordCount, integer)}e${-scale}`);
  };
}

/** Decodes the value buffer of `chunk`, ignoring its validity bitmap. */
function createValueDecoder(chunk: ArrowChunk): Decoder {
  const { type, values } = chunk;
  const name = getTypeName(type);
  if (getPlainValues(chunk)) return (index) => values[index];
  if (name === 'Float') {
    const lookupTable = getLookupTable('float16');
    return (index) => lookupTable[values[index]];
  }
  if (name === 'Dictionary') {
    const decode = joinChunks(chunk.dictionary!, createScalarDecoder);
    return (index) => decode(Number(values[index]));
  }
  if (name === 'RunEndEncoded') {
    const [runEnds, runValues] = chunk.children;
    const decode = createScalarDecoder(runValues);
    return (index) => decode(findInterval(runEnds.values, runEnds.length, index));
  }
  // The array type of wide values differs between libraries and versions, but their bytes do not.
  const view = new DataView(values.buffer, values.byteOffset, values.byteLength);
  if (name === 'Decimal') return createDecimalDecoder(view, (type.bitWidth ?? 128) / 32, type.scale!);
  if (name === 'Date' && type.unit === DAY_UNIT) return (index) => 86_400_000 * values[index];
  if (name === 'Time' && type.bitWidth === 32) return (index) => values[index];
  if (name === 'Timestamp' && type.unit! > MILLISECOND_UNIT) {
    const ticksPerMillisecond = 1000 ** (type.unit! - MILLISECOND_UNIT);
    const divisor = BigInt(ticksPerMillisecond);
    return (index) => {
      const ticks = view.getBigInt64(8 * index, true);
      return Number(ticks / divisor) + Number(ticks % divisor) / ticksPerMillisecond;
    };
  }
  const isUnsigned = name === 'Int' && !(type.isSigned ?? type.signed);
  const factor = name === 'Timestamp' && type.unit === SECOND_UNIT ? 1000 : 1;
  return (index) => {
    const high = view.getInt32(8 * index + 4, true);
    return factor * ((isUnsigned ? high >>> 0 : high) * 2 ** 32 + view.getUint32(8 * index, true));
  };
}

/** The first of the `count` increasing `ends` that exceeds `index`, by binary search. */
export function findInterval(ends: ArrayLike<number>, count: number, index: number): number {
  let low = 0;
  for (let high = count - 1; low < high;) {
    const middle = (low + high) >>> 1;
    if (ends[middle] > index) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Decodes the entries of a chunk whose type is a supported scalar. */
export function createScalarDecoder(chunk: ArrowChunk): Decoder {
  if (chunk.length === 0 || getTypeName(chunk.type) === 'Null') return () => null;
  const decode = createValueDecoder(chunk);
  return (index) => (isValid(chunk, index) ? decode(index) : null);
}

/** A getter for the entries of `vector`, from one for each of its chunks. */
export function joinChunks<Value>(
  { data }: ArrowVector,
  createGetter: (chunk: ArrowChunk) => (index: number) => Value,
): (index: number) => Value {
  const getters = data.map(createGetter);
  if (getters.length === 1) return getters[0];
  let total = 0;
  const chunkEnds = data.map(({ length }) => (total += length));
  return (row) => {
    const index = findInterval(chunkEnds, chunkEnds.length, row);
    return getters[index](row - chunkEnds[index] + data[index].length);
  };
}

/** The items of a vector that is one cell of the column `name`. */
export function readArrowVector(vector: ArrowVector, name: string): ArrayLike<number | null> {
  checkArrowField({ name, type: vector.type }, false);
  const [chunk] = vector.data;
  const values = vector.data.length === 1 && !chunk.nullCount ? getPlainValues(chunk) : undefined;
  if (values?.length === vector.length) return values;
  const decode = joinChunks(vector, createScalarDecoder);
  return Array.from({ length: vector.length }, (_, index) => decode(index));
}

/** The length that a fixed-size list declares. */
export function getListSize(type: ArrowType): number | undefined {
  return getTypeName(type) === 'FixedSizeList' ? (type.listSize ?? type.stride) : undefined;
}

/** The index in `chunk.children[0]` of the first item of a variable-length list. */
export function getListStart({ valueOffsets, offsets }: ArrowChunk, index: number): number {
  return Number((valueOffsets ?? offsets)![index]);
}

export function getListLength(chunk: ArrowChunk, index: number): number {
  return chunk.sizes
    ? Number(chunk.sizes[index])
    : getListStart(chunk, index + 1) - getListStart(chunk, index);
}

/** Decodes the entries of a chunk whose field has been checked. Each is a number, null or a list. */
export function createCellDecoder(chunk: ArrowChunk): (index: number) => unknown {
  if (!isListType(chunk.type)) return createScalarDecoder(chunk);
  const decode = createScalarDecoder(chunk.children[0]);
  const listSize = getListSize(chunk.type);
  return (index) => {
    if (!isValid(chunk, index)) return null;
    const start = listSize === undefined ? getListStart(chunk, index) : index * listSize;
    const length = listSize ?? getListLength(chunk, index);
    const list: unknown[] = [];
    for (let j = 0; j < length; j++) list.push(decode(start + j));
    return list;
  };
}

/** The symbol that apache-arrow sets on a decimal, which is a `Uint32Array` of raw words. */
const BIG_NUMBER = Symbol.for('isArrowBigNum');

/** Throws if `list` is one decimal that has been taken out of its column. `column` is undefined for a whole row. */
export function rejectArrowDecimal(list: object, row: number, column?: string): void {
  if (!(BIG_NUMBER in list)) return;
  const position = column === undefined ? `Row ${row}` : `Row ${row}, column ${formatValue(column)}`;
  throw createInputError(`${position} is an Arrow decimal without its scale. Pass the Arrow table itself.`);
}
