const MAX_BODY_BYTES = 32 * 2 ** 20;

export class HttpError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Reads a body of float64 rows. Node reads at most Content-Length bytes, so checking that header bounds the memory.
 * @param {import('node:http').IncomingMessage} request
 * @param {number} cols
 * @returns {Promise<{ data: Float64Array, rows: number, cols: number }>}
 */
export async function readMatrix(request, cols) {
  const byteLength = Number(request.headers['content-length']);
  if (Number.isNaN(byteLength)) throw new HttpError(411, 'The Content-Length header is required.');
  if (byteLength > MAX_BODY_BYTES)
    throw new HttpError(413, `The body must be at most ${MAX_BODY_BYTES} bytes, got ${byteLength}.`);
  if (!Number.isInteger(cols) || cols < 1)
    throw new HttpError(400, `cols must be a positive integer, got ${cols}.`);
  if (byteLength % (8 * cols) !== 0)
    throw new HttpError(400, `The body must be complete rows of ${cols} float64 values.`);

  const bytes = new Uint8Array(byteLength);
  let offset = 0;
  for await (const chunk of request) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return { data: new Float64Array(bytes.buffer), rows: byteLength / (8 * cols), cols };
}
