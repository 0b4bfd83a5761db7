// Copies of small inputs, so that the caller may reuse its buffers as soon as a call has been made.
import type { MatrixReader } from './matrix-reader.js';

/** 4 MiB of float64. Copying a larger input at once would block the calling thread for too long. */
export const MAX_SNAPSHOT_LENGTH = 2 ** 19;

/**
 * A copy of a reader's elements, deferred to the end of the call's synchronous part. A job that is submitted before then can
 * have it written directly to its engine's memory, which saves one copy.
 */
export class Snapshot implements MatrixReader {
  declare readonly rows: number;
  declare readonly cols: number;
  declare readonly origin: unknown;
  declare flat: Float64Array | undefined;
  declare readonly read: MatrixReader['read'];
  readonly #original: MatrixReader;
  #failure: { error: unknown } | undefined;

  constructor(original: MatrixReader) {
    this.#original = original;
    Object.assign(this, original);
    this.flat = undefined;
    // An own property, because readers are copied by spreading.
    this.read = (start, target) => target.set(this.getValues().subarray(start, start + target.length));
  }

  get isTaken(): boolean {
    return (this.flat ?? this.#failure) !== undefined;
  }

  /** A read error is deferred to {@link getValues}, so that the call's other checks come first. */
  take(target?: Float64Array): void {
    if (this.isTaken) return;
    try {
      const values = target ?? new Float64Array(this.rows * this.cols);
      if (values.length > 0) this.#original.read(0, values);
      this.flat = values;
    } catch (error) {
      this.#failure = { error };
    }
  }

  getValues(): Float64Array {
    this.take();
    if (this.#failure) throw this.#failure.error;
    return this.flat!;
  }
}

/** An input that has been captured already, which a nested call or a stream takes in place of the user's data. */
export class CapturedInput {
  readonly source: MatrixReader;
  /** The weights that a column of the input held. */
  readonly weights: MatrixReader | undefined;

  constructor(source: MatrixReader, weights?: MatrixReader) {
    this.source = source;
    this.weights = weights;
    // A nested call must not take the snapshot into memory that it releases before the outer call ends.
    for (const reader of [source, source.packed]) if (reader instanceof Snapshot) reader.take();
  }
}
