// Unit tests of the solver plan. The expected plans follow from these limits:
// - incremental QR accepts 4,096 columns, and needs 96 bytes for each element of its factor;
// - one matrix holds 268 million elements;
// - the LOBPCG basis has 4 · (k + max(8, k / 2)) vectors, which must be fewer than both dimensions.
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planPcaFit } from '../../ts/pca/plan.ts';

const MIB = 2 ** 20;
const GIB = 2 ** 30;
const MAX_QR_COLUMNS = 4096;
const MAX_ELEMENT_COUNT = 268e6;

function createPlan({ form, rows, cols, isWeighted = false, memoryLimit = 4 * GIB, ...parameters }) {
  const defaults = {
    nComponents: 2,
    solver: 'auto',
    withScores: false,
    hasRobustScale: false,
    imputes: false,
  };
  return planPcaFit({ form, rows, cols, isWeighted }, { ...defaults, ...parameters }, memoryLimit);
}

const IN_MEMORY = { method: 'inMemory', solver: 'auto' };
const QR = { method: 'incrementalQr', solver: 'auto' };
const LOBPCG = expect.objectContaining({ method: 'lobpcg' });
const withFallback = (outOfMemory) => ({ ...IN_MEMORY, outOfMemory });

describe('dense data', () => {
  // 800 MB of rows.
  const TALL = { rows: 1e6, cols: 100 };
  const WIDE = { rows: 10_000, cols: 10_000 };

  test.each([
    ['at most twice as many rows as columns', { rows: 200, cols: 100 }, IN_MEMORY],
    ['more than twice as many rows as columns', { rows: 201, cols: 100 }, withFallback(QR)],
    ['tall rows within the memory limit', { ...TALL, memoryLimit: GIB }, withFallback(QR)],
    ['tall rows above the memory limit', { ...TALL, memoryLimit: 512 * MIB }, QR],
    ['a weighted copy above the memory limit', { ...TALL, memoryLimit: GIB, isWeighted: true }, QR],
    [
      '400 MB of scores above the memory limit',
      { ...TALL, memoryLimit: GIB, nComponents: 50, withScores: true },
      QR,
    ],
    ['the maximum element count', { rows: 2_680_000, cols: 100 }, withFallback(QR)],
    ['more than the maximum element count', { rows: 2_680_001, cols: 100 }, QR],
    [
      'a robust scale, which needs all rows',
      { ...TALL, memoryLimit: 512 * MIB, hasRobustScale: true },
      IN_MEMORY,
    ],
    ['imputation, which needs all rows', { ...TALL, memoryLimit: 512 * MIB, imputes: true }, IN_MEMORY],
    ['a QR factor at the memory limit', { rows: 3000, cols: 1000, memoryLimit: 96e6 }, withFallback(QR)],
    ['a QR factor above the memory limit', { rows: 3000, cols: 1000, memoryLimit: 96e6 - 1 }, IN_MEMORY],
    ['4,096 columns', { rows: 10_000, cols: 4096 }, withFallback(QR)],
    ['4,097 columns', { rows: 10_000, cols: 4097 }, withFallback(LOBPCG)],
    ['wide rows above the memory limit', { ...WIDE, memoryLimit: 512 * MIB }, LOBPCG],
    ['wide rows and all components', { ...WIDE, memoryLimit: 512 * MIB, nComponents: 10_000 }, IN_MEMORY],
    ['wide rows whose SVD needs 2.4 GB more', { ...WIDE, memoryLimit: 2 * GIB, solver: 'svd' }, LOBPCG],
  ])('with %s', (_, problem, expected) => {
    expect(createPlan({ form: 'dense', ...problem })).toEqual(expected);
  });
});

describe('a stream', () => {
  test.each([
    ['4,096 columns', { rows: 1e9, cols: 4096 }, QR],
    ['4,097 columns', { rows: 1e9, cols: 4097 }, LOBPCG],
    ['4,096² elements', { rows: 2048, cols: 8192 }, IN_MEMORY],
    ['more than 4,096² elements', { rows: 2049, cols: 8192 }, LOBPCG],
    [
      'rows that take a quarter of the memory limit',
      { rows: 128, cols: 8192, memoryLimit: 32 * MIB },
      IN_MEMORY,
    ],
    ['rows that take more than a quarter', { rows: 129, cols: 8192, memoryLimit: 32 * MIB }, LOBPCG],
    ['as many rows as the basis has vectors', { rows: 40, cols: 1e6 }, IN_MEMORY],
    ['more rows than the basis has vectors', { rows: 41, cols: 1e6 }, LOBPCG],
  ])('with %s', (_, problem, expected) => {
    expect(createPlan({ form: 'stream', ...problem })).toEqual(expected);
  });
});

describe('sparse data', () => {
  test.each([
    ['as many columns as the basis has vectors', { rows: 1000, cols: 40 }, QR],
    ['more columns than the basis has vectors', { rows: 1000, cols: 41 }, LOBPCG],
    ['100 components of 600 columns', { rows: 1000, cols: 600, nComponents: 100 }, QR],
    ['100 components of 601 columns', { rows: 1000, cols: 601, nComponents: 100 }, LOBPCG],
    [
      'a fraction, which starts at 8 components, of 64 columns',
      { rows: 1000, cols: 64, nComponents: 0.9 },
      QR,
    ],
    ['a fraction of 65 columns', { rows: 1000, cols: 65, nComponents: 0.9 }, LOBPCG],
    ['all components of wide rows', { rows: 100, cols: 5000, nComponents: 100 }, IN_MEMORY],
    ['the iterative solver', { rows: 1000, cols: 100, solver: 'iterative' }, LOBPCG],
    ['a direct solver and few columns', { rows: 1e6, cols: 100, solver: 'svd' }, { ...QR, solver: 'svd' }],
    [
      'a direct solver and few rows',
      { rows: 100, cols: 5000, solver: 'eigen' },
      { ...IN_MEMORY, solver: 'eigen' },
    ],
    ['a direct solver and many rows and columns', { rows: 1e6, cols: 5000, solver: 'svd' }, LOBPCG],
  ])('with %s', (_, problem, expected) => {
    expect(createPlan({ form: 'sparse', ...problem })).toEqual(expected);
  });

  test('rejects a robust scale', () => {
    expect(() => createPlan({ form: 'sparse', rows: 100, cols: 10, hasRobustScale: true })).toThrow(
      expect.objectContaining({ code: 'INVALID_OPTION', message: expect.stringMatching(/robust.*sparse/) }),
    );
  });
});

describe('a stalled LOBPCG', () => {
  test.each([
    ['few columns', { rows: 1e6, cols: 100 }, { ...QR, solver: 'eigen' }],
    ['wide rows that fit in memory', { rows: 1000, cols: 5000 }, { ...IN_MEMORY, solver: 'eigen' }],
    ['the iterative solver', { rows: 1e6, cols: 100, solver: 'iterative' }, { ...QR, solver: 'eigen' }],
    ['the solver svd', { rows: 5000, cols: 5000, solver: 'svd' }, { ...IN_MEMORY, solver: 'svd' }],
    // The rows take 40 GB, and the factor 2.4 GB.
    ['wide rows of which only the factor fits', { rows: 1e6, cols: 5000 }, { ...QR, solver: 'eigen' }],
  ])('falls back to a direct solver with %s', (_, problem, expected) => {
    const { stalled, maxFlops } = createPlan({ form: 'sparse', ...problem });
    expect(stalled).toEqual(expected);
    // The flop budget is the cost of the fallback, which is of the order of one Gram matrix and its decomposition.
    const gramFlops = problem.rows * problem.cols * Math.min(problem.rows, problem.cols);
    expect(maxFlops).toBeGreaterThan(gramFlops);
    expect(maxFlops).toBeLessThan(10 * gramFlops);
  });

  test('has no flop budget if no direct solver fits in memory', () => {
    expect(createPlan({ form: 'sparse', rows: 1e6, cols: 1e5 })).toEqual({
      method: 'lobpcg',
      maxFlops: Infinity,
      stalled: undefined,
      tooManyComponents: IN_MEMORY,
    });
  });
});

describe('for any problem', () => {
  const drawLogUniform = (minExponent, maxExponent) =>
    fc
      .noBias(fc.integer({ min: 8 * minExponent, max: 8 * maxExponent }))
      .map((step) => Math.round(2 ** (step / 8)));
  const problems = fc
    .record({
      form: fc.constantFrom('dense', 'sparse', 'stream'),
      rows: drawLogUniform(1, 26),
      cols: drawLogUniform(0, 18),
      nComponents: fc.oneof(drawLogUniform(0, 10), fc.constant(0.9)),
      solver: fc.constantFrom('auto', 'svd', 'eigen', 'iterative'),
      isWeighted: fc.boolean(),
      withScores: fc.boolean(),
      memoryLimit: drawLogUniform(24, 32),
    })
    .map((problem) => ({
      ...problem,
      nComponents: Math.min(problem.nComponents, problem.rows, problem.cols),
    }));
  const checkProperty = (checkCase) =>
    fc.assert(fc.property(problems, checkCase), { seed: 1, numRuns: 2000 });

  /** Returns whether the largest matrix that `method` stores is within the element and memory limits. */
  function canStore(method, { rows, cols, memoryLimit }) {
    const length = cols * (method === 'inMemory' ? rows : Math.min(rows, cols));
    return length <= MAX_ELEMENT_COUNT && 8 * length <= memoryLimit;
  }

  test('the fallback of a stalled LOBPCG is a direct solver that fits in memory', () =>
    checkProperty((problem) => {
      const plan = createPlan(problem);
      const { method, stalled, maxFlops } = plan.outOfMemory ?? plan;
      if (method !== 'lobpcg') return;
      expect(Number.isFinite(maxFlops)).toBe(stalled !== undefined);
      if (!stalled) return;
      expect(['svd', 'eigen']).toContain(stalled.solver);
      expect(canStore(stalled.method, problem)).toBe(true);
    }));

  test('LOBPCG is planned only if its basis is smaller than the data', () =>
    checkProperty((problem) => {
      const plan = createPlan(problem);
      if ((plan.outOfMemory ?? plan).method !== 'lobpcg') return;
      expect(4 * (problem.nComponents + 8)).toBeLessThan(Math.min(problem.rows, problem.cols));
    }));

  test('incremental QR is the first choice only within its column limit', () =>
    checkProperty((problem) => {
      if (createPlan(problem).method === 'incrementalQr')
        expect(problem.cols).toBeLessThanOrEqual(MAX_QR_COLUMNS);
    }));

  test('dense data gets a method that fits, unless no block method applies', () =>
    checkProperty((drawn) => {
      const problem = { ...drawn, form: 'dense' };
      const { rows, cols, nComponents, memoryLimit } = problem;
      const { method } = createPlan(problem);
      if (method === 'lobpcg' || canStore(method, problem)) return;
      expect(method).toBe('inMemory');
      if (cols <= MAX_QR_COLUMNS) expect(rows <= 2 * cols || 96 * cols ** 2 > memoryLimit).toBe(true);
      else expect(Math.min(rows, cols)).toBeLessThanOrEqual(Math.max(64, 6 * nComponents + 2));
    }));

  test('a higher memory limit never replaces an in-memory fit that can fall back', () =>
    checkProperty((problem) => {
      if (!createPlan(problem).outOfMemory) return;
      expect(createPlan({ ...problem, memoryLimit: 2 * problem.memoryLimit }).method).toBe('inMemory');
    }));
});
