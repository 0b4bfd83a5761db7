import { countElements, type DenseMatrix, fillMatrix, getElement } from '../core/matrix.js';
import { defineOperation, estimateEighFlops } from '../core/operation.js';
import { withIdentityStandardization } from '../core/standardization.js';

/** Björck and Golub's SVD method (1973). Cosines alone cannot resolve an angle below 1e-8, so it computes the sines too. */
export const principalAnglesOperation = defineOperation({
  name: 'principalAngles',
  run(linalg, { smaller, larger }: Record<'smaller' | 'larger', DenseMatrix>) {
    const { rows: count, cols } = smaller;
    const innerProducts = linalg.allocate(count, larger.rows);
    const projected = linalg.allocate(count, cols);
    linalg.reportProgress('decompose', 0);
    linalg.project(withIdentityStandardization(smaller), larger, innerProducts);
    linalg.reconstruct(innerProducts, larger, new Float64Array(cols), projected);
    const residuals = fillMatrix(
      projected,
      (i, j) => getElement(smaller, i, j) - getElement(projected, i, j),
    );
    const sines = linalg.svd(residuals).singularValues;
    return linalg
      .svd(innerProducts)
      .singularValues.map((cosine, i) => Math.atan2(sines[count - 1 - i], cosine));
  },
  estimateCost: ({ smaller, larger }) => ({
    flopCount: 20 * larger.rows ** 2 * larger.cols + 4 * estimateEighFlops(larger.rows),
    workspaceLength: 4 * countElements(smaller),
  }),
});
