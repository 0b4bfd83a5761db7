// Installs and runs the Rust toolchain of crate/rust-toolchain.toml and the pinned WebAssembly tools.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** 0.15.2 locks webpki-roots 1.0.11, which some registry mirrors do not serve. */
const WASM_PACK_VERSION = '0.15.1';
/** Must equal the version in crate/Cargo.toml. */
const WASM_BINDGEN_VERSION = '0.2.132';

/** The repository's root directory. */
export const root = fileURLToPath(new URL('..', import.meta.url));
export const crateDirectory = join(root, 'crate');
const cacheDirectory = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'scree');
const installPrefix = join(cacheDirectory, `wasm-pack-${WASM_PACK_VERSION}-bindgen-${WASM_BINDGEN_VERSION}`);

/**
 * Runs `program` in the crate's directory, with the pinned tools on the PATH.
 * @param {string} program
 * @param {string[]} args
 * @param {{ env?: Record<string, string>, captureOutput?: boolean }} [options]
 * @returns {string} The standard output, if `captureOutput` is set.
 */
export function runTool(program, args, { env = {}, captureOutput = false } = {}) {
  return execFileSync(program, args, {
    cwd: crateDirectory,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: ['ignore', captureOutput ? 'pipe' : 'inherit', 'inherit'],
    env: {
      ...process.env,
      PATH: join(installPrefix, 'bin') + delimiter + process.env.PATH,
      // Threads need the standard library rebuilt with atomics. This enables -Zbuild-std on stable Rust.
      RUSTC_BOOTSTRAP: '1',
      ...env,
    },
  });
}

export function installRust() {
  try {
    runTool('rustup', ['--quiet', 'toolchain', 'install', '--no-self-update', '--no-update']);
  } catch (cause) {
    throw new Error('Could not install Rust. This needs rustup on the PATH: see docs/development.md.', {
      cause,
    });
  }
}

export function installWasmTools() {
  const packageByProgram = {
    'wasm-pack': `wasm-pack@${WASM_PACK_VERSION}`,
    'wasm-bindgen': `wasm-bindgen-cli@${WASM_BINDGEN_VERSION}`,
  };
  for (const [program, packageSpecifier] of Object.entries(packageByProgram)) {
    if (existsSync(join(installPrefix, 'bin', program))) continue;
    // These tools run for seconds, so a release build would take more time than it saves.
    runTool('cargo', ['install', packageSpecifier, '--debug', '--bin', program, '--root', installPrefix]);
  }
}

/**
 * Returns the RUSTFLAGS of a WebAssembly build.
 * @param {boolean} useRelaxedSimd Whether to use relaxed SIMD's multiply-add.
 * @returns {string}
 */
export function getWasmRustFlags(useRelaxedSimd) {
  const exportedSymbols = ['__wasm_init_tls', '__tls_size', '__tls_align', '__tls_base', '__heap_base'];
  const linkerArguments = [
    '--shared-memory',
    '--import-memory',
    '--max-memory=4294967296',
    ...exportedSymbols.map((name) => `--export=${name}`),
  ];
  return [
    `-Ctarget-feature=+atomics,+bulk-memory,+simd128${useRelaxedSimd ? ',+relaxed-simd' : ''}`,
    // A panic traps without a message, which keeps formatting code and build paths out of the binary.
    '-Zunstable-options',
    '-Cpanic=immediate-abort',
    ...linkerArguments.map((argument) => `-Clink-arg=${argument}`),
  ].join(' ');
}
