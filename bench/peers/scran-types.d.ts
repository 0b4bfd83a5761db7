// scran.js ships no declarations. These cover the calls in scran.js beside this file.
declare module 'scran.js' {
  interface ScranMatrix {
    free(): void;
  }

  interface RunPcaResults {
    principalComponents(): Float64Array;
    numberOfPCs(): number;
    free(): void;
  }

  export function initialize(options: { numberOfThreads: number; localFile: boolean }): Promise<boolean>;
  export function initializeDenseMatrixFromDenseArray(
    rowCount: number,
    columnCount: number,
    values: Float64Array,
  ): ScranMatrix;
  export function runPca(matrix: ScranMatrix, options: { numberOfPCs: number }): RunPcaResults;
}
