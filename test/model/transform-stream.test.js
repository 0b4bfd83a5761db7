import { KernelPCA, PCA } from 'scree';
import { describe, expect, test } from 'vitest';
import { splitIntoBatches } from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';
import { expectError, expectSameBits } from '../support/expect.js';

describe('a batch source', () => {
  const data = makeAnisotropicData(100, 4);
  const batches = splitIntoBatches(data, 30);

  test.each([
    ['PCA', PCA, {}],
    ['KernelPCA', KernelPCA, { kernel: 'rbf' }],
  ])(
    'is read on demand by the transformStream of %s, and closed when the consumer stops',
    async (_, estimator, options) => {
      const model = await estimator.fit(data, { nComponents: 2, ...options });
      const log = [];
      function* generateBatches() {
        try {
          for (const batch of batches) yield (log.push('batch'), batch);
        } finally {
          log.push('closed');
        }
      }
      let index = 0;
      for await (const scores of model.transformStream(generateBatches())) {
        expectSameBits(scores, await model.transform(batches[index]));
        log.push('scores');
        if (++index === 2) break;
      }
      expect(log).toEqual(['batch', 'scores', 'batch', 'scores', 'closed']);
      await expectError(
        model.transformStream([makeAnisotropicData(2, 3)]).next(),
        'SHAPE_MISMATCH',
        /^Batch 0: .*3 columns/,
      );
    },
  );
});
