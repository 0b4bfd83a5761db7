// Control limits for T² and Q, for new rows and for training rows.
import { ScreeError } from '../../core/errors.js';
import type { LinearAlgebra } from '../../core/linalg.js';
import type { DenseMatrix } from '../../core/matrix.js';
import { defineOperation } from '../../core/operation.js';
import { sampleRows } from '../../core/random.js';
import { createFilledVector } from '../../core/vectors.js';
import { computeSquaredResiduals, estimateRowCost, imputeRows } from '../projection.ops.js';
import { estimateSpectrumByLanczos, estimateSpectrumFromSample } from './approximate-spectrum.ops.js';
import {
  averageHeldOutStatistics,
  computeImputationFactors,
  correctForDispersion,
  correctForScaling,
  findSignalCount,
} from './corrections.ops.js';
import {
  addMeanFraction,
  fitAllComponents,
  splitSpectrum,
  type TrainingRows,
} from './measure-spectrum.ops.js';
import {
  findNewRowQuantiles,
  findTrainingLimits,
  type LimitParameters,
  type RelativeLimits,
} from './quantiles.ops.js';
import { binSpectrum, getEigenvalues, hasMean } from './spectrum.ops.js';

/** The moments of Q and of the scores are measured on at most this many rows. */
const MAX_SAMPLE_ROW_COUNT = 4000;

function multiplyLimits(limits: RelativeLimits, factors: RelativeLimits): RelativeLimits {
  return { t2: limits.t2 * factors.t2, q: limits.q * factors.q };
}

/** Returns the limits for training rows, and those for new rows if `parameters.estimatesNewRows`. */
export function computeControlLimits(
  linalg: LinearAlgebra,
  rawInputs: TrainingRows,
  parameters: LimitParameters,
): { newRows: RelativeLimits; trainingRows: RelativeLimits } {
  const { method, estimatesNewRows, correctsDispersion, hasResidual, classicalT2 } = parameters;
  const { components, weights } = rawInputs;
  const reweights = method === 'reweight';
  const signalCount =
    correctsDispersion && hasResidual && method === 'decompose'
      ? findSignalCount(linalg, rawInputs.data, parameters)
      : undefined;
  const shrinkage = parameters.shrinkage?.slice().fill(0, signalCount ?? Infinity);
  const data = imputeRows(linalg, rawInputs, { ...parameters, shrinkage });
  const inputs: TrainingRows = { data, components, weights: reweights ? undefined : weights };
  let newRows = { t2: classicalT2.newRows, q: 0 };
  let trainingRows = { t2: classicalT2.trainingRows, q: 0 };
  if (!hasResidual && !reweights && parameters.centered) return { newRows, trainingRows };

  linalg.reportProgress('project', 0.1);
  const drawSample = (matrix: DenseMatrix): DenseMatrix =>
    sampleRows(linalg, matrix, MAX_SAMPLE_ROW_COUNT, 0);
  const sample = {
    components,
    data: drawSample(data),
    weights: inputs.weights && drawSample(inputs.weights),
  };
  // Q of a row with missing values depends on which they are.
  const incomplete = data === rawInputs.data ? sample : { components, data: drawSample(rawInputs.data) };
  const q = computeSquaredResiduals(linalg, incomplete, parameters);
  const fullFit =
    reweights || (hasResidual && method === 'decompose')
      ? fitAllComponents(linalg, inputs, parameters, reweights)
      : undefined;
  let spectrum =
    fullFit || !hasResidual
      ? splitSpectrum(fullFit?.state.stds ?? parameters.whiteningScales, parameters)
      : method === 'lanczos'
        ? estimateSpectrumByLanczos(linalg, inputs, parameters)
        : estimateSpectrumFromSample(linalg, sample, parameters, q);
  linalg.reportProgress('project', 0.7);
  if (spectrum.kept.length < components.rows || (hasResidual && !spectrum.residual[0]?.value)) {
    throw new ScreeError(
      'INVALID_INPUT',
      `The rows span fewer dimensions than the model's ${components.rows} components and its residual. Pass the rows that it was fitted to.`,
    );
  }
  if (!parameters.centered) spectrum = addMeanFraction(linalg, sample, parameters, spectrum);
  if (hasResidual || hasMean(getEigenvalues(spectrum))) {
    trainingRows = findTrainingLimits(spectrum, parameters);
    if (estimatesNewRows) {
      const estimates = findNewRowQuantiles(binSpectrum(spectrum), parameters);
      newRows = correctForScaling(estimates, parameters);
      if (correctsDispersion && hasResidual && !reweights)
        newRows.q = correctForDispersion(
          newRows.q,
          estimates.q.mean,
          spectrum,
          q,
          sample.weights?.data,
          parameters.degreesOfFreedom,
        );
    }
    if (signalCount !== undefined)
      newRows = multiplyLimits(
        newRows,
        computeImputationFactors(spectrum, rawInputs.data, signalCount, parameters),
      );
  }
  if (!reweights) return { newRows, trainingRows };
  const unweighted = averageHeldOutStatistics(fullFit!, createFilledVector(data.rows, 1), parameters);
  const weightedFit = fitAllComponents(linalg, { ...inputs, weights }, parameters, true);
  const weighted = averageHeldOutStatistics(weightedFit, weights!.data, parameters);
  const factors = { t2: weighted.t2 / unweighted.t2, q: hasResidual ? weighted.q / unweighted.q : 1 };
  return { newRows: multiplyLimits(newRows, factors), trainingRows: multiplyLimits(trainingRows, factors) };
}

export const controlLimitsOperation = defineOperation({
  name: 'controlLimits',
  run: computeControlLimits,
  estimateCost(inputs, parameters) {
    const { rows, cols } = inputs.data;
    const rank = Math.min(rows, cols);
    const { flopCount, workspaceLength } = estimateRowCost(
      inputs,
      parameters,
      parameters.method === 'reweight' ? rank : 50,
    );
    const isApproximate = parameters.method === 'sample' || parameters.method === 'lanczos';
    return {
      flopCount:
        flopCount + (isApproximate ? 150 * rows * cols : 4 * rows * cols * rank + 10 * rank ** 3) + 2e7,
      workspaceLength: workspaceLength + (isApproximate ? 0 : 4 * rank * cols),
    };
  },
});
