import type { MatrixReader } from '../core/matrix-reader.js';
import { CapturedInput, MAX_SNAPSHOT_LENGTH } from '../core/snapshot.js';
import { getStorage } from '../core/storage.js';
import { type ColumnSelection, openInput } from './index.js';
import { ItemClassifier, RowGroup } from './row-group.js';
import { openWeights } from './weights.js';

/** Recognizing a batch costs about as much as copying this many entries. */
const MIN_BATCH_COST = 32;

/** A copy of an array of batches, rows or records, whose items are captured up to the size of one snapshot. */
export function captureItems(
  items: readonly object[],
  selection: ColumnSelection,
  capture: (reader: MatrixReader) => MatrixReader,
): object[] {
  const { columns, weights, missing } = selection;
  const classifier = new ItemClassifier(selection);
  let group: RowGroup | undefined;
  let featureNames: readonly string[] | undefined;
  let remainingLength = MAX_SNAPSHOT_LENGTH;

  const captureItem = (item: object): object => {
    const kind = classifier.classify(item);
    if (kind !== 'batch') {
      if (group?.kind !== kind) group = new RowGroup(kind, classifier);
      remainingLength -= group.add(item);
      return group.items.at(-1) as object;
    }
    const reader = openInput(item, { columns, weights, missing, featureNames, isBatch: true });
    if (reader.rows > 0 && !reader.hasUnknownWidth) featureNames ??= reader.columnNames;
    const stored = reader.packed ?? reader;
    remainingLength -= stored.rows * stored.cols + MIN_BATCH_COST;
    if (remainingLength < 0 && !getStorage(item)) return item;
    const hasWeightColumn = typeof weights === 'string' && reader.rows > 0;
    return new CapturedInput(
      capture(reader),
      hasWeightColumn ? capture(openWeights(weights, reader, 0)) : undefined,
    );
  };

  return Array.from(items, (item) => {
    // A SharedMatrix can be disposed as soon as the call is made, so its view is taken now.
    if (!getStorage(item) && (remainingLength <= 0 || typeof (item as Promise<unknown>)?.then === 'function'))
      return item;
    try {
      return captureItem(item);
    } catch {
      // The stream reports the error when it reaches this item, with its position.
      remainingLength = 0;
      return item;
    }
  });
}
