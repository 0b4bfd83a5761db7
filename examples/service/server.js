// After `npm run build` at the root: `npm install && npm start` here. HOST and PORT set the address.
//
//   GET  /health
//   POST /models?cols=384&components=2    fits, and responds with the model's id
//   POST /models/<id>/transform           responds with the scores
//
// Matrices are sent as row-major, little-endian float64, because parsing megabytes of JSON would block the event loop.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { engineInfo, PCA, ScreeError } from 'scree';
import { HttpError, readMatrix } from './request.js';

const { HOST = '127.0.0.1', PORT = '8080' } = process.env;
const MAX_JOB_COUNT = 8;
const MAX_MODEL_COUNT = 32;

/** @type {Map<string, import('scree').PCAModel>} */
const models = new Map();
let jobCount = 0;

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<object>}
 */
async function handleFit(request, query, signal) {
  const data = await readMatrix(request, Number(query.get('cols')));
  const model = await PCA.fit(data, { nComponents: Number(query.get('components') ?? 2), signal });
  const id = randomUUID();
  models.set(id, model);
  if (models.size > MAX_MODEL_COUNT) models.delete(models.keys().next().value);
  return { id, explainedVariance: [...model.explainedVariance] };
}

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Uint8Array>}
 */
async function handleTransform(request, id, signal) {
  const model = models.get(id);
  if (!model)
    throw new HttpError(404, `There is no such model. Only the latest ${MAX_MODEL_COUNT} are kept.`);
  const { data } = await model.transform(await readMatrix(request, model.nFeatures), { signal });
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {AbortSignal} signal
 * @returns {Promise<object | Uint8Array>}
 */
async function routeRequest(request, signal) {
  const [path, query] = request.url.split('?');
  const route = `${request.method} ${path}`;
  if (route === 'GET /health') return { jobs: jobCount };
  const id = /^POST \/models\/([\w-]+)\/transform$/.exec(route)?.[1];
  if (!id && route !== 'POST /models') throw new HttpError(404, 'There is no such route.');
  // Each job holds its body in memory, so the queue needs a bound.
  if (jobCount >= MAX_JOB_COUNT) throw new HttpError(503, 'The service is busy. Try again shortly.');
  jobCount++;
  try {
    return await (id
      ? handleTransform(request, id, signal)
      : handleFit(request, new URLSearchParams(query), signal));
  } finally {
    jobCount--;
  }
}

/**
 * @param {unknown} error
 * @returns {number}
 */
function getStatusCode(error) {
  if (error instanceof HttpError) return error.status;
  return error instanceof ScreeError && error.code !== 'ENGINE_FAILED' ? 422 : 500;
}

const server = createServer(async (request, response) => {
  // A client's disconnection cancels its job.
  const controller = new AbortController();
  response.on('close', () => controller.abort());
  let body;
  try {
    body = await routeRequest(request, controller.signal);
  } catch (error) {
    if (controller.signal.aborted) return;
    response.statusCode = getStatusCode(error);
    if (response.statusCode === 500) console.error(error);
    body = { error: response.statusCode === 500 ? 'The job failed.' : error.message };
  }
  const isBinary = body instanceof Uint8Array;
  response.setHeader('Content-Type', isBinary ? 'application/octet-stream' : 'application/json');
  response.end(isBinary ? body : JSON.stringify(body));
});

// This starts the engine, so that the first request does not wait for it.
const { threads } = await engineInfo();
server.listen(Number(PORT), HOST, () => {
  console.log(`Listening on http://${HOST}:${server.address().port} with ${threads} threads.`);
});
