// The saved format `scree.moments`, which docs/saving.md describes.
import { integerInRange, NON_NEGATIVE } from '../core/options.js';
import type { FieldReader, ModelFields } from '../model/serialization.js';
import type { NamedMoments } from './moments.js';
import { MAX_MOMENTS_COLUMNS } from './solvers/incremental-qr.js';

export const MOMENTS_FORMAT = 'scree.moments';

export function saveMoments({ state: { statistics, factor }, featureNames }: NamedMoments): ModelFields {
  const fields = {
    nSamples: statistics.weightSum,
    nFeatures: factor.cols,
    featureNames,
    rows: statistics.activeRowCount,
    mean: statistics.mean,
    meanRemainder: statistics.meanRemainder,
    norms: statistics.norm,
    factorRows: factor.rows,
    factor,
  };
  return { format: MOMENTS_FORMAT, fields };
}

export function readMoments(reader: FieldReader): NamedMoments {
  const cols = reader.readValue('nFeatures', integerInRange(0, MAX_MOMENTS_COLUMNS));
  const statistics = {
    activeRowCount: reader.readValue('rows', integerInRange(0)),
    weightSum: reader.readValue('nSamples', NON_NEGATIVE),
    mean: reader.readVector('mean', cols),
    meanRemainder: reader.readVector('meanRemainder', cols),
    norm: reader.readVector('norms', cols, NON_NEGATIVE),
  };
  const factorRows = reader.readValue(
    'factorRows',
    integerInRange(Math.min(statistics.activeRowCount, cols), cols),
  );
  return {
    state: { statistics, factor: reader.readMatrix('factor', factorRows, cols) },
    featureNames: reader.readFeatureNames(cols),
  };
}
