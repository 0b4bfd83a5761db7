// Rank-one updates and downdates of a spectrum, by the secular equation (Bunch, Nielsen and Sorensen, 1978).

interface SecularRoot {
  /** The distance below the pole. */
  readonly shift: number;
  /** Σ weight / (pole − root)² */
  readonly slope: number;
}

/** Solves Σ weight / (pole − root) = 0 between `poles[index]` and the next, smaller one, by Li's middle way (xLAED4). */
function solveSecularEquation(poles: Float64Array, weights: Float64Array, index: number): SecularRoot {
  const gap = poles[index] - poles[index + 1];
  let shift = gap / 2;
  let change = 1;
  for (let iteration = 0; ; iteration++) {
    let secular = 0;
    let slope = 0;
    let upperSlope = 0;
    for (let i = 0; i < poles.length; i++) {
      const inverse = 1 / (i === index + 1 ? shift - gap : poles[i] - poles[index] + shift);
      secular += weights[i] * inverse;
      slope += weights[i] * inverse * inverse;
      if (i === index) upperSlope = slope;
    }
    if (change < 1e-6 || iteration === 30) return { shift, slope };
    // Match the value and the slope with constant + upper / shift − lower / (gap − shift), and solve that.
    const upper = upperSlope * shift * shift;
    const lower = (slope - upperSlope) * (gap - shift) ** 2;
    const constant = secular - upper / shift + lower / (gap - shift);
    const linear = upper + lower - constant * gap;
    const root = Math.sqrt(Math.max(0, linear * linear + 4 * constant * upper * gap));
    const solved = linear > 0 ? (2 * upper * gap) / (linear + root) : (root - linear) / (2 * constant);
    const next = Math.min(Math.max(solved, 1e-15 * gap), (1 - 1e-15) * gap);
    change = Math.abs(next - shift) / Math.min(next, gap - next);
    shift = next;
  }
}

/** Makes descending `values` strictly descending, in place, so that each root has a nonempty interval. */
export function separateValues(values: Float64Array): Float64Array {
  for (let i = values.length - 2; i >= 0; i--) values[i] = Math.max(values[i], values[i + 1] * (1 + 1e-6));
  return values;
}

/**
 * Removes the row S^½·u from S, whose eigenvalues are `values`; `squares` holds u². Returns the eigenvalue that moves
 * below `values[index]`, and the row's squared score on its eigenvector.
 */
export function downdateEigenvalue(
  values: Float64Array,
  squares: Float64Array,
  index: number,
): { value: number; shift: number; squaredScore: number } {
  if (index === values.length - 1) {
    // Without a zero eigenvalue the rank falls, and the row has a part outside the span of the others.
    const precision = values[index] && squares.reduce((total, square, i) => total + square / values[i], 0);
    return { value: 0, shift: values[index], squaredScore: precision && 1 / precision };
  }
  const { shift, slope } = solveSecularEquation(values, squares, index);
  const value = values[index] - shift;
  return { value, shift, squaredScore: 1 / (value * slope) };
}

/** Returns the increase of one eigenvalue in each bin of `values` when a row with `squaredScores` is added. */
export function computeUpdateShifts(values: Float64Array, squaredScores: Float64Array): Float64Array {
  // A distant pole whose weight is its distance supplies the constant in 1 + Σ score² / (value − root) = 0.
  const distant = 1e4 * squaredScores.reduce((total, square) => total + square, values[0]);
  const poles = Float64Array.of(distant, ...values);
  const weights = Float64Array.of(distant, ...squaredScores);
  return values.map((value, index) =>
    squaredScores[index] > 0 ? poles[index] - solveSecularEquation(poles, weights, index).shift - value : 0,
  );
}
