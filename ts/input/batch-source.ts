// One interface to the rows of a stream and to rows in memory.
import type { Call } from '../core/call.js';
import type { ScreeError } from '../core/errors.js';
import type { Batch, MatrixReader } from '../core/matrix-reader.js';
import { CapturedInput } from '../core/snapshot.js';
import { Retainer } from '../core/storage.js';
import { applyMissingPolicy } from '../missing/policy.js';
import type { RowSelection } from './call-context.js';
import { createInputError, createShapeError } from './elements.js';
import { openInput } from './index.js';
import { type Batches, StreamReader } from './stream-reader.js';
import { areNamesEqual, createAbsentColumnError, formatNames } from './table.js';
import { checkWeightCount, openWeights } from './weights.js';

export interface BatchSource {
  /** Makes one pass. No batch is empty, and none is read after its `visit` has settled. */
  forEach(call: Call, visit: (batch: Batch) => Promise<void>): Promise<void>;
  /** The row count, including rows of weight 0. For a stream it is set by the first pass. */
  readonly rows: number | undefined;
  readonly columnNames: readonly string[] | undefined;
  /** All of the rows, if they are in memory. */
  readonly inMemoryBatch?: Batch;
}

export function createInMemorySource(batch: Batch): BatchSource {
  const { rows, columnNames } = batch.data;
  return { rows, columnNames, inMemoryBatch: batch, forEach: (_, visit) => visit(batch) };
}

export function createSourceChangedError(difference: string): ScreeError {
  return createInputError(
    `The source gave ${difference} when it was read again. Each call of the function must return a new stream of the same rows.`,
  );
}

export class StreamSource implements BatchSource {
  rows: number | undefined;
  columnNames: readonly string[] | undefined;
  droppedRows = 0;
  /** The row count, including dropped rows. */
  #inputRowCount: number | undefined;
  readonly #batches: Batches;
  readonly #selection: RowSelection;
  #cols: number | undefined;
  /** The selected fields that no record has had so far. */
  #absentFields: readonly string[] | undefined;

  constructor(batches: Batches, selection: RowSelection) {
    this.#batches = batches;
    this.#selection = selection;
  }

  async forEach(call: Call, visit: (batch: Batch) => Promise<void>): Promise<void> {
    const stream = new StreamReader(this.#batches, this.#selection);
    const throwWithPosition = (error: unknown): never => {
      throw stream.addPositionToError(error);
    };
    const runWithPosition = <T>(task: () => T): T => {
      try {
        return task();
      } catch (error) {
        return throwWithPosition(error);
      }
    };
    const withErrorPosition = (reader: MatrixReader): MatrixReader => ({
      ...reader,
      read: (start, target) => runWithPosition(() => reader.read(start, target)),
    });
    let rowCount = 0;
    let keptRowCount = 0;
    try {
      for (let next; (next = await stream.next(call));) {
        const input = next.batch;
        const batch = runWithPosition(() => this.#openBatch(input, rowCount));
        if (!batch) continue;
        rowCount += batch.data.rows;
        if (rowCount > (this.#inputRowCount ?? Infinity))
          throw createSourceChangedError(`more than its ${this.#inputRowCount} rows`);
        const retainer = new Retainer();
        retainer.retain(batch.data.base ?? batch.data.origin);
        try {
          const { data, weights } = await applyMissingPolicy(
            call,
            batch,
            this.#selection.missing,
            async (kept) => kept,
          ).catch(throwWithPosition);
          keptRowCount += data.rows;
          if (keptRowCount > (this.rows ?? Infinity))
            throw createSourceChangedError(`more than its ${this.rows} complete rows`);
          if (data.rows > 0)
            await visit({ data: withErrorPosition(data), weights: weights && withErrorPosition(weights) });
        } finally {
          retainer.release();
        }
      }
    } catch (error) {
      await stream.close(error);
      throw error;
    }
    if (this.#absentFields?.length)
      throw createAbsentColumnError(this.#absentFields[0], 'No record of the stream has that field.');
    checkWeightCount(this.#selection.weights, (this.#inputRowCount ??= rowCount), false);
    if (rowCount !== this.#inputRowCount)
      throw createSourceChangedError(`${rowCount} of its ${this.#inputRowCount} rows`);
    if (keptRowCount !== (this.rows ??= keptRowCount))
      throw createSourceChangedError(`${keptRowCount} of its ${this.rows} complete rows`);
    this.droppedRows = rowCount - keptRowCount;
  }

  /**
   * `undefined` for an empty batch. The first other batch sets the columns, and later tables are matched to them by
   * name.
   */
  #openBatch(input: unknown, firstRow: number): Batch | undefined {
    const { columns, weights, missing } = this.#selection;
    const captured = input instanceof CapturedInput ? input : undefined;
    const data =
      captured?.source ??
      openInput(input, { columns, weights, missing, featureNames: this.columnNames, isBatch: true });
    const { rows, cols, columnNames, absentFields = [] } = data;
    if (rows === 0) return undefined;
    this.#absentFields = this.#absentFields?.filter((name) => absentFields.includes(name)) ?? absentFields;
    // If a width is unknown, all rows of the batch will be dropped, and its column count is only a guess.
    if (!data.hasUnknownWidth) {
      if (this.#cols === undefined) this.columnNames = columnNames;
      if (cols !== (this.#cols ??= cols))
        throw createShapeError(`It has ${cols} columns, but the earlier batches have ${this.#cols}.`);
      checkSameFeatures(columnNames, this.columnNames);
    }
    return {
      data,
      weights:
        weights === undefined ? undefined : (captured?.weights ?? openWeights(weights, data, firstRow)),
    };
  }
}

/** Rejects names that differ from `expected`, if both are known. */
export function checkSameFeatures(
  names: readonly string[] | undefined,
  expected: readonly string[] | undefined,
): void {
  if (!names || !expected || areNamesEqual(names, expected)) return;
  const start = names.findIndex((name, index) => name !== expected[index]);
  throw createShapeError(
    `From column ${start} the features are ${formatNames(names.slice(start))}, and not ${formatNames(expected.slice(start))}.`,
  );
}
