import type { createCallers } from './generated/abi.js';
import type { KernelLinearAlgebra } from '../../core/kernel-linalg.js';
import type { Solver } from '../../core/linalg.js';
import { type Marshaller, toSolverRecord } from './marshal.js';

export function createWasmKernelLinearAlgebra(
  crate: ReturnType<typeof createCallers>,
  { allocate, toArray, toMatrix, toStandardized }: Marshaller,
  memoryLimit: number,
): KernelLinearAlgebra {
  return {
    decomposeKernel(kernel, data, landmarks, count, options) {
      const supportCount = (landmarks ?? data.matrix).rows;
      const values = allocate(1, count).data;
      const vectors = allocate(count, supportCount);
      const means = allocate(1, supportCount).data;
      const { solver, trace, noise, minValue, negativeSum } = crate.decomposeKernel({
        kernel,
        data: toStandardized(data),
        landmarks: landmarks && toMatrix(landmarks),
        options: toSolverRecord(options),
        memoryLimit,
        values: toArray(values),
        vectors: toMatrix(vectors),
        means: toArray(means),
      });
      return { values, vectors, means, trace, noise, minValue, negativeSum, solver: solver as Solver };
    },

    computeKernelMatrix(kernel, data) {
      const out = allocate(data.matrix.rows, data.matrix.rows);
      crate.computeKernelMatrix({ kernel, data: toStandardized(data), out: toMatrix(out) });
      return out;
    },

    evaluateExpansion(kernel, data, { support, shift, coefficients }, out) {
      crate.evaluateExpansion({
        kernel,
        data: toStandardized(data),
        support: toMatrix(support),
        shift: shift && toArray(shift),
        coefficients: toMatrix(coefficients),
        out: toMatrix(out),
      });
    },

    solveKernelRidge(kernel, data, landmarks, targets, alpha) {
      const out = allocate(targets.matrix.cols, (landmarks ?? data).rows);
      crate.solveKernelRidge({
        kernel,
        data: toMatrix(data),
        landmarks: landmarks && toMatrix(landmarks),
        targets: toStandardized(targets),
        alpha,
        out: toMatrix(out),
      });
      return out;
    },
  };
}
