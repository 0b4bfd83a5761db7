// Finds the leading components in repeated passes over the rows: by LOBPCG, after block Lanczos if they are sparse.
import type { ResidentMatrix } from '../../core/backend.js';
import type { Call } from '../../core/call.js';
import { isDirectSolver, type IterationOptions, type TruncatedSvd } from '../../core/linalg.js';
import { copyRows, createMatrixReader, type MatrixReader, readAll } from '../../core/matrix-reader.js';
import { checkSize, type DenseMatrix, sliceRows } from '../../core/matrix.js';
import type { JobInputs } from '../../core/operation.js';
import { isFraction } from '../../core/options.js';
import { SINGULAR_VALUE_ABSOLUTE_ERROR } from '../../core/tolerances.js';
import { norm, sum } from '../../core/vectors.js';
import { type BatchSource, createSourceChangedError } from '../../input/batch-source.js';
import { forEachBlock } from '../../input/row-blocks.js';
import {
  countForFraction,
  getVarianceRatios,
  INITIAL_COUNT_FOR_FRACTION,
} from '../../model/component-count.ops.js';
import {
  accumulateStatisticsOperation,
  countStoredElements,
  createEmptyStatistics,
  type Observations,
  type WeightedColumnStatistics,
} from '../../statistics/column-statistics.ops.js';
import { type FitStatistics, toFitStatistics } from '../../statistics/fit-statistics.ops.js';
import { type FitParameters, type PcaState, subtractNorms } from '../spectrum.ops.js';
import { reconstructionErrorOperation } from '../transform.ops.js';
import { ConvergenceMonitor } from './convergence.js';
import {
  accumulateBlockOperation,
  buildModelOperation,
  createInitialBasisOperation,
  estimateRitzCost,
  getAccumulatorLength,
  type PassMatrices,
  updateRitzBasisOperation,
} from './lobpcg.ops.js';
import { decomposeSparseOperation, sparseResidualOperation } from './sparse.ops.js';

/** Below every rounding error, so that only the solvers' error floors end the iteration. */
const FLOAT64_TOL = 1e-15;

interface Problem {
  readonly call: Call;
  readonly source: BatchSource;
  readonly statistics: FitStatistics;
  readonly options: IterationOptions;
}

/** The extra vectors widen the spectral gap that convergence depends on. */
function getBlockSize(count: number): number {
  return count + Math.max(8, Math.ceil(count / 2));
}

function getInitialCount(nComponents: number): number {
  return isFraction(nComponents) ? INITIAL_COUNT_FOR_FRACTION : nComponents;
}

/** Whether the basis would be smaller than the data. */
export function shouldUseLobpcg(nComponents: number, rows: number, cols: number): boolean {
  return 4 * getBlockSize(getInitialCount(nComponents)) < Math.min(rows, cols);
}

/** A sparse matrix in memory goes to a job whole, and not in dense blocks. */
function getSparseInputs({
  inMemoryBatch,
}: BatchSource): { packed: MatrixReader; weights: MatrixReader | undefined } | undefined {
  return inMemoryBatch?.data.packed && { packed: inMemoryBatch.data.packed, weights: inMemoryBatch.weights };
}

/** One pass over the rows. */
async function forEachJobInput(
  call: Call,
  source: BatchSource,
  visit: (inputs: JobInputs<Observations>, firstRow: number) => Promise<void>,
): Promise<void> {
  const sparse = getSparseInputs(source);
  return sparse
    ? visit(sparse, 0)
    : forEachBlock(call, source, ({ data, weights, firstRow }) => visit({ data, weights }, firstRow));
}

export async function computeSourceStatistics(
  call: Call,
  source: BatchSource,
  cols: number,
): Promise<WeightedColumnStatistics> {
  let statistics = createEmptyStatistics(cols);
  await forEachJobInput(call, source, async (inputs, firstRow) => {
    statistics = await call.runStage(
      accumulateStatisticsOperation.createJob(inputs, { statistics, firstRow }),
    );
  });
  return statistics;
}

/** Multiplies all rows by `currentBasis`, and hands the sums to `use` while they are still in the engine. */
async function runPass<T>(
  { call, source, statistics }: Problem,
  currentBasis: DenseMatrix,
  use: (matrices: PassMatrices) => Promise<T>,
): Promise<T> {
  const basis = await call.allocate(currentBasis.rows, currentBasis.cols);
  let accumulator: ResidentMatrix | undefined;
  try {
    await copyRows(createMatrixReader(currentBasis), 0, basis, call);
    accumulator = await call.allocate(1, getAccumulatorLength(basis));
    const matrices = { basis, accumulator };
    await forEachJobInput(call, source, async (inputs) => {
      const rowCount = inputs.data?.rows ?? source.rows!;
      const job = accumulateBlockOperation.createJob({ ...inputs, ...matrices }, { statistics, rowCount });
      await call.runStage({ ...job, out: accumulator });
    });
    return await use(matrices);
  } finally {
    basis.dispose();
    accumulator?.dispose();
  }
}

/** LOBPCG from the vectors `start`, or from random ones. It resolves to `undefined` if it stalls. */
async function runLobpcg(
  problem: Problem,
  count: number,
  start?: DenseMatrix,
): Promise<TruncatedSvd | undefined> {
  const { call, source, options } = problem;
  const blockSize = getBlockSize(count);
  const cols = problem.statistics.mean.length;
  checkSize(3 * blockSize, 3 * blockSize + 2 * cols, `The search space for ${count} components`);
  let basis = await call.runStage(
    createInitialBasisOperation.createJob({ start }, { rows: blockSize, cols, seed: options.seed }),
  );
  const sparse = getSparseInputs(source);
  const rowFlops = sparse ? (100 * countStoredElements(sparse)) / source.rows! + 100 * blockSize : 20 * cols;
  const passFlops = source.rows! * blockSize * rowFlops + estimateRitzCost(blockSize, cols).flopCount;
  const monitor = new ConvergenceMonitor(options.maxFlops / passFlops);
  let previousValue: number | undefined;
  while (!monitor.isStalled()) {
    const update = await runPass(problem, basis, (matrices) => {
      // The first basis vector is the leading Ritz vector, so the same rows give |R[0][0]| = its Ritz value.
      const value = Math.abs(matrices.accumulator.data[0]);
      if (previousValue !== undefined && !(Math.abs(value - previousValue) <= 1e-9 * previousValue))
        throw createSourceChangedError('other values');
      const parameters = { ...options, count, blockSize, isStagnant: monitor.isStagnant() };
      return call.runStage(updateRitzBasisOperation.createJob(matrices, parameters));
    });
    if (update.residualRatio <= 1) return { singularValues: update.singularValues, components: update.basis };
    monitor.addPass(update.residualRatio);
    basis = update.basis;
    previousValue = update.singularValues[0];
    call.reportProgress('iterate', 0.8 * (1 - 0.9 ** monitor.passCount));
  }
  return undefined;
}

/** Lanczos on sparse rows, verified by LOBPCG where needed, or LOBPCG alone. `undefined` means that it stalled. */
async function findComponents(problem: Problem, count: number): Promise<TruncatedSvd | undefined> {
  const { call, source, statistics, options } = problem;
  const sparse = getSparseInputs(source);
  if (!sparse) return runLobpcg(problem, count);
  const lanczos = await call.runStage(
    decomposeSparseOperation.createJob(sparse, { statistics, count, options }),
    [0, 0.8],
  );
  if (!lanczos) return undefined;
  const { singularValues, components } = lanczos;
  // Lanczos has an error of ε σ₁² in σ², where an SVD has one of ε σ₁ in σ.
  return singularValues && options.solver !== 'svd'
    ? { singularValues, components }
    : runLobpcg(problem, count, components);
}

/** One more pass, for a residual so small that subtracting norms would cancel. */
async function computeResidualNorm(
  { call, source, statistics }: Problem,
  components: DenseMatrix,
): Promise<number> {
  const sparse = getSparseInputs(source);
  if (sparse)
    return call.runStage(
      sparseResidualOperation.createJob({ ...sparse, components }, { statistics, rowCount: source.rows! }),
    );
  const { mean, meanRemainder, scale, scaleFactor } = statistics;
  const parameters = {
    mean,
    meanRemainder,
    scale: scale.map((divisor) => divisor / scaleFactor),
    whiteningScales: undefined,
  };
  let sumOfSquares = 0;
  await forEachBlock(call, source, async ({ data, weights }) => {
    const errors = await call.runStage(
      reconstructionErrorOperation.createJob({ data, components }, parameters),
    );
    const rowWeights = weights && readAll(weights).data;
    errors.data.forEach((error, row) => (sumOfSquares += error * (rowWeights?.[row] ?? 1)));
  });
  return Math.sqrt(sumOfSquares);
}

/** Fits by iteration, or resolves to the reason to use a direct solver, whose cost is `maxFlops`. */
export async function fitIteratively(
  call: Call,
  source: BatchSource,
  columnStatistics: WeightedColumnStatistics,
  parameters: FitParameters,
  maxFlops: number,
): Promise<PcaState | 'stalled' | 'tooManyComponents'> {
  const { nComponents, solver, seed, epsilon } = parameters;
  const tol = isDirectSolver(solver) ? Math.min(parameters.tol, FLOAT64_TOL) : parameters.tol;
  const statistics = toFitStatistics(columnStatistics, parameters);
  const problem = { call, source, statistics, options: { solver, tol, seed, maxFlops } };
  const { totalNorm, mean } = statistics;
  const solvedCounts: number[] = [];
  for (
    let count = getInitialCount(nComponents);
    shouldUseLobpcg(count, columnStatistics.activeRowCount, mean.length);
    count *= 3
  )
    solvedCounts.push(count);
  for (const solvedCount of solvedCounts) {
    const solution = await findComponents(problem, solvedCount);
    if (!solution) return 'stalled';
    const ratios = getVarianceRatios(solution.singularValues, totalNorm);
    const lastRatio = ratios[solvedCount - 1];
    // If the last singular value is zero within the contract, no variance is left to explain.
    const exhaustedCount = lastRatio < SINGULAR_VALUE_ABSOLUTE_ERROR ** 2 ? solvedCount : undefined;
    const count = isFraction(nComponents)
      ? (countForFraction(ratios, nComponents) ?? exhaustedCount)
      : nComponents;
    if (count === undefined) {
      // No later component explains more variance than the last one found.
      if (sum(ratios) + (solvedCounts.at(-1)! - solvedCount) * lastRatio < nComponents - tol) break;
      continue;
    }
    const singularValues = solution.singularValues.slice(0, count);
    const components = sliceRows(solution.components, 0, count);
    const residualNorm =
      subtractNorms(totalNorm, norm(singularValues)) ?? (await computeResidualNorm(problem, components));
    return call.runStage(
      buildModelOperation.createJob({ components }, { statistics, singularValues, residualNorm, epsilon }),
    );
  }
  return 'tooManyComponents';
}
