// The view that shows the principal axes of draggable points in the plane.
import { PCA } from 'scree';
import { covariance } from 'scree/analysis';
import { scorePlot } from 'scree/plot';
import { getControl, getElement, showChart, showFacts } from '../dom.ts';
import { createTaskRunner, type TaskOptions } from '../tasks.ts';

type Point = readonly number[];
type Attributes = Record<string, string | number>;

// prettier-ignore
const INITIAL_POINTS = [[-3, -1.2], [-2.4, -1.8], [-2, -0.2], [-1.2, -1.2], [-0.8, 0.4], [0, -0.8], [0.4, 1], [1, -0.2], [1.6, 1.6], [2.2, 0.4], [2.6, 1.6], [3.2, 1.2]];
/** Points are clamped to this distance from the origin, so that they stay in the viewport under any rotation. */
const MAX_RADIUS = 3.8;
const OFFSET_BY_KEY: Record<string, Point> = {
  ArrowLeft: [-0.2, 0],
  ArrowRight: [0.2, 0],
  ArrowUp: [0, 0.2],
  ArrowDown: [0, -0.2],
};

function setAttributes(element: SVGElement, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}

function createSvgElement(tagName: string, attributes: Attributes): SVGElement {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tagName);
  setAttributes(element, attributes);
  return element;
}

/** Negates y, because SVG's y axis points down. */
const createLine = ([x1, y1]: Point, [x2, y2]: Point, className = ''): SVGElement =>
  createSvgElement('line', { x1, y1: -y1, x2, y2: -y2, class: className });
const formatValues = (values: Iterable<number>): string =>
  Array.from(values, (value) => value.toFixed(3)).join(', ');

async function showFit(
  view: HTMLElement,
  points: readonly Point[],
  fitLayer: SVGElement,
  { signal }: TaskOptions,
): Promise<void> {
  const scale = getControl(view, 'standardize').checked;
  const whiten = getControl(view, 'whiten').checked;
  const { model, scores } = await PCA.fitTransform(points, { scale, whiten, signal });
  const rankOneModel = model.truncate(1);
  const projections = (await rankOneModel.inverseTransform(await rankOneModel.transform(points))).toArray();
  const scaledCovariance = (await covariance(model))
    .toArray()
    .map((row, i) => row.map((value, j) => value / model.scale[i] / model.scale[j]));
  const scoreVariances = (await PCA.fit(scores, { signal })).explainedVariance;
  signal.throwIfAborted();

  const axes = model.components.toArray().flatMap((component, k) => {
    const getAxisPoint = (score: number): Point =>
      component.map((weight, j) => model.mean[j] + score * weight * model.scale[j]);
    const halfLength = 1.8 * Math.sqrt(model.explainedVariance[k]);
    const labelOffset = 0.45 / Math.hypot(...component.map((weight, j) => weight * model.scale[j]));
    const [x, y] = getAxisPoint(halfLength + labelOffset);
    return [
      createLine(getAxisPoint(-halfLength), getAxisPoint(halfLength), 'axis'),
      Object.assign(createSvgElement('text', { x, y: -y }), { textContent: `PC${k + 1}` }),
    ];
  });
  fitLayer.replaceChildren(
    ...points.map((point, i) => createLine(point, projections[i], 'residual')),
    ...axes,
  );
  showFacts('#plane-facts', [
    [
      scale ? 'Correlation' : 'Covariance',
      scaledCovariance.map((row) => `[${formatValues(row).replace(' ', '\u00a0')}]`).join(' '),
    ],
    ['Eigenvalues', formatValues(model.explainedVariance)],
    ['PC1', formatValues(model.components.row(0))],
    ['Variances of the scores', formatValues(scoreVariances)],
  ]);
  await showChart('#plane-scores', (width) =>
    scorePlot(model, scores, { width, height: Math.round(0.8 * width) }),
  );
}

export function initializeView(view: HTMLElement): void {
  const runTask = createTaskRunner(view);
  const plane = getElement<SVGSVGElement>('#plane');
  const fitLayer = createSvgElement('g', {});
  let points: Point[] = [...INITIAL_POINTS];
  let rotationDegrees = 0;
  const handles = points.map(() => createSvgElement('circle', { r: 0.13, tabindex: 0, role: 'button' }));

  const updateView = (): void => {
    points.forEach(([x, y], i) =>
      setAttributes(handles[i], {
        cx: x,
        cy: -y,
        'aria-label': `Point ${i + 1} at ${x.toFixed(1)}, ${y.toFixed(1)}`,
      }),
    );
    getControl(view, 'degrees').value = `${rotationDegrees}°`;
    void runTask((taskOptions) => showFit(view, [...points], fitLayer, taskOptions));
  };
  const movePoint = (index: number, target: Point): void => {
    points[index] = target.map((coordinate) => coordinate * Math.min(1, MAX_RADIUS / Math.hypot(...target)));
    updateView();
  };

  handles.forEach((handle, index) => {
    handle.onpointerdown = ({ pointerId }) => handle.setPointerCapture(pointerId);
    handle.onpointermove = ({ pointerId, clientX, clientY }) => {
      if (!handle.hasPointerCapture(pointerId)) return;
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(plane.getScreenCTM()!.inverse());
      movePoint(index, [x, -y]);
    };
    handle.onkeydown = (event) => {
      if (!Object.hasOwn(OFFSET_BY_KEY, event.key)) return;
      event.preventDefault();
      const target = points[index].map((coordinate, j) => coordinate + OFFSET_BY_KEY[event.key][j]);
      movePoint(index, target);
    };
  });
  view.addEventListener('input', () => {
    const angleDegrees = getControl(view, 'angle').valueAsNumber;
    const deltaRadians = ((angleDegrees - rotationDegrees) * Math.PI) / 180;
    const cosine = Math.cos(deltaRadians);
    const sine = Math.sin(deltaRadians);
    points = points.map(([x, y]) => [cosine * x - sine * y, sine * x + cosine * y]);
    rotationDegrees = angleDegrees;
    updateView();
  });
  plane.append(createLine([-5, 0], [5, 0]), createLine([0, -4], [0, 4]), fitLayer, ...handles);
  updateView();
}
