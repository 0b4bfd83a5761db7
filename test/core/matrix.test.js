import { PCA } from 'scree';
import { expect, test } from 'vitest';
import { expectError } from '../support/expect.js';

test('a Matrix gives row views, elements and nested arrays, and checks its indices', async () => {
  const { scores } = await PCA.fitTransform([[0], [2], [4]]);
  expect(scores.toArray()).toEqual([[-2], [0], [2]]);
  expect(JSON.parse(JSON.stringify(scores))).toEqual({ rows: 3, cols: 1, data: [-2, 0, 2] });
  expect(scores.get(2, 0)).toBe(2);
  expect(scores.row(1).buffer).toBe(scores.data.buffer);
  await expectError(() => scores.row(3), 'INVALID_INPUT', /no row 3/);
  await expectError(() => scores.get(0, -1), 'INVALID_INPUT', /no column -1/);
});
