// Mocks the Node APIs that scree detects in an Electron renderer with nodeIntegration, and in its web workers with
// nodeIntegrationInWorker.
function installNodeIntegration() {
  const modules = {
    'node:worker_threads': {
      parentPort: null,
      Worker: function () {
        const message = 'The V8 platform used by this instance of Node does not support creating Workers';
        throw Object.assign(new Error(message), { code: 'ERR_MISSING_PLATFORM_FOR_WORKER' });
      },
    },
    // Electron wakes Node's event loop only for the timer functions that it wraps, and this is not one of them.
    'node:timers/promises': { scheduler: { yield: () => new Promise(() => undefined) } },
    'node:perf_hooks': { performance },
    'node:os': { availableParallelism: () => navigator.hardwareConcurrency, platform: () => 'darwin' },
  };
  globalThis.process = { versions: { electron: '45.0.0' }, getBuiltinModule: (id) => modules[id] };
}

installNodeIntegration();

globalThis.Worker = class extends Worker {
  constructor(url, options) {
    const script = `(${installNodeIntegration})(); importScripts(${JSON.stringify(url)});`;
    super(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })), options);
  }
};
