/** What each score is divided by. Without `epsilon`, a component at or below its noise floor gets 0 and scores 0. */
export function computeWhiteningScales(
  stds: Float64Array,
  epsilon: number,
  getNoiseFloor: (index: number) => number,
): Float64Array {
  return stds.map((std, index) =>
    epsilon > 0 || std > getNoiseFloor(index) ? Math.hypot(std, Math.sqrt(epsilon)) : 0,
  );
}

export function getWhiteningFactors(whiteningScales: Float64Array): Float64Array {
  return whiteningScales.map((divisor) => (divisor === 0 ? 0 : 1 / divisor));
}
