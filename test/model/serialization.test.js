// Files that the first release saved, from test/fixtures/generate-saved.js.
import { describe, expect, test } from 'vitest';
import fixture from '../fixtures/saved-v1.json';
import { BACKENDS, useSettings } from '../support/backends.js';
import { expectClose } from '../support/expect.js';

const toPlainArray = (_, value) => (ArrayBuffer.isView(value) ? Array.from(value) : value);
const toJsonValue = (value) => JSON.parse(JSON.stringify(value, toPlainArray));

describe.each(BACKENDS)('a version 1 file on $name', ({ library, settings }) => {
  useSettings(settings);

  describe.each(['PCA', 'KernelPCA', 'Moments'])('of %s', (className) => {
    test.each(Object.entries(fixture[className]))(
      'has the same fields, and is saved unchanged: %s',
      (_, { saved, fields }) => {
        const loaded = library[className].fromJSON(JSON.stringify(saved));
        expect(toJsonValue({ ...loaded })).toMatchObject(fields);
        expect(toJsonValue(loaded)).toEqual(saved);
      },
    );
  });

  describe.each(['PCA', 'KernelPCA'])('of %s', (className) => {
    test.each(Object.entries(fixture[className]))(
      'transforms as it did when it was saved: %s',
      async (_, { saved, input, scores, inverse }) => {
        const model = library[className].fromJSON(saved);
        expectClose(await model.transform(input), scores, 1e-10, 'scores');
        if (inverse) expectClose(await model.inverseTransform(scores), inverse, 1e-10, 'inverse');
      },
    );
  });

  test.each(Object.entries(fixture.Moments))(
    'of Moments gives the same fit: %s',
    async (_, { saved, mean, explainedVariance }) => {
      const model = await library.PCA.fromMoments(library.Moments.fromJSON(saved));
      expectClose(model.mean, mean);
      expectClose(model.explainedVariance, explainedVariance);
    },
  );
});
