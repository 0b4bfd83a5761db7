// The safetensors container: a little-endian 64-bit header length, a JSON header, and the tensors' raw bytes.
import { formatValue } from '../core/errors.js';
import { arrayOf, integerInRange, isObject, oneOf } from '../core/options.js';
import { createCorruptModelError, parseField, parseJson } from './serialization.js';

const HEADER_OFFSET = 8;
const ARRAY_TYPES = { F64: Float64Array, F32: Float32Array };

export interface Tensor {
  readonly shape: readonly number[];
  readonly values: Float64Array | Float32Array;
}

export interface TensorFile {
  readonly tensors: ReadonlyMap<string, Tensor>;
  readonly metadata: Readonly<Record<string, unknown>>;
}

export function encodeSafetensors({ tensors, metadata }: TensorFile): Uint8Array<ArrayBuffer> {
  // The wider type comes first, so that every tensor is aligned.
  const sorted = [...tensors].sort(([, a], [, b]) => b.values.BYTES_PER_ELEMENT - a.values.BYTES_PER_ELEMENT);
  const header: Record<string, unknown> = { __metadata__: metadata };
  let dataLength = 0;
  for (const [name, { shape, values }] of sorted) {
    const dtype = `F${8 * values.BYTES_PER_ELEMENT}`;
    header[name] = { dtype, shape, data_offsets: [dataLength, (dataLength += values.byteLength)] };
  }
  const text = new TextEncoder().encode(JSON.stringify(header));
  const headerLength = 8 * Math.ceil(text.length / 8);
  const bytes = new Uint8Array(HEADER_OFFSET + headerLength + dataLength);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(headerLength), true);
  let offset = HEADER_OFFSET + headerLength;
  // The format pads its header with spaces.
  bytes.fill(0x20, HEADER_OFFSET, offset).set(text, HEADER_OFFSET);
  for (const [, { values }] of sorted) {
    bytes.set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength), offset);
    offset += values.byteLength;
  }
  return bytes;
}

/** Copies the tensors out of `bytes`. Every declared size is checked against its length before any allocation. */
export function decodeSafetensors(bytes: Uint8Array): TensorFile {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const dataOffset =
    bytes.length < HEADER_OFFSET ? Infinity : HEADER_OFFSET + Number(view.getBigUint64(0, true));
  if (dataOffset > bytes.length)
    throw createCorruptModelError(`its ${bytes.length} bytes do not hold a safetensors header`);
  const header = parseJson(new TextDecoder().decode(bytes.subarray(HEADER_OFFSET, dataOffset)));
  if (!isObject(header)) throw createCorruptModelError(`its header is ${formatValue(header)}`);
  const { __metadata__: metadata, ...descriptors } = header;
  const data = bytes.subarray(dataOffset);

  const layouts = Object.entries(descriptors).map(([name, descriptor]) => parseLayout(name, descriptor));
  let dataLength = 0;
  // The tensors must tile the data, so their total size is at most that of the file.
  for (const { name, start, end } of layouts.sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (start !== dataLength)
      throw createCorruptModelError(
        `the tensor ${formatValue(name)} starts at byte ${start}, not ${dataLength}`,
      );
    dataLength = end;
  }
  if (dataLength !== data.length)
    throw createCorruptModelError(`its tensors need ${dataLength} bytes, and it has ${data.length}`);

  const tensors = layouts.map(({ name, shape, ArrayType, start, end }): [string, Tensor] => [
    name,
    // Unlike `slice`, this copies a Node Buffer too. The copy is aligned, which `bytes` need not be.
    { shape, values: new ArrayType(new Uint8Array(data.subarray(start, end)).buffer) },
  ]);
  return { tensors: new Map(tensors), metadata: isObject(metadata) ? metadata : {} };
}

interface Layout {
  readonly name: string;
  readonly shape: readonly number[];
  readonly ArrayType: Float64ArrayConstructor | Float32ArrayConstructor;
  readonly start: number;
  readonly end: number;
}

function parseLayout(name: string, descriptor: unknown): Layout {
  const {
    dtype,
    shape: givenShape,
    data_offsets: offsets,
  } = isObject(descriptor) ? descriptor : ({} as Record<string, unknown>);
  const subject = `the tensor ${formatValue(name)}`;
  const sizes = arrayOf(integerInRange(0));
  const ArrayType =
    ARRAY_TYPES[parseField<'F64' | 'F32'>(`the dtype of ${subject}`, dtype, oneOf('F64', 'F32'))];
  const shape = parseField<number[]>(`the shape of ${subject}`, givenShape, sizes);
  const [start, end] = parseField<number[]>(`the offsets of ${subject}`, offsets, sizes);
  const byteLength = shape.reduce((product, size) => product * size, ArrayType.BYTES_PER_ELEMENT);
  if (end - start !== byteLength)
    throw createCorruptModelError(
      `the shape of ${subject} needs ${byteLength} bytes, and its offsets span ${end - start}`,
    );
  return { name, shape, ArrayType, start, end };
}
