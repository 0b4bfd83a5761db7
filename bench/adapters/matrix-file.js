import { open } from 'node:fs/promises';

/**
 * Reads directly into `output`, so that no second copy counts toward peak memory.
 * @param {import('../lib/protocol.js').MatrixFile} matrixFile
 * @param {Float64Array} [output]
 * @returns {Promise<import('../lib/protocol.js').DenseMatrix>}
 */
export async function loadMatrix({ file, rows, cols }, output = new Float64Array(rows * cols)) {
  const handle = await open(file);
  const { bytesRead } = await handle.read(output, 0, output.byteLength, 0).finally(() => handle.close());
  if (bytesRead !== output.byteLength) {
    throw new Error(
      `${file} has ${bytesRead} bytes, expected ${output.byteLength}. Delete it and run again.`,
    );
  }
  return { data: output, rows, cols };
}
