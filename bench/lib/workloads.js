/**
 * @import { DatasetSpec, JobOptions, Shape } from './protocol.js'
 * @typedef {{ name: string, task: string, dataset: DatasetSpec, options: JobOptions }} Workload
 */

export const EMBEDDING_DECAY = 0.3;

const SMOKE_LIMITS = { longSide: 200, shortSide: 40, nComponents: 5, landmarks: 100 };

/** @type {(rows: number, cols: number, decay?: number) => DatasetSpec} */
export const defineDecayingDataset = (rows, cols, decay = 0.7) => ({ kind: 'decaying', rows, cols, decay });

/** @type {(name: string, dataset: DatasetSpec, nComponents?: number) => Workload} */
export const definePcaWorkload = (name, dataset, nComponents) => ({
  name,
  task: 'pca',
  dataset,
  options: { nComponents },
});

/** @type {(name: string, dataset: DatasetSpec, options?: JobOptions) => Workload} */
export const defineRbfWorkload = (name, dataset, options) => ({
  name,
  task: 'kernel',
  dataset,
  options: { kernel: 'rbf', gamma: 1 / dataset.cols, ...options },
});

/**
 * Clamps a shape for a smoke run. A tall, wide or square shape stays so.
 * @param {Shape} shape
 * @returns {Shape}
 */
function shrinkShape({ rows, cols }) {
  const { longSide, shortSide } = SMOKE_LIMITS;
  return {
    rows: Math.min(rows, rows > cols ? longSide : shortSide),
    cols: Math.min(cols, cols > rows ? longSide : shortSide),
  };
}

/**
 * Returns the workload at smoke size. Real data sets keep their shape.
 * @template {Workload} Case
 * @param {Case} workload
 * @returns {Case}
 */
export function shrinkWorkload(workload) {
  const { dataset } = workload;
  const options = { ...workload.options };
  if (options.nComponents) options.nComponents = Math.min(options.nComponents, SMOKE_LIMITS.nComponents);
  if (options.landmarks) options.landmarks = Math.min(options.landmarks, SMOKE_LIMITS.landmarks);
  return {
    ...workload,
    options,
    dataset: dataset.kind === 'real' ? dataset : { ...dataset, ...shrinkShape(dataset) },
  };
}

export const COMPRESSION_WORKLOAD = definePcaWorkload(
  'embedding compression',
  defineDecayingDataset(20_000, 768, EMBEDDING_DECAY),
  50,
);

export const EMBEDDING_WORKLOADS = [
  definePcaWorkload('few embeddings', defineDecayingDataset(300, 1536, EMBEDDING_DECAY), 2),
  definePcaWorkload('embedding map', COMPRESSION_WORKLOAD.dataset, 2),
  COMPRESSION_WORKLOAD,
  definePcaWorkload('large embeddings', defineDecayingDataset(10_000, 1536, EMBEDDING_DECAY), 50),
];

export const PCA_WORKLOADS = [
  definePcaWorkload('iris', { kind: 'real', name: 'iris', rows: 150, cols: 4 }),
  definePcaWorkload('digits', { kind: 'real', name: 'digits', rows: 1797, cols: 64 }),
  definePcaWorkload('sensors', defineDecayingDataset(200_000, 50)),
  definePcaWorkload('spectra', defineDecayingDataset(5000, 256)),
  ...EMBEDDING_WORKLOADS,
  definePcaWorkload('faces', defineDecayingDataset(400, 4096)),
  definePcaWorkload('genes', defineDecayingDataset(200, 20_000), 10),
  definePcaWorkload('square', defineDecayingDataset(1000, 1000)),
  definePcaWorkload('large square', defineDecayingDataset(4000, 4000), 20),
];

/** Gaussian noise has a flat spectrum, which is the worst case for iterative solvers. */
export const FLAT_SPECTRUM_WORKLOADS = PCA_WORKLOADS.filter(({ name }) =>
  ['few embeddings', 'embedding map', 'large embeddings', 'genes', 'large square'].includes(name),
).map(({ name, dataset: { rows, cols }, options }) =>
  definePcaWorkload(`flat ${name}`, { kind: 'noise', rows, cols }, options.nComponents),
);
