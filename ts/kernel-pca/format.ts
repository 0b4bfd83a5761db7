// The saved format `scree.kernel-pca`, which docs/saving.md describes.
import { type Solver, SOLVERS } from '../core/linalg.js';
import { FINITE, integerInRange, NON_NEGATIVE, oneOf, POSITIVE } from '../core/options.js';
import {
  type FieldReader,
  type ModelFields,
  readStandardization,
  writeStandardization,
} from '../model/serialization.js';
import { isProjection, type KernelName, KERNELS } from './kernels.ops.js';
import type { KernelState, Preimage } from './state.js';

export const KERNEL_PCA_FORMAT = 'scree.kernel-pca';

/** The keys are those of format version 1, whatever the state's fields are named. */
export function saveKernelPca(state: KernelState): ModelFields {
  const fields = {
    nComponents: state.eigenvalues.length,
    nFeatures: state.support.cols,
    featureNames: state.featureNames,
    kernel: state.kernel,
    gamma: state.gamma,
    degree: state.degree,
    coef0: state.coef0,
    ...writeStandardization(state),
    shift: state.shift,
    nSamples: state.nSamples,
    landmarks: state.landmarks,
    eigenvalues: state.eigenvalues,
    trace: state.eigenvalueSum,
    solver: state.solver,
    support: state.support,
    coefficients: state.coefficients,
    inverseMean: state.preimage?.mean,
    inverseSupport: state.preimage?.support,
    inverseCoefficients: state.preimage?.coefficients,
  };
  return { format: KERNEL_PCA_FORMAT, fields };
}

export function readKernelPca(reader: FieldReader): KernelState {
  const nSamples = reader.readValue('nSamples', integerInRange(2));
  const cols = reader.readValue('nFeatures', integerInRange(1));
  const count = reader.readValue('nComponents', integerInRange(1, nSamples));
  const kernel = reader.readValue<KernelName>('kernel', oneOf(...KERNELS));
  const landmarks = reader.readOptional('landmarks', integerInRange(1, nSamples));
  const supportSize = landmarks ?? nSamples;
  const termCount = isProjection(kernel) ? cols : supportSize;
  const readPreimage = (): Preimage => ({
    mean: reader.readVector('inverseMean', cols),
    support: reader.readMatrix('inverseSupport', supportSize, count),
    coefficients: reader.readMatrix('inverseCoefficients', cols, supportSize),
  });
  return {
    kernel,
    gamma: reader.readValue('gamma', POSITIVE),
    degree: reader.readValue('degree', POSITIVE),
    coef0: reader.readValue('coef0', FINITE),
    ...readStandardization(reader, cols),
    shift: reader.readVector('shift', termCount),
    nSamples,
    landmarks,
    support: reader.readMatrix('support', isProjection(kernel) ? 0 : supportSize, cols),
    coefficients: reader.readMatrix('coefficients', count, termCount),
    eigenvalues: reader.readVector('eigenvalues', count, NON_NEGATIVE),
    eigenvalueSum: reader.readValue('trace', NON_NEGATIVE),
    solver: reader.readValue<Solver>('solver', oneOf(...SOLVERS.slice(1))),
    preimage: reader.has('inverseMean') ? readPreimage() : undefined,
    featureNames: reader.readFeatureNames(cols),
  };
}
