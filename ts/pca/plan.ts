// Chooses how to fit. The crate then picks among its dense algorithms, by their estimated cost.
import { ScreeError } from '../core/errors.js';
import { isDirectSolver, type SolverChoice } from '../core/linalg.js';
import type { Batch } from '../core/matrix-reader.js';
import { checkSize, MAX_ELEMENT_COUNT, type Shape } from '../core/matrix.js';
import { estimateEighFlops } from '../core/operation.js';
import { requireRows } from '../model/options.js';
import { getFitParameters, type PCAOptions } from './options.js';
import {
  estimateFitCost,
  type InMemoryFitParameters,
  WORKSPACE_MATRIX_COUNTS,
} from './solvers/in-memory.ops.js';
import { MAX_MOMENTS_COLUMNS } from './solvers/incremental-qr.js';
import { shouldUseLobpcg } from './solvers/lobpcg.js';

export interface FitShape extends Shape {
  readonly form: 'dense' | 'sparse' | 'stream';
  readonly isWeighted: boolean;
}

/** A method, and the plans that replace it if it fails in a way that depends on the values. */
export type FitPlan =
  | { readonly method: 'inMemory'; readonly solver: SolverChoice; readonly outOfMemory?: FitPlan | undefined }
  | { readonly method: 'incrementalQr'; readonly solver: SolverChoice }
  | {
      readonly method: 'lobpcg';
      /** The cost of `stalled`, beyond which the iteration stops. */
      readonly maxFlops: number;
      /** Absent if no direct solver fits in memory. */
      readonly stalled: FitPlan | undefined;
      readonly tooManyComponents: FitPlan;
    };

type DirectPlan = Exclude<FitPlan, { method: 'lobpcg' }>;

/** Wide data of up to this size is decomposed in memory without trying an iteration. */
const MAX_SMALL_ELEMENT_COUNT = MAX_MOMENTS_COLUMNS ** 2;
/** How many copies of its factor incremental QR holds at its peak. */
const QR_FACTOR_COPIES = 12;

/**
 * Returns the plan for data of `shape`, under a limit of `memoryLimit` bytes.
 *
 * @throws `INVALID_OPTION` for a robust scale of sparse data.
 */
export function planPcaFit(shape: FitShape, parameters: InMemoryFitParameters, memoryLimit: number): FitPlan {
  const { rows, cols, form } = shape;
  const { nComponents, solver, hasRobustScale, imputes } = parameters;
  const isNarrow = cols <= MAX_MOMENTS_COLUMNS;
  const isSmall = rows * cols <= Math.min(MAX_SMALL_ELEMENT_COUNT, memoryLimit / 32);
  const direct: DirectPlan = { method: isNarrow ? 'incrementalQr' : 'inMemory', solver };
  const canIterate = shouldUseLobpcg(nComponents, rows, cols);

  if (form === 'stream')
    return isNarrow || isSmall || !canIterate ? direct : planLobpcg(shape, direct, memoryLimit);
  if (form === 'sparse') {
    if (hasRobustScale) {
      throw new ScreeError(
        'INVALID_OPTION',
        "The option scale is 'robust', but the medians of sparse columns are mostly 0. Use scale: true, or give the divisors.",
      );
    }
    return !canIterate || (isDirectSolver(solver) && (isNarrow || isSmall))
      ? direct
      : planLobpcg(shape, direct, memoryLimit);
  }
  const savesMemoryInBlocks = isNarrow
    ? rows > 2 * cols && canHoldQrFactor(cols, cols, memoryLimit)
    : canIterate;
  if (hasRobustScale || imputes || !savesMemoryInBlocks) return { method: 'inMemory', solver };
  const inBlocks = isNarrow ? direct : planLobpcg(shape, direct, memoryLimit);
  const minLength =
    rows * cols * (shape.isWeighted ? 2 : 1) + estimateFitCost(shape, parameters).workspaceLength;
  return canHold(rows * cols, minLength, memoryLimit)
    ? { method: 'inMemory', solver, outOfMemory: inBlocks }
    : inBlocks;
}

function planLobpcg({ rows, cols }: Shape, direct: DirectPlan, memoryLimit: number): FitPlan {
  const rank = Math.min(rows, cols);
  // The dense iterative solver would stall on the same spectrum.
  const solver = direct.solver === 'svd' ? 'svd' : 'eigen';
  // The rows, their weighted copy and a decomposition, with one copy as a margin.
  const inMemoryLength = 3 * rows * cols + WORKSPACE_MATRIX_COUNTS.svd * rank ** 2;
  let stalled: FitPlan | undefined;
  if (cols > MAX_MOMENTS_COLUMNS && canHold(rows * cols, inMemoryLength, memoryLimit))
    stalled = { method: 'inMemory', solver };
  else if (canHoldQrFactor(rank, cols, memoryLimit)) stalled = { method: 'incrementalQr', solver };
  const maxFlops = stalled ? rows * cols * (2 * rank + 100) + estimateEighFlops(rank) : Infinity;
  return { method: 'lobpcg', maxFlops, stalled, tooManyComponents: direct };
}

function canHold(matrixLength: number, totalLength: number, memoryLimit: number): boolean {
  return matrixLength <= MAX_ELEMENT_COUNT && 8 * totalLength <= memoryLimit;
}

function canHoldQrFactor(rank: number, cols: number, memoryLimit: number): boolean {
  return canHold(rank * cols, QR_FACTOR_COPIES * rank * cols, memoryLimit);
}

/** Rejects a fit that is past a size limit or has unusable options, before any element is read. Rows count as given. */
export function checkFitLimits({ data, weights }: Batch, options: PCAOptions, withScores: boolean): void {
  const { rows, cols } = data;
  const { nComponents, rule, hasRobustScale, imputes } = getFitParameters(options, requireRows(rows), cols);
  if (weights) checkSize(rows, 1, 'The list of weights');
  if (withScores) checkSize(rows, rule ? 1 : Math.ceil(nComponents), 'The result');
  const needsAllRows = !data.packed && (hasRobustScale || imputes);
  if (needsAllRows || (cols > MAX_MOMENTS_COLUMNS && !shouldUseLobpcg(nComponents, rows, cols)))
    checkSize(rows, cols, 'The data');
}
