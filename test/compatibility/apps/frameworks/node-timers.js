import assert from 'node:assert/strict';
import { mock, test } from 'node:test';

const isMockedFirst = process.argv.includes('--before-import');
if (isMockedFirst) mock.timers.enable();
const { SCENARIOS } = await import('./scenarios.js');

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  test(name, async (t) => {
    const { timers } = isMockedFirst ? mock : t.mock;
    if (!isMockedFirst) timers.enable();
    // The engine must neither fire nor clear a timer of the test.
    const callback = t.mock.fn();
    setTimeout(callback, 1);
    await scenario();
    assert.equal(callback.mock.callCount(), 0);
    timers.tick(1);
    assert.equal(callback.mock.callCount(), 1);
  });
}
