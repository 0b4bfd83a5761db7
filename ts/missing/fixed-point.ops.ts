// Accelerated fixed-point iteration. SQUAREM (Varadhan and Roland, 2008) needs little memory and solves most problems.
// It has one step length, so where several modes converge slowly it alternates with Anderson acceleration (1965).
import { axpy, solveCholesky } from '../core/small-systems.js';
import { dot } from '../core/vectors.js';

export interface FixedPointProblem {
  /** Evaluates the map, and returns a new array. */
  readonly evaluate: (values: Float64Array) => Float64Array;
  /** The scale factor that converts each element's change to the units of `tol`. */
  readonly factors: Float64Array;
  /** The root mean square residual at which the iteration has converged. */
  readonly tol: number;
  readonly maxIterations: number;
  readonly onResidual: (residualRms: number) => void;
}

interface Iterate {
  readonly input: Float64Array;
  readonly output: Float64Array;
  readonly residualRms: number;
}

/** Yields each point at which to evaluate the map, and returns the iterate to continue from. */
type Accelerator = Generator<Float64Array, Iterate, Iterate>;

/** An extrapolation is rejected if it multiplies the residual by more than this. */
const MAX_RESIDUAL_GROWTH = 4;
/** The iteration has stalled if this many steps do not halve its smallest residual. */
const STALL_ITERATION_COUNT = 5000;
const SQUAREM_CYCLE_COUNT = 30;
const ANDERSON_RESTART_COUNT = 15;
const MAX_HISTORY_LENGTH = 20;
/** Bounds the history of a large problem to 256 MiB. */
const MAX_HISTORY_ELEMENT_COUNT = 2 ** 25;
/** Added to the diagonal of Anderson's normal equations, relative to it. */
const RIDGE = 1e-10;

/** The root mean square of the scaled changes. A change within the rounding error of its entry counts as 0. */
function computeDistance(from: Float64Array, to: Float64Array, factors: Float64Array): number {
  let sumOfSquares = 0;
  for (let i = 0; i < to.length; i++) {
    const change = to[i] - from[i];
    if (!(Math.abs(change) <= 4 * Number.EPSILON * Math.abs(to[i])))
      sumOfSquares += (change * factors[i]) ** 2;
  }
  return sumOfSquares && Math.sqrt(sumOfSquares / to.length);
}

/** Overwrites `linear`, which is the linear extrapolation of the first step, with SQUAREM's quadratic one. */
function extrapolateQuadratic(
  { input, output }: Iterate,
  secondOutput: Float64Array,
  step: number,
  linear: Float64Array,
): void {
  for (let i = 0; i < linear.length; i++)
    linear[i] = input[i] + 2 * step * (output[i] - input[i]) + step * step * (secondOutput[i] - linear[i]);
}

/** `2 · center − values` */
function reflectPoint(values: Float64Array, center: Float64Array): Float64Array {
  const reflected = new Float64Array(values.length);
  for (let i = 0; i < reflected.length; i++) reflected[i] = center[i] + (center[i] - values[i]);
  return reflected;
}

function* runSquarem(start: Iterate, { factors }: FixedPointProblem): Accelerator {
  let first = start;
  for (let cycle = 0, maxStep = 1; cycle < SQUAREM_CYCLE_COUNT; cycle++) {
    const { output: secondOutput } = yield first.output;
    const point = reflectPoint(first.input, first.output);
    const step = Math.max(
      1,
      Math.min(maxStep, first.residualRms / computeDistance(point, secondOutput, factors)),
    );
    extrapolateQuadratic(first, secondOutput, step, point);
    const extrapolated = yield point;
    const isAccepted = extrapolated.residualRms <= MAX_RESIDUAL_GROWTH * first.residualRms;
    if (!isAccepted) maxStep = Math.max(1, step / 4);
    else if (step === maxStep) maxStep *= 4;
    first = yield isAccepted ? extrapolated.output : secondOutput;
  }
  return first;
}

/** Anderson acceleration of type II, restarted whenever its history is full. */
function* runAnderson(start: Iterate, { factors }: FixedPointProblem): Accelerator {
  const { length } = start.input;
  const capacity = Math.min(MAX_HISTORY_LENGTH, length, Math.ceil(MAX_HISTORY_ELEMENT_COUNT / 2 / length));
  const getScaledDifference = (to: Float64Array, from: Float64Array): Float64Array =>
    to.map((value, i) => (value - from[i]) * factors[i]);
  let current = start;
  let residual = getScaledDifference(start.output, start.input);
  for (let restart = 0; restart < ANDERSON_RESTART_COUNT; restart++) {
    const residualChanges: Float64Array[] = [];
    const outputChanges: Float64Array[] = [];
    const gramRows: number[][] = [];
    for (let size = 0; size <= capacity; size++) {
      const { input, output, residualRms } = current;
      const gram = new Float64Array(size * size);
      gramRows.forEach((row, i) => gram.set(row.with(i, row[i] * (1 + RIDGE)), i * size));
      const coefficients = Float64Array.from(residualChanges, (change) => dot(change, residual));
      solveCholesky(gram, size, coefficients);
      const point = output.slice();
      outputChanges.forEach((change, i) => axpy(-coefficients[i], change, point));
      // A step against the residual leads to an unstable fixed point, so it is reflected about `output`.
      const alignment = dot(getScaledDifference(point, input), residual);
      let next =
        size > 0 && Number.isFinite(alignment)
          ? yield alignment < 0 ? reflectPoint(point, output) : point
          : undefined;
      if (!next || !(next.residualRms <= MAX_RESIDUAL_GROWTH * residualRms)) next = yield output;
      const nextResidual = getScaledDifference(next.output, next.input);
      const residualChange = axpy(-1, residual, nextResidual.slice());
      residualChanges.push(residualChange);
      outputChanges.push(axpy(-1, output, next.output.slice()));
      gramRows.push(residualChanges.map((change) => dot(change, residualChange)));
      current = next;
      residual = nextResidual;
    }
  }
  return current;
}

function* alternateAccelerators(start: Float64Array, problem: FixedPointProblem): Accelerator {
  let current = yield start;
  for (;;) current = yield* runAnderson(yield* runSquarem(current, problem), problem);
}

/** Returns whether the iteration converged, in which case the last call of `evaluate` returned the fixed point. */
export function solveFixedPoint(start: Float64Array, problem: FixedPointProblem): boolean {
  const { evaluate, factors, tol, maxIterations, onResidual } = problem;
  const points = alternateAccelerators(start, problem);
  let input = points.next().value as Float64Array;
  let targetRms = Infinity;
  let limit = maxIterations;
  for (let iteration = 0; iteration < limit; iteration++) {
    const output = evaluate(input);
    const residualRms = computeDistance(input, output, factors);
    if (residualRms <= tol) return true;
    onResidual(residualRms);
    if (residualRms <= targetRms) {
      targetRms = residualRms / 2;
      limit = Math.min(maxIterations, iteration + STALL_ITERATION_COUNT);
    }
    input = points.next({ input, output, residualRms }).value as Float64Array;
  }
  return false;
}
