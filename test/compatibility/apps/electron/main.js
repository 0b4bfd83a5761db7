import * as scree from '/node_modules/scree/dist/index.js';
import { runSmokeTest } from '../smoke-test.js';
import { postResult } from '../post-result.js';

postResult(() => runSmokeTest(scree));
