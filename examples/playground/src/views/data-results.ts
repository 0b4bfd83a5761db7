// Fits a PCA to the selected columns of a table, and shows the results.
import Papa from 'papaparse';
import { type MatrixLike, type Matrix, PCA, type PCAModel, type PCAOptions, ScreeError } from 'scree';
import { diagnose, summary } from 'scree/analysis';
import { biplot, loadingsPlot, outlierMap, report, scorePlot, screePlot } from 'scree/plot';
import { createElement, downloadFile, getElement, showChart, showFacts } from '../dom.ts';
import { formatList } from '../format.ts';
import type { Column, Table } from '../table/table.ts';
import type { TaskOptions } from '../tasks.ts';

export interface FitSettings {
  readonly table: Table;
  readonly features: readonly Column[];
  readonly colorColumn: Column | undefined;
  readonly options: PCAOptions;
}

function formatScoresCsv({ table, colorColumn }: FitSettings, scores: Matrix): string {
  const fields = [
    'row',
    ...(colorColumn ? [colorColumn.name] : []),
    ...Array.from({ length: scores.cols }, (_, k) => `PC${k + 1}`),
  ];
  const data = scores.toArray().map((rowScores, index) => {
    const rowIndex = scores.keptRows?.[index] ?? index;
    const label = colorColumn?.values[rowIndex];
    const labelCells = colorColumn ? [Number.isNaN(label) ? null : label] : [];
    return [table.rowNumbers[rowIndex], ...labelCells, ...rowScores];
  });
  // The byte order mark makes Excel decode UTF-8. `escapeFormulae` stops it from evaluating a label as a formula.
  return `\ufeff${Papa.unparse({ fields, data }, { escapeFormulae: /^[=+\-@\t\r]/ })}`;
}

async function showOutliers(model: PCAModel, data: MatrixLike, { signal }: TaskOptions): Promise<void> {
  try {
    const diagnosis = await diagnose(model, data, { signal, training: true });
    await showChart('#outliers', (width) => outlierMap(diagnosis, { width }));
  } catch (error) {
    if (!(error instanceof ScreeError)) throw error;
    await showChart('#outliers', () =>
      createElement('figcaption', {}, `There is no outlier map. ${error.message}`),
    );
  }
}

/** Resolves to notes that list the dropped rows. */
export async function fitAndShowResults(settings: FitSettings, taskOptions: TaskOptions): Promise<string[]> {
  const { table, features, colorColumn, options } = settings;
  const data = {
    rows: table.rowNumbers.length,
    columns: features.length,
    get: (i: number, j: number) => features[j].values[i] as number,
  };
  const { model, scores } = await PCA.fitTransform(data, {
    ...options,
    ...taskOptions,
    columns: features.map(({ name }) => name),
  });
  const groups = colorColumn?.values;
  await showOutliers(model, data, taskOptions);
  taskOptions.signal.throwIfAborted();

  getElement('#result').hidden = false;
  showFacts('#facts', summary(model).facts);
  getElement('#save-scores').onclick = () => downloadFile('scores.csv', formatScoresCsv(settings, scores));
  getElement('#save-model').onclick = () => downloadFile('model.json', JSON.stringify(model));
  getElement('#save-report').onclick = async () =>
    downloadFile('report.html', await report(model, data, { groups }));
  await Promise.all([
    showChart('#scree', (width) => screePlot(model, { width, height: Math.round(0.75 * width) + 20 })),
    showChart('#biplot', (width) =>
      (model.nComponents > 1 ? biplot : scorePlot)(model, scores, { width, groups }),
    ),
    showChart('#loadings', (width) => loadingsPlot(model, { width })),
  ]);
  if (model.recipe.droppedRows === 0) return [];
  const keptRows = new Set(scores.keptRows);
  const droppedRowNumbers = table.rowNumbers.filter((_, index) => !keptRows.has(index));
  return [`Rows with missing cells are left out: ${formatList(droppedRowNumbers)}.`];
}
