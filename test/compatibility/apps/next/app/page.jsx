'use client';
import { useEffect } from 'react';
import { engineInfo, PCA } from 'scree';
import { runSmokeTest } from '../../smoke-test.js';
import { postResult } from '../../post-result.js';

export default function Page() {
  useEffect(() => void postResult(() => runSmokeTest({ PCA, engineInfo })), []);
  return <p>Rendered on the server too.</p>;
}
