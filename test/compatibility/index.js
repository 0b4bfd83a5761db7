// Tests the package's tarball in each supported bundler, browser and runtime. Each file also runs alone:
// node --test-reporter=spec test/compatibility/runtimes.js
import './package-lint.js';
import './runtimes.js';
import './frameworks.js';
import './bundlers.js';
import './pages.js';
import './examples.js';
import './shards.js';
