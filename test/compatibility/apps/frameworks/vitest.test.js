import { expect, test, vi } from 'vitest';
import { SCENARIOS } from './scenarios.js';

vi.useFakeTimers();

test.each(Object.entries(SCENARIOS))('%s', async (_, scenario) => {
  await scenario();
  expect(vi.getTimerCount()).toBe(0);
});
