/** The build embeds each binary in a module of its own. */
declare module '*.wasm' {
  const hexadecimal: string;
  export default hexadecimal;
}
