import { oneOf } from '../core/options.js';

/** What to do about missing values, which are `NaN`, `null` and absent fields. */
export type Missing = 'error' | 'drop' | 'impute';

export const MISSING_RULE = oneOf('error', 'drop', 'impute');
/** For calls that have no model to impute from. */
export const ERROR_OR_DROP_RULE = oneOf('error', 'drop');
