import { anyOf, BOOLEAN, integerInRange, oneOf, type Rules } from '../../core/options.js';
import { MAX_MEMORY_BYTES, MIN_MEMORY_BYTES } from '../wasm/memory.js';

/** The argument of `configure`. */
export interface Settings {
  /** The number of threads, from 1 to 256. The default is the number of available cores, up to 16. */
  threads?: number | undefined;
  /** The limit on WebAssembly memory in bytes, from 16 MiB to the default of 4 GiB. */
  maxMemory?: number | undefined;
  /** Whether to compute in a worker. With the default, `'auto'`, a job of up to about 2 ms runs on the calling thread. */
  worker?: boolean | 'auto' | undefined;
  /** Where the package's `worker.js` is served, for a Content-Security-Policy that forbids `blob:` workers. */
  workerUrl?: string | URL | undefined;
  /** Whether to use fused multiply-add where the runtime supports it. It changes the last bits of a result. */
  relaxedSimd?: boolean | undefined;
}

export const SETTING_RULES: Rules<Settings> = {
  threads: integerInRange(1, 256),
  maxMemory: integerInRange(MIN_MEMORY_BYTES, MAX_MEMORY_BYTES),
  worker: anyOf(BOOLEAN, oneOf('auto')),
  workerUrl: {
    expected: 'a URL',
    // The tag also recognizes a URL of another realm, such as Node's under jsdom.
    accepts: (value) =>
      Object.prototype.toString.call(value) === '[object URL]' ||
      (typeof value === 'string' && URL.canParse(value, 'file:///')),
  },
  relaxedSimd: BOOLEAN,
};
