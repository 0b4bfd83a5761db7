import * as scree from 'scree';
import { configure } from 'scree';
import workerUrl from 'scree/worker.js?url';
import { runSmokeTest } from '../smoke-test.js';
import { postResult } from '../post-result.js';

configure({ workerUrl });
postResult(() => runSmokeTest(scree));
