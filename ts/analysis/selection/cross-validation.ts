import type { Backend } from '../../core/backend.js';
import { ScreeError } from '../../core/errors.js';
import { checkSize, getRows } from '../../core/matrix.js';
import { integerInRange } from '../../core/options.js';
import { CallContext } from '../../input/call-context.js';
import type { MatrixLike } from '../../input/index.js';
import { checkMaxCount } from '../../model/options.js';
import { getFitParameters } from '../../pca/options.js';
import { createColumnReader, readSample, REFIT_RULES, type RefitOptions } from '../resampling.js';
import { crossValidateOperation } from './cross-validation.ops.js';
import { averageOverFolds, checkFoldLabels, createFolds, type FoldOptions, FOLDS_RULE } from './folds.js';

/** The options of {@link crossValidate}. */
export interface CrossValidationOptions extends RefitOptions, FoldOptions {
  /** The largest component count to try. The default is the largest that the folds allow, up to 100. */
  maxComponents?: number | undefined;
}

/** The result of {@link crossValidate}. */
export interface CrossValidation {
  /** The smallest count whose error is within one standard error of the minimum, in a paired comparison. It may be 0. */
  readonly nComponents: number;
  /** Entry k is the mean squared error of a held-out value with k components, after scaling. */
  readonly errors: Float64Array;
  /** The standard error of each of `errors` over the folds. */
  readonly standardErrors: Float64Array;
}

const CROSS_VALIDATION_RULES = { ...REFIT_RULES, folds: FOLDS_RULE, maxComponents: integerInRange(1) };
const DEFAULT_MAX_COMPONENTS = 100;
/** A difference below this fraction of the error with no components is rounding error. */
const ERROR_TIE_TOLERANCE = 1e-12;

export function runCrossValidation(
  backend: Backend,
  data: MatrixLike,
  options: CrossValidationOptions,
): Promise<CrossValidation> {
  return CallContext.start(backend, options, CROSS_VALIDATION_RULES, async (call) => {
    const { options } = call;
    const sample = await readSample(call, data, ({ rows, cols }) => {
      checkSize(rows, cols, 'The data');
      checkFoldLabels(options, rows);
    });
    const { cols } = sample.data;
    const { assignments, observations, foldWeights, minTrainingSize } = await createFolds(call, sample);
    const maxCount = Math.min(cols - 1, minTrainingSize - 2);
    if (maxCount < 1) {
      throw new ScreeError(
        'INVALID_INPUT',
        `Cross-validation needs 2 columns and 3 training rows in each fold, got ${cols} and ${minTrainingSize}.`,
      );
    }
    const { maxComponents = Math.min(maxCount, DEFAULT_MAX_COMPONENTS) } = options;
    checkMaxCount('maxComponents', maxComponents, maxCount, "since each fold's fit must leave a residual");
    const job = crossValidateOperation.createJob(
      {
        data: sample.data,
        assignments: createColumnReader(assignments),
        rows: observations && createColumnReader(observations.rows),
        weights: observations && createColumnReader(observations.weights),
      },
      {
        foldCount: foldWeights.length,
        fitParameters: getFitParameters({ ...options, nComponents: maxComponents }, minTrainingSize, cols),
      },
    );
    const foldErrors = getRows(await call.runStage(job, [0, 1]));

    const { means: errors, standardErrors } = averageOverFolds(
      foldWeights,
      maxComponents + 1,
      (fold, count) => foldErrors[fold][count],
    );
    const bestCount = errors.indexOf(errors.toSorted()[0]);
    const excess = averageOverFolds(
      foldWeights,
      bestCount + 1,
      (fold, count) => foldErrors[fold][count] - foldErrors[fold][bestCount],
    );
    const nComponents = excess.means.findIndex(
      (mean, count) => mean <= excess.standardErrors[count] + ERROR_TIE_TOLERANCE * errors[0],
    );
    return { nComponents, errors, standardErrors };
  });
}
