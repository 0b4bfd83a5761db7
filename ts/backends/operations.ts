// Every operation that a worker can run. A feature adds one line for each of its `.ops.ts` files.
export { bootstrapOperation } from '../analysis/bootstrap/bootstrap.ops.js';
export { controlLimitsOperation } from '../analysis/control-limits/control-limits.ops.js';
export { describeRowsOperation } from '../analysis/describe-rows.ops.js';
export { imputeOperation } from '../analysis/impute.ops.js';
export { describeVariablesOperation } from '../analysis/loadings.ops.js';
export {
  distanceSharesOperation,
  distancesOperation,
  maxZScoresOperation,
} from '../analysis/outliers.ops.js';
export { principalAnglesOperation } from '../analysis/principal-angles.ops.js';
export { logLikelihoodOperation, lowRankUpdateOperation } from '../analysis/probabilistic.ops.js';
export { findInliersOperation } from '../analysis/robust/robust.ops.js';
export { crossValidateOperation } from '../analysis/selection/cross-validation.ops.js';
export { assignFoldsOperation } from '../analysis/selection/folds.ops.js';
export { nullSpectrumOperation } from '../analysis/selection/parallel-analysis.ops.js';
export { varimaxOperation } from '../analysis/varimax.ops.js';
export { eighOperation, svdOperation } from '../decomposition/decomposition.ops.js';
export { fitKernelPcaOperation } from '../kernel-pca/fit.ops.js';
export { kernelInverseOperation, kernelTransformOperation } from '../kernel-pca/transform.ops.js';
export { fitCovarianceOperation } from '../pca/solvers/covariance.ops.js';
export { fitInMemoryOperation } from '../pca/solvers/in-memory.ops.js';
export {
  accumulateMomentsOperation,
  fitMomentsOperation,
  mergeMomentsOperation,
} from '../pca/solvers/incremental-qr.ops.js';
export {
  accumulateBlockOperation,
  buildModelOperation,
  createInitialBasisOperation,
  updateRitzBasisOperation,
} from '../pca/solvers/lobpcg.ops.js';
export { decomposeSparseOperation, sparseResidualOperation } from '../pca/solvers/sparse.ops.js';
export {
  inverseTransformOperation,
  reconstructionErrorOperation,
  transformOperation,
  transformSparseOperation,
} from '../pca/transform.ops.js';
export { accumulateStatisticsOperation } from '../statistics/column-statistics.ops.js';
