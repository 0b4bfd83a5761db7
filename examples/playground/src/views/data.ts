// The view that fits a sample data set or the user's CSV file.
import type { PCAOptions } from 'scree';
import { createElement, getControl, getElement } from '../dom.ts';
import { formatList } from '../format.ts';
import type { CsvOptions } from '../table/csv.ts';
import { loadFileTable, loadSampleTable } from '../table/loaders.ts';
import type { Column, Table } from '../table/table.ts';
import { createTaskRunner, type TaskOptions } from '../tasks.ts';
import { fitAndShowResults } from './data-results.ts';

const SCALE_OPTIONS: Record<string, PCAOptions['scale']> = { standard: true, robust: 'robust', none: false };
const COMPONENT_COUNT_OPTIONS: Record<string, PCAOptions['nComponents']> = {
  '0.8': 0.8,
  '0.95': 0.95,
  kaiser: 'kaiser',
  '2': 2,
};
/** A change to one of these controls reloads the table. */
const SOURCE_CONTROL_NAMES = ['sample', 'header', 'decimal'];
const MAX_CATEGORY_COUNT = 12;

const isNumeric = ({ values }: Column): boolean => values instanceof Float64Array;
const isCategorical = ({ exclusionReason, values }: Column): boolean =>
  exclusionReason === 'text' && new Set<unknown>(values).size <= MAX_CATEGORY_COUNT;

function showNotes(notes: readonly string[]): void {
  getElement('#notes').replaceChildren(...notes.map((note) => createElement('li', {}, note)));
}

function showColumnControls(view: HTMLElement, columns: readonly Column[]): void {
  const checkboxLabels = columns.flatMap((column, index) => {
    const checkbox = createElement('input', {
      type: 'checkbox',
      value: String(index),
      checked: !column.exclusionReason,
    });
    return isNumeric(column)
      ? [createElement('label', { className: 'checkbox' }, checkbox, ' ', column.name)]
      : [];
  });
  getElement('#columns').replaceChildren(...checkboxLabels);
  getControl(view, 'features').hidden = checkboxLabels.length === 0;
  const colorOptions = columns.map(({ name }, index) =>
    createElement('option', { value: String(index) }, name),
  );
  getControl(view, 'color').replaceChildren(
    createElement('option', { value: '-1' }, 'None'),
    ...colorOptions,
  );
  getControl(view, 'color').value = String(columns.findIndex(isCategorical));
}

/** Returns one note for each exclusion reason, which lists the columns that it applies to. */
function describeExcludedColumns(columns: readonly Column[], features: ReadonlySet<Column>): string[] {
  const columnsByReason = Map.groupBy(
    columns.filter((column) => !features.has(column)),
    ({ exclusionReason = 'not selected' }) => exclusionReason,
  );
  return [...columnsByReason].map(
    ([reason, excludedColumns]) =>
      `Left out of the PCA (${reason}): ${formatList(excludedColumns.map(({ name }) => name))}.`,
  );
}

async function fitTable(view: HTMLElement, table: Table, taskOptions: TaskOptions): Promise<void> {
  const getValue = (name: string): string => getControl(view, name).value;
  const features = Array.from(
    view.querySelectorAll<HTMLInputElement>('#columns :checked'),
    (checkbox) => table.columns[Number(checkbox.value)],
  );
  const notes = [...table.notes, ...describeExcludedColumns(table.columns, new Set(features))];
  showNotes(notes);
  try {
    if (features.length < 2)
      throw new Error(`A PCA needs at least 2 numeric columns, got ${features.length}.`);
    const options = {
      scale: SCALE_OPTIONS[getValue('scale')],
      nComponents: COMPONENT_COUNT_OPTIONS[getValue('count')],
      missing: getValue('missing') as 'drop' | 'impute',
    };
    const colorColumn = table.columns[Number(getValue('color'))];
    const droppedRowNotes = await fitAndShowResults({ table, features, colorColumn, options }, taskOptions);
    taskOptions.signal.throwIfAborted();
    showNotes([...notes, ...droppedRowNotes]);
  } catch (error) {
    // The visible charts are stale. After an abort they stay visible, because a later task replaces them.
    if ((error as Error).name !== 'AbortError') getElement('#result').hidden = true;
    throw error;
  }
}

export function initializeView(view: HTMLElement): void {
  const runTask = createTaskRunner(view);
  let file: File | undefined;
  let table: Table | undefined;

  const loadAndFit = async (taskOptions: TaskOptions): Promise<void> => {
    table = undefined;
    getElement('#result').hidden = true;
    showNotes([]);
    showColumnControls(view, []);
    for (const label of view.querySelectorAll<HTMLElement>('[data-for-file]')) label.hidden = !file;
    const csvOptions = {
      header: getControl(view, 'header').value,
      decimal: getControl(view, 'decimal').value,
    } as CsvOptions;
    const loadedTable = await (file
      ? loadFileTable(file, csvOptions, taskOptions.signal)
      : loadSampleTable(getControl(view, 'sample').value));
    taskOptions.signal.throwIfAborted();
    table = loadedTable;
    showColumnControls(view, loadedTable.columns);
    await fitTable(view, loadedTable, taskOptions);
  };
  const openFile = (files: FileList | null | undefined): void => {
    if (!files?.length) return;
    getControl(view, 'file').files = files;
    file = files[0];
    for (const name of SOURCE_CONTROL_NAMES) getControl(view, name).value = '';
    void runTask(loadAndFit);
  };

  view.addEventListener('change', (event) => {
    const { name, files } = event.target as HTMLInputElement;
    if (name === 'file') return openFile(files);
    if (name === 'sample') {
      file = undefined;
      getControl(view, 'file').value = '';
    }
    const currentTable = SOURCE_CONTROL_NAMES.includes(name) ? undefined : table;
    void runTask(currentTable ? (taskOptions) => fitTable(view, currentTable, taskOptions) : loadAndFit);
  });
  addEventListener('dragover', (event) => event.preventDefault());
  addEventListener('drop', (event) => {
    event.preventDefault();
    location.hash = 'data';
    openFile(event.dataTransfer?.files);
  });
  void runTask(loadAndFit);
}
