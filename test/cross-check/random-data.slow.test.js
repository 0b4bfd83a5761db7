import * as fc from 'fast-check';
import { crossCheck } from 'scree/reference';
import { expect, test } from 'vitest';
import { mapElements } from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';

const AGREES = { agrees: true };

const matrices = fc
  .tuple(fc.integer({ min: 2, max: 40 }), fc.integer({ min: 1, max: 9 }), fc.nat(1000), fc.boolean())
  // Rounding produces duplicate rows and constant columns.
  .map(([rows, cols, seed, isRounded]) =>
    mapElements(makeAnisotropicData(rows, cols, seed), isRounded ? Math.round : Number),
  );

test('the backends agree on any small PCA', () =>
  fc.assert(
    fc.property(
      matrices,
      fc.record({ center: fc.boolean(), scale: fc.boolean(), whiten: fc.boolean() }),
      async (matrix, options) => {
        expect(await crossCheck(matrix, options)).toMatchObject(AGREES);
      },
    ),
    { seed: 1, numRuns: 200 },
  ));

test('the backends agree on wide data with few distinct values', async () => {
  for (let seed = 0; seed < 300; seed++) {
    const matrix = mapElements(makeAnisotropicData(3 + (seed % 5), 8, seed), Math.round);
    expect(await crossCheck(matrix), `seed ${seed}`).toMatchObject(AGREES);
  }
});

test('the backends agree on any small Kernel PCA', () => {
  const options = fc.record({
    kernel: fc.constantFrom('linear', 'poly', 'rbf', 'cosine', 'laplacian'),
    gamma: fc.constantFrom(undefined, 0.01, 2),
    scale: fc.boolean(),
    nComponents: fc.constantFrom(undefined, 1, 2, 0.9),
  });
  return fc.assert(
    fc.property(matrices, options, async (matrix, drawnOptions) => {
      expect(await crossCheck(matrix, drawnOptions)).toMatchObject(AGREES);
    }),
    { seed: 2, numRuns: 300 },
  );
});
