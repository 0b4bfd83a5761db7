import { describe, expect, test } from 'vitest';
import * as table from '../../ts/backends/operations.ts';

describe('the operation table', () => {
  test('has unique names', () => {
    const names = Object.values(table).map(({ name }) => name);
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  });

  test('holds exactly the operations that the .ops.ts files export', () => {
    const modules = Object.values(import.meta.glob('../../ts/**/*.ops.ts', { eager: true }));
    const exported = modules
      .flatMap(Object.entries)
      .filter(([, value]) => typeof value?.createJob === 'function');
    expect(exported.map(([name]) => name).sort()).toEqual(Object.keys(table).sort());
    for (const [name, operation] of exported) expect(table[name], name).toBe(operation);
  });
});
