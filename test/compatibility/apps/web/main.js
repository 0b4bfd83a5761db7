import { engineInfo, PCA } from 'scree';
import { runSmokeTest } from '../smoke-test.js';
import { postResult } from '../post-result.js';

postResult(() => runSmokeTest({ PCA, engineInfo }, () => import('scree/analysis')));
