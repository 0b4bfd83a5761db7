// The entry point of the page that lib/chromium.js opens.
import { createDispatcher } from './host.js';
import * as screeAdapter from './scree.js';

export const dispatch = createDispatcher(screeAdapter, async ({ file, rows, cols }) => {
  const response = await fetch(`/data?${new URLSearchParams({ file })}`);
  return { data: new Float64Array(await response.arrayBuffer(), 0, rows * cols), rows, cols };
});
