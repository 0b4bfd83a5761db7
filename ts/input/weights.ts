import { formatValue, getErrorMessage, ScreeError } from '../core/errors.js';
import type { MatrixReader } from '../core/matrix-reader.js';
import { anyOf, FUNCTION, isList, type Rule } from '../core/options.js';
import { convertBigint } from './elements.js';
import { getTable, type MatrixLike } from './index.js';
import { createTableReader } from './table.js';

/** Method parameters are bivariant, so this type accepts a callback that takes only one form of batch. */
type WeightCallback = { getWeights(batch: MatrixLike, firstRow: number): ArrayLike<number> }['getWeights'];

/** Frequency weights: one for each row, the name of a table's column, or a function that returns those of one batch. */
export type Weights = ArrayLike<number> | ArrayLike<bigint> | string | WeightCallback;

export const WEIGHTS_RULE: Rule = anyOf(
  { expected: 'an array of numbers', accepts: isList },
  { expected: 'the name of a column', accepts: (value) => typeof value === 'string' },
  FUNCTION,
);

function createWeightsError(message: string): ScreeError {
  return new ScreeError('INVALID_OPTION', message);
}

/** Throws if a list of weights is shorter than `rows`, or is longer and no more rows follow. */
export function checkWeightCount(weights: unknown, rows: number, hasMoreRows: boolean): void {
  if (!isList(weights) || weights.length === rows || (hasMoreRows && weights.length > rows)) return;
  throw createWeightsError(
    `The option weights has ${weights.length} entries, but there are ${hasMoreRows ? 'at least ' : ''}${rows} rows.`,
  );
}

function toWeight(value: unknown, row: number): number {
  const weight = convertBigint(value);
  if (typeof weight === 'number' && weight >= 0 && weight < Infinity) return weight;
  throw createWeightsError(
    `The weight of row ${row} is ${formatValue(value)}, but must be a finite number of at least 0.`,
  );
}

function callWeightCallback(
  callback: WeightCallback,
  batch: unknown,
  rows: number,
  firstRow: number,
): ArrayLike<unknown> {
  let list: unknown;
  try {
    list = callback(batch as MatrixLike, firstRow);
  } catch (cause) {
    throw new ScreeError('SOURCE_FAILED', `The function weights failed: ${getErrorMessage(cause)}`, {
      cause,
    });
  }
  if (isList(list) && list.length === rows) return list;
  throw createWeightsError(
    `The function weights must return an array of length ${rows}, but returned ${formatValue(list)}.`,
  );
}

/** The weights of `data`, as one column. `firstRow` is the number of rows in the batches before it. */
export function openWeights(weights: Weights, data: MatrixReader, firstRow: number): MatrixReader {
  const { rows, base, origin = base } = data;
  if (typeof weights === 'string') {
    const table = getTable(origin, [weights]);
    if (!table)
      throw createWeightsError(
        'The option weights names a column, but the data is not a table. Pass an array.',
      );
    const column = createTableReader(table, { columns: [weights] });
    if (column.cols !== 1)
      throw createWeightsError(`The column ${formatValue(weights)} holds lists, not weights.`);
    const read: MatrixReader['read'] = (start, target) => {
      column.read(start, target);
      target.forEach((weight, i) => toWeight(weight, start + i));
    };
    return { ...column, read };
  }
  const isCallback = typeof weights === 'function';
  const list = isCallback ? callWeightCallback(weights, origin, rows, firstRow) : weights;
  const offset = isCallback ? 0 : firstRow;
  checkWeightCount(list, offset + rows, true);
  const read: MatrixReader['read'] = (start, target) => {
    for (let i = 0; i < target.length; i++) target[i] = toWeight(list[offset + start + i], start + i);
  };
  return { rows, cols: 1, origin: list, read };
}
