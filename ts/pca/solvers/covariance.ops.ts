// The fit of a given covariance matrix, by its symmetric eigendecomposition.
import { ScreeError } from '../../core/errors.js';
import { createNonFiniteError } from '../../core/finite.js';
import type { LinearAlgebra } from '../../core/linalg.js';
import { type DenseMatrix, getElement } from '../../core/matrix.js';
import { defineOperation, estimateEighCost } from '../../core/operation.js';
import { getColumnFactors, getColumnScales, type Scale } from '../../core/standardization.js';
import { INPUT_ERROR_TOLERANCE } from '../../core/tolerances.js';
import { norm, scaleColumns, scaleRows } from '../../core/vectors.js';
import { symmetrize } from '../../decomposition/decomposition.ops.js';
import {
  buildModelState,
  type ModelParameters,
  type PcaState,
  type SolvedSpectrum,
} from '../spectrum.ops.js';

interface CovarianceParameters extends ModelParameters {
  readonly mean: Float64Array;
  readonly scale: Scale;
  readonly nSamples: number | undefined;
}

export const fitCovarianceOperation = defineOperation({
  name: 'fitCovariance',
  run: fitCovariance,
  estimateCost: ({ data }) => estimateEighCost(data),
});

function fitCovariance(
  linalg: LinearAlgebra,
  { data }: { data: DenseMatrix },
  parameters: CovarianceParameters,
): PcaState {
  const { mean, nSamples } = parameters;
  const size = data.rows;
  const covariance = symmetrize(linalg, data);
  const unscaledStds = mean.map((_, j) => Math.sqrt(Math.max(0, getElement(covariance, j, j))));
  const scale = getColumnScales(parameters.scale, unscaledStds, mean);
  const factors = getColumnFactors({ scale, scaleFactor: 1 });
  scaleColumns(scaleRows(covariance, factors), factors);
  if (!linalg.allFinite(covariance.data)) throw createNonFiniteError(data);

  const { values, vectors } = linalg.eigh(covariance);
  const minValue = values[size - 1];
  if (minValue < -INPUT_ERROR_TOLERANCE * values[0]) {
    throw new ScreeError(
      'NOT_POSITIVE',
      `This is not a covariance matrix: it has the negative eigenvalue ${minValue}.`,
    );
  }
  const stds = values.map((value) => Math.sqrt(Math.max(0, value)));
  const totalNorm = norm(stds);
  if (!Number.isFinite(totalNorm ** 2)) throw createNonFiniteError(data);
  const columnStds = unscaledStds.map((std, j) => std / scale[j]);
  const meanRemainder = new Float64Array(size);
  const spectrum: SolvedSpectrum = {
    statistics: {
      mean,
      meanRemainder,
      scale,
      nSamples,
      activeRowCount: undefined,
      scaleFactor: 1,
      totalNorm,
      columnStds,
    },
    singularValues: stds,
    components: vectors,
    solver: 'eigen',
    // Rounding the elements moves an eigenvalue by at most size·ε/2 of the largest, and the solver's measured error
    // is within the rest. Any larger error in the input is measured by the most negative eigenvalue.
    covarianceNoiseFloor: Math.sqrt(Math.max((16 + size) * Number.EPSILON * values[0], -2 * minValue)),
    computeResidualNorm: (count) => norm(stds.subarray(count)),
  };
  return buildModelState(spectrum, parameters).state;
}
