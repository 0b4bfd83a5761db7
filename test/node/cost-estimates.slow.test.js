// Unit tests of the cost estimates of the operations. They import the TypeScript sources, which reach the
// engine's assets that only the build can resolve for a browser, so they run in Node only.
import { beforeAll, describe, expect, test, vi } from 'vitest';
import * as analysis from '../../ts/analysis.ts';
import * as table from '../../ts/backends/operations.ts';
import { referenceBackend } from '../../ts/backends/reference/backend.ts';
import { definePca } from '../../ts/pca/estimator.ts';
import { eigh, KernelPCA, Moments, PCA, svd } from '../../ts/reference.ts';
import { computeCovariance, mapElements, range, toSparse } from '../support/algebra.js';
import { makeAnisotropicData, makeMatrixWithSpectrum, makeSparseData } from '../support/data.js';
import { withMissingValues } from '../support/simulations.js';

vi.mock('../../ts/backends/runtime/backend.ts', async () => ({
  wasmBackend: (await import('../../ts/backends/reference/backend.ts')).referenceBackend,
}));

const operations = Object.values(table);

/** Runs every operation, on data whose dimensions are those of a base problem times the given factors. */
async function runWorkload({ rowFactor = 1, columnFactor = 1, componentFactor = 1 }) {
  const nComponents = 2 * componentFactor;
  const data = makeAnisotropicData(48 * rowFactor, 6 * columnFactor);
  const { model, scores } = await PCA.fitTransform(data, { nComponents });
  await model.transform(data);
  await model.inverseTransform(scores);
  await model.reconstructionError(data);
  await svd(data);
  await eigh(computeCovariance(data));
  await PCA.fromCovariance(computeCovariance(data), { nComponents });
  const moments = await Moments.of(data);
  await PCA.fromMoments(await moments.merge(moments), { nComponents });

  const kernelModel = await KernelPCA.fit(data, { kernel: 'rbf', nComponents, fitInverseTransform: true });
  await kernelModel.inverseTransform(await kernelModel.transform(data));

  // A dominant column leaves a residual variance too small to find by subtraction, so it is computed directly.
  const sparse = toSparse(
    mapElements(makeSparseData(64 * rowFactor, 50 * columnFactor, 0.2), (value, _, j) =>
      j === 0 ? 1e9 * value : value,
    ),
  );
  await (await PCA.fit(sparse, { nComponents })).transform(sparse);

  // Under a low memory limit, a stream that is too wide for incremental QR is fitted by LOBPCG.
  // The limit also sets the block size, so it grows with the data.
  const memoryLimit = 2 ** 22 * rowFactor * columnFactor;
  const limitedBackend = { ...referenceBackend, memoryLimit, connect: () => limitedBackend };
  const { matrix: wide } = makeMatrixWithSpectrum(50 * rowFactor, 4100 * columnFactor, [4, 3, 2, 1]);
  await definePca(limitedBackend).fitStream([wide], { nComponents });

  const calibrated = await analysis.calibrate(model, data);
  for (const name of ['describeVariables', 'varimax', 'covariance']) await analysis[name](model);
  for (const name of ['describeRows', 'diagnose', 'distanceShares', 'logLikelihood'])
    await analysis[name](calibrated, data);
  await analysis.diagnose(model, data, { training: true });
  await analysis.impute(model, withMissingValues(data, 0.1));
  await analysis.principalAngles(model, model);
  await analysis.parallelAnalysis(data, { iterations: 3 });
  await analysis.crossValidate(data, { maxComponents: nComponents, weights: range(data.rows, () => 2) });
  await analysis.bootstrap(data, { nComponents, replicates: 3 });
  await analysis.robustFit(data, { nComponents });
}

/** Returns the costs of the jobs that the workload creates, by operation name. */
async function recordCosts(factors) {
  const spies = operations.map((operation) => vi.spyOn(operation, 'createJob'));
  await runWorkload(factors);
  const costs = spies.map(({ mock }) => mock.results.map(({ value }) => value.cost));
  vi.restoreAllMocks();
  return new Map(operations.map(({ name }, index) => [name, costs[index]]));
}

describe('the cost estimate', () => {
  const SIZES = {
    base: {},
    rows: { rowFactor: 2 },
    columns: { columnFactor: 2 },
    components: { componentFactor: 2 },
    all: { rowFactor: 2, columnFactor: 2, componentFactor: 2 },
  };
  const costsBySize = {};
  beforeAll(async () => {
    for (const [size, factors] of Object.entries(SIZES)) costsBySize[size] = await recordCosts(factors);
  });

  describe.each(operations.map(({ name }) => name))('of %s', (name) => {
    const getMaxCost = (size, field) => Math.max(...costsBySize[size].get(name).map((cost) => cost[field]));

    test('is finite, with a positive flop count', () => {
      for (const size of Object.keys(SIZES)) {
        const costs = costsBySize[size].get(name);
        expect(costs.length, 'jobs that runWorkload creates').toBeGreaterThan(0);
        for (const { flopCount, workspaceLength } of costs) {
          expect(flopCount).toBeGreaterThan(0);
          expect(workspaceLength).toBeGreaterThanOrEqual(0);
          expect(flopCount + workspaceLength).toBeLessThan(Infinity);
        }
      }
    });

    test('is monotonic in each dimension, and increases when all of them double', () => {
      for (const field of ['flopCount', 'workspaceLength']) {
        for (const size of ['rows', 'columns', 'components']) {
          expect(getMaxCost(size, field), `${field}, ${size}`).toBeGreaterThanOrEqual(
            getMaxCost('base', field),
          );
          expect(getMaxCost('all', field), `${field}, ${size}`).toBeGreaterThanOrEqual(
            getMaxCost(size, field),
          );
        }
      }
      expect(getMaxCost('all', 'flopCount')).toBeGreaterThan(getMaxCost('base', 'flopCount'));
    });
  });
});
