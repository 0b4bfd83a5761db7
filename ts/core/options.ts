import { formatValue, ScreeError } from './errors.js';

export interface Rule {
  readonly accepts: (value: unknown) => boolean;
  /** Completes "must be …". */
  readonly expected: string;
}

export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

export function isTypedArray(value: unknown): value is Float64Array {
  return ArrayBuffer.isView(value) && 'length' in value;
}

export function numberWhere(expected: string, test: (value: number) => boolean = () => true): Rule {
  return { expected, accepts: (value) => typeof value === 'number' && Number.isFinite(value) && test(value) };
}

export function integerInRange(min: number, max = Infinity): Rule {
  const range = max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`;
  return numberWhere(
    `a whole number ${range}`,
    (value) => Number.isInteger(value) && value >= min && value <= max,
  );
}

export function oneOf(...values: readonly unknown[]): Rule {
  return { expected: values.map(formatValue).join(' or '), accepts: (value) => values.includes(value) };
}

export function anyOf(...rules: readonly Rule[]): Rule {
  return {
    expected: rules.map((rule) => rule.expected).join(', or '),
    accepts: (value) => rules.some((rule) => rule.accepts(value)),
  };
}

export function arrayOf(element: Rule): Rule {
  return {
    expected: `an array in which each entry is ${element.expected}`,
    accepts: (value) =>
      (Array.isArray(value) || isTypedArray(value)) && Array.from(value).every(element.accepts),
  };
}

export const BOOLEAN = oneOf(true, false);
export const FUNCTION: Rule = { expected: 'a function', accepts: (value) => typeof value === 'function' };
export const FINITE = numberWhere('a finite number');
export const POSITIVE = numberWhere('a positive number', (value) => value > 0);
export const FRACTION = numberWhere('a fraction between 0 and 1', (value) => value > 0 && value < 1);
export const NON_NEGATIVE = numberWhere('a number of at least 0', (value) => value >= 0);

export function checkValue(name: string, value: unknown, rule: Rule): void {
  if (rule.accepts(value)) return;
  throw new ScreeError('INVALID_OPTION', `${name} must be ${rule.expected}, but is ${formatValue(value)}.`);
}

/** Longer lists are per-row data, which is read while the call is pending, as a large input is. */
const MAX_CAPTURED_LENGTH = 2 ** 22;

function captureValue(value: unknown): unknown {
  if (!isObject(value)) return value;
  if (Array.isArray(value) || isTypedArray(value)) {
    if (value.length > MAX_CAPTURED_LENGTH) return value;
    // A Node Buffer's own `slice` returns a view.
    return Array.isArray(value) ? value.slice() : Float64Array.prototype.slice.call(value);
  }
  return 'epsilon' in value ? { ...value } : value;
}

/** A copy of `options` and of their lists, which later changes by the caller do not affect. */
export function captureOptions<Options extends object>(options: Options, rules: Rules<Options>): Options {
  if (!isObject(options) || Array.isArray(options)) return options;
  const copy: Record<string, unknown> = {};
  for (const name in options) copy[name] = captureValue(options[name]);
  // The getters of a class are not enumerable.
  if (Object.getPrototypeOf(options) !== Object.prototype) {
    for (const name in rules)
      if (!(name in copy) && name in options) copy[name] = captureValue(options[name]);
  }
  return copy as Options;
}

/** Rejects unknown names and invalid values. `undefined` selects the default. */
export function checkOptions<Options extends object>(options: Options, rules: Rules<Options>): void {
  if (!isObject(options) || Array.isArray(options)) {
    throw new ScreeError('INVALID_OPTION', `The options must be an object, but are ${formatValue(options)}.`);
  }
  for (const name in options) {
    if (!Object.hasOwn(rules, name)) {
      const validNames = Object.keys(rules).join(', ');
      throw new ScreeError(
        'INVALID_OPTION',
        `There is no option ${formatValue(name)} here. The options are ${validNames}.`,
      );
    }
    if (options[name] !== undefined)
      checkValue(`The option ${name}`, options[name], rules[name as keyof Options]);
  }
}

/** Whether the option `nComponents` is a fraction of the variance, and not a count. */
export function isFraction(nComponents: number): boolean {
  return nComponents < 1;
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || isTypedArray(value);
}
