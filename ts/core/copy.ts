// Copies results out of the engine's heap before their memory is freed.
import type { LinearAlgebra } from './linalg.js';
import { isObject } from './options.js';

/** Unlike `set`, this does not first fill the copy with zeros, and `slice` is several times slower on shared memory. */
export function copyArray(array: Float64Array): Float64Array<ArrayBuffer> {
  return new Float64Array(array);
}

/** A deep copy of `result`, in which `copyField` copies each array. */
export function copyResult<T>(result: T, copyField: (array: Float64Array) => Float64Array = copyArray): T {
  if (result instanceof Float64Array) return copyField(result) as T;
  if (!isObject(result)) return result;
  const copy: Record<string, unknown> = { ...result };
  for (const name in copy) if (isObject(copy[name])) copy[name] = copyResult(copy[name], copyField);
  return copy as T;
}

/** Runs `task` in an allocation scope, and returns a copy of its result. */
export function runInScope<T>(linalg: LinearAlgebra, task: () => T): T {
  return linalg.withAllocationScope(() => copyResult(task()));
}
