// Prints the side effects of importing the package: the watched functions that it calls and the globals that it adds.
import threads from 'node:worker_threads';

const calledNames = [];
function recordCalls(target, names) {
  for (const name of names) {
    const createTrap =
      (trapName) =>
      (...args) => (calledNames.push(name), Reflect[trapName](...args));
    target[name] = new Proxy(target[name], {
      apply: createTrap('apply'),
      construct: createTrap('construct'),
    });
  }
}
recordCalls(WebAssembly, ['compile', 'instantiate', 'validate', 'Module', 'Memory']);
recordCalls(threads, ['Worker']);
recordCalls(globalThis, ['setTimeout', 'setInterval', 'fetch', 'MessageChannel']);
recordCalls(process, ['on']);

const initialGlobals = new Set(Reflect.ownKeys(globalThis));
await import('scree');
await import('scree/reference');
await import('scree/analysis');
const addedGlobals = Reflect.ownKeys(globalThis).filter((key) => !initialGlobals.has(key));
console.log(JSON.stringify([...calledNames, ...addedGlobals.map(String)]));
