import { isObject } from '../core/options.js';
import type { MatrixLike } from './index.js';

/** A registered symbol, so that a view is valid in every copy of scree and every realm. */
export const TRANSPOSED: unique symbol = Symbol.for('scree.transposed');

/** What {@link transposeMatrix} returns. It is valid wherever a matrix is. */
export interface TransposedMatrix {
  /** The input, before transposition. */
  readonly [TRANSPOSED]: MatrixLike;
}

export function isTransposed(input: unknown): input is TransposedMatrix {
  return isObject(input) && TRANSPOSED in input;
}

/**
 * A view of `input` with rows and columns exchanged, for data that has a sample in each column. Nothing is copied,
 * and a sparse matrix stays sparse.
 *
 * @param input - Any form of input.
 * @returns The view, or the original input if `input` is itself such a view.
 * @throws Nothing itself: the call that receives the view validates `input`, and rejects if it is invalid.
 * @example
 * ```js
 * const genesBySample = [[1, 2, 3], [10, 20, 30]];
 * const model = await PCA.fit(transposeMatrix(genesBySample));
 * model.mean; // [2, 20]
 * ```
 */
export function transposeMatrix(input: MatrixLike): MatrixLike {
  return isTransposed(input) ? input[TRANSPOSED] : Object.freeze({ [TRANSPOSED]: input });
}
