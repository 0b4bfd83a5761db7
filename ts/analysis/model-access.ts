// Runs the analysis functions that take a fitted model, on that model's backend.
import type { Backend } from '../core/backend.js';
import type { CallOptions } from '../core/call.js';
import type { MatrixReader } from '../core/matrix-reader.js';
import {
  checkSize,
  type DenseMatrix,
  getElement,
  type Kept,
  Matrix,
  withKeptRows,
  zeros,
} from '../core/matrix.js';
import type { Job } from '../core/operation.js';
import type { Rules } from '../core/options.js';
import { sum } from '../core/vectors.js';
import { CallContext } from '../input/call-context.js';
import { type Weights, WEIGHTS_RULE } from '../input/weights.js';
import { NEW_ROW_RULES, type NewRowOptions, type NewRows, withNewRows } from '../model/row-operation.js';
import { PCAModel } from '../pca/model.js';
import type { PcaState } from '../pca/spectrum.ops.js';
import {
  createMissingFieldError,
  getInputSchema,
  getTransformParameters,
  type ModelState,
  truncateState,
} from '../pca/state.js';
import type { ProjectionParameters, RowOperation } from './projection.ops.js';

type VarianceField = 'totalStd' | 'residualStd' | 'columnStds' | 'noiseFloor';

/** The internals of a model whose variances are known. */
export interface ModelContext {
  readonly backend: Backend;
  readonly state: ModelState & Pick<PcaState, VarianceField>;
}

/** The options of a call that applies a model to weighted rows. */
export interface WeightedRowOptions extends NewRowOptions {
  /** The rows' weights in the fit: an array, the name of a column or a function, as in `PCA.fit`. */
  weights?: Weights | undefined;
}

export const WEIGHTED_ROW_RULES: Rules<WeightedRowOptions> = { ...NEW_ROW_RULES, weights: WEIGHTS_RULE };

/** Keeps 1 / (1 − leverage) finite for a column that lies in the span of the components. */
const MIN_LEVERAGE_COMPLEMENT = 1e-12;

export function getModelContext(model: unknown): ModelContext {
  const context = PCAModel.getInternals(model);
  const { totalStd, residualStd, columnStds, noiseFloor } = context.state;
  if ([totalStd, residualStd, columnStds, noiseFloor].includes(undefined))
    throw createMissingFieldError('the variances');
  return context as ModelContext;
}

/** Runs one public call on the backend of `model`. */
export async function runOnModel<Options extends CallOptions, T>(
  model: unknown,
  options: Options,
  rules: Rules<Options>,
  task: (call: CallContext<Options>, context: ModelContext) => Promise<T>,
): Promise<T> {
  const context = getModelContext(model);
  return CallContext.start(context.backend, options, rules, (call) => task(call, context));
}

export function getSampleCount({ state }: ModelContext): number {
  if (state.nSamples === undefined) throw createMissingFieldError('the number of rows');
  return state.nSamples;
}

/** Returns the number of components whose standard deviation exceeds the noise floor. */
export function getNumericalRank({ state }: ModelContext): number {
  return state.stds.filter((std) => std > state.noiseFloor).length;
}

/** Drops the components below the noise floor. Their directions then count towards Q. */
export function truncateToNumericalRank(context: ModelContext): ModelContext {
  const rank = getNumericalRank(context);
  if (rank === 0) throw createMissingFieldError('a component with nonzero variance');
  return { ...context, state: truncateState(context.state, rank) };
}

export function toMatrices<Name extends string>(fields: Record<Name, DenseMatrix>): Record<Name, Matrix> {
  const entries = Object.entries<DenseMatrix>(fields).map(([name, field]) => [name, new Matrix(field)]);
  return Object.fromEntries(entries);
}

/** Returns the fraction of each column's variance that the components leave unexplained. */
export function computeResidualFractions({
  components,
  stds,
  columnStds,
}: ModelContext['state']): Float64Array {
  const { rows, cols, data } = components;
  return columnStds.map((columnStd, j) => {
    let fraction = 1;
    for (let k = 0; k < rows; k++) fraction -= ((data[k * cols + j] * stds[k]) / columnStd) ** 2;
    return columnStd > 0 ? Math.max(0, fraction) : 0;
  });
}

/** As in a regression, imputing a value reduces Q by its squared residual divided by 1 − leverage. */
function estimateImputationLoss(state: ModelContext['state']): ProjectionParameters['imputationLoss'] {
  const { components, columnStds, residualStd } = state;
  const maxPerRow = residualStd ** 2;
  const variances = computeResidualFractions(state).map((fraction, j) => fraction * columnStds[j] ** 2);
  const totalVariance = sum(variances);
  const perColumn = variances.map((variance, j) => {
    let leverage = 0;
    for (let k = 0; k < components.rows; k++) leverage += getElement(components, k, j) ** 2;
    const loss = ((variance / totalVariance) * maxPerRow) / Math.max(MIN_LEVERAGE_COMPLEMENT, 1 - leverage);
    return variance && Math.min(maxPerRow, loss);
  });
  return { perColumn, maxPerRow };
}

/** Returns the parameters that every row operation takes from the model. */
export function getProjectionParameters({ state }: ModelContext, imputes = false): ProjectionParameters {
  return {
    ...getTransformParameters(state, imputes),
    whiteningScales: state.stds.map((std) => (std > state.noiseFloor ? std : 0)),
    imputationLoss: imputes ? estimateImputationLoss(state) : undefined,
  };
}

export function createRowJob<Extra, Result>(
  operation: RowOperation<Extra, Result>,
  context: ModelContext,
  { data, weights, imputes }: Partial<NewRows> & { data: MatrixReader },
  extraParameters: NoInfer<Extra>,
): Job<Result> {
  const { components } = context.state;
  checkSize(data.rows, operation.getResultWidth(components), 'The result');
  return operation.createJob(
    { data: data.rows > 0 ? data : zeros(0, components.cols), components, weights },
    { ...getProjectionParameters(context, imputes), ...extraParameters },
  );
}

/** Reads `input`, runs `operation` on its rows and converts the result. `missing` overrides the model's default. */
export function runRowOperation<Extra, Result, Converted extends object>(
  call: CallContext<WeightedRowOptions>,
  context: ModelContext,
  input: unknown,
  operation: RowOperation<Extra, Result>,
  extraParameters: NoInfer<Extra>,
  convert: (result: Result, keptRows: Uint32Array | undefined) => Converted | Promise<Converted>,
  missing = context.state.recipe?.missing,
): Promise<Converted & Kept> {
  const { components } = context.state;
  // A job that is not batched holds all of the input rows in the engine.
  const maxColumnCount = operation.isBatched ? operation.getResultWidth(components) : components.cols;
  return withNewRows(
    call,
    input,
    { ...getInputSchema(context.state), missing },
    maxColumnCount,
    async (rows) => {
      const result = await call.run(createRowJob(operation, context, rows, extraParameters));
      return withKeptRows(await convert(result, rows.keptRows), rows.keptRows);
    },
  );
}
