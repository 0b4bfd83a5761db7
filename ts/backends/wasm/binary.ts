import { importModule } from '../../core/runtime-errors.js';
import { forEachChunk } from '../../core/yield.js';

export type BinaryName = 'simd' | 'relaxed';

/** A module whose one function is `f64x2.relaxed_madd` with its argument as all three operands. */
const RELAXED_SIMD_PROBE = [
  ...[0, 97, 115, 109, 1, 0, 0, 0],
  ...[1, 6, 1, 96, 1, 123, 1, 123],
  ...[3, 2, 1, 0],
  ...[10, 13, 1, 11, 0, 32, 0, 32, 0, 32, 0, 253, 135, 2, 11],
];

export function chooseBinary(allowRelaxed: boolean): BinaryName {
  return allowRelaxed && WebAssembly.validate(new Uint8Array(RELAXED_SIMD_PROBE)) ? 'relaxed' : 'simd';
}

async function decodeHexadecimal(hexadecimal: string): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(hexadecimal.length / 2);
  await forEachChunk(bytes.length, (start, end) => {
    for (let i = start; i < end; i++) {
      const high = hexadecimal.charCodeAt(2 * i);
      const low = hexadecimal.charCodeAt(2 * i + 1);
      bytes[i] = 16 * ((high & 15) + 9 * (high >> 6)) + (low & 15) + 9 * (low >> 6);
    }
  });
  return bytes;
}

const modulesByName = new Map<BinaryName, Promise<WebAssembly.Module>>();

/** Each binary is embedded in a JavaScript module of its own, so that any bundler includes it and a page fetches only one. */
export function compileBinary(name: BinaryName): Promise<WebAssembly.Module> {
  let module = modulesByName.get(name);
  if (!module) {
    const importing = importModule('the WebAssembly binary', () =>
      name === 'relaxed' ? import('./generated/relaxed.wasm') : import('./generated/simd.wasm'),
    );
    module = importing
      .then((loaded) => decodeHexadecimal(loaded.default))
      .then((bytes) => WebAssembly.compile(bytes));
    modulesByName.set(name, module);
    module.catch(() => modulesByName.delete(name));
  }
  return module;
}
