import { createCallers } from './generated/abi.js';
import { type CsrMatrix, type DenseOrCsrMatrix, isSparse } from '../../core/csr.js';
import type { LinearAlgebra, Solver } from '../../core/linalg.js';
import { getRow } from '../../core/matrix.js';
import { type Standardized, withStandardization } from '../../core/standardization.js';
import { DEFAULT_TOL, getEigenpairTolerances } from '../../core/tolerances.js';
import type { Heap } from './heap.js';
import { createWasmKernelLinearAlgebra } from './kernel-linalg.js';
import { createMarshaller, toSolverRecord } from './marshal.js';
import { createCrateError } from './status.js';

function hasSparseRows(data: Standardized<DenseOrCsrMatrix>): data is Standardized<CsrMatrix> {
  return isSparse(data.matrix);
}

/** Implements the primitives with the crate's exports. Outputs must come from `allocate` or be shared matrices. */
export function createWasmLinearAlgebra(
  heap: Heap,
  reportProgress: LinearAlgebra['reportProgress'],
): LinearAlgebra {
  const crate = createCallers(heap.crate, heap.memory, createCrateError);
  const marshaller = createMarshaller(heap);
  const { allocate, toArray, toMatrix, toStandardized, toCsr } = marshaller;

  return {
    ...createWasmKernelLinearAlgebra(crate, marshaller, heap.limit),
    allocate,
    reportProgress,
    withAllocationScope: (task) => heap.withAllocationScope(task),

    allFinite: (values) => crate.allFinite(toArray(values)),

    gatherRows(matrix, indices) {
      const heapIndices = allocate(1, indices.length).data;
      heapIndices.set(indices);
      const out = allocate(indices.length, matrix.cols);
      crate.gatherRows({ matrix: toMatrix(matrix), indices: toArray(heapIndices), out: toMatrix(out) });
      return out;
    },

    computeColumnStatistics(matrix, center) {
      const out = allocate(3, matrix.cols);
      crate.computeColumnStatistics({ matrix: toMatrix(matrix), center, out: toMatrix(out) });
      return { mean: getRow(out, 0), meanRemainder: getRow(out, 1), norm: getRow(out, 2) };
    },

    decompose(data, count, options, scores) {
      const singularValues = allocate(1, count).data;
      const components = allocate(count, data.matrix.cols);
      const { solver, hasScores } = crate.decompose({
        data: toStandardized(data),
        center: options.center,
        options: toSolverRecord(options),
        defaultTolerances: getEigenpairTolerances(DEFAULT_TOL),
        singularValues: toArray(singularValues),
        components: toMatrix(components),
        scores: scores && toMatrix(scores),
      });
      return { singularValues, components, solver: solver as Solver, hasScores };
    },

    decomposeSparse(data, count, options) {
      const singularValues = allocate(1, count).data;
      const components = allocate(count, data.matrix.cols);
      const convergence = crate.decomposeSparse({
        data: toCsr(data),
        options: toSolverRecord(options),
        maxFlops: options.maxFlops,
        singularValues: toArray(singularValues),
        components: toMatrix(components),
      });
      if (convergence === 'stalled') return undefined;
      return { singularValues: convergence === 'converged' ? singularValues : undefined, components };
    },

    updateQrFactor(data, factor, allowCholeskyQr) {
      const out = allocate(factor.cols, factor.cols);
      crate.updateQrFactor({
        data: toStandardized(data),
        factor: toMatrix(factor),
        allowCholeskyQr,
        out: toMatrix(out),
      });
      return out;
    },

    orthonormalize(matrix, seed) {
      crate.orthonormalize({ matrix: toMatrix(matrix), seed });
    },

    multiplyTransposed(data, coefficients) {
      const product = allocate(coefficients.cols, data.matrix.cols);
      const operand = toMatrix(coefficients);
      const out = toMatrix(product);
      if (hasSparseRows(data)) crate.multiplyTransposedSparse({ data: toCsr(data), operand, out });
      else crate.multiplyTransposed({ data: toStandardized(data as Standardized), operand, out });
      return product;
    },

    project(data, components, scores) {
      const operand = toMatrix(components);
      const out = toMatrix(scores);
      if (hasSparseRows(data)) crate.projectSparse({ data: toCsr(data), operand, out });
      else crate.project({ data: toStandardized(data as Standardized), operand, out });
    },

    reconstruct: (scores, basis, mean, out) =>
      crate.reconstruct({
        scores: toMatrix(scores),
        basis: toMatrix(basis),
        mean: toArray(mean),
        out: toMatrix(out),
      }),

    computeSquaredResiduals(data, components, out) {
      crate.computeSquaredResiduals({
        data: toStandardized(data),
        operand: toMatrix(components),
        out: toMatrix(out),
      });
    },

    solveConditionalMeans(matrix, indices, loadings, standardization) {
      const { buffer, byteOffset } = allocate(1, Math.ceil(indices.length / 2)).data;
      new Uint32Array(buffer, byteOffset, indices.length).set(indices);
      const pivots = allocate(matrix.rows, 1);
      crate.solveConditionalMeans({
        data: toStandardized(withStandardization(matrix, standardization)),
        indices: { address: byteOffset, length: indices.length },
        loadings: toMatrix(loadings),
        scale: toArray(standardization.scale),
        pivots: toMatrix(pivots),
      });
      return pivots.data;
    },

    eigh(symmetric, count = symmetric.rows) {
      const values = allocate(1, symmetric.rows).data;
      const vectors = allocate(count, symmetric.rows);
      crate.eigh({ matrix: toMatrix(symmetric), values: toArray(values), vectors: toMatrix(vectors) });
      return { values, vectors };
    },

    svd(matrix) {
      const size = Math.min(matrix.rows, matrix.cols);
      const u = allocate(matrix.rows, size);
      const singularValues = allocate(1, size).data;
      const vt = allocate(size, matrix.cols);
      crate.svd({
        matrix: toMatrix(matrix),
        u: toMatrix(u),
        singularValues: toArray(singularValues),
        vt: toMatrix(vt),
      });
      return { u, singularValues, vt };
    },
  };
}
