/**
 * The estimators that the common checks and the fuzz tests run on. Each keeps at most 3 components and has an
 * inverse.
 */
export const ESTIMATORS = [
  { name: 'PCA', options: { nComponents: 3 } },
  { name: 'PCA', options: { nComponents: 2, scale: true, whiten: true, solver: 'iterative' } },
  { name: 'KernelPCA', options: { nComponents: 3, kernel: 'rbf', fitInverseTransform: true } },
  {
    name: 'KernelPCA',
    options: { nComponents: 2, kernel: 'cosine', scale: true, fitInverseTransform: true },
  },
];
