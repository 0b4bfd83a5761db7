// Operations are the units of work that a backend runs. Each is synchronous, and takes matrices and plain parameters.
import type { LinearAlgebra } from './linalg.js';
import { createMatrixReader, type MatrixReader } from './matrix-reader.js';
import type { DenseMatrix, Shape } from './matrix.js';

/** What the scheduler needs to know of a job before it runs. */
export interface Cost {
  /** An estimate of the floating-point operations. */
  readonly flopCount: number;
  /** A lower bound on the float64 elements that it needs beyond its inputs. */
  readonly workspaceLength: number;
  /** The length of its largest result, if that is known. */
  readonly resultLength?: number | undefined;
  /** The columns of the result, if each of its rows depends on one row of the input `data` alone. */
  readonly outputColumnCount?: number | undefined;
}

/** An operation's matrices as the calling thread holds them. */
export type JobInputs<Inputs> = {
  readonly [Name in keyof Inputs as Exclude<Name, 'out'>]:
    MatrixReader | DenseMatrix | Extract<Inputs[Name], undefined>;
};

export interface OperationDefinition<Inputs, Parameters, Result> {
  /** Identifies it to a worker, which finds it in `backends/operations.ts`. */
  readonly name: string;
  run(linalg: LinearAlgebra, inputs: Inputs, parameters: Parameters): Result;
  /** Runs on the calling thread, and may use only the shapes of `inputs`. */
  estimateCost(inputs: JobInputs<Inputs>, parameters: Parameters): Cost;
}

export type AnyOperation<Result = unknown> = OperationDefinition<never, never, Result>;

export interface Operation<Inputs, Parameters, Result> extends OperationDefinition<
  Inputs,
  Parameters,
  Result
> {
  createJob(inputs: JobInputs<Inputs>, parameters: Parameters): Job<Result>;
}

/** An operation with its arguments. */
export interface Job<Result = unknown> {
  readonly operation: AnyOperation<Result>;
  readonly inputs: Readonly<Record<string, MatrixReader>>;
  readonly parameters: unknown;
  readonly cost: Cost;
  /** Where an operation that returns a matrix writes its elements. The result's `data` is then that of `out`. */
  readonly out?: DenseMatrix | undefined;
}

export function defineOperation<Inputs, Parameters, Result>(
  definition: OperationDefinition<Inputs, Parameters, Result>,
): Operation<Inputs, Parameters, Result> {
  const createJob = (matrices: JobInputs<Inputs>, parameters: Parameters): Job<Result> => {
    const inputs: Record<string, MatrixReader> = {};
    for (const name in matrices) {
      const matrix = matrices[name] as MatrixReader | DenseMatrix | undefined;
      if (matrix) inputs[name] = 'read' in matrix ? matrix : createMatrixReader(matrix);
    }
    const cost = definition.estimateCost(matrices, parameters);
    return { operation: definition as AnyOperation<Result>, inputs, parameters, cost };
  };
  return { ...definition, createJob };
}

/** Runs a job's operation, whose argument types `createJob` has checked. */
export function runOperation(
  operation: AnyOperation,
  linalg: LinearAlgebra,
  inputs: Record<string, DenseMatrix>,
  parameters: unknown,
): unknown {
  return operation.run(linalg, inputs as never, parameters as never);
}

/** The cost of visiting one element in JavaScript, in the flops that the crate does in the same time. */
export const SCALAR_FLOPS = 40;

/** The cost in flops of a symmetric eigendecomposition, for scheduling. The crate selects solvers by a finer estimate. */
export function estimateEighFlops(size: number): number {
  return size * size * (5 * size + 1200);
}

export function estimateEighCost({ rows }: Shape): Cost {
  return { flopCount: estimateEighFlops(rows), workspaceLength: 5 * rows * rows };
}
