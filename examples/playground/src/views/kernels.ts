// The view that compares linear PCA with Kernel PCA on nonlinear synthetic data.
import { KernelPCA, type Matrix, PCA } from 'scree';
import { scorePlot } from 'scree/plot';
import { getControl, showChart, showFacts } from '../dom.ts';
import { formatPercent } from '../format.ts';
import { createRandom } from '../random.ts';
import { createTaskRunner } from '../tasks.ts';

interface Shape {
  /** The base-10 logarithm of the initial gamma. */
  readonly logGamma: number;
  /** The curve parameter `t` and `depth` are in [0, 1], and `classIndex` is 0 or 1. */
  readonly getPoint: (t: number, classIndex: number, depth: number) => number[];
  readonly getGroup: (t: number, classIndex: number) => string | number;
}

const POINT_COUNT = 500;
const polarToCartesian = (radius: number, angle: number): number[] => [
  radius * Math.cos(angle),
  radius * Math.sin(angle),
];

const SHAPES: Record<string, Shape> = {
  circles: {
    logGamma: 0.7,
    getPoint: (t, classIndex) => polarToCartesian(classIndex ? 0.3 : 1, 2 * Math.PI * t),
    getGroup: (_, classIndex) => (classIndex ? 'inner' : 'outer'),
  },
  moons: {
    logGamma: 1.2,
    getPoint: (t, classIndex) =>
      polarToCartesian(1, Math.PI * t).map((coordinate, j) =>
        classIndex ? [1, 0.5][j] - coordinate : coordinate,
      ),
    getGroup: (_, classIndex) => (classIndex ? 'lower' : 'upper'),
  },
  roll: {
    logGamma: 0.3,
    getPoint: (t, _, depth) => [...polarToCartesian(0.5 + 2 * t, 3 * Math.PI * t), depth],
    getGroup: (t) => t,
  },
};

/** Returns the accuracy of the best threshold classifier on the first component, for two groups of equal size. */
function computeThresholdAccuracy(scores: Matrix, groups: readonly unknown[]): number {
  const sortedIndices = [...groups.keys()].sort((a, b) => scores.get(a, 0) - scores.get(b, 0));
  let countDifference = 0;
  let maxCountDifference = 0;
  for (const index of sortedIndices) {
    countDifference += groups[index] === groups[0] ? 1 : -1;
    maxCountDifference = Math.max(maxCountDifference, Math.abs(countDifference));
  }
  return 0.5 + maxCountDifference / groups.length;
}

export function initializeView(view: HTMLElement): void {
  const runTask = createTaskRunner(view);
  const gammaSlider = getControl(view, 'log-gamma');
  const updateView = (shouldResetGamma: boolean): Promise<void> =>
    runTask(async ({ signal }) => {
      const { logGamma, getPoint, getGroup } = SHAPES[getControl(view, 'shape').value];
      const { uniform, normal } = createRandom(7);
      if (shouldResetGamma) gammaSlider.valueAsNumber = logGamma;
      const gamma = 10 ** gammaSlider.valueAsNumber;
      const gammaText = String(Number(gamma.toPrecision(2)));
      gammaSlider.ariaValueText = gammaText;
      getControl(view, 'gamma').value = gammaText;
      const parameters = Array.from({ length: POINT_COUNT }, (_, i) => i / (POINT_COUNT - 1));
      const rows = parameters.map((t, i) =>
        getPoint(t, i % 2, uniform()).map((coordinate) => coordinate + 0.04 * normal()),
      );
      const groups = parameters.map((t, i) => getGroup(t, i % 2));

      const linearFit = await PCA.fitTransform(rows, { nComponents: 2, signal });
      const kernelFit = await KernelPCA.fitTransform(rows, { kernel: 'rbf', gamma, nComponents: 2, signal });
      const facts: [string, string][] = [
        [
          'Kernel eigenvalues',
          Array.from(kernelFit.model.eigenvalues, (value) => value.toFixed(2)).join(', '),
        ],
      ];
      if (typeof groups[0] === 'string') {
        const linearAccuracy = formatPercent(computeThresholdAccuracy(linearFit.scores, groups));
        const kernelAccuracy = formatPercent(computeThresholdAccuracy(kernelFit.scores, groups));
        facts.push(['Accuracy of a threshold on PC1', `${linearAccuracy} linear, ${kernelAccuracy} kernel`]);
      }
      showFacts('#kernel-facts', facts);
      await Promise.all([
        showChart('#linear-scores', (width) =>
          scorePlot(linearFit.model, linearFit.scores, { width, groups }),
        ),
        showChart('#kernel-scores', (width) =>
          scorePlot(kernelFit.model, kernelFit.scores, { width, groups }),
        ),
      ]);
    });
  view.addEventListener('input', ({ target }) => updateView(target === getControl(view, 'shape')));
  void updateView(true);
}
