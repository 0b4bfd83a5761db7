import { afterAll, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { PCA, shutdown } from 'scree';
import { screePlot } from 'scree/plot';
import { makeCosineRows } from '../smoke-test.js';
import { SCENARIOS } from './scenarios.js';

afterAll(shutdown);

describe.each(['useFakeTimers', 'useRealTimers'])('%s', (method) => {
  beforeEach(() => void jest[method]());
  for (const [name, scenario] of Object.entries(SCENARIOS)) test(name, scenario);
});

test('a chart of a model from a worker', async () => {
  const chart = await screePlot(await PCA.fit(makeCosineRows(2000, 150), { nComponents: 2 }));
  expect(chart.localName).toBe('svg');
});
