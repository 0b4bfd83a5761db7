export default { build: { outDir: 'nested', rollupOptions: { input: 'nested.html' } } };
