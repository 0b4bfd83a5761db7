/** The causes of failure, which `docs/errors.md` describes. */
export type ErrorCode =
  | 'INVALID_INPUT'
  | 'INVALID_OPTION'
  | 'INVALID_MODEL'
  | 'NEWER_FORMAT'
  | 'NOT_FINITE'
  | 'NOT_POSITIVE'
  | 'SHAPE_MISMATCH'
  | 'OVERFLOW'
  | 'TOO_LARGE'
  | 'OUT_OF_MEMORY'
  | 'NO_CONVERGENCE'
  | 'SOURCE_FAILED'
  | 'DISPOSED'
  | 'ENGINE_FAILED';

/**
 * The error of every failure, except that a cancelled call rejects with its signal's reason.
 *
 * @example
 * ```js
 * const error = await PCA.fit([[1, 2], [3, NaN]]).catch((error) => error);
 * if (error instanceof ScreeError && error.code === 'NOT_FINITE') console.log(error.message);
 * ```
 */
export class ScreeError extends Error {
  override readonly name = 'ScreeError';
  /** The cause, which is stable across releases. The message is not. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** Formats a value for an error message, briefly and with its type. */
export function formatValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  if (ArrayBuffer.isView(value)) return `a bare ${value.constructor.name}`;
  if (typeof value !== 'object' || value === null) return String(value);
  // Unlike `instanceof`, the tag holds for objects from another realm.
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  if (tag === 'Promise') return 'a promise (is an await missing?)';
  return tag === 'Object' ? 'an object' : `an object of type ${tag}`;
}

export function getErrorMessage(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? message : String(error);
}

export function formatMebibytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20).toLocaleString('en')} MiB`;
}

export function createInvalidElementError(
  value: unknown,
  row: number,
  column: number | string,
  description = formatValue(value),
): ScreeError {
  const problem = `Row ${row}, column ${formatValue(column)} is ${description}`;
  const advice =
    value === null || Number.isNaN(value)
      ? " A PCA of dense rows can do either, with missing: 'impute' or 'drop'."
      : '';
  return typeof value === 'number' || value === null
    ? new ScreeError(
        'NOT_FINITE',
        `${problem}. Every entry must be a finite number: fill it in or drop the row.${advice}`,
      )
    : new ScreeError(
        'INVALID_INPUT',
        `${problem}. Every entry must be a number: convert it or drop the column.`,
      );
}
