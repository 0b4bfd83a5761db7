import { postResult } from '../post-result.js';

const worker = new Worker(new URL('./nested-worker.js', import.meta.url), { type: 'module' });
postResult(
  () =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = reject;
    }),
);
