// A single request and response between the page and a worker.

/** Sends `message` to a worker that calls `handleRequest`, and terminates the worker when it has responded. */
export function sendRequest<Result>(worker: Worker, message: unknown, signal: AbortSignal): Promise<Result> {
  return new Promise<Result>((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason));
    worker.onerror = () => reject(new Error('A worker failed to load.'));
    worker.onmessage = ({ data }) => ('error' in data ? reject(new Error(data.error)) : resolve(data.value));
    worker.postMessage(message);
  }).finally(() => worker.terminate());
}

export function handleRequest<Message>(handler: (message: Message) => Promise<unknown>): void {
  self.onmessage = ({ data }) =>
    handler(data).then(
      (value) => self.postMessage({ value }),
      (error: Error) => self.postMessage({ error: error.message }),
    );
}
