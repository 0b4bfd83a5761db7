// Drives incremental QR over blocks of rows.
import type { ResidentMatrix } from '../../core/backend.js';
import type { Call } from '../../core/call.js';
import { ScreeError } from '../../core/errors.js';
import { isDirectSolver, type SolverOptions } from '../../core/linalg.js';
import { copyRows, createMatrixReader } from '../../core/matrix-reader.js';
import { zeros } from '../../core/matrix.js';
import { getStorage } from '../../core/storage.js';
import { DEFAULT_TOL } from '../../core/tolerances.js';
import type { BatchSource } from '../../input/batch-source.js';
import { forEachBlock, type RowBlock } from '../../input/row-blocks.js';
import { requireRows } from '../../model/options.js';
import { getFitParameters, type PCAOptions } from '../options.js';
import type { PcaState } from '../spectrum.ops.js';
import {
  accumulateMomentsOperation,
  createEmptyMoments,
  fitMomentsOperation,
  mergeMomentsOperation,
  type MomentsState,
} from './incremental-qr.ops.js';

/** A factor of this width takes 128 MiB, and several are held at once. */
export const MAX_MOMENTS_COLUMNS = 4096;

/** Rounding error grows with each update, so partial results of this many blocks are merged in a second level. */
const BLOCKS_PER_PARTIAL_RESULT = 256;

export function createTooWideError(cols: number, advice: string): ScreeError {
  return new ScreeError(
    'TOO_LARGE',
    `The data has ${cols} columns, and a summary has at most ${MAX_MOMENTS_COLUMNS}. ${advice}`,
  );
}

export function mergeMoments(call: Call, left: MomentsState, right: MomentsState): Promise<MomentsState> {
  const factors = { left: left.factor, right: right.factor };
  return call.runStage(
    mergeMomentsOperation.createJob(factors, { left: left.statistics, right: right.statistics }),
  );
}

export class MomentsAccumulator {
  readonly #call: Call;
  readonly #allowCholeskyQr: boolean;
  #total: MomentsState | undefined;
  #partial: MomentsState | undefined;
  /** The memory of the partial result's factor, once that is in the engine. */
  #residentFactor: ResidentMatrix | undefined;
  #blockCount = 0;

  /** `solver` `'eigen'` or `'svd'`, or a `tol` below the default, needs more accuracy than Cholesky QR has. */
  constructor(call: Call, { solver, tol }: SolverOptions) {
    this.#call = call;
    this.#allowCholeskyQr = !isDirectSolver(solver) && tol >= DEFAULT_TOL;
  }

  async add({ data, weights, firstRow }: RowBlock): Promise<void> {
    const call = this.#call;
    const { statistics, factor } = this.#partial ?? createEmptyMoments(data.cols);
    // A square factor keeps its shape, so it can stay in the engine that holds the blocks.
    if (!this.#residentFactor && factor.rows === factor.cols && getStorage(data.origin)) {
      this.#residentFactor = await call.allocate(factor.rows, factor.cols);
      await copyRows(createMatrixReader(factor), 0, this.#residentFactor, call);
    }
    const out = this.#residentFactor;
    const job = accumulateMomentsOperation.createJob(
      { data, weights, factor: out ?? factor },
      { statistics, firstRow, allowCholeskyQr: this.#allowCholeskyQr },
    );
    const { statistics: newStatistics, ...newFactor } = await call.runStage({ ...job, out });
    this.#partial = { statistics: newStatistics, factor: newFactor };
    if (++this.#blockCount % BLOCKS_PER_PARTIAL_RESULT === 0) await this.getResult();
  }

  /** Merges the partial result into the total, which it returns. */
  async getResult(): Promise<MomentsState> {
    let partial = this.#partial;
    if (partial && this.#residentFactor) {
      partial = { ...partial, factor: zeros(partial.factor.rows, partial.factor.cols) };
      await copyRows(createMatrixReader(this.#residentFactor), 0, partial.factor, this.#call);
      this.#residentFactor.dispose();
    }
    this.#partial = this.#residentFactor = undefined;
    if (partial) this.#total = this.#total ? await mergeMoments(this.#call, this.#total, partial) : partial;
    return this.#total ?? createEmptyMoments(0);
  }
}

/** Adds all rows of `source`, which fill the call's progress up to `progressEnd`. */
export async function accumulateMoments(
  call: Call,
  source: BatchSource,
  progressEnd: number,
  options: SolverOptions,
  checkColumnCount?: (cols: number) => void,
): Promise<MomentsState> {
  const accumulator = new MomentsAccumulator(call, options);
  await forEachBlock(call, source, async (block) => {
    checkColumnCount?.(block.data.cols);
    call.reportProgress('multiply', (progressEnd * block.firstRow) / (source.rows ?? Infinity));
    await accumulator.add(block);
  });
  return accumulator.getResult();
}

export function fitMoments(
  call: Call,
  { statistics, factor }: MomentsState,
  options: PCAOptions,
): Promise<PcaState> {
  const parameters = getFitParameters(options, requireRows(statistics.activeRowCount), factor.cols);
  return call.runStage(fitMomentsOperation.createJob({ factor }, { statistics, parameters }), [0.7, 0.8]);
}
