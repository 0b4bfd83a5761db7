// Parses a CSV file into a table. Skipped rows are reported in notes, and ambiguous input throws.
import Papa from 'papaparse';
import { formatList, quoteText } from '../format.ts';
import { type DecimalMark, detectDecimalMark, isMissing, isNumber, parseNumber } from './numbers.ts';
import type { Column, Table } from './table.ts';

/** An option that is omitted or empty is detected from the file. */
export interface CsvOptions {
  readonly header?: 'names' | 'data' | '';
  readonly decimal?: DecimalMark | '';
}

interface Row {
  /** The 1-based number of the row in the file. */
  readonly number: number;
  readonly cells: readonly string[];
}

const TOTAL_LABEL_PATTERN = /^((grand|sub) ?)?(totals?|sum|mean|average):?$/i;
const MAX_QUOTED_ROW_COUNT = 8;

const countNonEmptyCells = ({ cells }: Row): number => cells.filter(Boolean).length;
/** Returns the number of cells without the trailing empty ones. */
const getTrimmedLength = ({ cells }: Row): number => cells.findLastIndex(Boolean) + 1;
const formatRowNumbers = (rows: readonly Row[]): string =>
  `${rows.length > 1 ? 'Rows' : 'Row'} ${formatList(rows.map(({ number }) => number))}`;

/** Returns the delimiter that yields the most numeric cells. Papa Parse's detection fails on titles and decimal commas. */
function detectDelimiter(text: string): string {
  const delimiters = ['\t', ';', '|', ','];
  const numericCellCounts = delimiters.map((delimiter) => {
    const { data } = Papa.parse<string[]>(text.slice(0, 1 << 20), { delimiter, preview: 100 });
    return data.flatMap((cells) => (cells.length > 1 ? cells : [])).filter((cell) => isNumber(cell.trim()))
      .length;
  });
  const maxCount = Math.max(...numericCellCounts);
  if (maxCount === 0) throw new Error('No row has numbers that are separated by commas, semicolons or tabs.');
  return delimiters[numericCellCounts.indexOf(maxCount)];
}

/** Returns the header and data rows. Titles, footnotes, blank rows and totals are skipped, and reported in `notes`. */
function selectTableRows(allRows: readonly Row[], notes: string[]): Row[] {
  const rows = allRows.filter((row) => countNonEmptyCells(row) > 0);
  const maxCellCount = rows.reduce((max, row) => Math.max(max, countNonEmptyCells(row)), 0);
  const firstIndex = rows.findIndex(
    (row) =>
      countNonEmptyCells(row) > maxCellCount / 2 ||
      // R and pandas write an empty name for the column of row names.
      (!row.cells[0] && countNonEmptyCells(row) === maxCellCount - 1) ||
      row.cells.filter(isNumber).length > 1,
  );
  const lastIndex = rows.findLastIndex((row) => countNonEmptyCells(row) > 1 || row.cells.some(isNumber));
  const tableRows = rows.slice(firstIndex, lastIndex + 1);
  const skippedRows = [...rows.slice(0, firstIndex), ...rows.slice(lastIndex + 1)];
  while (tableRows.length > 1 && tableRows.at(-1)!.cells.some((cell) => TOTAL_LABEL_PATTERN.test(cell))) {
    skippedRows.push(tableRows.pop()!);
  }
  for (const row of skippedRows.slice(0, MAX_QUOTED_ROW_COUNT)) {
    const text = row.cells.filter(Boolean).join(' ');
    notes.push(`${formatRowNumbers([row])} is not data, and is left out: ${quoteText(text)}.`);
  }
  if (skippedRows.length > MAX_QUOTED_ROW_COUNT) {
    notes.push(`${formatRowNumbers(skippedRows.slice(MAX_QUOTED_ROW_COUNT))}: also left out.`);
  }
  const blankRows = allRows.slice(0, tableRows.at(-1)?.number).filter((row) => countNonEmptyCells(row) === 0);
  if (blankRows.length > 0) notes.push(`${formatRowNumbers(blankRows)}: blank, and left out.`);
  return tableRows;
}

function isHeaderRow(firstRow: Row, { header }: CsvOptions): boolean {
  if (header) return header === 'names';
  if (!firstRow.cells.some(isNumber)) return true;
  throw new Error(
    `Row ${firstRow.number} holds numbers, so it could be data or column names. Choose one under “First row” above.`,
  );
}

function makeUniqueNames(cells: readonly string[]): string[] {
  const names = new Set<string>();
  for (const [index, cell] of cells.entries()) {
    let name = cell || `column ${index + 1}`;
    while (names.has(name)) name += ` (${index + 1})`;
    names.add(name);
  }
  return [...names];
}

function parseColumn(
  name: string,
  columnIndex: number,
  rows: readonly Row[],
  decimalMark: DecimalMark,
): Column {
  const cells = rows.map(({ cells }) => cells[columnIndex] ?? '');
  const values = Float64Array.from(cells, (cell) => parseNumber(cell, decimalMark));
  const firstTextIndex = cells.findIndex((cell, i) => Number.isNaN(values[i]) && !isMissing(cell));
  const hasText = firstTextIndex >= 0;
  const hasNumber = values.some(Number.isFinite);
  if (hasNumber && !hasText) {
    const isRowIndex =
      values.length > 3 && [0, 1].some((start) => values.every((value, i) => value === start + i));
    return isRowIndex ? { name, values, exclusionReason: 'a row index' } : { name, values };
  }
  let exclusionReason = hasText ? 'text' : 'empty';
  if (hasNumber) {
    exclusionReason = `row ${rows[firstTextIndex].number} holds ${quoteText(cells[firstTextIndex])}, which is not a number`;
  }
  return { name, values: cells.map((cell) => (cell === '' || cell === 'NA' ? null : cell)), exclusionReason };
}

export function parseCsv(bytes: ArrayBuffer, options: CsvOptions): Table {
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('The file is not UTF-8 text. Save it as “CSV UTF-8”.');
  }
  if (text.trim() === '') throw new Error('The file is empty.');
  const delimiter = detectDelimiter(text);
  // Concatenated files can have mixed line endings.
  const { data, errors } = Papa.parse<string[]>(text.replace(/\r\n?/g, '\n'), { delimiter, newline: '\n' });
  if (errors.length > 0) throw new Error(`Row ${errors[0].row! + 1}: ${errors[0].message}.`);
  const notes: string[] = [];
  const allRows = data.map((cells, index) => ({
    number: index + 1,
    cells: cells.map((cell) => cell.trim()),
  }));
  const tableRows = selectTableRows(allRows, notes);
  if (tableRows.length < 2) throw new Error('The file has fewer than two rows of data.');

  const [firstRow] = tableRows;
  const hasHeader = isHeaderRow(firstRow, options);
  const dataRows = hasHeader ? tableRows.slice(1) : tableRows;
  const minCellCount = hasHeader ? getTrimmedLength(firstRow) : firstRow.cells.length;
  const raggedRow = dataRows.find(
    (row) => row.cells.length < minCellCount || getTrimmedLength(row) > firstRow.cells.length,
  );
  if (raggedRow) {
    throw new Error(
      `Row ${raggedRow.number} has ${raggedRow.cells.length} cells, but row ${firstRow.number} has ${minCellCount}.`,
    );
  }
  const columnCount = dataRows.reduce((max, row) => Math.max(max, getTrimmedLength(row)), minCellCount);
  const dataCells = dataRows.map(({ cells }) => cells);
  const decimalMark = options.decimal || detectDecimalMark(dataCells, delimiter);
  const names = makeUniqueNames(firstRow.cells.slice(0, columnCount).map((cell) => (hasHeader ? cell : '')));
  return {
    columns: names.map((name, index) => parseColumn(name, index, dataRows, decimalMark)),
    rowNumbers: dataRows.map(({ number }) => number),
    notes,
  };
}
