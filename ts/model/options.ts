// Options and checks that the estimators share.
import { CALL_RULES, type CallOptions } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import { type SolverChoice, type SolverOptions, SOLVERS } from '../core/linalg.js';
import type { MatrixReader } from '../core/matrix-reader.js';
import {
  anyOf,
  arrayOf,
  BOOLEAN,
  FRACTION,
  integerInRange,
  numberWhere,
  oneOf,
  POSITIVE,
  type Rules,
} from '../core/options.js';
import type { Scale } from '../core/standardization.js';
import { DEFAULT_TOL } from '../core/tolerances.js';

export interface ColumnOptions {
  /** The columns to take from records or a table, in order. For a plain matrix, the names of its columns. */
  columns?: readonly string[] | undefined;
}

export const COLUMN_RULES: Rules<ColumnOptions> = {
  columns: {
    expected: 'an array of one or more distinct names',
    accepts: (names) =>
      Array.isArray(names) &&
      names.length > 0 &&
      new Set(names).size === names.length &&
      Array.from(names).every((name) => typeof name === 'string'),
  },
};

export interface FitOptions extends CallOptions {
  /** A count, or a fraction of the variance between 0 and 1. */
  nComponents?: number | undefined;
  /** `true` divides each column by its standard deviation. An array gives the divisors. */
  scale?: boolean | ArrayLike<number> | undefined;
  /** The solver to try first. The default, `'auto'`, chooses by estimated cost. */
  solver?: SolverChoice | undefined;
  /** The residual, relative to a component's variance, at which an iterative solver may stop. The default is 1e-6. */
  tol?: number | undefined;
  /** Seeds the random starting vectors. The default is 0. */
  seed?: number | undefined;
}

export const FIT_RULES: Rules<FitOptions> = {
  ...CALL_RULES,
  nComponents: anyOf(integerInRange(1), FRACTION),
  scale: anyOf(BOOLEAN, arrayOf(POSITIVE)),
  solver: oneOf(...SOLVERS),
  tol: numberWhere('a number from 1e-12 to 0.1', (value) => value >= 1e-12 && value <= 0.1),
  seed: integerInRange(0, 2 ** 32 - 1),
};

export function getSolverOptions({
  solver = 'auto',
  tol = DEFAULT_TOL,
  seed = 0,
}: Pick<FitOptions, 'solver' | 'tol' | 'seed'>): SolverOptions {
  return { solver, tol, seed };
}

export function requireRows(rows: number, droppedRows = 0): number {
  if (rows >= 2) return rows;
  const dropped = droppedRows > 0 ? ` once the ${droppedRows} with missing entries are dropped` : '';
  throw new ScreeError(
    'INVALID_INPUT',
    `The data has ${rows === 0 ? 'no rows' : 'only 1 row'}${dropped}, and a variance needs at least 2. Rows are observations, and one of weight 0 does not count.`,
  );
}

export function requireSquare(reader: MatrixReader, subject: string): MatrixReader {
  if (reader.rows === reader.cols && reader.rows > 0) return reader;
  throw new ScreeError(
    'SHAPE_MISMATCH',
    `${subject} must be square and not empty, but is ${reader.rows} × ${reader.cols}.`,
  );
}

export function checkMaxCount(name: string, count: number, max: number, reason: string): void {
  if (count <= max) return;
  throw new ScreeError(
    'INVALID_OPTION',
    `The option ${name} is ${count}, but can be at most ${max}, ${reason}.`,
  );
}

export function toColumnVector(name: string, values: ArrayLike<number>, cols: number): Float64Array {
  if (values.length === cols) return Float64Array.from(values);
  throw new ScreeError(
    'INVALID_OPTION',
    `The option ${name} has ${values.length} entries, but there are ${cols} columns.`,
  );
}

export function getScaleOption({ scale = false }: Pick<FitOptions, 'scale'>, cols: number): Scale {
  return typeof scale === 'boolean' ? scale : toColumnVector('scale', scale, cols);
}
