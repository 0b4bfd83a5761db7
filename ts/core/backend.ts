import type { Call } from './call.js';
import type { DenseMatrix } from './matrix.js';
import type { Job } from './operation.js';

/** Runs jobs: in WebAssembly, or on the TypeScript reference. */
export interface Backend {
  /** Fixes the engine settings for one call. */
  connect(): Connection;
}

/** A matrix in the engine's memory, which jobs read and write in place. It lives at most as long as its connection. */
export interface ResidentMatrix extends DenseMatrix {
  dispose(): void;
}

/** A backend for the duration of one call. While it is open, calls that connect to it share its settings. */
export interface Connection extends Backend {
  /** The setting `maxMemory`, in bytes. */
  readonly memoryLimit: number;
  run<Result>(job: Job<Result>, call: Call): Promise<Result>;
  /** A matrix of zeros. A job reads it in place if it is the `origin` of a reader of its first rows. */
  allocate(rows: number, cols: number, call: Call): Promise<ResidentMatrix>;
  close(): Promise<void> | void;
}
