import { isObject } from '../../core/options.js';

type TypedArrayConstructor = new (source: ArrayBufferView) => ArrayBufferView;

/**
 * Rebuilds a worker's reply from this realm's objects and arrays. Node deserializes messages in its main realm, so
 * in a `node:vm` context, where Jest runs tests, `instanceof Float64Array` would fail on every result.
 */
export function toCurrentRealm<T>(value: T): T {
  if (!isObject(value) || (value as unknown) instanceof Object) return value;
  if (ArrayBuffer.isView(value)) {
    const TypedArray = Reflect.get(globalThis, value.constructor.name) as TypedArrayConstructor;
    return new TypedArray(value) as T;
  }
  if (Array.isArray(value)) return Array.from(value, toCurrentRealm) as T;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, toCurrentRealm(field)])) as T;
}
