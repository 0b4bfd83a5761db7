import type { LinearAlgebra } from './linalg.js';
import type { DenseMatrix } from './matrix.js';

/** Seeded numbers in [0, 1): a Weyl sequence through an integer hash. */
export function createRandomGenerator(seed: number): () => number {
  let state = seed;
  return () => {
    let bits = (state = (state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** `count` distinct indices in ascending order, drawn uniformly by Floyd's algorithm. */
export function sampleIndices(length: number, count: number, seed: number): Uint32Array {
  const random = createRandomGenerator(seed);
  const chosen = new Set<number>();
  for (let last = length - count; last < length; last++) {
    const index = Math.floor(random() * (last + 1));
    chosen.add(chosen.has(index) ? last : index);
  }
  return Uint32Array.from(chosen).sort();
}

/** A uniform sample of `count` rows without replacement, or `matrix` itself if it has no more rows. */
export function sampleRows(
  linalg: LinearAlgebra,
  matrix: DenseMatrix,
  count: number,
  seed: number,
): DenseMatrix {
  return count >= matrix.rows ? matrix : linalg.gatherRows(matrix, sampleIndices(matrix.rows, count, seed));
}
