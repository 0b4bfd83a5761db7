import { createHash } from 'node:crypto';
import { defineDecayingDataset, definePcaWorkload } from './workloads.js';

const SHAPE_COUNT = 12;
/** One for each range of `nComponents`. */
const SMOKE_SHAPE_COUNT = 4;
const MAX_ELEMENT_COUNT = 2e7;

/**
 * Samples PCA workloads from `seed`, to measure shapes that the solvers were not tuned for.
 * @param {{ seed: number, isSmoke: boolean }} options
 */
export function sampleWorkloads({ seed, isSmoke }) {
  let drawCount = 0;
  /** @type {(min: number, max: number) => number} */
  const drawUniform = (min, max) =>
    min +
    ((max - min) * createHash('sha256').update(`${seed}:${drawCount++}`).digest().readUInt32LE()) / 2 ** 32;
  /** @type {(min: number, max: number) => number} */
  const drawLogUniform = (min, max) => Math.round(Math.exp(drawUniform(Math.log(min), Math.log(max))));

  return Array.from({ length: isSmoke ? SMOKE_SHAPE_COUNT : SHAPE_COUNT }, (_, index) => {
    const nComponents = [2, drawLogUniform(8, 12), drawLogUniform(40, 60), undefined][index % 4];
    let rows;
    let cols;
    do {
      rows = drawLogUniform(100, 200_000);
      cols = drawLogUniform(4, 5000);
    } while (rows * cols > MAX_ELEMENT_COUNT || (nComponents ?? 0) >= cols);
    const decay = Number(drawUniform(0.3, 1).toFixed(2));
    const dataset = { ...defineDecayingDataset(rows, cols, decay), seed };
    return definePcaWorkload(`shape ${index + 1}, i^-${decay}`, dataset, nComponents);
  });
}
