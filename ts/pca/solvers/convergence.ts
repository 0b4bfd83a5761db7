// Decides from the history of LOBPCG's residuals whether more passes are worthwhile.

/** The convergence rate is measured over this many passes. */
const RATE_WINDOW = 15;

/** The iteration continues while it is predicted to converge within this many more passes. */
const MIN_PASS_LIMIT = 100;

/** With no solver to fall back to, the iteration ends only if it makes no progress in this many passes. */
const MAX_STAGNANT_PASSES = 500;

export class ConvergenceMonitor {
  /** After each pass, the smallest residual ratio so far. */
  readonly #minRatios: number[] = [];
  readonly #fallbackCost: number;

  /** `fallbackCost` is the cost of a direct solver in passes, or `Infinity` if none fits in memory. */
  constructor(fallbackCost: number) {
    this.#fallbackCost = fallbackCost;
  }

  get passCount(): number {
    return this.#minRatios.length;
  }

  /** `residualRatio` is the largest ratio of a residual to its tolerance. */
  addPass(residualRatio: number): void {
    this.#minRatios.push(Math.min(residualRatio, this.#minRatios.at(-1) ?? Infinity));
  }

  /** Whether the residual has stopped falling, as it does at the level of the rounding error. */
  isStagnant(): boolean {
    return this.#getReduction(3) < 1.1;
  }

  isStalled(): boolean {
    if (this.#fallbackCost === Infinity) return !(this.#getReduction(MAX_STAGNANT_PASSES) >= 1.1);
    if (this.passCount < 2 * RATE_WINDOW) return false;
    const rate = Math.log(this.#getReduction(RATE_WINDOW)) / RATE_WINDOW;
    const remainingPasses = Math.log(this.#minRatios.at(-1)!) / rate;
    return !(remainingPasses <= Math.max(MIN_PASS_LIMIT, this.#fallbackCost));
  }

  /** The factor by which the last `passCount` passes reduced the residual, or `Infinity` if there were fewer. */
  #getReduction(passCount: number): number {
    const earlier = this.#minRatios.at(-1 - passCount);
    return earlier === undefined ? Infinity : earlier / this.#minRatios.at(-1)!;
  }
}
