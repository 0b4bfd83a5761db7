/** Float64 elements in a page of 4 KiB. */
const PAGE_LENGTH = 512;
/** The page faults of one step take about 0.1 ms. */
const STEP_LENGTH = 32 * PAGE_LENGTH;
/** The calling thread writes this many input elements in the time that it takes to fault in one of the result. */
const FAULT_TO_COPY_RATIO = 6;

/**
 * An array for a future result. Its page faults cost several times as much as filling it, so they are triggered while
 * other threads copy and compute.
 */
export class PrefaultedBuffer {
  readonly array: Float64Array<ArrayBuffer>;
  #touchedLength = 0;

  /** Touches pages for about as long as the calling thread takes to write `inputLength` elements. */
  constructor(length: number, inputLength: number) {
    this.array = new Float64Array(length);
    while (this.step() && this.#touchedLength < inputLength / FAULT_TO_COPY_RATIO);
  }

  /** The crate's idle callback. Touches some more pages, and returns whether any are left. */
  step(): boolean {
    const { array } = this;
    const end = Math.min(array.length, this.#touchedLength + STEP_LENGTH);
    for (let index = this.#touchedLength; index < end; index += PAGE_LENGTH) array[index] = 0;
    this.#touchedLength = end;
    return end < array.length;
  }
}
