/** The build bundles `worker.ts`, and holds the script as a string. */
declare module 'embedded:worker' {
  const source: string;
  export default source;
}

declare module 'comlink/dist/esm/node-adapter.mjs' {
  export { default } from 'comlink/dist/esm/node-adapter.js';
}
