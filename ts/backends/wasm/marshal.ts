// Converts arrays and options to the records that the crate's exports take.
import type {
  ArrayRecord,
  CsrRecord,
  MatrixRecord,
  SolverRecord,
  StandardizationRecord,
  StandardizedRecord,
} from './generated/abi.js';
import type { CsrMatrix } from '../../core/csr.js';
import type { SolverOptions } from '../../core/linalg.js';
import { checkSize, type DenseMatrix } from '../../core/matrix.js';
import { getColumnFactors, type Standardized } from '../../core/standardization.js';
import { getEigenpairTolerances } from '../../core/tolerances.js';
import type { Heap } from './heap.js';

/** An array that is not in the heap is copied there, so an output must be in it already. */
export interface Marshaller {
  allocate: (rows: number, cols: number) => DenseMatrix;
  toArray: (array: Float64Array) => ArrayRecord;
  toMatrix: (matrix: DenseMatrix) => MatrixRecord;
  toStandardized: (data: Standardized) => StandardizedRecord;
  /** The matrix's arrays must be in the heap, as they are when it is unpacked there. */
  toCsr: (data: Standardized<CsrMatrix>) => CsrRecord;
}

export function toSolverRecord({ solver, tol, seed }: SolverOptions): SolverRecord {
  return { tolerances: getEigenpairTolerances(tol), solver, seed };
}

function toHeapArray({ byteOffset, length }: Float64Array | Uint32Array): ArrayRecord {
  return { address: byteOffset, length };
}

export function createMarshaller(heap: Heap): Marshaller {
  const toArray: Marshaller['toArray'] = (array) => ({
    address: heap.addressOf(array),
    length: array.length,
  });
  const toMatrix: Marshaller['toMatrix'] = ({ data, rows, cols }) => ({
    address: heap.addressOf(data),
    rows,
    cols,
  });

  /** The three vectors share one allocation. */
  function toStandardization(data: Omit<Standardized, 'matrix'>): StandardizationRecord {
    const { length, byteLength } = data.mean;
    const address = heap.addressOf(data.mean, data.meanRemainder, getColumnFactors(data));
    return {
      mean: { address, length },
      meanRemainder: { address: address + byteLength, length },
      factor: { address: address + 2 * byteLength, length },
    };
  }

  return {
    toArray,
    toMatrix,
    toStandardized: (data) => ({ matrix: toMatrix(data.matrix), standardization: toStandardization(data) }),
    toCsr(data) {
      const { values, indices, indptr, weights } = data.matrix;
      return {
        values: toHeapArray(values),
        indices: toHeapArray(indices),
        indptr: toHeapArray(indptr),
        weights: weights && toArray(weights.data),
        standardization: toStandardization(data),
      };
    },
    allocate(rows, cols) {
      checkSize(rows, cols, 'A result');
      return { rows, cols, data: heap.temporary(rows * cols) };
    },
  };
}
