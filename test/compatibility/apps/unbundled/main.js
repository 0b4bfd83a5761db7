import { runSmokeTest } from '../smoke-test.js';
import { postResult } from '../post-result.js';

postResult(async (query) => {
  if (query.has('withoutWorkers')) delete globalThis.Worker;
  if (query.has('withoutWebAssembly')) delete globalThis.WebAssembly;
  if (query.has('withDefaultPolicy'))
    globalThis.trustedTypes.createPolicy('default', { createScriptURL: (url) => url });
  const scree = await import(query.get('library'));
  if (query.has('settings')) scree.configure(JSON.parse(query.get('settings')));
  return query.has('importOnly')
    ? { exports: Object.keys(scree) }
    : runSmokeTest(scree, query.has('analysis') && (() => import(query.get('analysis'))));
});
