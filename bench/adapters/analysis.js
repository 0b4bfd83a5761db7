// scree's implementation of the analysis suite. No other adapter imports scree/analysis.
import { PCA } from 'scree';
import * as analysis from 'scree/analysis';
import { sliceRows } from './matrix.js';

/** @import { DenseMatrix, TaskFactory } from '../lib/protocol.js' */

/** @type {Record<string, number | undefined>} */
const MISSING_FRACTIONS = { fitDropMissing: 0.002, fitImputeMissing: 0.2, impute: 0.2 };

/**
 * Replaces `fraction` of the elements by NaN, at the same indices as python/analysis.py and r/serve.R.
 * @param {DenseMatrix} matrix
 * @param {number} fraction
 */
const insertMissingValues = (matrix, fraction) => ({
  ...matrix,
  data: matrix.data.map((value, index) => ((index * index * 0.6180339887) % 1 < fraction ? NaN : value)),
});

/** @type {TaskFactory} */
async function createAnalysisTask(matrix, { functionName = 'fit', nComponents = 2, replicates }) {
  /** @type {typeof PCA.fit} */
  const fit = (data, options) => PCA.fit(data, { nComponents, ...options });
  const model = await analysis.calibrate(await fit(matrix), matrix);
  const halfModel = await fit(sliceRows(matrix, 0, matrix.rows / 2));
  const missingFraction = MISSING_FRACTIONS[functionName];
  const incomplete = missingFraction ? insertMissingValues(matrix, missingFraction) : matrix;
  const candidates = Array.from({ length: nComponents }, (_, index) => index + 1);
  /** @type {Record<string, () => unknown>} */
  const calls = {
    fit: () => fit(matrix),
    elbow: () => fit(matrix, { nComponents: 'elbow' }),
    kaiser: () => fit(matrix, { nComponents: 'kaiser' }),
    mle: () => fit(matrix, { nComponents: 'mle' }),
    parallelAnalysis: () => analysis.parallelAnalysis(matrix, { scale: true }),
    crossValidate: () => analysis.crossValidate(matrix, { scale: true, maxComponents: 2 * nComponents }),
    selectComponents: () =>
      analysis.selectComponents(matrix, { candidates, score: ({ test }) => test.data[0] }),
    loadings: () => analysis.loadings(model),
    describeVariables: () => analysis.describeVariables(model),
    describeRows: () => analysis.describeRows(model, matrix),
    async fitAndDescribe() {
      const scaledModel = await fit(matrix, { scale: true });
      return [
        await analysis.describeVariables(scaledModel),
        await analysis.describeRows(scaledModel, matrix),
      ];
    },
    varimax: () => analysis.varimax(model),
    summary: () => String(analysis.summary(model)),
    calibrate: () => analysis.calibrate(model, matrix),
    diagnose: () => analysis.diagnose(model, matrix),
    distanceShares: () => analysis.distanceShares(model, matrix),
    logLikelihood: () => analysis.logLikelihood(model, matrix),
    covariance: () => analysis.covariance(model),
    precision: () => analysis.precision(model),
    fitDropMissing: () => fit(incomplete, { missing: 'drop' }),
    fitImputeMissing: () => fit(incomplete, { missing: 'impute' }),
    impute: () => analysis.impute(model, incomplete),
    fitRobustScale: () => fit(matrix, { scale: 'robust' }),
    robustFit: () => analysis.robustFit(matrix, { nComponents }),
    bootstrap: () => analysis.bootstrap(matrix, { nComponents, replicates }),
    principalAngles: () => analysis.principalAngles(model, halfModel),
  };
  return { run: calls[functionName], summarize: () => ({ values: [] }) };
}

export const tasks = { analysis: createAnalysisTask };
