import { checkSize, RowMajorMatrix } from '../../core/matrix.js';
import { checkValue, integerInRange } from '../../core/options.js';
import { type MatrixStorage, storages } from '../../core/storage.js';
import { getScheduler } from './backend.js';

declare global {
  interface SymbolConstructor {
    readonly dispose: unique symbol;
  }
}

/** Where the language lacks `Symbol.dispose`, compilers of `using` look for this symbol. */
const dispose: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for('Symbol.dispose');

/**
 * A row-major matrix in the engine's memory, which calls read and write in place. Garbage collection does not free it.
 *
 * @example
 * ```js
 * using matrix = await SharedMatrix.allocate(3, 2);
 * matrix.data.set([1, 2, 2, 1, 3, 5]);
 * const model = await PCA.fit(matrix);
 * ```
 */
export class SharedMatrix extends RowMajorMatrix {
  readonly #storage: MatrixStorage;

  private constructor(rows: number, cols: number, storage: MatrixStorage) {
    super(rows, cols);
    this.#storage = storage;
    storages.set(this, storage);
    Object.freeze(this);
  }

  /**
   * Allocates a matrix of zeros, which lives until {@link dispose}.
   *
   * @param rows - The number of rows, at least 1.
   * @param cols - The number of columns, at least 1.
   * @throws `INVALID_OPTION` for an invalid size, `TOO_LARGE` for over 268 million elements, `OUT_OF_MEMORY` if it
   *   does not fit in `maxMemory`, and `ENGINE_FAILED` if the engine cannot start.
   * @example
   * ```js
   * const out = await SharedMatrix.allocate(1000, model.nComponents);
   * ```
   */
  static async allocate(rows: number, cols: number): Promise<SharedMatrix> {
    checkValue('The number of rows', rows, integerInRange(1));
    checkValue('The number of columns', cols, integerInRange(1));
    checkSize(rows, cols, 'The matrix');
    return new SharedMatrix(rows, cols, await getScheduler().allocateSharedStorage(rows * cols));
  }

  /**
   * The elements in row-major order, as a view of WebAssembly memory. The view must not be used after {@link dispose}.
   *
   * @throws `DISPOSED` after {@link dispose}.
   * @example
   * ```js
   * matrix.data.set(values);
   * ```
   */
  get data(): Float64Array {
    return this.#storage.data;
  }

  /**
   * Frees the memory once no pending call can use it. A second call does nothing.
   *
   * @example
   * ```js
   * await model.transform(matrix).finally(() => matrix.dispose());
   * ```
   */
  dispose(): void {
    this.#storage.dispose();
  }

  /** Calls {@link dispose} at the end of a `using` declaration's scope. */
  [dispose](): void {
    this.dispose();
  }
}
