/**
 * Applies a saved PCA model to single rows, with no WebAssembly and no worker.
 * @module scree/model
 */
import { decodeBytes, isBytes } from './model/binary-format.js';
import { decodeJson } from './model/json-format.js';
import { PCA_FORMAT, readPca } from './pca/format.js';
import { PCAProjection } from './pca/projection.js';

/**
 * Opens a saved PCA model for serving.
 *
 * @param saved - What `toBytes` returned, or what `toJSON` returned or its JSON text.
 * @throws `INVALID_MODEL` if it is damaged or of another format, and `NEWER_FORMAT`.
 * @example
 * ```js
 * const model = loadModel(await (await fetch('/pca.safetensors')).arrayBuffer());
 * const query = model.transformRow(embedding, { normalize: true });
 * ```
 */
export function loadModel(saved: unknown): PCAProjection {
  const state = (isBytes(saved) ? decodeBytes : decodeJson)(saved, PCA_FORMAT, readPca);
  const model = new PCAProjection(state);
  Object.freeze(model);
  return model;
}

export { type ErrorCode, ScreeError } from './core/errors.js';
export type { PCAProjection } from './pca/projection.js';
export type { TransformRowOptions } from './pca/transform-row.js';
