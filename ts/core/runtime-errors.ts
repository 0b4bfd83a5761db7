// Turns the runtime's own failures into ScreeErrors.
import { getErrorMessage, ScreeError } from './errors.js';
import { isObject } from './options.js';

/** Runs a dynamic `import()`, which fails when a chunk is missing or the network is down. */
export async function importModule<Module>(
  description: string,
  load: () => Promise<Module>,
): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    throw new ScreeError(
      'ENGINE_FAILED',
      `The module with ${description} could not be imported (${getErrorMessage(cause)}). Check that every chunk of the build is deployed and reachable.`,
      { cause },
    );
  }
}

/** No error class marks a refused allocation, so these are the messages of V8, SpiderMonkey and JavaScriptCore. */
const ALLOCATION_FAILURE =
  /allocation failed|could not allocate|out of memory|failed to reserve|invalid (typed array|array buffer|array|string) length|allocation size overflow/i;

/** Returns an `OUT_OF_MEMORY` error if `error` reports a refused allocation, and otherwise `error` itself. */
export function explainAllocationFailure(error: unknown): unknown {
  // SpiderMonkey throws a bare string.
  const message = isObject(error) ? error.message : error;
  if (error instanceof ScreeError || typeof message !== 'string' || !ALLOCATION_FAILURE.test(message))
    return error;
  return new ScreeError(
    'OUT_OF_MEMORY',
    `The runtime refused to allocate memory (${message}). Use fewer rows or components, or free memory.`,
    { cause: error },
  );
}
