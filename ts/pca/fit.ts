// Runs the plan of a fit.
import type { Call } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import { type Batch, copyRows, createMatrixReader, type MatrixReader } from '../core/matrix-reader.js';
import { checkSize, type DenseMatrix, sliceRows, zeros } from '../core/matrix.js';
import { forEachChunk } from '../core/yield.js';
import { type BatchSource, createInMemorySource } from '../input/batch-source.js';
import { forEachBlock } from '../input/row-blocks.js';
import { getSolverOptions, requireRows } from '../model/options.js';
import {
  accumulateStatisticsOperation,
  createEmptyStatistics,
  type WeightedColumnStatistics,
} from '../statistics/column-statistics.ops.js';
import { getFitParameters, type PCAOptions } from './options.js';
import { type FitPlan, planPcaFit } from './plan.js';
import { fitInMemoryOperation, type InMemoryFitParameters } from './solvers/in-memory.ops.js';
import {
  accumulateMoments,
  createTooWideError,
  fitMoments,
  MAX_MOMENTS_COLUMNS,
  MomentsAccumulator,
} from './solvers/incremental-qr.js';
import { computeSourceStatistics, fitIteratively, shouldUseLobpcg } from './solvers/lobpcg.js';
import type { FitResult, PcaState } from './spectrum.ops.js';
import { createTransformJob } from './state.js';

const COLLECTED_DATA = 'With this many components the data is decomposed in memory. It';

interface FitProblem {
  readonly call: Call;
  readonly source: BatchSource;
  readonly cols: number;
  readonly options: PCAOptions;
  readonly parameters: InMemoryFitParameters;
  /** Present if a first pass has computed them. */
  readonly statistics?: WeightedColumnStatistics;
}

/** `isFirstStep` says that the method has all of the call's progress, and may produce the scores itself. */
async function runPlan(problem: FitProblem, plan: FitPlan, isFirstStep = false): Promise<FitResult> {
  const { call, source, cols, options, parameters } = problem;
  if (plan.method === 'inMemory') {
    const { data, weights } = source.inMemoryBatch ?? (await collectRows(call, source, cols));
    const job = fitInMemoryOperation.createJob(
      { data, weights },
      isFirstStep ? parameters : { ...parameters, solver: plan.solver, withScores: false },
    );
    try {
      return await (isFirstStep ? call.run(job) : call.runStage(job, [source.inMemoryBatch ? 0 : 0.7, 0.8]));
    } catch (error) {
      // The workspace depends on the spectrum, and the free memory on other calls, so a plan has only a lower bound.
      if (plan.outOfMemory && error instanceof ScreeError && error.code === 'OUT_OF_MEMORY')
        return runPlan(problem, plan.outOfMemory);
      throw error;
    }
  }
  if (plan.method === 'incrementalQr') {
    const solverOptions = { ...options, solver: plan.solver };
    const moments = await accumulateMoments(call, source, 0.7, getSolverOptions(solverOptions));
    return { state: await fitMoments(call, moments, solverOptions), scores: undefined };
  }
  const statistics = problem.statistics ?? (await computeSourceStatistics(call, source, cols));
  const outcome = await fitIteratively(call, source, statistics, parameters, plan.maxFlops);
  if (typeof outcome !== 'string') return { state: outcome, scores: undefined };
  const fallback = plan[outcome];
  if (fallback) return runPlan(problem, fallback);
  throw new ScreeError(
    'NO_CONVERGENCE',
    `The iteration for nComponents=${parameters.nComponents} did not converge to tol=${parameters.tol}, and a direct solver for ${source.rows} × ${cols} data does not fit in maxMemory. Increase tol, with solver 'auto'.`,
  );
}

/** Reads a stream of known length into one matrix. */
async function collectRows(
  call: Call,
  source: BatchSource,
  cols: number,
): Promise<Record<'data', DenseMatrix> & Record<'weights', DenseMatrix | undefined>> {
  checkSize(source.rows!, cols, COLLECTED_DATA);
  const data = zeros(source.rows!, cols);
  let weights: DenseMatrix | undefined;
  let end = 0;
  await source.forEach(call, async (batch) => {
    const start = end;
    end += batch.data.rows;
    await copyRows(batch.data, 0, sliceRows(data, start, end), call);
    if (batch.weights)
      await copyRows(batch.weights, 0, sliceRows((weights ??= zeros(data.rows, 1)), start, end), call);
  });
  return { data, weights };
}

/** Copies the weights, and rejects them unless 2 are positive. */
export async function readWeights(
  call: Call,
  reader: MatrixReader,
): Promise<{ weights: DenseMatrix; activeRowCount: number }> {
  const weights = zeros(reader.rows, 1);
  await copyRows(reader, 0, weights, call);
  let activeRowCount = 0;
  await forEachChunk(weights.rows, (start, end) => {
    for (let i = start; i < end; i++) if (weights.data[i] > 0) activeRowCount++;
  });
  return { weights, activeRowCount: requireRows(activeRowCount) };
}

/** Fits rows that are in memory. */
export async function fitRows(
  call: Call,
  { data, weights: weightReader }: Batch,
  options: PCAOptions,
  withScores: boolean,
): Promise<FitResult> {
  const { rows, cols } = data;
  const weighting = weightReader && (await readWeights(call, weightReader));
  const source = createInMemorySource({ data, weights: weighting && createMatrixReader(weighting.weights) });
  const parameters = getFitParameters(options, weighting?.activeRowCount ?? rows, cols, withScores);
  const form = data.packed ? 'sparse' : 'dense';
  const plan = planPcaFit(
    { rows, cols, form, isWeighted: weighting !== undefined },
    parameters,
    call.backend.memoryLimit,
  );
  const result = await runPlan({ call, source, cols, options, parameters }, plan, form === 'dense');
  if (!withScores || result.scores) return result;
  const { state } = result;
  checkSize(rows, state.components.rows, 'The result');
  return { state, scores: await call.runStage(createTransformJob(data, state), [0.8, 0.99]) };
}

/** The first pass completes the fit of narrow rows. Of wide rows it finds the statistics that the plan needs. */
export async function fitStream(
  call: Call,
  source: BatchSource,
  canReread: boolean,
  options: PCAOptions,
): Promise<PcaState> {
  const accumulator = new MomentsAccumulator(call, getSolverOptions(options));
  let statistics: WeightedColumnStatistics | undefined;
  let nComponents: number | undefined;
  await forEachBlock(call, source, async (block) => {
    const { data, weights, firstRow } = block;
    const { rows, cols } = data;
    // Options that do not suit these columns are rejected without waiting for the last row.
    nComponents ??= getFitParameters(options, Infinity, cols).nComponents;
    call.reportProgress('multiply', 0);
    if (cols <= MAX_MOMENTS_COLUMNS) return accumulator.add(block);
    if (!canReread)
      throw createTooWideError(
        cols,
        'Wider rows are read several times: pass a function that returns a new stream.',
      );
    if (!shouldUseLobpcg(nComponents, Infinity, cols)) checkSize(firstRow + rows, cols, COLLECTED_DATA);
    statistics ??= createEmptyStatistics(cols);
    statistics = await call.runStage(
      accumulateStatisticsOperation.createJob({ data, weights }, { statistics, firstRow }),
    );
  });
  if (!statistics) return fitMoments(call, await accumulator.getResult(), options);
  const cols = statistics.mean.length;
  const parameters = getFitParameters(options, requireRows(statistics.activeRowCount), cols);
  const shape = {
    rows: source.rows!,
    cols,
    form: 'stream',
    isWeighted: options.weights !== undefined,
  } as const;
  const plan = planPcaFit(shape, parameters, call.backend.memoryLimit);
  return (await runPlan({ call, source, cols, options, parameters, statistics }, plan)).state;
}
