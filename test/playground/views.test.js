import { describe, expect, test } from 'vitest';
import digits from '../../examples/data/digits.json';
import sklearn from '../fixtures/pca.json';
import { computeCovariance, sum, createMatrix } from '../support/algebra.js';
import { expectClose } from '../support/expect.js';
import { readFact, parseNumbers, waitUntilIdle, setUpPlayground } from './browser.js';

const readNumbers = async (page, name) => parseNumbers(await readFact(page, name));

async function startLargeFit(page) {
  await page.waitForFunction(() =>
    performance.getEntriesByType('resource').some(({ name }) => name.includes('scale')),
  );
  await expect
    .poll(async () => {
      await page.getByRole('button', { name: 'Fit' }).press('Enter');
      return page.locator('section[aria-busy]:not([hidden])').count();
    })
    .toBe(1);
}

describe('the built playground', () => {
  const openView = setUpPlayground();

  test('the geometry view responds to the mouse, the keyboard and the checkboxes', async () => {
    const page = await openView('geometry');
    const handles = page.locator('#plane circle');
    async function computeExpected() {
      const points = await handles.evaluateAll((circles) =>
        circles.map((c) => [+c.getAttribute('cx'), -c.getAttribute('cy')]),
      );
      const { data } = computeCovariance(createMatrix(points.length, 2, (i, j) => points[i][j]));
      const halfTrace = (data[0] + data[3]) / 2;
      const halfGap = Math.hypot((data[0] - data[3]) / 2, data[1]);
      return { matrix: data, eigenvalues: [halfTrace + halfGap, halfTrace - halfGap] };
    }
    async function checkView() {
      const { matrix, eigenvalues } = await computeExpected();
      expectClose(await readNumbers(page, 'Covariance'), matrix, 6e-4);
      expectClose(await readNumbers(page, 'Eigenvalues'), eigenvalues, 6e-4);
      // The squared residuals sum to n − 1 times the discarded variance.
      const squaredResiduals = await page
        .locator('#plane .residual')
        .evaluateAll((lines) => lines.map((line) => line.getTotalLength() ** 2));
      expectClose(sum(squaredResiduals) / (squaredResiduals.length - 1), eigenvalues[1], 1e-4);
      return eigenvalues;
    }
    const initialEigenvalues = await checkView();
    await page.getByLabel('Rotate').press('PageUp');
    expectClose(await checkView(), initialEigenvalues, 1e-9);
    await handles.first().press('ArrowUp');
    const movedEigenvalues = await checkView();
    expect(movedEigenvalues).not.toEqual(initialEigenvalues);
    await handles.last().dragTo(page.locator('#plane'), { targetPosition: { x: 300, y: 330 } });
    expect((await checkView())[1]).toBeGreaterThan(movedEigenvalues[1] + 0.1);

    const { matrix } = await computeExpected();
    const correlation = Math.abs(matrix[1]) / Math.sqrt(matrix[0] * matrix[3]);
    await page.getByLabel('Standardise').press('Space');
    expectClose(await readNumbers(page, 'Eigenvalues'), [1 + correlation, 1 - correlation], 6e-4);
    await page.getByLabel('Whiten').press('Space');
    expect(await readNumbers(page, 'Variances of the scores')).toEqual([1, 1]);
  });

  test("the images view gives scikit-learn's error, and reconstructs exactly with all components", async () => {
    const page = await openView('images');
    const slider = page.getByRole('slider');
    for (const key of ['ArrowRight', 'ArrowRight']) await slider.press(key);
    const { noiseVariance, explainedVarianceRatio } = sklearn.dataSets.digits.cases.plain;
    expectClose(
      await readNumbers(page, 'Error per pixel'),
      [Math.sqrt((noiseVariance * 54 * 1796) / 1797 / 64)],
      6e-4,
    );
    expectClose(await readNumbers(page, 'Explained variance'), [100 * sum(explainedVarianceRatio)], 0.06);
    await slider.press('End');
    expect(await readNumbers(page, 'Error per pixel')).toEqual([0]);
    const bytes = await page
      .locator('#reconstructions canvas')
      .first()
      .evaluate((canvas) => [...canvas.getContext('2d').getImageData(0, 0, 8, 8).data]);
    expectClose(
      bytes.filter((_, i) => i % 4 === 0),
      digits.rows[0].map((pixel) => 255 * (1 - pixel / 16)),
      0.51,
    );
  });

  test('the RBF kernel separates circles and moons, and matches linear PCA at a small gamma', async () => {
    const page = await openView('kernels');
    for (const shape of ['circles', 'moons']) {
      await page.getByLabel('Shape').selectOption(shape);
      await page.getByLabel('Shape').dispatchEvent('input');
      const [linear, kernel] = await readNumbers(page, 'Accuracy of a threshold on PC1');
      expect([linear < 85, kernel]).toEqual([true, 100]);
    }
    await page.getByRole('slider').press('Home');
    const [linear, kernel] = await readNumbers(page, 'Accuracy of a threshold on PC1');
    expectClose(kernel, linear, 1);
    await page.getByLabel('Shape').selectOption('roll');
    await waitUntilIdle(page);
    expect(await page.locator('#kernel-scores [aria-label=rows] circle').count()).toBe(500);
  });

  test('100,000 rows are fitted on threads and cross-checked, and the chart shows a tooltip', async () => {
    const page = await openView('scale');
    await page.getByLabel('Size').selectOption('100000');
    await startLargeFit(page);
    expect(await readFact(page, 'Fit')).toMatch(/^100,000 × 384 to 2 components in [\d,]+ ms$/);
    expect(await readNumbers(page, 'Threads')).toEqual([
      await page.evaluate(() => Math.min(16, navigator.hardwareConcurrency)),
    ]);
    expect(await readFact(page, 'Reference')).toMatch(/^Agrees/);
    const chart = page.locator('#scale-scores svg');
    expect(await chart.locator('*').count()).toBeLessThan(200);
    await chart.hover();
    const [row, topic] = parseNumbers(await chart.locator('[aria-label=tip] tspan').first().textContent());
    expect(topic).toBe((row % 6) + 1);
  });

  test('a long fit shows progress, and can be cancelled', async () => {
    const page = await openView('scale');
    await page.getByLabel('Size').selectOption('100000');
    await startLargeFit(page);
    await page.locator('progress[value]:visible').waitFor();
    await page.getByRole('button', { name: 'Cancel' }).press('Enter');
    await waitUntilIdle(page);
    expect(await page.getByRole('alert').textContent()).toBe('Cancelled.');
  });

  test.each(['data', 'geometry', 'images', 'kernels'])(
    '%s fits a 360 px viewport, and no chart label is clipped or overlaps another',
    async (view) => {
      const page = await openView(view, { viewport: { width: 360, height: 700 } });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
      const misplacedLabels = await page.locator('svg:visible').evaluateAll((charts) =>
        charts.flatMap((svg) => {
          const chartBounds = svg.getBoundingClientRect();
          const boxes = [...svg.querySelectorAll('text')].map((text) => [
            text.textContent,
            text.getBoundingClientRect(),
          ]);
          const overlaps = (a, b) =>
            a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
          return boxes.flatMap(([text, box], i) =>
            box.left < chartBounds.left - 1 ||
            box.right > chartBounds.right + 1 ||
            boxes.slice(0, i).some(([, other]) => overlaps(box, other))
              ? [text]
              : [],
          );
        }),
      );
      expect(misplacedLabels).toEqual([]);
    },
  );

  test('the views can be reached from the keyboard', async () => {
    const page = await openView('data');
    for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    expect(await readFact(page, 'Explained variance')).toMatch(/%$/);
  });
});

describe('on a static host without isolation', () => {
  const openView = setUpPlayground({ headers: {} });

  test('the large fit runs on one thread, and reports the reason', async () => {
    const page = await openView('scale');
    await startLargeFit(page);
    expect(await readFact(page, 'Threads')).toMatch(/^1\. The page is not cross-origin isolated/);
  });
});

describe('the development server', () => {
  const openView = setUpPlayground({ dev: true });

  test('shows the penguins', async () => {
    expect(await readFact(await openView('data'), 'Data')).toMatch(/^342 rows of 4 columns/);
  });
});
