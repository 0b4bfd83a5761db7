import * as fc from 'fast-check';
import { PCA } from 'scree';
import { principalAngles } from 'scree/analysis';
import { test } from 'vitest';
import { createMatrix, gatherRows, getElement, range } from '../support/algebra.js';
import { makeAnisotropicData, makeOrthonormalRows } from '../support/data.js';
import { expectClose, expectError } from '../support/expect.js';
import { fitSubspaceModel } from '../support/simulations.js';

test('principalAngles recovers known angles, including tiny ones', async () => {
  const angle = fc.oneof(
    fc.constantFrom(0, 1e-12, 1e-9, Math.PI / 2),
    fc.double({ min: 0, max: 1.57, noNaN: true }),
  );
  const property = fc.asyncProperty(
    fc.array(angle, { minLength: 1, maxLength: 4 }),
    fc.nat(2),
    fc.nat(99),
    async (angles, extraCount, seed) => {
      const count = angles.length;
      const basis = makeOrthonormalRows(12, 12, seed);
      const rotated = createMatrix(
        count,
        12,
        (a, j) =>
          Math.cos(angles[a]) * getElement(basis, a, j) + Math.sin(angles[a]) * getElement(basis, 8 + a, j),
      );
      const models = [
        await fitSubspaceModel(PCA, gatherRows(basis, range(count + extraCount))),
        await fitSubspaceModel(PCA, rotated),
      ];
      for (const pair of [models, models.toReversed()])
        expectClose(
          await principalAngles(...pair),
          angles.toSorted((a, b) => a - b),
          1e-13,
        );
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 50 });
});

test('principalAngles rejects models with different features', async () => {
  const fit = (columns) => PCA.fit(makeAnisotropicData(9, columns.length), { columns: [...columns] });
  await expectError(principalAngles(await fit('ab'), await fit('abc')), 'SHAPE_MISMATCH', /2 features/);
  await expectError(principalAngles(await fit('ab'), await fit('ba')), 'SHAPE_MISMATCH', /"b", "a"/);
});
