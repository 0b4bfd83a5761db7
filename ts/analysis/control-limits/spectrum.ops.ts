// The distribution of a normal row given the scatter matrix S that it is part of. Such a row is S^½·u, where u is
// uniform on a unit sphere, whatever the population's covariance is. Only the eigenvalues of S are needed.

/** An eigenvalue with its multiplicity, which may be fractional if it is a quadrature weight. */
export interface Eigenvalue {
  readonly value: number;
  readonly count: number;
  /** In an uncentered model, the fraction of `value` that is the squared mean score. At most one eigenvalue has it. */
  readonly meanFraction?: number;
}

/** The eigenvalues of a covariance matrix in descending order. The counts sum to its degrees of freedom. */
export interface Spectrum {
  readonly kept: readonly Eigenvalue[];
  /** Includes a zero for the degrees of freedom beyond the rank. */
  readonly residual: readonly Eigenvalue[];
}

/** Returns Σ count · valueᵖ for p = `power`. */
export function sumPowers(eigenvalues: readonly Eigenvalue[], power: number): number {
  return eigenvalues.reduce((total, { value, count }) => total + count * value ** power, 0);
}

/** The width of a bin on the logarithm of its eigenvalues, and of their distance from the cutoff. */
const BIN_WIDTH = 0.4;
/** Eigenvalues that differ from the cutoff by more than this factor, in either direction, share a bin. */
const MAX_RESOLVED_RATIO = 200;

/**
 * Replaces groups of adjacent eigenvalues by their means. Bins are narrowest at the cutoff between the kept and the residual ones,
 * where a downdate is most sensitive to them.
 */
export function binSpectrum({ kept, residual }: Spectrum): Spectrum {
  const cutoff = Math.sqrt(kept.at(-1)!.value) * Math.sqrt(residual[0].value);
  const getLogDistance = (value: number): number =>
    Math.log(Math.min(Math.max(value / cutoff, cutoff / value), MAX_RESOLVED_RATIO) - 1);
  /** `eigenvalues` start at the cutoff. A bin takes their power mean, with the exponent 1 or −1. */
  const mergeBins = (eigenvalues: readonly Eigenvalue[], power: number): Eigenvalue[] => {
    const groups: Eigenvalue[][] = [];
    let start = NaN;
    for (const [index, eigenvalue] of eigenvalues.entries()) {
      const logDistance = getLogDistance(eigenvalue.value);
      // A downdate can move the first eigenvalue across the cutoff, so it has its own bin.
      const isNextToMean = eigenvalue.meanFraction ?? eigenvalues[index - 1]?.meanFraction;
      if (index < 2 || isNextToMean || eigenvalue.value === 0 || logDistance - start > BIN_WIDTH) {
        groups.push([]);
        start = logDistance;
      }
      groups.at(-1)!.push(eigenvalue);
    }
    return groups.map((group) => {
      const count = sumPowers(group, 0);
      return { ...group[0], value: (sumPowers(group, power) / count) ** power, count };
    });
  };
  // T² depends on the reciprocals of the kept eigenvalues, so their mean is harmonic.
  return { kept: mergeBins(kept.toReversed(), -1).reverse(), residual: mergeBins(residual, 1) };
}

/** Returns the normal score of P(Σ (value − `threshold`) · χ²(count) ≤ 0), by Barndorff-Nielsen's saddlepoint formula. */
function computeNormalScore(eigenvalues: readonly Eigenvalue[], threshold: number): number {
  let lower = 0.5 / (eigenvalues.at(-1)!.value - threshold);
  let upper = 0.5 / (eigenvalues[0].value - threshold);
  let saddlepoint = 0;
  let curvature = 0;
  for (let iteration = 0; iteration < 100; iteration++) {
    let slope = 0;
    curvature = 0;
    for (const { value, count } of eigenvalues) {
      const tilted = (value - threshold) / (1 - 2 * saddlepoint * (value - threshold));
      slope += count * tilted;
      curvature += 2 * count * tilted * tilted;
    }
    if (slope * slope < 1e-20 * curvature) break;
    if (slope > 0) upper = saddlepoint;
    else lower = saddlepoint;
    const next = saddlepoint - slope / curvature;
    saddlepoint = next > lower && next < upper ? next : (lower + upper) / 2;
  }
  let deviance = 0;
  for (const { value, count } of eigenvalues)
    deviance += count * Math.log1p(-2 * saddlepoint * (value - threshold));
  const root = Math.sign(saddlepoint) * Math.sqrt(Math.abs(deviance));
  // The formula has a removable singularity at the mean.
  return Math.abs(root) < 1e-4 ? 0 : root + Math.log((saddlepoint * Math.sqrt(curvature)) / root) / root;
}

/** Returns the quantile of Σ value · u² for u uniform on the unit sphere, at the normal quantile `normalScore`. */
export function findSphereQuantile(eigenvalues: readonly Eigenvalue[], normalScore: number): number {
  let lower = eigenvalues.at(-1)!.value;
  let upper = eigenvalues[0].value;
  while (upper - lower > 1e-12 * upper) {
    const middle = (lower + upper) / 2;
    if (computeNormalScore(eigenvalues, middle) < normalScore) lower = middle;
    else upper = middle;
  }
  return upper;
}

export function hasMean(eigenvalues: readonly Eigenvalue[]): boolean {
  return eigenvalues.some(({ meanFraction }) => meanFraction);
}

export function getEigenvalues({ kept, residual }: Spectrum): Eigenvalue[] {
  return [...kept, ...residual];
}
