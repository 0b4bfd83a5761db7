// Runs cargo from the pinned toolchain, as in `node scripts/cargo.js test`.
import { installRust, runTool } from './toolchain.js';

installRust();
try {
  runTool('cargo', process.argv.slice(2));
} catch {
  process.exitCode = 1;
}
