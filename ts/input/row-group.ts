// Collects the single rows or records of a stream into one batch. Each is copied, since a source may reuse it.
import { formatValue } from '../core/errors.js';
import { getListLengths, getListName } from '../core/feature-names.js';
import { isList, isObject } from '../core/options.js';
import { CapturedInput } from '../core/snapshot.js';
import { createInputError } from './elements.js';
import { rejectArrowDecimal } from './forms/arrow-values.js';
import { getListItems, isMissing, isNodeBuffer } from './forms/cells.js';
import { isColumnObject } from './forms/columns.js';
import { getArrayType } from './forms/element-types.js';
import { hasField, isArrowRow } from './forms/records.js';
import { type ColumnSelection, isSingleRecord } from './index.js';

/** A group is full at this many entries. */
const GROUP_LENGTH = 2 ** 15;

export type StreamItemKind = 'batch' | 'row' | 'record';

/** Classifies each item of a stream as a batch, a single row or a single record. */
export class ItemClassifier {
  /** The fields that are read from each record, if the caller or a model names them. */
  readonly fields: readonly string[] | undefined;
  /** Whether all other fields must be copied too, as a weights callback may read any. */
  readonly copiesAllFields: boolean;
  /** Set for a `ReadableStream`, in which a `Uint8Array` is a chunk of bytes. */
  mayYieldBytes = false;
  readonly #names: readonly string[] | undefined;
  /** The length of each field that the feature names or the first record declare a list. */
  readonly #listLengths: Map<string, number>;
  readonly #hasFeatureNames: boolean;
  #hasRecords = false;
  #hasListTables = false;

  constructor({ columns, featureNames, weights }: ColumnSelection) {
    const names = columns ?? featureNames ?? [];
    this.#names = columns ?? featureNames;
    this.#hasFeatureNames = featureNames !== undefined;
    this.#listLengths = getListLengths([...names, ...(featureNames ?? [])]);
    this.fields = this.#names && [
      ...new Set([...names.map(getListName), ...(typeof weights === 'string' ? [weights] : [])]),
    ];
    this.copiesAllFields = typeof weights === 'function' || names.some((name) => name !== getListName(name));
  }

  classify(item: unknown): StreamItemKind {
    if (Array.isArray(item)) return item.length === 0 || isObject(item[0]) ? 'batch' : 'row';
    if (!isObject(item) || item instanceof CapturedInput) return 'batch';
    if (isList(item)) {
      if (!isNodeBuffer(item) && !(this.mayYieldBytes && getArrayType(item) === 'Uint8Array')) return 'row';
      throw createInputError(
        `The source yields bytes, as ${formatValue(item)}. Parse them into rows, or yield [row] if they are one.`,
      );
    }
    if (ArrayBuffer.isView(item)) return 'batch';
    if (isArrowRow(item)) return 'record';
    if (!isSingleRecord(item, this.#names)) return this.#isRecordOfLists(item) ? 'record' : 'batch';
    if (!this.#hasRecords) {
      for (const name of this.fields ?? [])
        if (isList(item[name])) this.#listLengths.set(name, item[name].length);
      this.#hasRecords = true;
    }
    return 'record';
  }

  /**
   * An object of arrays of numbers is a table by column, unless the features or an earlier record declare them lists.
   */
  #isRecordOfLists(item: Record<string, unknown>): boolean {
    if (!this.fields || !isColumnObject(item)) return false;
    const selected = this.fields.filter((name) => hasField(item, name));
    const firstValues = selected.map((name) => findFirstValue(item[name] as unknown as Iterable<unknown>));
    const hasNestedLists = firstValues.some(isObject);
    this.#hasListTables ||= hasNestedLists;
    if (selected.length === 0 || hasNestedLists) return false;
    // Missing values alone could be the items of one list, or a column of missing lists.
    if (firstValues.every(isMissing))
      return (
        !this.#hasListTables && selected.every((name) => this.#listLengths.get(name) === item[name].length)
      );
    if (selected.every((name) => this.#listLengths.has(name))) return true;
    if (this.#hasFeatureNames || Object.keys(item).length > 1 || !isList(item[selected[0]])) return false;
    throw createInputError(
      `An object whose only field ${formatValue(selected[0])} is an array of numbers could be one record or a table of one column. ` +
        'Yield [record] for a record, or omit the option columns for a table.',
    );
  }
}

function findFirstValue(cells: Iterable<unknown>): unknown {
  for (const cell of cells) if (!isMissing(cell)) return cell;
  return undefined;
}

/** Copies of consecutive single rows, or of consecutive single records. */
export class RowGroup {
  readonly items: unknown[] = [];
  readonly kind: StreamItemKind;
  readonly #classifier: ItemClassifier;
  #entryCount = 0;
  #buffer: Float64Array | undefined;
  #bufferOffset = 0;

  constructor(kind: StreamItemKind, classifier: ItemClassifier) {
    this.kind = kind;
    this.#classifier = classifier;
  }

  get isFull(): boolean {
    return this.#entryCount >= GROUP_LENGTH;
  }

  /** Returns the number of entries that were copied. */
  add(item: unknown): number {
    const previousCount = this.#entryCount++;
    if (this.items.length === 0) rejectArrowDecimal(item as object, 0);
    this.items.push(
      this.kind === 'row'
        ? this.#copyList(item as ArrayLike<unknown>)
        : this.#copyRecord(item as Record<string, unknown>),
    );
    return this.#entryCount - previousCount;
  }

  #copyList(list: ArrayLike<unknown>): ArrayLike<unknown> {
    const { length } = list;
    this.#entryCount += length;
    if (Array.isArray(list)) return list.slice();
    if (typeof list[0] !== 'number') return Array.from(list);
    // Views of one buffer are several times cheaper to create than separate typed arrays.
    if (!this.#buffer || this.#bufferOffset + length > this.#buffer.length) {
      this.#buffer = new Float64Array(Math.min(GROUP_LENGTH, 4 * this.#entryCount) + length);
      this.#bufferOffset = 0;
    }
    const copy = this.#buffer.subarray(this.#bufferOffset, (this.#bufferOffset += length));
    copy.set(list as Float64Array);
    return copy;
  }

  #copyRecord(record: Record<string, unknown>): object {
    const { fields = Object.keys(record), copiesAllFields } = this.#classifier;
    this.#entryCount += fields.length;
    // An Arrow row is a view of a record batch, and a copy would lose its declared types.
    if (isArrowRow(record)) return record;
    // The first record supplies the field names for an error message.
    const copy: Record<string, unknown> = copiesAllFields || this.items.length === 0 ? { ...record } : {};
    for (const name of fields) {
      const cell = record[name];
      if (typeof cell === 'number') copy[name] = cell;
      else if (hasField(record, name)) {
        const list = getListItems(cell, this.items.length, name);
        copy[name] = list ? this.#copyList(list) : cell;
      }
    }
    return copy;
  }
}
