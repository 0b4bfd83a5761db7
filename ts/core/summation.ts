// Compensated summation (Sum2 of Ogita, Rump and Oishi). A sum of n terms has an error of at most
// u · |sum| + (n · u)² · Σ|term| for the unit roundoff u, against n · u · Σ|term| for plain summation.

/** The rounding error of `total`, which is the computed `a + b` (Knuth's two-sum). */
export function getAdditionError(a: number, b: number, total: number): number {
  const roundedB = total - a;
  return a - (total - roundedB) + (b - roundedB);
}

/** Adds `term` to the sum that is held as `sums[index] + sums[index + 1]`. */
export function addCompensated(sums: Float64Array, index: number, term: number): void {
  const previous = sums[index];
  const total = previous + term;
  sums[index] = total;
  sums[index + 1] += getAdditionError(previous, term, total);
}

/** The sum of `values`, as a rounded sum and its correction. */
export function sumCompensated(values: Float64Array): Float64Array {
  let total = 0;
  let error = 0;
  for (let i = 0; i < values.length; i++) {
    error += getAdditionError(total, values[i], total + values[i]);
    total += values[i];
  }
  return Float64Array.of(total, error);
}
