import { engineInfo, PCA } from 'scree';
import { runSmokeTest } from '../smoke-test.js';

runSmokeTest({ PCA, engineInfo }).then(postMessage, (error) => postMessage({ error: error.message }));
