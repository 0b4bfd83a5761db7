import type { Backend } from '../core/backend.js';
import { CALL_RULES, type CallOptions } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import { Matrix } from '../core/matrix.js';
import { CallContext } from '../input/call-context.js';
import type { MatrixLike } from '../input/index.js';
import { requireSquare } from '../model/options.js';
import { eighOperation, svdOperation } from './decomposition.ops.js';

/** A thin SVD: `matrix = u · diag(singularValues) · vt`. */
export interface SVD {
  /** The left singular vectors, as columns. */
  readonly u: Matrix;
  /** In descending order. */
  readonly singularValues: Float64Array;
  /** The right singular vectors, as rows. */
  readonly vt: Matrix;
}

/** The eigendecomposition of a symmetric matrix. */
export interface Eigendecomposition {
  /** The eigenvalues, in descending order. */
  readonly values: Float64Array;
  /** The eigenvectors as rows: `vectors.row(i)` belongs to `values[i]`. */
  readonly vectors: Matrix;
}

export function defineSvd(backend: Backend): (matrix: MatrixLike, options?: CallOptions) => Promise<SVD> {
  return (matrix, options = {}) =>
    CallContext.start(backend, options, CALL_RULES, async (call) => {
      const data = call.readInput(matrix);
      if (data.rows === 0) throw new ScreeError('INVALID_INPUT', 'The matrix has no rows.');
      const { u, singularValues, vt } = await call.run(svdOperation.createJob({ data }, undefined));
      return { u: new Matrix(u), singularValues, vt: new Matrix(vt) };
    });
}

export function defineEigh(
  backend: Backend,
): (matrix: MatrixLike, options?: CallOptions) => Promise<Eigendecomposition> {
  return (matrix, options = {}) =>
    CallContext.start(backend, options, CALL_RULES, async (call) => {
      const data = requireSquare(call.readInput(matrix), 'A symmetric matrix');
      const { values, vectors } = await call.run(eighOperation.createJob({ data }, undefined));
      return { values, vectors: new Matrix(vectors) };
    });
}
