export const formatPercent = (fraction: number): string => `${(100 * fraction).toFixed(1)}%`;
export const formatCount = (count: number): string => count.toLocaleString('en');

export function formatList(items: readonly (string | number)[], maxItemCount = 8): string {
  const omittedCount = items.length - maxItemCount;
  return items.slice(0, maxItemCount).join(', ') + (omittedCount > 0 ? ` and ${omittedCount} more` : '');
}

/** Quotes `text`, truncated to 40 characters. */
export function quoteText(text: string): string {
  return `“${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;
}
