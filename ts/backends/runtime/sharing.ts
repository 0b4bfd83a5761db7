export type WorkerKind = 'node' | 'web';

/** Returns why memory cannot be shared with a worker of this kind, or `undefined` if it can. */
export function findSharingLimitation(kind: WorkerKind): string | undefined {
  const hasSharedBuffer = typeof SharedArrayBuffer === 'function';
  if (kind === 'node' || globalThis.crossOriginIsolated !== false) {
    return hasSharedBuffer ? undefined : 'This runtime has no SharedArrayBuffer, which threads need.';
  }
  if (hasSharedBuffer && canCloneSharedMemory()) return undefined;
  const headers = 'Cross-Origin-Opener-Policy: same-origin and Cross-Origin-Embedder-Policy: require-corp';
  return globalThis.isSecureContext
    ? `The page is not cross-origin isolated. Serve it with ${headers}.`
    : `The page is not a secure context, so it cannot be cross-origin isolated. Serve it over HTTPS, with ${headers}.`;
}

/** An embedder such as Electron can allow this without isolation. */
function canCloneSharedMemory(): boolean {
  try {
    structuredClone(new WebAssembly.Memory({ initial: 0, maximum: 0, shared: true }));
    return true;
  } catch {
    return false;
  }
}
