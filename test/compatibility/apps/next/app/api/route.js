import { engineInfo, PCA } from 'scree';
import { runSmokeTest } from '../../../smoke-test.js';

export async function POST() {
  return Response.json(await runSmokeTest({ PCA, engineInfo }));
}
