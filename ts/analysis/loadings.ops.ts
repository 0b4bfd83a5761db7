import { countElements, type DenseMatrix, getElement, tabulate, transpose } from '../core/matrix.js';
import { defineOperation, SCALAR_FLOPS } from '../core/operation.js';
import { isNonConstant } from '../core/standardization.js';
import type { PcaState } from '../pca/spectrum.ops.js';

/** Each result is features × components. */
export const describeVariablesOperation = defineOperation({
  name: 'describeVariables',
  run(
    _,
    { components }: { components: DenseMatrix },
    { stds, columnStds, mean, scale }: Pick<PcaState, 'stds' | 'columnStds' | 'mean' | 'scale'>,
  ) {
    const unit = transpose(components);
    const { rows, cols } = unit;
    const scaled = tabulate(rows, cols, (j, k) => getElement(unit, j, k) * stds[k]);
    const correlations = tabulate(rows, cols, (j, k) =>
      isNonConstant(columnStds[j] * scale[j], mean[j])
        ? Math.max(-1, Math.min(1, getElement(scaled, j, k) / columnStds[j]))
        : 0,
    );
    const square = (matrix: DenseMatrix): DenseMatrix =>
      tabulate(rows, cols, (j, k) => getElement(matrix, j, k) ** 2);
    return { unit, scaled, correlations, contributions: square(unit), cos2: square(correlations) };
  },
  estimateCost: ({ components }) => ({
    flopCount: 25 * SCALAR_FLOPS * countElements(components),
    workspaceLength: 0,
  }),
});
