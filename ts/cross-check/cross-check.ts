// Fits the same data in WebAssembly and in the reference, and compares the results under the accuracy contract.
import { referenceBackend } from '../backends/reference/backend.js';
import {
  mapElements,
  multiplyByTranspose,
  multiplyMatrices,
  reduceRows,
} from '../backends/reference/dense.js';
import { wasmBackend } from '../backends/runtime/backend.js';
import type { Call, CallOptions } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import type { TruncatedSvd } from '../core/linalg.js';
import { type MatrixReader, readAll } from '../core/matrix-reader.js';
import { type DenseMatrix, getRow, transpose } from '../core/matrix.js';
import { isObject } from '../core/options.js';
import { axpy } from '../core/small-systems.js';
import { CapturedInput } from '../core/snapshot.js';
import {
  DEFAULT_TOL,
  KERNEL_EIGENVALUE_ABSOLUTE_ERROR,
  SINGULAR_VALUE_ABSOLUTE_ERROR,
  SINGULAR_VALUE_RELATIVE_ERROR,
} from '../core/tolerances.js';
import { findMaxAbs, norm } from '../core/vectors.js';
import { CallContext } from '../input/call-context.js';
import type { MatrixLike } from '../input/index.js';
import { defineKernelPca } from '../kernel-pca/estimator.js';
import { KERNEL_RULES, type KernelPCAOptions } from '../kernel-pca/options.js';
import { definePca } from '../pca/estimator.js';
import { PCA_RULES, type PCAOptions } from '../pca/options.js';

/** The result of {@link crossCheck}. Each number is the largest error as a multiple of the contract's bound. */
export interface CrossCheck {
  /** Whether `values`, `components` and `scores` are all at most 1. */
  readonly agrees: boolean;
  /** The error of the singular values, or of the kernel eigenvalues. */
  readonly values: number;
  /** The residual of each component in the reference's matrix. Signs and repeated eigenvalues do not affect it. */
  readonly components: number;
  /** The difference between the scores and those of the reference's `transform` with the same model. */
  readonly scores: number;
}

type ErrorRatios = Omit<CrossCheck, 'agrees'>;

/** Eigenvalues of a covariance or kernel matrix, and as rows their eigenvectors, which may have any norm. */
interface Eigenpairs {
  readonly values: Float64Array;
  readonly vectors: DenseMatrix;
}

/** Beyond this, the reference would block the calling thread for minutes. */
const MAX_REFERENCE_FLOPS = 2e9;
/** The contract's bound on the error of a score, relative to σ₁. */
const SCORE_ERROR = 1e-10;
/** The contract's bound on each element of V · Vᵀ − I. */
const ORTHONORMALITY_ERROR = 1e-10;

/**
 * Fits `input` in WebAssembly and in the plain TypeScript reference, and compares the results.
 *
 * @param input - The data, as for `fit`. The reference runs on the calling thread, so pass up to about 1,000 rows.
 * @param options - Those of `KernelPCA.fit` if they include `kernel`, and otherwise those of `PCA.fit`.
 * @throws `TOO_LARGE` if the reference would take minutes, and the errors of `fit`.
 * @example
 * ```js
 * const { agrees } = await crossCheck(rows, { nComponents: 2, scale: true });
 * ```
 */
export async function crossCheck(
  input: MatrixLike,
  options: PCAOptions | KernelPCAOptions = {},
): Promise<CrossCheck> {
  const ratios = await (isObject(options) && options.kernel !== undefined
    ? CallContext.start(wasmBackend, options as KernelPCAOptions, KERNEL_RULES, (call) =>
        compareKernelPca(call, input),
      )
    : CallContext.start(wasmBackend, options as PCAOptions, PCA_RULES, (call) => comparePca(call, input)));
  return { agrees: Object.values(ratios).every((ratio) => ratio <= 1), ...ratios };
}

/** Wraps `reader` as the input of the nested fits, unless an eigenproblem of `order` is too slow in the reference. */
function toCheckedInput(reader: MatrixReader, order: number): MatrixLike {
  const { rows, cols } = reader;
  if (order * (rows * cols + order ** 2) <= MAX_REFERENCE_FLOPS)
    return new CapturedInput(reader) as unknown as MatrixLike;
  throw new ScreeError(
    'TOO_LARGE',
    `The reference would take minutes on ${rows} × ${cols}. Cross-check a sample of up to 1,000 rows.`,
  );
}

/** The WebAssembly fit reports the first half of the call's progress. */
function relayProgress(call: Call): CallOptions['onProgress'] {
  return ({ phase, fraction }) => phase !== 'done' && call.reportProgress(phase, fraction / 2);
}

/** The maximum of |actual[i] − expected[i]| / getBound(i), where an absent expected value is 0. */
function findMaxErrorRatio(
  actual: Float64Array,
  expected: ArrayLike<number>,
  getBound: (index: number) => number,
): number {
  return actual.reduce((maxRatio, value, i) => {
    const error = Math.abs(value - (expected[i] ?? 0));
    return Math.max(maxRatio, error && error / getBound(i));
  }, 0);
}

function normalizeRows(matrix: DenseMatrix): DenseMatrix {
  const norms = reduceRows(matrix, norm);
  return mapElements(matrix, (value, i) => norms[i] && value / norms[i]);
}

/** ‖A · v − λ · v‖ for each pair of `actual`, where `expected` is the eigendecomposition of A. */
function computeResidualNorms(actual: Eigenpairs, expected: Eigenpairs): Float64Array {
  const vectors = normalizeRows(actual.vectors);
  const basis = normalizeRows(expected.vectors);
  const products = multiplyMatrices(
    mapElements(multiplyByTranspose(vectors, basis), (value, _, j) => value * expected.values[j]),
    basis,
  );
  return reduceRows(products, (product, i) => norm(axpy(-actual.values[i], getRow(vectors, i), product)));
}

async function comparePca(call: CallContext<PCAOptions>, input: unknown): Promise<ErrorRatios> {
  const { data: reader, weights } = call.readBatch(input, call.options);
  const data = toCheckedInput(reader, Math.min(reader.rows, reader.cols));
  const options = { ...call.options, weights: weights && readAll(weights).data, onProgress: undefined };
  const reference = definePca(referenceBackend);
  const { model, scores } = await definePca(call.backend).fitTransform(data, {
    ...options,
    onProgress: relayProgress(call),
  });
  const expected = await reference.fit(data, { ...options, nComponents: undefined });
  const expectedScores = await reference.fromJSON(model.toJSON()).transform(data);
  const sigma = expected.singularValues;
  // Variances relative to the largest cannot underflow.
  const getEigenpairs = ({ singularValues, components }: TruncatedSvd): Eigenpairs => ({
    values: singularValues.map((value) => value && (value / sigma[0]) ** 2),
    vectors: components,
  });
  const actual = getEigenpairs(model);
  const residualNorms = computeResidualNorms(actual, getEigenpairs(expected));
  const gram = multiplyByTranspose(model.components, model.components);
  // Whitening scales the error of a score as it scales the score.
  const getScoreScale = (j: number): number =>
    options.whiten ? Math.sqrt(model.nSamples - 1) / sigma[j] : 1;
  return {
    values: findMaxErrorRatio(model.singularValues, sigma, (i) =>
      Math.max(SINGULAR_VALUE_RELATIVE_ERROR * sigma[i], SINGULAR_VALUE_ABSOLUTE_ERROR * sigma[0]),
    ),
    components: Math.max(
      findMaxErrorRatio(residualNorms, [], (i) =>
        Math.max(DEFAULT_TOL * actual.values[i], SINGULAR_VALUE_ABSOLUTE_ERROR),
      ),
      findMaxAbs(mapElements(gram, (value, i, j) => value - Number(i === j)).data) / ORTHONORMALITY_ERROR,
    ),
    scores: findMaxErrorRatio(
      scores.data,
      expectedScores.data,
      (i) => SCORE_ERROR * sigma[0] * getScoreScale(i % scores.cols),
    ),
  };
}

async function compareKernelPca(call: CallContext<KernelPCAOptions>, input: unknown): Promise<ErrorRatios> {
  const { options } = call;
  const reader = call.readInput(input, options);
  const data = toCheckedInput(reader, options.landmarks ?? reader.rows);
  const reference = defineKernelPca(referenceBackend);
  const { model, scores } = await defineKernelPca(call.backend).fitTransform(data, {
    ...options,
    onProgress: relayProgress(call),
  });
  const expected = await reference.fitTransform(data, {
    ...options,
    onProgress: undefined,
    nComponents: undefined,
    fitInverseTransform: false,
  });
  const saved = model.toJSON();
  const expectedScores = await reference.fromJSON(saved).transform(data);
  const { eigenvalues, nSamples } = model;
  const lambda = expected.model.eigenvalues;
  const residualNorms = computeResidualNorms(
    { values: eigenvalues, vectors: transpose(scores) },
    { values: lambda, vectors: transpose(expected.scores) },
  );
  // The two backends round the kernel's elements differently, and the contract excludes that error.
  const noise =
    4 * nSamples * Number.EPSILON * findMaxAbs(Float64Array.from(saved.shift as number[], Number));
  const absoluteError = 2 * KERNEL_EIGENVALUE_ABSOLUTE_ERROR * lambda[0] + noise;
  const scoreNoise = eigenvalues.map((value) => value && noise / Math.sqrt(nSamples * value));
  // An eigenvector is recovered from its scores, so that error rotates it by an angle proportional to 1 / λ.
  const angles = eigenvalues.map((value) => value && (noise + Number.EPSILON * lambda[0]) / value);
  const scoreError =
    model.solver === 'iterative' ? DEFAULT_TOL * findMaxAbs(scores.data) : SCORE_ERROR * Math.sqrt(lambda[0]);
  return {
    values: findMaxErrorRatio(eigenvalues, lambda, (i) =>
      Math.max(SINGULAR_VALUE_RELATIVE_ERROR * eigenvalues[i], absoluteError),
    ),
    components: findMaxErrorRatio(
      residualNorms,
      [],
      (i) => Math.max(DEFAULT_TOL * eigenvalues[i], absoluteError) + angles[i] * lambda[0],
    ),
    scores: findMaxErrorRatio(
      scores.data,
      expectedScores.data,
      (i) => scoreError + scoreNoise[i % scores.cols],
    ),
  };
}
