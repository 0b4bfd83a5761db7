import { CALL_RULES, type CallOptions, Cancellable } from '../core/call.js';
import type { Matrix } from '../core/matrix.js';
import { captureOptions, checkOptions, type Rule, type Rules } from '../core/options.js';
import type { MatrixLike } from '../input/index.js';
import { type Batches, StreamReader } from '../input/stream-reader.js';
import { COLUMN_RULES, type ColumnOptions } from './options.js';

/** The options of `transformStream`. */
export interface StreamOptions extends ColumnOptions, Pick<CallOptions, 'signal'> {}

interface Transformer {
  readonly featureNames: readonly string[] | undefined;
  transform(data: MatrixLike, options: StreamOptions): Promise<Matrix>;
}

/** Reads a batch from the stream only when its scores are requested. */
export function transformStream(
  model: Transformer,
  batches: Batches,
  options: StreamOptions,
  extraRules: Record<string, Rule> = {},
): AsyncGenerator<Matrix, void> {
  const rules = { ...COLUMN_RULES, signal: CALL_RULES.signal, ...extraRules };
  // A generator's body does not start before its first result is requested.
  return generateScores(model, batches, captureOptions(options, rules), rules);
}

async function* generateScores(
  model: Transformer,
  batches: Batches,
  options: StreamOptions,
  rules: Rules<StreamOptions>,
): AsyncGenerator<Matrix, void> {
  checkOptions(options, rules);
  const reader = new StreamReader(batches, { columns: options.columns, featureNames: model.featureNames });
  const rethrowWithPosition = (error: unknown): never => {
    throw error === options.signal?.reason ? error : reader.addPositionToError(error);
  };
  const readNext = (): ReturnType<StreamReader['next']> => {
    const task = new Cancellable();
    return task.supervise(options.signal, () => reader.next(task));
  };
  try {
    for (let next; (next = await readNext());) {
      const scores = await model.transform(next.batch as MatrixLike, options).catch(rethrowWithPosition);
      const { groupStart = 0 } = reader;
      // The caller does not know where a group of single rows begins.
      scores.keptRows?.forEach((row, index, keptRows) => (keptRows[index] = groupStart + row));
      yield scores;
    }
  } finally {
    await reader.close();
  }
}
