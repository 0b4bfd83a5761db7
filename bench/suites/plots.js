import { join } from 'node:path';
import { build } from 'esbuild';
import { chromium } from 'playwright';
import { LAUNCH_OPTIONS } from '../../scripts/chromium.js';
import { formatNumber } from '../lib/format.js';
import { ADAPTER_DIRECTORY } from '../lib/paths.js';
import { createTable } from '../lib/report.js';
import { median } from '../lib/statistics.js';

/**
 * @typedef {typeof import('../adapters/plots.js')} PlotAdapter
 * @typedef {Awaited<ReturnType<PlotAdapter['measurePlot']>>} PlotSample
 * @typedef {Record<(typeof LIBRARIES)[number], PlotSample[]>} SamplesByLibrary
 */

const LIBRARIES = /** @type {const} */ (['scree', 'observablePlot']);

/** @type {(samples: SamplesByLibrary, field: keyof PlotSample) => string} */
const formatMedians = (samples, field) =>
  LIBRARIES.map((library) => formatNumber(median(samples[library].map((sample) => sample[field])))).join(
    ' against ',
  );

/** @type {import('../lib/context.js').Suite} */
export default async ({ runCases, roundCount, isSmoke }) => {
  const { outputFiles } = await build({
    entryPoints: [join(ADAPTER_DIRECTORY, 'plots.js')],
    bundle: true,
    globalName: 'plotAdapter',
    write: false,
  });
  const pointCounts = isSmoke ? [1000] : [1000, 100_000];
  const cases = pointCounts.map((pointCount) => ({ name: `${formatNumber(pointCount)} points`, pointCount }));
  const browser = await chromium.launch(LAUNCH_OPTIONS);
  try {
    const page = await browser.newPage();
    await page.addScriptTag({ content: outputFiles[0].text });
    /** @type {import('playwright').JSHandle<PlotAdapter>} */
    const adapter = await page.evaluateHandle('plotAdapter');
    const rows = await runCases(cases, async ({ pointCount }) => {
      /** @type {SamplesByLibrary} */
      const samples = { scree: [], observablePlot: [] };
      for (let round = 0; round < roundCount; round++) {
        for (const library of LIBRARIES) {
          samples[library].push(
            await adapter.evaluate(({ measurePlot }, params) => measurePlot(params), { library, pointCount }),
          );
        }
      }
      return { samples };
    });
    return [
      createTable(rows, {
        title: 'A score plot',
        note: `Against Observable Plot's dot mark with tooltips, in Chromium ${browser.version()} without a GPU. A frame takes at least 16.7 ms.`,
        columns: {
          Case: ({ name }) => name,
          'Draw time, ms': ({ samples }) => formatMedians(samples, 'drawMs'),
          'Frame time during pointer movement, ms': ({ samples }) => formatMedians(samples, 'frameMs'),
        },
      }),
    ];
  } finally {
    await browser.close();
  }
};
