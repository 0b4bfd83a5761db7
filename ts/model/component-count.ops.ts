// The values of the option `nComponents` that are not a count: a fraction of the variance, or the name of a rule.
import { cumulativeSum } from '../core/vectors.js';

/** An iterative solver looks for this many components first. */
export const INITIAL_COUNT_FOR_FRACTION = 8;

/** The explained variance ratios. Data with no variance is fully explained by its first component. */
export function getVarianceRatios(singularValues: Float64Array, totalNorm: number): Float64Array {
  return singularValues.map((value) => (totalNorm === 0 ? 1 : (value / totalNorm) ** 2));
}

/** The fewest components that explain more than `fraction`, as in scikit-learn, if there are enough. */
export function countForFraction(ratios: Float64Array, fraction: number): number | undefined {
  // The margin keeps a sum that equals the fraction from exceeding it by a rounding error.
  const index = cumulativeSum(ratios).findIndex((total) => total > fraction + 1e-12);
  return index < 0 ? undefined : index + 1;
}

/** Calls `solve` with counts that grow from `initialCount` to `maxCount`, until the solution explains `fraction`. */
export function solveForFraction<Solution>(
  fraction: number,
  { initialCount, maxCount }: { initialCount: number; maxCount: number },
  solve: (count: number) => Solution,
  getRatios: (solution: Solution) => Float64Array,
): { solution: Solution; count: number | undefined } {
  for (
    let solvedCount = Math.min(initialCount, maxCount);
    ;
    solvedCount = Math.min(4 * solvedCount, maxCount)
  ) {
    const solution = solve(solvedCount);
    const ratios = getRatios(solution);
    const count = countForFraction(ratios, fraction);
    if (count !== undefined || solvedCount === maxCount || ratios[solvedCount - 1] === 0)
      return { solution, count };
  }
}

export const COUNT_RULES = ['elbow', 'kaiser', 'mle'] as const;
/** A value of the option `nComponents` that chooses the count from the variances. */
export type CountRule = (typeof COUNT_RULES)[number];
