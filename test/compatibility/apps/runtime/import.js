import { engineInfo, PCA } from 'scree';
import { runSmokeTest } from '../smoke-test.js';

runSmokeTest({ PCA, engineInfo }, () => import('scree/analysis')).then((result) =>
  console.log(JSON.stringify(result)),
);
