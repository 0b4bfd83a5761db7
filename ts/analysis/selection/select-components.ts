// Selects the component count by cross-validating a score function of the caller's.
import { max } from 'simple-statistics';
import type { Backend } from '../../core/backend.js';
import { formatValue, getErrorMessage, ScreeError } from '../../core/errors.js';
import { selectRows } from '../../core/matrix-reader.js';
import { type DenseMatrix, Matrix, toInputIndices, zeros } from '../../core/matrix.js';
import { arrayOf, checkValue, FUNCTION, integerInRange } from '../../core/options.js';
import { forEachChunk } from '../../core/yield.js';
import { CallContext } from '../../input/call-context.js';
import type { MatrixLike } from '../../input/index.js';
import { MISSING_RULE } from '../../missing/options.js';
import { checkMaxCount } from '../../model/options.js';
import { fitBatch } from '../../pca/estimator.js';
import { PCAModel } from '../../pca/model.js';
import { PCA_RULES, type PCAOptions } from '../../pca/options.js';
import { checkFitLimits } from '../../pca/plan.js';
import { createTransformJob } from '../../pca/state.js';
import { createColumnReader, readSample, REFIT_RULES, type Sample } from '../resampling.js';
import {
  averageOverFolds,
  checkFoldLabels,
  createFolds,
  type FoldOptions,
  type Folds,
  FOLDS_RULE,
} from './folds.js';
import { splitRows } from './folds.ops.js';

/** What the option `score` receives for one component count in one fold. */
export interface Trial {
  /** The component count to score. */
  readonly nComponents: number;
  /** The fit of the training rows alone. */
  readonly model: PCAModel<never>;
  /** The scores of the training rows. */
  readonly train: Matrix;
  /** The scores of the held-out rows. */
  readonly test: Matrix;
  /** The input indices of the training rows, to look up their labels. */
  readonly trainRows: Uint32Array;
  /** The input indices of the held-out rows. */
  readonly testRows: Uint32Array;
  /** With the option `weights`, the frequency weight of each training row. `score` must apply it. */
  readonly trainWeights: Float64Array | undefined;
  /** The same for each held-out row. */
  readonly testWeights: Float64Array | undefined;
}

/** The options of {@link selectComponents}. */
export interface SelectionOptions extends Omit<PCAOptions, 'nComponents'>, FoldOptions {
  /** Scores one trial, on the calling thread. Higher is better. */
  score: (trial: Trial) => number | Promise<number>;
  /** The component counts to try. The default is 1 to 10, and then a ratio of about 1.5 up to the maximum. */
  candidates?: ArrayLike<number> | undefined;
}

/** The result of {@link selectComponents}. */
export interface Selection {
  /** The candidate with the highest mean score, and the smallest of any that tie. */
  readonly nComponents: number;
  /** The component counts that were tried, in ascending order. */
  readonly candidates: Uint32Array;
  /** Each candidate's mean score over the folds. */
  readonly scores: Float64Array;
  /** The standard error of each of `scores`. */
  readonly standardErrors: Float64Array;
}

const COUNTS_RULE = arrayOf(integerInRange(1));
const SELECTION_RULES = {
  ...REFIT_RULES,
  whiten: PCA_RULES.whiten,
  missing: MISSING_RULE,
  folds: FOLDS_RULE,
  score: FUNCTION,
  candidates: {
    expected: `${COUNTS_RULE.expected}, with at least one`,
    accepts: (value: unknown) => COUNTS_RULE.accepts(value) && (value as unknown[]).length > 0,
  },
};

/** Equal scores that were summed in another order differ by less than this fraction. */
const SCORE_TIE_TOLERANCE = 1e-14;

function createDefaultCandidates(maxCount: number): number[] {
  const counts = [];
  for (let count = 1; count < maxCount; count = count < 10 ? count + 1 : Math.round(1.5 * count))
    counts.push(count);
  return [...counts, maxCount];
}

/** Copies the first `count` columns without blocking the thread. */
async function sliceColumns({ rows, cols, data }: DenseMatrix, count: number): Promise<Matrix> {
  const slice = zeros(rows, count);
  const target = slice.data;
  await forEachChunk(target.length, (start, end) => {
    for (
      let index = start, j = start % count, rowStart = ((start - j) / count) * cols;
      index < end;
      index++
    ) {
      target[index] = data[rowStart + j];
      if (++j < count) continue;
      j = 0;
      rowStart += cols;
    }
  });
  return new Matrix(slice);
}

/** A stopped call rejects without waiting for `score`. */
async function callScoreFunction(call: CallContext<SelectionOptions>, trial: Trial): Promise<number> {
  const value = await call.stage(
    (stage) =>
      new Promise<number>((resolve, reject) => {
        stage.onStop = reject;
        Promise.resolve(trial)
          .then(call.options.score)
          .then(resolve, (cause: unknown) =>
            reject(
              new ScreeError('SOURCE_FAILED', `The function score failed: ${getErrorMessage(cause)}`, {
                cause,
              }),
            ),
          );
      }),
  );
  if (Number.isFinite(value)) return value;
  throw new ScreeError(
    'INVALID_OPTION',
    `The function score must return a finite number, but returned ${formatValue(value)} for ${trial.nComponents} components.`,
  );
}

/** Returns each candidate's score in `fold`. One fit serves them all, since a smaller model is a truncation of it. */
async function scoreFold(
  call: CallContext<SelectionOptions>,
  { data, keptRows }: Sample,
  { assignments, observations }: Folds,
  fold: number,
  candidates: Uint32Array,
): Promise<number[]> {
  const { options } = call;
  const [train, test] = splitRows(assignments, observations, fold);
  const imputes = options.missing === 'impute';
  // The default candidates reach every component, so they request no rank to impute at.
  const nComponents = imputes && !options.candidates ? undefined : candidates.at(-1);
  const batch = {
    data: selectRows(data, train.rows),
    weights: train.weights && createColumnReader(train.weights),
  };
  const { model, scores } = await call.stage((stage) =>
    fitBatch(stage, batch, { ...options, nComponents, missing: imputes ? 'impute' : 'error' }, true),
  );
  const testScores = await call.runStage(
    createTransformJob(selectRows(data, test.rows), PCAModel.getInternals(model).state, imputes),
  );
  const split = {
    trainRows: toInputIndices(train.rows, keptRows),
    testRows: toInputIndices(test.rows, keptRows),
    trainWeights: train.weights,
    testWeights: test.weights,
  };
  const results = [];
  for (const count of candidates) {
    const trial = {
      nComponents: count,
      model: model.truncate(count),
      train: await sliceColumns(scores, count),
      test: await sliceColumns(testScores, count),
      ...split,
    };
    results.push(await callScoreFunction(call, trial));
  }
  return results;
}

export function runSelection(
  backend: Backend,
  data: MatrixLike,
  options: SelectionOptions,
): Promise<Selection> {
  return CallContext.start(backend, options, SELECTION_RULES, async (call) => {
    const { options } = call;
    /** Returns the distinct candidates for training sets of this shape, in ascending order. */
    const getCandidates = (rows: number, cols: number, owner: string): Uint32Array => {
      const maxCount = Math.min(rows, cols);
      const counts = Array.from(options.candidates ?? createDefaultCandidates(maxCount));
      checkMaxCount(
        'candidates',
        max(counts),
        maxCount,
        `the smaller of ${owner}${rows} rows and ${cols} columns`,
      );
      return Uint32Array.from(new Set(counts)).sort();
    };
    const sample = await readSample(call, data, (data) => {
      checkValue('The option score', options.score, FUNCTION);
      checkFoldLabels(options, data.rows);
      const nComponents = getCandidates(data.rows, data.cols, '').at(-1);
      checkFitLimits({ data, weights: undefined }, { ...options, nComponents }, true);
    });
    const folds = await createFolds(call, sample);
    const foldCount = folds.foldWeights.length;
    const candidates = getCandidates(folds.minTrainingRowCount, sample.data.cols, "a fold's ");
    const foldScores: number[][] = [];
    for (let fold = 0; fold < foldCount; fold++) {
      call.reportProgress('iterate', fold / foldCount);
      foldScores.push(await scoreFold(call, sample, folds, fold, candidates));
    }
    const { means: scores, standardErrors } = averageOverFolds(
      Array(foldCount).fill(1),
      candidates.length,
      (fold, index) => foldScores[fold][index],
    );
    const maxScore = max([...scores]);
    const bestIndex = scores.findIndex(
      (score) => score >= maxScore - SCORE_TIE_TOLERANCE * Math.abs(maxScore),
    );
    return { nComponents: candidates[bestIndex], candidates, scores, standardErrors };
  });
}
