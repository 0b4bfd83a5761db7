export interface Setting {
  rows: number;
  columns: number;
  population:
    'flat' | 'decaying' | 'spiked' | 'isotropic' | 'heteroscedastic' | 'independent' | 'AR(1)' | 'blocks';
  /** The default is 3. */
  nComponents?: number | 'all';
  scale?: boolean | 'robust';
  center?: boolean;
  /** The mean of every column. The default is 10. */
  mean?: number;
  /** Whether the rows have integer weights from 0 to 5. */
  weighted?: boolean;
  missing?: 'impute' | 'drop';
  /** With `missing`, the fraction of the values that are missing. The default is 0.05. */
  missingFraction?: number;
  completeNewRows?: boolean;
  /** The number of training rows that `calibrate` receives. The default is all. */
  sampleRows?: number;
  seed?: number;
}

/**
 * Returns, for each of `alphas`, the fractions of the rows beyond the limits of `t2` and `q`, divided by `alpha`. They
 * are NaN if `calibrate` rejects that alpha. With `training`, `any` is the same ratio for `outliers`.
 */
export function measureFalseAlarms(
  setting: Setting,
  options: { alphas: number[]; trainingSetCount: number; newRowCount?: number; training?: boolean },
): Promise<{ alpha: number; t2: number; q: number; any: number }[]>;

export function createSampler(
  columnCount: number,
  population: Setting['population'],
  seed?: number,
  mean?: number,
): (rowCount: number) => { rows: number; cols: number; data: Float64Array };
