// The view that reconstructs handwritten digits from their leading components.
import * as Plot from '@observablehq/plot';
import { PCA } from 'scree';
import { createElement, getControl, getElement, showChart, showFacts } from '../dom.ts';
import { formatPercent } from '../format.ts';
import { type LabeledDataset, loadDataset } from '../table/loaders.ts';
import { createTaskRunner } from '../tasks.ts';

/** The width and height of an image, in pixels. */
const IMAGE_SIZE = 8;
const IMAGES_PER_ROW = 10;
const MAX_PIXEL_VALUE = 16;

const normalizePixel = (value: number): number => value / MAX_PIXEL_VALUE;

/** `getIntensity` maps a value to the range from 0 (white) to 1 (black). */
function showImages(
  selector: string,
  images: readonly number[][],
  getIntensity: (value: number) => number,
): HTMLCanvasElement[] {
  const canvases = images.map((pixels) => {
    const canvas = createElement('canvas', { width: IMAGE_SIZE, height: IMAGE_SIZE });
    const rgba = Uint8ClampedArray.from(
      pixels.flatMap((value) => [...Array(3).fill(255 * (1 - getIntensity(value))), 255]),
    );
    canvas.getContext('2d')!.putImageData(new ImageData(rgba, IMAGE_SIZE), 0, 0);
    return canvas;
  });
  getElement(selector).replaceChildren(...canvases);
  return canvases;
}

function createErrorChart(rmsErrors: readonly number[], componentCount: number, width: number): Element {
  const points = rmsErrors.map((error, index) => [index + 1, error]);
  return Plot.plot({
    width,
    height: Math.round(Math.max(240, 0.6 * width)),
    marginTop: 28,
    marginBottom: 40,
    style: { fontSize: '12px' },
    ariaLabel: 'Error against the number of components',
    x: { label: 'Components', labelAnchor: 'center', labelArrow: false, domain: [0, rmsErrors.length] },
    y: { label: 'RMS error per pixel (0 to 16)', labelArrow: false, grid: true, nice: true, ticks: 4 },
    marks: [
      Plot.ruleY([0]),
      Plot.line(points, { stroke: '#4269d0', strokeWidth: 2 }),
      Plot.dot([points[componentCount - 1]], { fill: '#d9820b', r: 6 }),
    ],
  });
}

export async function initializeView(view: HTMLElement): Promise<void> {
  const runTask = createTaskRunner(view);
  const { rows, source } = await loadDataset<LabeledDataset>('digits');
  const fullModel = await PCA.fit(rows);
  const originals = rows.slice(0, IMAGES_PER_ROW);
  const computeRmsError = (sumOfSquares: number): number =>
    Math.sqrt(Math.max(0, sumOfSquares) / (rows.length * IMAGE_SIZE * IMAGE_SIZE));
  const rmsErrors = Array.from(fullModel.cumulativeVarianceRatio, (ratio) =>
    computeRmsError((1 - ratio) * fullModel.totalVariance * (rows.length - 1)),
  );
  getElement('#image-credit').textContent = source;
  showImages('#originals', originals, normalizePixel);
  const leadingComponents = fullModel.components.toArray().slice(0, 2 * IMAGES_PER_ROW);
  const componentCanvases = showImages('#components', leadingComponents, (weight) => 0.5 + 1.5 * weight);

  const updateView = (): Promise<void> =>
    runTask(async ({ signal }) => {
      const componentCount = getControl(view, 'count').valueAsNumber;
      const model = fullModel.truncate(componentCount);
      const reconstructions = await model.inverseTransform(await model.transform(originals));
      const squaredErrors = await model.reconstructionError(rows, { signal });
      const rmsError = computeRmsError(squaredErrors.reduce((sum, value) => sum + value));
      getControl(view, 'count-label').value = String(componentCount);
      showImages('#reconstructions', reconstructions.toArray(), normalizePixel);
      componentCanvases.forEach(
        ({ style }, index) => (style.opacity = index < componentCount ? '1' : '0.25'),
      );
      showFacts('#image-facts', [
        ['Explained variance', formatPercent(model.cumulativeVarianceRatio[componentCount - 1])],
        ['Error per pixel', `${rmsError.toFixed(3)} (root mean square)`],
      ]);
      await showChart('#image-errors', (width) => createErrorChart(rmsErrors, componentCount, width));
    });
  view.addEventListener('input', updateView);
  await updateView();
}
