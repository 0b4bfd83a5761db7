// Lints the crate for this machine and for WebAssembly, since each target compiles code that the other skips.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from './toolchain.js';

/**
 * @param {string} commandLine
 * @param {Record<string, string>} [env]
 */
function runCargo(commandLine, env) {
  execFileSync(process.execPath, [join(root, 'scripts/cargo.js'), ...commandLine.split(' ')], {
    stdio: 'inherit',
    env: { ...process.env, ...env },
  });
}

runCargo('fmt --all --check');
runCargo('clippy --locked --all-targets -- -D warnings');
runCargo('clippy --locked --target wasm32-unknown-unknown -- -D warnings', {
  RUSTFLAGS: '-Ctarget-feature=+atomics,+bulk-memory,+simd128',
});
