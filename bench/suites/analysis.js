import { compareTimings, getTimeRatio } from '../lib/compare-timings.js';
import { formatNumber, formatShape, formatTiming, formatTimingRatio } from '../lib/format.js';
import { createTable, summarizeSpeedups } from '../lib/report.js';
import { createNodeRunner, createRRunner } from '../lib/runner.js';
import { defineDecayingDataset } from '../lib/workloads.js';

const SIZES = [
  { rows: 1000, cols: 20, nComponents: 5 },
  { rows: 100_000, cols: 100, nComponents: 10 },
];
const REPLICATE_COUNT = 100;
const PEER_TIMEOUT_MS = 30_000;

/**
 * The functions of adapters/analysis.js, each with the name of its equivalent in Python or R, if any.
 * @type {Record<string, { pythonPeer?: string, rPeer?: string }>}
 */
const FUNCTIONS = {
  elbow: {},
  kaiser: {},
  mle: { pythonPeer: "PCA('mle')" },
  parallelAnalysis: { rPeer: 'psych::fa.parallel' },
  crossValidate: { rPeer: 'missMDA::estim_ncpPCA' },
  selectComponents: { pythonPeer: 'GridSearchCV' },
  loadings: {},
  describeVariables: {},
  describeRows: {},
  fitAndDescribe: { rPeer: 'FactoMineR::PCA' },
  varimax: { rPeer: 'varimax' },
  summary: {},
  calibrate: {},
  diagnose: { pythonPeer: 'NumPy' },
  distanceShares: {},
  logLikelihood: { pythonPeer: 'score_samples' },
  covariance: { pythonPeer: 'get_covariance' },
  precision: { pythonPeer: 'get_precision' },
  fitDropMissing: { pythonPeer: 'a mask, then PCA' },
  fitImputeMissing: { rPeer: 'missMDA::imputePCA' },
  impute: {},
  fitRobustScale: { pythonPeer: 'RobustScaler, then PCA' },
  robustFit: { rPeer: 'rrcov::PcaHubert' },
  bootstrap: { pythonPeer: 'PCA in a loop' },
  principalAngles: { pythonPeer: 'subspace_angles' },
};

/** @param {(typeof SIZES)[number]} size */
const defineWorkloads = ({ rows, cols, nComponents }) =>
  Object.entries(FUNCTIONS).map(([functionName, peerNames]) => ({
    name: `${functionName}, ${formatShape({ rows, cols })}`,
    task: 'analysis',
    dataset: defineDecayingDataset(rows, cols),
    options: { functionName, nComponents, replicates: REPLICATE_COUNT },
    ...peerNames,
  }));

/** @type {import('../lib/context.js').Suite} */
export default async (context) => {
  const screeRunner = createNodeRunner('adapters/analysis.js');
  const rRunner = createRRunner();
  try {
    const rVersions = await rRunner.call('getVersions');
    const workloads = (context.isSmoke ? SIZES.slice(0, 1) : SIZES).flatMap(defineWorkloads);
    const rows = await context.runWorkloads(workloads, async (job, { pythonPeer, rPeer }) => {
      /** @type {Record<string, import('../lib/compare-timings.js').Candidate>} */
      const candidates = {
        scree: { runner: screeRunner, job },
        fit: { runner: screeRunner, job: { ...job, options: { ...job.options, functionName: 'fit' } } },
      };
      if (pythonPeer) candidates.peer = { runner: context.python, job, timeoutMs: PEER_TIMEOUT_MS };
      if (rPeer) {
        // After a timeout R restarts, and would otherwise load its packages in the timed call.
        await rRunner.call('getVersions');
        candidates.peer = { runner: rRunner, job, timeoutMs: PEER_TIMEOUT_MS };
      }
      return { timings: await compareTimings(candidates, context) };
    });
    const speedups = rows.flatMap(({ timings: { peer } }) => (peer && !peer.failure ? peer.ratio : []));
    return [
      createTable(rows, {
        title: 'Analysis',
        note: `${rVersions}. A peer times out after ${PEER_TIMEOUT_MS / 1000} s. A bootstrap has ${REPLICATE_COUNT} replicates.`,
        columns: {
          Call: ({ name }) => name,
          'scree, ms': ({ timings }) => formatTiming(timings.scree),
          Fits: ({ timings }) => formatNumber(getTimeRatio(timings.scree, timings.fit)),
          Peer: ({ pythonPeer, rPeer }) => pythonPeer ?? rPeer ?? '',
          'Peer, ms': ({ timings }) => formatTiming(timings.peer),
          Ratio: ({ timings }) => formatTimingRatio(timings.peer),
        },
        summary: summarizeSpeedups('Against the peers', speedups, { min: 1 }),
      }),
    ];
  } finally {
    screeRunner.close();
    rRunner.close();
  }
};
