export default { build: { outDir: 'strict-csp', rollupOptions: { input: 'strict-csp.html' } } };
