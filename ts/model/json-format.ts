// Saves a model's fields as JSON.
import { formatMebibytes, formatValue, ScreeError } from '../core/errors.js';
import { isTypedArray } from '../core/options.js';
import {
  checkFormat,
  createChecksumError,
  type Field,
  FieldReader,
  FORMAT_VERSION,
  isMatrixField,
  type ModelFields,
  NEGATIVE_ZERO,
  parseJson,
} from './serialization.js';

/** What `toJSON` returns. `docs/saving.md` lists the fields of each format. */
export interface SavedModel {
  /** `'scree.pca'`, `'scree.kernel-pca'` or `'scree.moments'`. */
  readonly format: string;
  /** The version of the format. */
  readonly version: number;
  /** A hash of the other fields, which detects corruption. */
  readonly checksum: number;
  readonly [field: string]: unknown;
}

/** The longest string in V8, which has the lowest limit of the engines. */
const MAX_STRING_LENGTH = 2 ** 29 - 24;
const LENGTH_SAMPLE_SIZE = 1000;

/** FNV-1a over the fields in order of name. It reads numbers as bits, so it survives any JSON formatter. */
function computeChecksum(fields: Record<string, Field>): number {
  let hash = 0x811c9dc5;
  const bits = new DataView(new ArrayBuffer(8));
  const addToHash = (value: number): void => {
    bits.setFloat64(0, value, true);
    for (let i = 0; i < 8; i++) hash = Math.imul(hash ^ bits.getUint8(i), 0x01000193);
  };
  for (const name of Object.keys(fields).sort()) {
    const field = fields[name];
    if (field === undefined) continue;
    const isNumeric = typeof field === 'number' || ArrayBuffer.isView(field);
    const text = isNumeric ? name : `${name}=${typeof field === 'object' ? JSON.stringify(field) : field}`;
    for (let i = 0; i < text.length; i++) addToHash(text.charCodeAt(i));
    if (typeof field === 'number') addToHash(field + 0);
    else if (isNumeric) field.forEach(addToHash);
  }
  return hash >>> 0;
}

/** Estimates the length of a list's JSON text from evenly spaced elements. */
function estimateTextLength(values: Float64Array): number {
  const sampleSize = Math.min(values.length, LENGTH_SAMPLE_SIZE);
  let length = 0;
  for (let i = 0; i < sampleSize; i++)
    length += String(values[Math.floor((i * values.length) / sampleSize)]).length + 1;
  return length && (length * values.length) / sampleSize;
}

export function encodeJson({ format, fields }: ModelFields): SavedModel {
  const flat: Record<string, Field> = {};
  let textLength = 0;
  for (const [name, given] of Object.entries(fields)) {
    const field = isMatrixField(given) ? given.data : given;
    if (field !== undefined) flat[name] = field;
    if (isTypedArray(field)) textLength += estimateTextLength(field);
  }
  if (textLength > MAX_STRING_LENGTH) {
    const problem = `As JSON this would take about ${formatMebibytes(textLength)}, and a string holds at most ${formatMebibytes(MAX_STRING_LENGTH)}`;
    throw new ScreeError('TOO_LARGE', `${problem}. Save it with toBytes.`);
  }
  const encode = (field: Field): unknown =>
    typeof field === 'object'
      ? Array.from<number | string, unknown>(field, (value) => (Object.is(value, -0) ? NEGATIVE_ZERO : value))
      : field;
  const encoded = Object.fromEntries(Object.entries(flat).map(([name, field]) => [name, encode(field)]));
  return { format, version: FORMAT_VERSION, ...encoded, checksum: computeChecksum(flat) };
}

/** `json` is what `encodeJson` returned, or its text. */
export function decodeJson<State>(
  json: unknown,
  format: string,
  read: (reader: FieldReader) => State,
): State {
  const saved = parseJson(json);
  if (ArrayBuffer.isView(saved))
    throw new ScreeError(
      'INVALID_MODEL',
      `This is ${formatValue(saved)}, not JSON. Use fromBytes, or decode it to text.`,
    );
  checkFormat(saved, format);
  const reader = new FieldReader(saved);
  const state = read(reader);
  if (computeChecksum(reader.fields) !== saved.checksum) throw createChecksumError();
  return state;
}
