// Parses numbers in spreadsheet formats, with either decimal mark and with thousands separators.
import { quoteText } from '../format.ts';

export type DecimalMark = '.' | ',';

const MISSING_VALUE_PATTERN = /^(|na|n\/a|#n\/a|nan|null|none|\?|-|\.)$/i;
const NUMBER_PATTERNS = {
  '.': /^[+-]?(([1-9]\d{0,2}([,\s'’]\d{3})+|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i,
  ',': /^[+-]?(([1-9]\d{0,2}([.\s'’]\d{3})+|\d+)(,\d*)?|,\d+)(e[+-]?\d+)?$/i,
};

const normalizeMinusSign = (cell: string): string => cell.replace('−', '-');

export const isMissing = (cell: string): boolean => MISSING_VALUE_PATTERN.test(cell);

/** Returns NaN if `cell` is not a finite number with the given decimal mark. */
export function parseNumber(cell: string, decimalMark: DecimalMark): number {
  const text = normalizeMinusSign(cell);
  if (!NUMBER_PATTERNS[decimalMark].test(text)) return NaN;
  const value = Number(
    decimalMark === '.' ? text.replace(/[,\s'’]/g, '') : text.replace(/[.\s'’]/g, '').replace(',', '.'),
  );
  return Number.isFinite(value) ? value : NaN;
}

export const isNumber = (cell: string): boolean =>
  !Number.isNaN(parseNumber(cell, '.')) || !Number.isNaN(parseNumber(cell, ','));

/**
 * Detects the decimal mark from the cells that parse with only one of the two marks.
 * Throws if a cell such as "1,234" parses with both, and the other cells do not agree on one mark.
 */
export function detectDecimalMark(rows: readonly (readonly string[])[], delimiter: string): DecimalMark {
  const unambiguousCounts = { '.': 0, ',': 0 };
  let ambiguousCell: string | undefined;
  let hasDecimalCommaCandidate = false;
  for (const cells of rows) {
    for (const cell of cells) {
      if (!/[.,]/.test(cell)) continue;
      const text = normalizeMinusSign(cell);
      const parsesWithPoint = NUMBER_PATTERNS['.'].test(text);
      const parsesWithComma = NUMBER_PATTERNS[','].test(text);
      if (parsesWithPoint && parsesWithComma) ambiguousCell ??= cell;
      else if (parsesWithPoint || parsesWithComma) unambiguousCounts[parsesWithPoint ? '.' : ',']++;
      hasDecimalCommaCandidate ||= parsesWithComma && cell.includes(',');
    }
  }
  if (!hasDecimalCommaCandidate && delimiter === ',') return '.';
  const isUnanimous = unambiguousCounts['.'] > 0 !== unambiguousCounts[','] > 0;
  if (ambiguousCell === undefined || isUnanimous)
    return unambiguousCounts[','] > unambiguousCounts['.'] ? ',' : '.';
  throw new Error(
    `${quoteText(ambiguousCell)} could have a decimal mark or a thousands separator. Choose the decimal mark above.`,
  );
}
