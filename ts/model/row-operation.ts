// The validation, missing-value policy and output handling shared by the methods that apply a model to rows.
import type { SharedMatrix } from '../backends/runtime/shared-matrix.js';
import type { Backend } from '../core/backend.js';
import { CALL_RULES, type CallOptions } from '../core/call.js';
import { ScreeError } from '../core/errors.js';
import type { Batch, MatrixReader } from '../core/matrix-reader.js';
import { checkSize, type DenseMatrix, Matrix, withKeptRows, zeros } from '../core/matrix.js';
import type { Job } from '../core/operation.js';
import type { Rules } from '../core/options.js';
import { getStorage } from '../core/storage.js';
import { CallContext, type RowSelection } from '../input/call-context.js';
import { isTransposed, TRANSPOSED } from '../input/transpose.js';
import { type Missing, MISSING_RULE } from '../missing/options.js';
import { applyMissingPolicy } from '../missing/policy.js';
import { COLUMN_RULES, type ColumnOptions } from './options.js';

/** The options of a model's methods that return a matrix. */
export interface ApplyOptions<Out extends SharedMatrix | undefined = undefined>
  extends CallOptions, ColumnOptions {
  /** Where to write the result, in place. The call then resolves to it. */
  out?: Out;
}

/** The options of a call that applies a PCA model to rows. */
export interface NewRowOptions extends CallOptions, ColumnOptions {
  /** What to do about missing values. The default is what the fit did. */
  missing?: Missing | undefined;
}

export type Applied<Out> = Out extends SharedMatrix ? Out : Matrix;

export const APPLY_RULES: Rules<ApplyOptions> = {
  ...CALL_RULES,
  ...COLUMN_RULES,
  out: { expected: 'a SharedMatrix', accepts: (value) => getStorage(value) !== undefined },
};
export const NEW_ROW_RULES: Rules<NewRowOptions> = { ...CALL_RULES, ...COLUMN_RULES, missing: MISSING_RULE };
export const TRANSFORM_RULES: Rules<ApplyOptions & NewRowOptions> = { ...APPLY_RULES, ...NEW_ROW_RULES };

/** The columns that a model expects. */
export interface InputSchema {
  readonly columnCount: number;
  /** What a message calls the columns, such as "features". */
  readonly columnNoun: string;
  /** What a table's columns are matched to. */
  readonly columnNames?: readonly string[] | undefined;
  /** The default of the option `missing`. */
  readonly missing?: Missing | undefined;
}

export interface NewRows extends Batch {
  /** Whether the job is to impute missing values. */
  readonly imputes: boolean;
}

/**
 * Reads rows for a model, and passes them to `use` under the missing-value policy. `maxColumnCount` is the width of
 * the widest matrix that the call holds for all rows at once.
 */
export function withNewRows<T>(
  call: CallContext<NewRowOptions & Pick<RowSelection, 'weights'>>,
  input: unknown,
  schema: InputSchema,
  maxColumnCount: number,
  use: (rows: NewRows) => Promise<T>,
): Promise<T> {
  const { columns, weights, missing = schema.missing } = call.options;
  const batch = call.readBatch(input, { columns, featureNames: schema.columnNames, missing, weights });
  const { rows, cols } = batch.data;
  // An empty array of rows has no column count.
  if (cols !== schema.columnCount && cols !== 0) {
    throw new ScreeError(
      'SHAPE_MISMATCH',
      `The data has ${cols} columns, but the model has ${schema.columnCount} ${schema.columnNoun}.`,
    );
  }
  checkSize(rows, maxColumnCount, 'The result');
  return applyMissingPolicy(call, batch, missing, ({ data, weights, keptRows }) =>
    use({ data, weights, keptRows, imputes: missing === 'impute' }),
  );
}

/** A method of a model whose job maps each row to one row of the result. */
export interface RowMethod {
  readonly backend: Backend;
  readonly rules: Rules<NewRowOptions> | Rules<ApplyOptions>;
  readonly schema: InputSchema;
  readonly outputColumnCount: number;
  createJob(data: MatrixReader, imputes: boolean): Job<DenseMatrix>;
}

export function mapRows<Out extends SharedMatrix | undefined = undefined>(
  { backend, rules, schema, outputColumnCount: cols, createJob }: RowMethod,
  input: unknown,
  options: ApplyOptions<Out> & NewRowOptions,
): Promise<Applied<Out>> {
  return CallContext.start(backend, options, rules as Rules<typeof options>, (call) => {
    const { out } = call.options;
    if (out) {
      // Reading `data` also rejects a disposed matrix.
      if (out.data && out === (isTransposed(input) ? input[TRANSPOSED] : input))
        throw new ScreeError('INVALID_OPTION', 'The option out must not be the input. Allocate another.');
      call.retain(out);
    }
    return withNewRows(call, input, schema, cols, async ({ data, keptRows, imputes }) => {
      const { rows } = data;
      if (out && (out.rows !== rows || out.cols !== cols)) {
        throw new ScreeError(
          'SHAPE_MISMATCH',
          `The option out is ${out.rows} × ${out.cols}, but the result is ${rows} × ${cols}.`,
        );
      }
      const job = createJob(data, imputes);
      const result = rows === 0 ? zeros(0, cols) : await call.run(out ? { ...job, out } : job);
      return (out ?? withKeptRows(new Matrix(result), keptRows)) as Applied<Out>;
    });
  });
}
