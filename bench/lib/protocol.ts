// The messages between the driver (run.js) and the processes that it times, in JavaScript, Python and R.
import type { PCAOptions } from 'scree';

export interface Shape {
  rows: number;
  cols: number;
}

/** The first `rows` rows of a raw row-major float64 file. */
export interface MatrixFile extends Shape {
  file: string;
}

export interface DenseMatrix extends Shape {
  data: Float64Array;
}

/** The parameters of a generator in python/datasets.py. */
export interface DatasetSpec extends Shape {
  kind: 'decaying' | 'noise' | 'sparse' | 'symmetric' | 'circles' | 'real';
  /** The standard deviation of component i is i^-decay. */
  decay?: number;
  /** The column count of a sparse matrix. Its file has two columns for each stored entry of a row. */
  sparseColumnCount?: number;
  name?: string;
  seed?: number;
}

/** Each task reads the options that concern it. */
export interface JobOptions {
  nComponents?: number;
  solver?: PCAOptions['solver'];
  sklearnSolver?: string;
  kernel?: 'rbf';
  gamma?: number;
  landmarks?: number;
  batchRowCount?: number;
  sparseColumnCount?: number;
  method?: 'transform' | 'inverseTransform' | 'reconstructionError';
  rowCount?: number;
  trainingRowCount?: number;
  /** A function name in the analysis adapters. */
  functionName?: string;
  replicates?: number;
}

export interface Job {
  task: string;
  data: MatrixFile;
  options: JobOptions;
  /** A key of `INPUT_CONVERTERS` in adapters/scree.js. */
  inputFormat?: string;
}

export interface Task<Result = unknown> {
  /** The timed call. */
  run(): Result | Promise<Result>;
  /** Extracts the values that the accuracy check compares. Not timed. */
  summarize(result: Result): { values: ArrayLike<number>; solver?: string | undefined };
  dispose?(): void;
}

export type TaskFactory<Result = unknown> = (
  matrix: DenseMatrix,
  options: JobOptions,
  inputFormat?: string,
) => Task<Result> | Promise<Task<Result>>;

/** A module of adapters/ or peers/. */
export interface Adapter {
  tasks?: Record<string, TaskFactory>;
  /** Further remote methods. */
  methods?: object;
}

export interface TimedBatch {
  /** Milliseconds, one for each call. */
  times: number[];
  values: number[];
  solver?: string | undefined;
}

/** The methods that every process implements. */
export interface TimingMethods {
  prepareJob(params: { job: Job }): Promise<void>;
  /** Calls the job's task once, and then repeats it until `batchMs` has elapsed. */
  timeJob(params: { job: Job; batchMs?: number }): Promise<TimedBatch>;
  releaseJobs(): void;
}

export interface RMethods extends TimingMethods {
  getVersions(): string;
}

export interface PythonMethods extends RMethods {
  generateDataset(params: DatasetSpec & { file: string }): void;
  computeVariances(params: { data: MatrixFile }): number[];
  computeKernelEigenvalues(params: { data: MatrixFile; gamma?: number; count?: number }): number[];
  computeKernelResidual(params: {
    data: MatrixFile;
    gamma?: number;
    scores: MatrixFile;
    eigenvalues: number[];
  }): number;
  computeSubspaceError(params: { actual: MatrixFile; expected: MatrixFile }): number;
}

/** Another process or page that executes one call at a time. */
export interface Runner<Methods = TimingMethods> {
  /** Rejects with a `TimeoutError`, and kills the process, after `timeoutMs`. */
  call<Name extends keyof Methods & string>(
    method: Name,
    params?: Methods[Name] extends (params: infer Params) => unknown ? Params : never,
    timeoutMs?: number,
  ): Promise<Methods[Name] extends (params: never) => infer Result ? Awaited<Result> : never>;
  close(): unknown;
}
