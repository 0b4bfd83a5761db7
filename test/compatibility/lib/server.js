import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';

export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};
const CONTENT_TYPES = { '.html': 'text/html', '.js': 'text/javascript' };

/** Listens on a free port until the end of test `t`, and resolves to the origin. */
export async function startHttpServer(t, handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  t.after(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** Serves a directory, and records the requested paths. */
export async function serveDirectory(t, directory, headers = {}) {
  const requests = [];
  const origin = await startHttpServer(t, async (request, response) => {
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    requests.push(pathname);
    const body = await readFile(join(directory, pathname)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, {
      'Content-Type': CONTENT_TYPES[extname(pathname)] ?? 'text/plain',
      ...headers,
    });
    response.end(body);
  });
  return { origin, requests };
}
