/** The Park–Miller generator. It is seeded, so that every page load shows the same points. */
export function createRandom(seed: number): { uniform: () => number; normal: () => number } {
  let state = seed;
  const uniform = (): number => (state = (state * 48271) % 2147483647) / 2147483647;
  // The Irwin–Hall approximation of the standard normal distribution, with three terms.
  return { uniform, normal: () => 2 * (uniform() + uniform() + uniform() - 1.5) };
}
