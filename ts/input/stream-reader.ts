// Reads batches from the caller's stream one at a time, and closes it on completion, failure or cancellation.
import type { Cancellable } from '../core/call.js';
import { formatValue, getErrorMessage, ScreeError } from '../core/errors.js';
import { isObject } from '../core/options.js';
import { clearTimer, setTimer } from '../core/platform.js';
import { yieldToEventLoop } from '../core/yield.js';
import { createInputError } from './elements.js';
import type { ColumnSelection, MatrixLike, NumberList } from './index.js';
import { ItemClassifier, RowGroup } from './row-group.js';

/** A batch, a single row or a single record. */
type StreamItem = MatrixLike | NumberList | object;

type Stream =
  Iterable<StreamItem | Promise<StreamItem>> | AsyncIterable<StreamItem> | ReadableStream<StreamItem>;

/** A stream of batches, single rows or single records. A function is called for each pass over it. */
export type Batches = Stream | (() => Stream | Promise<Stream>);

/**
 * Only a function or an array can be iterated twice: the second iterator of a Node stream, for one, is silently
 * empty.
 */
export function canReadAgain(batches: Batches): boolean {
  return typeof batches === 'function' || Array.isArray(batches);
}

interface IteratorStep {
  readonly done?: boolean | undefined;
  readonly value?: unknown;
}

interface StreamCursor {
  readonly isReadableStream?: boolean;
  next(): IteratorStep | Promise<IteratorStep>;
  return?(reason?: unknown): unknown;
}

/** Single rows wait at most this long for more, since a live source may be waiting for their scores. */
const GROUP_TIMEOUT_MS = 10;
/** A synchronous source is checked against the event loop's time slice once in this many rows. */
const ROWS_PER_YIELD_CHECK = 16;

function openCursor(stream: unknown): StreamCursor | undefined {
  if (!isObject(stream)) return undefined;
  if (typeof stream.getReader === 'function') {
    // Unlike the stream's iterator, its reader can be cancelled while a read is pending.
    const reader = (stream as unknown as ReadableStream).getReader();
    return { isReadableStream: true, next: () => reader.read(), return: (reason) => reader.cancel(reason) };
  }
  const iterable = stream as Partial<AsyncIterable<unknown> & Iterable<unknown>>;
  return iterable[Symbol.asyncIterator]?.() ?? iterable[Symbol.iterator]?.();
}

function isThenable<T>(value: unknown): value is Promise<T> {
  return typeof (value as Partial<Promise<T>> | null | undefined)?.then === 'function';
}

/** Resolves the value of `step`, if that is a promise. */
function resolveItem(step: IteratorStep): IteratorStep | Promise<IteratorStep> {
  return !step.done && isThenable(step.value)
    ? Promise.resolve(step.value).then((value) => ({ value }))
    : step;
}

export class StreamReader {
  /** If the current batch is a group of single rows, the index in the stream of its first item. */
  groupStart: number | undefined;
  readonly #batches: Batches;
  readonly #classifier: ItemClassifier;
  #cursor: StreamCursor | undefined;
  /** The number of items that have been consumed. */
  #itemCount = 0;
  /** A step that was requested for a group of rows, and belongs to the next batch. */
  #lookahead: IteratorStep | Promise<IteratorStep> | undefined;
  #isReading = false;
  #isClosed = false;

  constructor(batches: Batches, selection: ColumnSelection) {
    this.#batches = batches;
    this.#classifier = new ItemClassifier(selection);
  }

  /** The next batch, or `undefined` at the end. A cancelled call does not wait for a source that has stalled. */
  next(call: Cancellable): Promise<{ batch: unknown } | undefined> {
    return new Promise((resolve, reject) => {
      call.throwIfStopped();
      call.onStop = reject;
      this.#readBatch().then(resolve, reject);
    });
  }

  /** Ignores an error from closing the stream, which would mask `reason`. */
  async close(reason?: unknown): Promise<void> {
    const cursor = this.#cursor;
    this.#cursor = undefined;
    this.#isClosed = true;
    const closePromise = (async () => cursor?.return?.(reason))().catch(() => undefined);
    // A generator's `return` waits for its pending `next`, which may never settle.
    if (!this.#isReading && !isThenable(this.#lookahead)) await closePromise;
  }

  /** Adds the position in the stream to an error from reading the current batch. */
  addPositionToError(error: unknown): unknown {
    if (!(error instanceof ScreeError)) return error;
    const { groupStart } = this;
    if (groupStart === undefined) return withMessage(error, `Batch ${this.#itemCount - 1}: ${error.message}`);
    // The caller does not know the groups, so row indices count from the start of the stream. Quoted text is skipped.
    const message = error.message.replace(
      /"(?:[^"\\]|\\.)*"|\b(row) (\d+)/gi,
      (match, word?: string, row?: string) => (word ? `${word} ${groupStart + Number(row)}` : match),
    );
    return withMessage(error, /\brow \d/i.test(message) ? message : `From row ${groupStart}: ${message}`);
  }

  async #readBatch(): Promise<{ batch: unknown } | undefined> {
    this.#isReading = true;
    try {
      const step = await this.#readStep();
      if (!step || step.done) return (this.#cursor = undefined);
      this.groupStart = undefined;
      this.#itemCount++;
      try {
        const kind = this.#classifier.classify(step.value);
        if (kind === 'batch') return { batch: step.value };
        this.groupStart = this.#itemCount - 1;
        const group = new RowGroup(kind, this.#classifier);
        group.add(step.value);
        await this.#fillGroup(group);
        return { batch: group.items };
      } catch (error) {
        throw this.addPositionToError(error);
      }
    } finally {
      this.#isReading = false;
    }
  }

  /** `undefined` if the reader has been closed. */
  async #readStep(): Promise<IteratorStep | undefined> {
    let stream: unknown;
    try {
      await yieldToEventLoop();
      if (!this.#cursor && !this.#isClosed) {
        stream = typeof this.#batches === 'function' ? await this.#batches() : this.#batches;
        this.#cursor = openCursor(stream);
        this.#classifier.mayYieldBytes = this.#cursor?.isReadableStream === true;
      }
      if (this.#isClosed) return void this.close();
      if (this.#cursor) {
        const step = this.#lookahead ?? this.#requestStep();
        this.#lookahead = undefined;
        return await step;
      }
    } catch (cause) {
      const position = `${this.groupStart === undefined ? 'batch' : 'row'} ${this.#itemCount}`;
      throw new ScreeError('SOURCE_FAILED', `The source failed at ${position}: ${getErrorMessage(cause)}`, {
        cause,
      });
    }
    throw createInputError(
      `The batches must be an iterable, an async iterable, a ReadableStream or a function that returns one, but are ${formatValue(stream)}.`,
    );
  }

  /** Synchronous if the source is. A failure is a rejected promise, so that it can be kept as the lookahead. */
  #requestStep(): IteratorStep | Promise<IteratorStep> {
    try {
      const step = this.#cursor!.next();
      return isThenable<IteratorStep>(step) ? Promise.resolve(step).then(resolveItem) : resolveItem(step);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Adds rows until the group is full or times out, or the source yields something else, ends or fails. */
  async #fillGroup(group: RowGroup): Promise<void> {
    let isExpired = false;
    let onTimeout: (() => void) | undefined;
    const timer = setTimer(() => {
      isExpired = true;
      onTimeout?.();
    }, GROUP_TIMEOUT_MS);
    try {
      while (!group.isFull && !isExpired && !this.#isClosed) {
        const pendingStep = (this.#lookahead = this.#requestStep());
        const step = isThenable<IteratorStep>(pendingStep)
          ? await new Promise<IteratorStep | void>((resolve) =>
              pendingStep.then(resolve, (onTimeout = () => resolve())),
            )
          : pendingStep;
        if (!step) return;
        this.#lookahead = step;
        if (step.done || this.#classifier.classify(step.value) !== group.kind) return;
        this.#lookahead = undefined;
        group.add(step.value);
        const yielding = ++this.#itemCount % ROWS_PER_YIELD_CHECK === 0 && yieldToEventLoop();
        if (yielding) await yielding;
      }
    } finally {
      clearTimer(timer);
    }
  }
}

function withMessage({ code, cause }: ScreeError, message: string): ScreeError {
  return new ScreeError(code, message, { cause });
}
