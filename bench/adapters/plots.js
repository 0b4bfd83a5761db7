// Runs in the page of the plots suite.
import * as Plot from '@observablehq/plot';
import { PCA } from 'scree';
import { scorePlot } from 'scree/plot';

const FRAME_COUNT = 30;
const GROUP_COUNT = 6;

const waitForFrame = () => new Promise(requestAnimationFrame);

/**
 * Returns the time to draw a scatter plot, and the mean frame time while the pointer moves over it.
 * @param {{ library: 'scree' | 'observablePlot', pointCount: number }} params
 */
export async function measurePlot({ library, pointCount }) {
  const data = Float64Array.from(
    { length: 2 * pointCount },
    (_, i) => Math.sin(i * i) + Math.sin(3 * i * i) + ((i >> 1) % GROUP_COUNT),
  );
  const { model, scores } = await PCA.fitTransform({ rows: pointCount, cols: 2, data }, { whiten: true });
  const groups = Array.from({ length: pointCount }, (_, row) => `group ${row % GROUP_COUNT}`);
  const points = scores.toArray();
  document.body.replaceChildren();
  await waitForFrame();

  const drawStart = performance.now();
  const svg =
    library === 'scree'
      ? await scorePlot(model, scores, { groups })
      : Plot.dot(points, { fill: groups, r: 1.2, tip: true }).plot({ height: 500 });
  document.body.append(svg);
  // The second frame starts after the first is painted.
  await waitForFrame();
  await waitForFrame();
  const drawEnd = performance.now();
  for (let frame = 0; frame < FRAME_COUNT; frame++) {
    svg.dispatchEvent(
      new PointerEvent('pointermove', { clientX: 250 + 5 * frame, clientY: 250, pointerType: 'mouse' }),
    );
    await waitForFrame();
  }
  if (!svg.querySelector('[aria-label=tip] text')) throw new Error(`The ${library} plot showed no tooltip.`);
  return { drawMs: drawEnd - drawStart, frameMs: (performance.now() - drawEnd) / FRAME_COUNT };
}
