// Tests the playground's CSV parser on the dialects that spreadsheets, R and pandas write.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCsv } from '../../examples/playground/src/table/csv.ts';

const parseText = (text, options = {}) => parseCsv(new TextEncoder().encode(text).buffer, options);
const getNumericColumns = ({ columns }) =>
  Object.fromEntries(
    columns.flatMap(({ name, values }) => (values instanceof Float64Array ? [[name, [...values]]] : [])),
  );
const EXPECTED_COLUMNS = { a: [1.5, -2, 1234.25], b: [3, NaN, 0.5] };

test.each([
  ['commas', 'a,b\n1.5,3\n-2,\n1234.25,.5\n'],
  ['tabs', 'a\tb\n1.5\t3\n-2\tNA\n1234.25\t5e-1'],
  ['semicolons with decimal commas', 'a;b\r\n1,5;3\r\n-2;\r\n1.234,25;0,5\r\n'],
  ['quoted decimal commas', 'a,b\n"1,5",3\n-2,n/a\n"1234,25","0,5"'],
  ['thousands, spaces and a Unicode minus sign', 'a , b\n1.5 , 3\n−2, NaN\n"1,234.25",0.5'],
  ['a byte-order mark and CR line endings', '\ufeffa,b\r1.5,3\r-2,\r1234.25,0.5'],
  ['trailing separators', 'a;b;\n1.5;3;\n-2;;\n1234.25;0.5;'],
  ['row names, as R writes them', '"","a","b"\n"x",1.5,3\n"y",-2,NA\n"z",1234.25,0.5'],
])('%s', (_, text) => expect(getNumericColumns(parseText(text))).toEqual(EXPECTED_COLUMNS));

test('skipped rows and excluded columns are reported', () => {
  const table = parseText(
    'Results,,\n,,\nkind,a,b\nx,1.5,3\n\ny,-2,\nz,1234.25,0.5\nTotal,1233.75,3.5\nSource: the lab\n',
  );
  expect(getNumericColumns(table)).toEqual(EXPECTED_COLUMNS);
  expect(table.rowNumbers).toEqual([4, 6, 7]);
  expect(table.notes.join('\n')).toMatch(
    /Row 1 .*Results[^]*Row 9 .*Source[^]*Row 8 .*Total[^]*Rows 2, 5: blank/,
  );
  expect(
    parseText('id,a,b,a\n1,5,2,7\n2,5 kg,2,7\n3,5,1,1\n4,6,1,1').columns.map(({ name, exclusionReason }) => [
      name,
      exclusionReason,
    ]),
  ).toEqual([
    ['id', 'a row index'],
    ['a', 'row 3 holds “5 kg”, which is not a number'],
    ['b', undefined],
    ['a (4)', undefined],
  ]);
});

test.each([
  ['a;b\n1,234;2\n3,456;4', /“1,234” could have a decimal mark/],
  ['a;b\n1.234;2\n3;4', /“1.234” could have/],
  ['1,2\n3,4\n5,6', /Row 1 holds numbers/],
  ['a,b\n1,2\n3,4,5\n6,7', /Row 3 has 3 cells, but row 1 has 2/],
  ['a,b\n1,2\n"3,4\n6,7', /Row 3: Quoted field unterminated/],
  ['a b\n1.5 2\n3 4', /No row has numbers that are separated/],
  ['', /empty/],
])('%j is rejected with a message that names the cause', (text, message) =>
  expect(() => parseText(text)).toThrow(message),
);

test('an encoding other than UTF-8 is rejected', () => {
  expect(() => parseCsv(Uint8Array.of(0xff, 0xfe, 97, 0).buffer, {})).toThrow(/not UTF-8/);
});

test('a random table round-trips through every dialect', () => {
  const cell = fc.integer({ min: -1e6, max: 1e6 }).map((value) => value / 100);
  const rows = fc.array(fc.tuple(cell, cell, cell), { minLength: 2, maxLength: 9 });
  const dialect = fc.constantFrom([',', '.'], ['\t', '.'], ['\t', ','], [';', ','], [';', '.']);
  const checkRoundTrip = async (table, [delimiter, mark], title) => {
    const lines = [
      ['a', 'b', 'c'],
      ...table.map((row) => row.map((value) => String(value).replace('.', mark))),
    ];
    const actual = parseText(title + lines.map((cells) => cells.join(delimiter)).join('\n'));
    expect(Object.values(getNumericColumns(actual))).toEqual(
      [0, 1, 2].map((j) => table.map((row) => row[j])),
    );
  };
  return fc.assert(
    fc.property(rows, dialect, fc.constantFrom('', 'A title\n', '\ufeffSales\n\n'), checkRoundTrip),
    {
      seed: 4,
      numRuns: 500,
    },
  );
});
