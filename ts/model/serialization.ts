// The fields of a saved model, which the JSON and the binary format share. `docs/saving.md` describes them.
import { formatValue, getErrorMessage, ScreeError } from '../core/errors.js';
import type { DenseMatrix } from '../core/matrix.js';
import { FINITE, isList, isObject, POSITIVE, type Rule, type Rules } from '../core/options.js';
import type { Standardization } from '../core/standardization.js';

export const FORMAT_VERSION = 1;
/** JSON writes −0 as 0, which would change a bit. */
export const NEGATIVE_ZERO = '-0';

export type Field = Float64Array | readonly string[] | number | string | boolean | undefined;

export interface ModelFields {
  readonly format: string;
  readonly fields: Readonly<Record<string, Field | DenseMatrix>>;
}

export function isMatrixField(field: Field | DenseMatrix): field is DenseMatrix {
  return isObject(field) && 'data' in field;
}

export function createCorruptModelError(cause: string): ScreeError {
  return new ScreeError(
    'INVALID_MODEL',
    `The saved model is damaged: ${cause}. Save it again from the original.`,
  );
}

export function parseField<Value = number>(name: string, value: unknown, rule: Rule): Value {
  if (rule.accepts(value)) return value as Value;
  throw createCorruptModelError(`${name} must be ${rule.expected}, but is ${formatValue(value)}`);
}

export function parseNumberList(name: string, list: unknown, length: number, rule: Rule): Float64Array {
  if (!isList(list) || list.length !== length) {
    throw createCorruptModelError(
      `${name} must be an array of length ${length}, but is ${formatValue(list)}`,
    );
  }
  const values = new Float64Array(length);
  for (let i = 0; i < length; i++) {
    const value: unknown = list[i] === NEGATIVE_ZERO ? -0 : list[i];
    values[i] = rule.accepts(value) ? (value as number) : parseField(`${name}[${i}]`, value, rule);
  }
  return values;
}

export function createChecksumError(): ScreeError {
  return createCorruptModelError('its contents do not match its checksum');
}

export function checkFormat(saved: unknown, format: string): asserts saved is Record<string, unknown> {
  if (!isObject(saved) || saved.format !== format) {
    const actual = isObject(saved)
      ? `its format is ${formatValue(saved.format)}`
      : `it is ${formatValue(saved)}`;
    throw new ScreeError('INVALID_MODEL', `This is not a saved model of the format "${format}": ${actual}.`);
  }
  if (typeof saved.version === 'number' && saved.version > FORMAT_VERSION) {
    const problem = `The model was saved in format version ${saved.version}, and this scree reads up to ${FORMAT_VERSION}`;
    throw new ScreeError('NEWER_FORMAT', `${problem}. Upgrade scree.`);
  }
  if (saved.version !== FORMAT_VERSION)
    throw createCorruptModelError(`its version is ${formatValue(saved.version)}`);
}

/** Validates each field of a saved model as it is read. */
export class FieldReader {
  /** The fields that have been read. */
  readonly fields: Record<string, Field> = {};
  readonly #saved: Record<string, unknown>;

  constructor(saved: Record<string, unknown>) {
    this.#saved = saved;
  }

  has(name: string): boolean {
    return this.#saved[name] !== undefined;
  }

  /** The length of a list, or `undefined` if the field is none. */
  getLength(name: string): number | undefined {
    const field = this.#saved[name];
    return isList(field) ? field.length : undefined;
  }

  readValue<Value extends Field = number>(name: string, rule: Rule): Value {
    return (this.fields[name] = parseField<Value>(name, this.#saved[name], rule));
  }

  readOptional<Value extends Field = number>(name: string, rule: Rule): Value | undefined {
    return this.has(name) ? this.readValue<Value>(name, rule) : undefined;
  }

  /** Reads fields that are all present or all absent. */
  readGroup<Group>(rules: Rules<Group>): Group | undefined {
    const entries = Object.entries<Rule>(rules);
    if (!entries.some(([name]) => this.has(name))) return undefined;
    return Object.fromEntries(entries.map(([name, rule]) => [name, this.readValue(name, rule)])) as Group;
  }

  readFeatureNames(length: number): readonly string[] | undefined {
    return this.readOptional<readonly string[]>('featureNames', {
      expected: `an array of ${length} strings`,
      accepts: (names) =>
        Array.isArray(names) &&
        names.length === length &&
        Array.from(names).every((name) => typeof name === 'string'),
    });
  }

  readVector(name: string, length: number, rule = FINITE): Float64Array {
    return (this.fields[name] = parseNumberList(name, this.#saved[name], length, rule));
  }

  readMatrix(name: string, rows: number, cols: number): DenseMatrix {
    return { rows, cols, data: this.readVector(name, rows * cols) };
  }
}

/** Parses JSON text, and returns any other value unchanged. */
export function parseJson(json: unknown): unknown {
  try {
    return typeof json === 'string' ? JSON.parse(json) : json;
  } catch (error) {
    throw createCorruptModelError(`it is not JSON (${getErrorMessage(error)})`);
  }
}

export function writeStandardization(standardization: Standardization): Record<string, Float64Array> {
  return {
    mean: standardization.mean,
    meanRemainder: standardization.meanRemainder,
    scale: standardization.scale,
  };
}

export function readStandardization(reader: FieldReader, cols: number): Standardization {
  return {
    mean: reader.readVector('mean', cols),
    meanRemainder: reader.readVector('meanRemainder', cols),
    scale: reader.readVector('scale', cols, POSITIVE),
  };
}
