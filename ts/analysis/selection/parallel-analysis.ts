import type { Backend } from '../../core/backend.js';
import type { Batch } from '../../core/matrix-reader.js';
import { checkSize } from '../../core/matrix.js';
import { FRACTION, integerInRange } from '../../core/options.js';
import { TIE_TOLERANCE } from '../../core/tolerances.js';
import { norm, sum } from '../../core/vectors.js';
import { CallContext } from '../../input/call-context.js';
import type { MatrixLike } from '../../input/index.js';
import { applyMissingPolicy } from '../../missing/policy.js';
import { readWeights } from '../../pca/fit.js';
import { getSampleCount } from '../model-access.js';
import { fitAsStage, REFIT_RULES, type RefitOptions } from '../resampling.js';
import { nullSpectrumOperation } from './parallel-analysis.ops.js';

/** The options of {@link parallelAnalysis}. */
export interface ParallelOptions extends RefitOptions {
  /** The number of random data sets. The default is 200. */
  iterations?: number | undefined;
  /** The quantile of their variances that a component must exceed. The default is 0.95. */
  quantile?: number | undefined;
}

/** The result of {@link parallelAnalysis}. */
export interface ParallelAnalysis {
  /** The number of leading components that exceed their thresholds. It may be 0. */
  readonly nComponents: number;
  /** Each component's variance. */
  readonly observed: Float64Array;
  /** The quantile of that component's variance in random data. */
  readonly threshold: Float64Array;
  /** The mean of that component's variance in random data. */
  readonly expected: Float64Array;
}

const PARALLEL_RULES = { ...REFIT_RULES, iterations: integerInRange(1, 1e6), quantile: FRACTION };

/**
 * Returns the number of independent observations in weighted rows. Integer weights count them. Other weights do not, so
 * Kish's effective sample size bounds their sum.
 */
function countObservations(call: CallContext<ParallelOptions>, batch: Batch): Promise<number> {
  return applyMissingPolicy(call, batch, call.options.missing, async ({ weights }) => {
    const { data } = (await readWeights(call, weights!)).weights;
    const total = sum(data);
    return data.every(Number.isInteger) ? total : Math.max(2, Math.min(total, (total / norm(data)) ** 2));
  });
}

export function runParallelAnalysis(
  backend: Backend,
  data: MatrixLike,
  options: ParallelOptions,
): Promise<ParallelAnalysis> {
  return CallContext.start(backend, options, PARALLEL_RULES, async (call) => {
    const { options } = call;
    const { iterations = 200, quantile = 0.95, seed = 0, center = true } = options;
    const batch = call.readBatch(data, options);
    const { rows, cols } = batch.data;
    checkSize(iterations, Math.min(rows, cols), 'The table of random variances');
    const context = await fitAsStage(call, batch, options, [0, 0.2]);
    const { stds, columnStds, noiseFloor, scale } = context.state;
    const nSamples = getSampleCount(context);
    const degreesOfFreedom =
      (batch.weights ? await countObservations(call, batch) : nSamples) - Number(center);
    const size = Math.min(Math.floor(degreesOfFreedom), cols);
    // Weights can sum to more than the number of rows.
    checkSize(size, Math.max(cols, iterations), 'The random data');
    const parameters = { columnStds, degreesOfFreedom, iterations, quantile, seed };
    const { expected, threshold } = await call.runStage(nullSpectrumOperation.createJob({}, parameters), [
      0.2,
      center ? 1 : 0.6,
    ]);
    if (!center) {
      // The means count as a component. Taken as noise, they would also hide every component after the first.
      const { state } = await fitAsStage(call, batch, { ...options, center: true, scale, nComponents: 1 });
      const factor = Math.sqrt(nSamples / (nSamples - 1));
      const job = nullSpectrumOperation.createJob(
        {},
        {
          ...parameters,
          columnStds: state.columnStds,
          degreesOfFreedom: degreesOfFreedom - 1,
          meanRow: state.mean.map((mean, j) => (factor * mean) / scale[j]),
        },
      );
      const withMeans = await call.runStage(job, [0.6, 1]);
      expected.set(withMeans.expected.subarray(1, size), 1);
      threshold.set(withMeans.threshold.subarray(1, size), 1);
    }
    const observed = expected.map((_, k) => (stds[k] ?? 0) ** 2);
    // The variance of a single column equals its threshold, so rounding error must not decide.
    const firstRejected = observed.findIndex(
      (variance, k) => variance <= threshold[k] * (1 + TIE_TOLERANCE) + noiseFloor ** 2,
    );
    return { nComponents: firstRejected < 0 ? size : firstRejected, observed, threshold, expected };
  });
}
