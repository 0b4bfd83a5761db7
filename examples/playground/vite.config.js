// These headers enable cross-origin isolation. Without them, scree runs on one thread.
const headers = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

export default {
  base: './',
  // scree is linked from the checkout, which has its own copy of Plot and holds the sample data.
  resolve: { dedupe: ['@observablehq/plot'] },
  server: { headers, fs: { allow: ['../..'] } },
  optimizeDeps: { include: ['@observablehq/plot', 'papaparse'] },
  worker: { format: 'es' },
  // The binaries are the large chunks, and a page fetches only one.
  build: { chunkSizeWarningLimit: 1200 },
};
