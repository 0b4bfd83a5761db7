export interface Column {
  readonly name: string;
  /** Numbers with NaN for a missing value, or strings with null. */
  readonly values: Float64Array | readonly (string | null)[];
  /** Why the column is not selected as a feature by default. */
  readonly exclusionReason?: string;
}

export interface Table {
  readonly columns: readonly Column[];
  /** The 1-based number of each row in the file. */
  readonly rowNumbers: readonly number[];
  /** Messages for the user, such as the rows that the parser skipped. */
  readonly notes: readonly string[];
}
