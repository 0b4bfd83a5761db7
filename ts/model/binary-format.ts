// Saves a model's fields as safetensors. `docs/saving.md` describes the layout.
import { formatValue, ScreeError } from '../core/errors.js';
import type { DenseMatrix } from '../core/matrix.js';
import { checkOptions, isTypedArray, oneOf, type Rules } from '../core/options.js';
import { findMaxAbs } from '../core/vectors.js';
import { decodeSafetensors, encodeSafetensors, type Tensor, type TensorFile } from './safetensors.js';
import {
  checkFormat,
  createChecksumError,
  FieldReader,
  FORMAT_VERSION,
  isMatrixField,
  type ModelFields,
  parseJson,
} from './serialization.js';

/** The options of `toBytes`. */
export interface BytesOptions {
  /** The element type of the matrices. The default, `'float64'`, is lossless. Vectors are always float64. */
  dtype?: 'float64' | 'float32' | undefined;
}

/** The bytes that `toBytes` returned. */
export type Bytes = ArrayBufferView | ArrayBufferLike;

const BYTES_RULES: Rules<BytesOptions> = { dtype: oneOf('float64', 'float32') };

/** Hashes the metadata and the tensors in order of name, so that a file stays valid if its tensors are reordered. */
function computeChecksum(fieldsText: string, tensors: TensorFile['tensors']): string {
  let hash = 0x811c9dc5;
  const addWords = (words: Int32Array | Uint8Array): void => {
    let state = hash;
    for (let i = 0; i < words.length; i++) {
      state = Math.imul(state ^ words[i], 0x01000193);
      // A product carries changes only to higher bits, so without this two sign flips would cancel.
      state ^= state >>> 15;
    }
    hash = state;
  };
  const encoder = new TextEncoder();
  addWords(encoder.encode(fieldsText));
  for (const name of [...tensors.keys()].sort()) {
    const { shape, values } = tensors.get(name)!;
    addWords(encoder.encode(`${name}${shape}`));
    addWords(new Int32Array(values.buffer, values.byteOffset, values.byteLength / 4));
  }
  return String(hash >>> 0);
}

function narrowMatrix(name: string, { data }: DenseMatrix): Float32Array {
  const maxAbs = findMaxAbs(data);
  const narrowed = Math.fround(maxAbs);
  // Below 2⁻¹²⁶, a float32 has fewer than its 24 significant bits.
  if (narrowed < Infinity && (maxAbs === 0 || narrowed >= 2 ** -126)) return new Float32Array(data);
  throw new ScreeError(
    'OVERFLOW',
    `The largest element of ${name} is ${maxAbs}, which is outside the range of float32. Use dtype: 'float64'.`,
  );
}

/** `derivedVectors` are for other programs. scree recomputes them. */
export function encodeBytes(
  { format, fields }: ModelFields,
  options: BytesOptions,
  derivedVectors: Record<string, Float64Array> = {},
): Uint8Array<ArrayBuffer> {
  checkOptions(options, BYTES_RULES);
  const tensors = new Map<string, Tensor>();
  const otherFields: Record<string, unknown> = {};
  for (const [name, field] of Object.entries({ ...fields, ...derivedVectors })) {
    const tensorName = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    if (isTypedArray(field)) tensors.set(tensorName, { shape: [field.length], values: field });
    else if (isMatrixField(field)) {
      const values = options.dtype === 'float32' ? narrowMatrix(name, field) : field.data;
      tensors.set(tensorName, { shape: [field.rows, field.cols], values });
    } else otherFields[name] = field;
  }
  const fieldsText = JSON.stringify(otherFields);
  const metadata = {
    format,
    version: String(FORMAT_VERSION),
    fields: fieldsText,
    checksum: computeChecksum(fieldsText, tensors),
  };
  return encodeSafetensors({ tensors, metadata });
}

export function isBytes(value: unknown): value is Bytes {
  // Unlike `instanceof`, the tag holds for a buffer from another realm.
  return ArrayBuffer.isView(value) || /ArrayBuffer]$/.test(Object.prototype.toString.call(value));
}

export function decodeBytes<State>(
  input: unknown,
  format: string,
  read: (reader: FieldReader) => State,
): State {
  if (!isBytes(input)) {
    throw new ScreeError(
      'INVALID_MODEL',
      `The bytes of a model must be a Uint8Array or an ArrayBuffer, but are ${formatValue(input)}. For JSON, use fromJSON.`,
    );
  }
  const bytes = ArrayBuffer.isView(input)
    ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength)
    : new Uint8Array(input);
  const { tensors, metadata } = decodeSafetensors(bytes);
  const { version, fields: fieldsText, checksum } = metadata;
  checkFormat({ format: metadata.format, version: Number(version) }, format);
  if (typeof fieldsText !== 'string' || checksum !== computeChecksum(fieldsText, tensors))
    throw createChecksumError();
  const fields: Record<string, unknown> = { ...(parseJson(fieldsText) as object) };
  for (const [name, { values }] of tensors)
    fields[name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase())] = values;
  return read(new FieldReader(fields));
}
