// The view that fits a large matrix while it measures the page's frame rate.
import { engineInfo, PCA, SharedMatrix } from 'scree';
import { scorePlot } from 'scree/plot';
import type { CrossCheck } from 'scree/reference';
import { getControl, getElement, showChart, showFacts } from '../dom.ts';
import { formatCount } from '../format.ts';
import { createRandom } from '../random.ts';
import { createTaskRunner, type TaskOptions } from '../tasks.ts';
import { sendRequest } from '../worker-request.ts';

const COLUMN_COUNT = 384;
const TOPIC_COUNT = 6;
const CROSS_CHECK_ROW_COUNT = 200;
const TIME_SLICE_MS = 10;

const waitForNextFrame = (): Promise<number> => new Promise(requestAnimationFrame);

/** Writes each row, its topic's centroid plus noise, directly into the engine's memory. Each frame runs one time slice. */
async function generateEmbeddings(
  { rows, data }: SharedMatrix,
  { signal, onProgress }: TaskOptions,
): Promise<void> {
  const { normal } = createRandom(11);
  const centroids = Float64Array.from(
    { length: TOPIC_COUNT * COLUMN_COUNT },
    (_, index) => (0.5 * normal()) / (1 + 0.3 * Math.floor(index / COLUMN_COUNT)),
  );
  for (let i = 0; i < rows;) {
    await waitForNextFrame();
    signal.throwIfAborted();
    onProgress?.({ phase: 'copy', fraction: i / rows });
    for (const deadline = performance.now() + TIME_SLICE_MS; i < rows && performance.now() < deadline; i++) {
      const centroidOffset = (i % TOPIC_COUNT) * COLUMN_COUNT;
      for (let j = 0; j < COLUMN_COUNT; j++)
        data[i * COLUMN_COUNT + j] = centroids[centroidOffset + j] + normal();
    }
  }
}

/** Animates the dot from the main thread while `task` runs, and records the duration of each frame. */
async function runWithAnimation<T>(
  task: () => Promise<T>,
): Promise<{ result: T; elapsedMs: number; frameDurations: number[] }> {
  const frameDurations: number[] = [];
  let previousTime = await waitForNextFrame();
  const drawFrame = (time: number): void => {
    frameDurations.push(time - previousTime);
    previousTime = time;
    getElement('#animated-dot').style.marginLeft = `${50 - 50 * Math.cos(time / 500)}%`;
    requestId = requestAnimationFrame(drawFrame);
  };
  let requestId = requestAnimationFrame(drawFrame);
  try {
    const startTime = performance.now();
    const result = await task();
    const elapsedMs = performance.now() - startTime;
    await waitForNextFrame();
    return { result, elapsedMs, frameDurations };
  } finally {
    cancelAnimationFrame(requestId);
  }
}

async function fitEmbeddings(rowCount: number, taskOptions: TaskOptions): Promise<void> {
  const { threads, limitation = '' } = await engineInfo();
  const matrix = await SharedMatrix.allocate(rowCount, COLUMN_COUNT);
  try {
    await runWithAnimation(() => generateEmbeddings(matrix, taskOptions));
    const { result, elapsedMs, frameDurations } = await runWithAnimation(() =>
      PCA.fitTransform(matrix, { nComponents: 2, ...taskOptions }),
    );
    const frameRate =
      (1000 * frameDurations.length) / frameDurations.reduce((sum, duration) => sum + duration);
    const facts: [string, string][] = [
      [
        'Fit',
        `${formatCount(rowCount)} × ${COLUMN_COUNT} to 2 components in ${formatCount(Math.round(elapsedMs))} ms`,
      ],
      ['Threads', `${threads}${limitation && `. ${limitation}`}`],
      [
        'Frame rate',
        `${Math.round(frameRate)} frames per second; the longest frame took ${Math.round(Math.max(...frameDurations))} ms`,
      ],
    ];
    showFacts('#scale-facts', facts);
    const groups = Array.from({ length: rowCount }, (_, i) => `topic ${(i % TOPIC_COUNT) + 1}`);
    await showChart('#scale-scores', (width) => scorePlot(result.model, result.scores, { width, groups }));

    const sample = {
      rows: CROSS_CHECK_ROW_COUNT,
      cols: COLUMN_COUNT,
      data: matrix.data.slice(0, CROSS_CHECK_ROW_COUNT * COLUMN_COUNT),
    };
    const worker = new Worker(new URL('cross-check-worker.ts', import.meta.url), { type: 'module' });
    const { agrees, values, components, scores } = await sendRequest<CrossCheck>(
      worker,
      sample,
      taskOptions.signal,
    );
    const maxErrorRatio = Math.max(values, components, scores).toPrecision(2);
    showFacts('#scale-facts', [
      ...facts,
      [
        'Reference',
        `${agrees ? 'Agrees' : 'Disagrees'} on ${CROSS_CHECK_ROW_COUNT} rows: the largest difference is ${maxErrorRatio} times the tolerance`,
      ],
    ]);
  } finally {
    matrix.dispose();
  }
}

export function initializeView(view: HTMLElement): void {
  const runTask = createTaskRunner(view);
  view.addEventListener('submit', () =>
    runTask((taskOptions) => fitEmbeddings(Number(getControl(view, 'rows').value), taskOptions)),
  );
}
