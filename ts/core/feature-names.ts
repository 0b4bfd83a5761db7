// A column of lists gives the features `x[0]`, `x[1]` and so on.

/** `x` for the feature `x[3]`. Any other name is returned as it is. */
export function getListName(feature: string): string {
  return feature.endsWith(']') ? feature.replace(/\[\d+\]$/, '') : feature;
}

/** The length of each list that `features` have items of, such as 2 for `x` from `x[0]` and `x[1]`. */
export function getListLengths(features: readonly string[]): Map<string, number> {
  const lengths = new Map<string, number>();
  for (const name of new Set(features)) {
    const listName = getListName(name);
    if (listName !== name) lengths.set(listName, (lengths.get(listName) ?? 0) + 1);
  }
  return lengths;
}
