import type { Backend, Connection } from '../core/backend.js';
import { Call, type CallOptions } from '../core/call.js';
import { unpackCsr } from '../core/csr.js';
import type { Batch, MatrixReader } from '../core/matrix-reader.js';
import { captureOptions, checkOptions, type Rules } from '../core/options.js';
import { CapturedInput, MAX_SNAPSHOT_LENGTH, Snapshot } from '../core/snapshot.js';
import { getStorage, Retainer } from '../core/storage.js';
import { StreamSource } from './batch-source.js';
import { captureItems } from './capture-items.js';
import { type ColumnSelection, openInput } from './index.js';
import type { Batches } from './stream-reader.js';
import { checkWeightCount, openWeights, type Weights } from './weights.js';

export interface RowSelection extends ColumnSelection {
  readonly weights?: Weights | undefined;
}

/** One public call, whose options, engine settings and inputs are captured when it is made. */
export class CallContext<Options extends CallOptions = CallOptions> extends Call {
  /** A validated copy of the caller's options. */
  readonly options: Options;
  readonly #snapshots: Snapshot[] = [];
  readonly #retainer = new Retainer();

  private constructor(backend: Connection, options: Options) {
    super(backend, options.onProgress);
    this.options = options;
  }

  /** Runs one public call. `task` must read its inputs before its first `await`. */
  static async start<Options extends CallOptions, T>(
    backend: Backend,
    givenOptions: Options,
    rules: Rules<Options>,
    task: (call: CallContext<Options>) => Promise<T>,
  ): Promise<T> {
    const options = captureOptions(givenOptions, rules);
    checkOptions(options, rules);
    const call = new CallContext(backend.connect(), options);
    try {
      return await call.supervise(options.signal, () => {
        const result = task(call);
        for (const snapshot of call.#snapshots) snapshot.take();
        return result;
      });
    } finally {
      call.#retainer.release();
      const closing = call.backend.close();
      if (closing) await closing;
    }
  }

  /** Recognizes the form of `input`. A small input is copied, and the shared memory behind any other is retained. */
  readInput(input: unknown, selection?: ColumnSelection): MatrixReader {
    return input instanceof CapturedInput ? input.source : this.#capture(openInput(input, selection));
  }

  /** As {@link readInput}, with the rows' weights. */
  readBatch(input: unknown, selection: RowSelection): Batch {
    const data = this.readInput(input, selection);
    if (selection.weights === undefined) return { data, weights: undefined };
    checkWeightCount(selection.weights, data.rows, false);
    return {
      data,
      weights: data.rows > 0 ? this.#capture(openWeights(selection.weights, data, 0)) : undefined,
    };
  }

  /** An array of batches or rows is captured as one input is. Any other stream is read while the call is pending. */
  readStream(batches: Batches, selection: RowSelection): StreamSource {
    if (!Array.isArray(batches)) return new StreamSource(batches, selection);
    this.retain(batches);
    const items = captureItems(batches, selection, (reader) => this.#capture(reader));
    return new StreamSource(items, selection);
  }

  /** Keeps allocated, until the call ends, every `SharedMatrix` that `value` is or could hold a view of. */
  retain(value: unknown): void {
    this.#retainer.retain(value);
  }

  #capture(reader: MatrixReader): MatrixReader {
    const stored = reader.packed ?? reader;
    if (getStorage(reader.origin) || stored.rows * stored.cols > MAX_SNAPSHOT_LENGTH) {
      this.retain(reader.base ?? reader.origin);
      return reader;
    }
    const snapshot = new Snapshot(stored);
    this.#snapshots.push(snapshot);
    if (!reader.packed) return snapshot;
    let expanded: MatrixReader | undefined;
    const read: MatrixReader['read'] = (start, target) =>
      (expanded ??= expandSparse(snapshot)).read(start, target);
    return { ...reader, packed: snapshot, read };
  }
}

function expandSparse(packed: Snapshot): MatrixReader {
  const { rows, cols, values, indices, indptr } = unpackCsr({ ...packed, data: packed.getValues() });
  return openInput({ rows, cols, data: values, indices, indptr });
}
