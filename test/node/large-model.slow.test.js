import { PCA } from 'scree';
import { expect, test } from 'vitest';
import { expectError } from '../support/expect.js';

test('a model of 300 × 100,000 is saved as bytes, and toJSON says so', async () => {
  const rows = 300;
  const cols = 100_000;
  // Rows of the cosine transform are orthonormal.
  const cosines = Float64Array.from(
    { length: 4 * cols },
    (_, i) => Math.sqrt(2 / cols) * Math.cos((Math.PI * i) / (2 * cols)),
  );
  const data = new Float64Array(rows * cols);
  for (let i = 0; i < rows; i++)
    for (let j = 0; j < cols; j++) data[i * cols + j] = cosines[((i + 1) * (2 * j + 1)) % (4 * cols)];
  const model = PCA.fromComponents({ components: { data, rows, cols } });
  await expectError(() => JSON.stringify(model), 'TOO_LARGE', /toBytes/);
  const restored = PCA.fromBytes(model.toBytes()).components.data;
  expect(Buffer.from(restored.buffer).equals(Buffer.from(data.buffer))).toBe(true);
});
