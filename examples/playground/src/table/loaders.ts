// Loads a table from a sample data set or from the user's file.
import { sendRequest } from '../worker-request.ts';
import type { CsvOptions } from './csv.ts';
import type { Column, Table } from './table.ts';

export interface LabeledDataset {
  source: string;
  columns: string[];
  classes: string[];
  labels: number[];
  rows: number[][];
}

interface RecordDataset {
  source: string;
  records: Record<string, string | number | null>[];
}

type Dataset = LabeledDataset | RecordDataset;

const DATASET_LOADERS = import.meta.glob<Dataset>('../../../data/*.json', { import: 'default' });
const MAX_FILE_MEGABYTES = 200;

export function loadDataset<Type = Dataset>(name: string): Promise<Type> {
  return DATASET_LOADERS[`../../../data/${name}.json`]() as Promise<Type>;
}

function extractColumns(dataset: Dataset): Column[] {
  if ('rows' in dataset) {
    const featureColumns = dataset.columns.map((name, j) => ({
      name,
      values: Float64Array.from(dataset.rows, (row) => row[j]),
    }));
    const classNames = dataset.labels.map((label) => dataset.classes[label]);
    return [{ name: 'class', values: classNames, exclusionReason: 'text' }, ...featureColumns];
  }
  return Object.entries(dataset.records[0]).map(([name, firstValue]) => {
    const cells = dataset.records.map((record) => record[name]);
    if (typeof firstValue !== 'number')
      return { name, values: cells as (string | null)[], exclusionReason: 'text' };
    return {
      name,
      values: Float64Array.from(cells, (cell) => Number(cell ?? NaN)),
      exclusionReason: name === 'year' ? 'a date' : undefined,
    };
  });
}

export async function loadSampleTable(name: string): Promise<Table> {
  const dataset = await loadDataset(name);
  const columns = extractColumns(dataset);
  return {
    columns,
    rowNumbers: Array.from(columns[0].values as ArrayLike<unknown>, (_, index) => index + 1),
    notes: [dataset.source],
  };
}

export async function loadFileTable(file: File, options: CsvOptions, signal: AbortSignal): Promise<Table> {
  if (file.size > MAX_FILE_MEGABYTES * 1e6) {
    throw new Error(
      `The file has ${Math.ceil(file.size / 1e6)} MB, and this page accepts up to ${MAX_FILE_MEGABYTES} MB. PCA.fitStream accepts any size.`,
    );
  }
  const worker = new Worker(new URL('csv-worker.ts', import.meta.url), { type: 'module' });
  return sendRequest(worker, { file, options }, signal);
}
