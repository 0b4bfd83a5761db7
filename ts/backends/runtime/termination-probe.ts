// Lets a worker without shared memory detect, during a job, that it has been terminated. Chromium runs a terminated
// worker for two more seconds and delivers it no message, but the worker can poll a blob URL that the page revokes.

/** One poll takes about a millisecond. */
const POLL_INTERVAL_MS = 40;

function isReadable(url: string): boolean {
  try {
    const request = new XMLHttpRequest();
    request.open('GET', url, false);
    request.send();
    return request.status === 200;
  } catch {
    return false;
  }
}

/** Returns a test of whether `url` has been revoked, unless a Content-Security-Policy forbids reading it. */
export function createTerminationProbe(url: string): (() => boolean) | undefined {
  if (!isReadable(url)) return undefined;
  let lastPollTime = performance.now();
  return () => {
    if (performance.now() - lastPollTime < POLL_INTERVAL_MS) return false;
    const isRevoked = !isReadable(url);
    lastPollTime = performance.now();
    return isRevoked;
  };
}
