// Tests the view that fits a sample or the user's CSV file.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PCA } from '../../dist/index.js';
import rResults from '../fixtures/r.json';
import { expectClose } from '../support/expect.js';
import { readFact, waitUntilIdle, setUpPlayground } from './browser.js';

const openView = setUpPlayground();
const readNotes = (page) => page.locator('#notes').innerText();

async function downloadText(page, name) {
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name }).press('Enter'),
  ]);
  return readFileSync(await download.path(), 'utf8');
}

async function dropFile(page, text) {
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], 'table.csv'));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
  }, text);
  await waitUntilIdle(page);
}

test("the penguins give R's standard deviations, and every excluded row and column is reported", async () => {
  const page = await openView('data');
  expect(await readNotes(page)).toMatch(
    /\(text\): species, island, sex\.\n.*year\.\nRows with missing cells are left out: 4, 272\./,
  );
  expect(await page.locator('#biplot [aria-label=rows] circle').count()).toBe(342);
  await page.getByRole('combobox', { name: 'Components' }).selectOption('all');
  await waitUntilIdle(page);
  expectClose(
    PCA.fromJSON(await downloadText(page, 'Download model')).explainedVariance.map(Math.sqrt),
    rResults.penguins.sdev,
  );
  expect(await downloadText(page, 'Download report')).toMatch(/^<!doctype html>[^]*342 rows[^]*Gentoo/);

  await page.getByLabel('Missing cells').selectOption('impute');
  await page.getByRole('checkbox', { name: 'body_mass_g' }).press('Space');
  expect(await readFact(page, 'Data')).toBe('344 rows of 3 columns, with 6 missing entries imputed');
  expect(await readNotes(page)).toMatch(/not selected\): body_mass_g/);
});

test("a file with a title and decimal commas gives prcomp's scores, and its labels are escaped", async () => {
  const labels = ['=1+1', '<img src=x>'];
  const body = rResults.rows.map((row, i) =>
    [labels[i % 2], ...row.map((value) => String(value).replace('.', ','))].join(';'),
  );
  const page = await openView('data');
  await dropFile(
    page,
    ['\ufeffArrests, 1973', '', '<b>kind;a;b;c;d', ...body, 'late;NA;1;;1', ''].join('\r\n'),
  );
  expect(await readNotes(page)).toMatch(
    /Row 1 is not data.*Arrests, 1973[^]*Row 2: blank[^]*<b>kind[^]*left out: 54\./,
  );
  expect(await page.locator('img, b').count()).toBe(0);
  const [header, ...rows] = (await downloadText(page, 'Download scores'))
    .split('\r\n')
    .map((line) => line.split(','));
  expect([header, rows[0].slice(0, 2)]).toEqual([
    ['\ufeffrow', '<b>kind', 'PC1', 'PC2'],
    ['4', `"'=1+1"`],
  ]);
  expectClose(
    rows.map((row) => row.slice(2).map(Math.abs)),
    rResults.prcomp.x.map((row) => row.slice(0, 2).map(Math.abs)),
    1e-9,
  );
});

test('an ambiguous first row is reported, and choosing an option resolves it', async () => {
  const page = await openView('data');
  await page.getByLabel('CSV file').setInputFiles({
    name: 'a.csv',
    mimeType: 'text/csv',
    buffer: Buffer.from('400,410\n1,2\n2,1\n4,5\n5,4\n'),
  });
  await waitUntilIdle(page);
  expect(await page.getByRole('alert').textContent()).toMatch(/Row 1 holds numbers/);
  expect(await page.locator('#result').isVisible()).toBe(false);
  await page.getByLabel('First row').selectOption('names');
  await page.getByLabel('Scaling').selectOption('none');
  expect(await readFact(page, 'Error left')).toMatch(/^10\.0% of the variance/);
});
