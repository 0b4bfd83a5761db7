// The rates at which control limits flag rows of a known normal population, averaged over training sets.
import { PCA } from 'scree';
import { calibrate, diagnose } from 'scree/analysis';
import { createRandom } from './data.js';

const POOL_LENGTH = 2 ** 16;

const FACTORS = [2, 1.5, 1];

/**
 * `factors` are the standard deviations of the loadings, and `getNoise` is that of each column's own noise. The noise is
 * an AR(1) process along the row with the coefficient `correlation`, and `blockSize` columns share half its variance.
 */
const POPULATIONS = {
  flat: { factors: FACTORS },
  decaying: { factors: FACTORS, getNoise: (column) => 1.5 / Math.sqrt(1 + column) },
  spiked: { factors: [...FACTORS, 0.3, 0.2], getNoise: () => 0.2 },
  isotropic: { factors: [1, 1, 1], getNoise: () => 0.5 },
  heteroscedastic: { factors: [1, 1, 1], getNoise: (column) => 0.2 * 10 ** ((column * 0.618) % 1) },
  independent: {},
  'AR(1)': { correlation: 0.8 },
  blocks: { blockSize: 5 },
};

/** Returns a function that draws normal rows from `population`. Every column has the mean `mean`. */
export function createSampler(columnCount, population, seed = 0, mean = 10) {
  const { factors = [], getNoise = () => 1, correlation = 0, blockSize } = POPULATIONS[population];
  const { normal, randomInteger } = createRandom(seed);
  const loadings = factors.map((std) => Float64Array.from({ length: columnCount }, () => std * normal()));
  const noiseStds = Float64Array.from({ length: columnCount }, (_, column) => getNoise(column));
  const innovationStd = Math.sqrt(1 - correlation ** 2);
  // Each row reads its noise from one pool at a random offset and stride, which is much faster than drawing it.
  const pool = Float64Array.from({ length: POOL_LENGTH }, normal);
  return (rowCount) => {
    const data = new Float64Array(rowCount * columnCount);
    for (let start = 0; start < data.length; start += columnCount) {
      const offset = randomInteger(POOL_LENGTH);
      const stride = randomInteger(POOL_LENGTH) | 1;
      let noise = correlation && normal();
      let blockScore = 0;
      for (let j = 0; j < columnCount; j++) {
        if (blockSize && j % blockSize === 0) blockScore = normal();
        noise = correlation * noise + innovationStd * pool[(offset + j * stride) & (POOL_LENGTH - 1)];
        data[start + j] = mean + noiseStds[j] * noise + blockScore;
      }
      for (const loading of loadings) {
        const score = normal();
        for (let j = 0; j < columnCount; j++) data[start + j] += score * loading[j];
      }
    }
    return { rows: rowCount, cols: columnCount, data };
  };
}

/** Returns `undefined` if `calibrate` rejects `options.alpha` as too small for the rows. */
function tryCalibrate(model, rows, options) {
  return calibrate(model, rows, options).catch((error) => {
    if (!error.message.startsWith('Limits at alpha=')) throw error;
  });
}

/** See false-alarms.d.ts. */
export async function measureFalseAlarms(
  setting,
  { alphas, trainingSetCount, newRowCount, training = false },
) {
  const {
    rows,
    columns,
    population,
    nComponents = FACTORS.length,
    scale,
    center,
    weighted,
    missing,
  } = setting;
  const { sampleRows = rows, missingFraction = 0.05 } = setting;
  const drawRows = createSampler(columns, population, setting.seed ?? rows + columns, setting.mean);
  const { uniform } = createRandom(1);
  const removeValues = (matrix) =>
    missing
      ? { ...matrix, data: matrix.data.map((value) => (uniform() < missingFraction ? NaN : value)) }
      : matrix;
  const drawNewRows = () =>
    setting.completeNewRows ? drawRows(newRowCount) : removeValues(drawRows(newRowCount));
  const weights = weighted ? Array.from({ length: rows }, (_, row) => (row + 1) % 6) : undefined;
  const fitOptions = {
    scale,
    center,
    weights,
    missing,
    nComponents: nComponents === 'all' ? undefined : nComponents,
  };
  const rates = alphas.map((alpha) => ({ alpha, t2: 0, q: 0, any: 0 }));
  for (let set = 0; set < trainingSetCount; set++) {
    const data = removeValues(drawRows(rows));
    const model = await PCA.fit(data, fitOptions);
    const sample = { ...data, rows: sampleRows, data: data.data.subarray(0, sampleRows * columns) };
    let diagnosis;
    for (const rate of rates) {
      const options = { alpha: rate.alpha, weights };
      const result = training
        ? await diagnose(model, data, { ...options, training })
        : await tryCalibrate(model, sample, options);
      if (!result) {
        Object.assign(rate, { t2: NaN, q: NaN });
        continue;
      }
      diagnosis = training ? result : (diagnosis ?? (await diagnose(result, drawNewRows())));
      const increment = 1 / (diagnosis.t2.length * trainingSetCount * rate.alpha);
      for (const name of ['t2', 'q'])
        for (const value of diagnosis[name]) if (value > result.limits[name]) rate[name] += increment;
      if (training) rate.any += diagnosis.outliers.length * increment;
    }
  }
  return rates;
}
