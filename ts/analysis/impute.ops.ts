import { defineRowOperation, imputeRows } from './projection.ops.js';

export const imputeOperation = defineRowOperation({
  name: 'impute',
  run: imputeRows,
  getResultWidth: ({ cols }) => cols,
});
