/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {number[]} values */
export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} getKey Items whose key is NaN are skipped.
 * @returns {Item | undefined} The item with the smallest key.
 */
export function findMin(items, getKey) {
  return items.filter((item) => !Number.isNaN(getKey(item))).sort((a, b) => getKey(a) - getKey(b))[0];
}
