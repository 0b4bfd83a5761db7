import { timeFits } from '../lib/compare-fits.js';
import { formatTiming, formatTimingRatio } from '../lib/format.js';
import { WORKLOAD_COLUMNS, createTable, summarizeSlowdowns } from '../lib/report.js';
import { EMBEDDING_WORKLOADS } from '../lib/workloads.js';

const BASELINE_FORMAT = 'flat Float64';
const OTHER_FORMATS = ['number[][]', 'Float32 rows', 'flat Float32', 'tensor', 'SharedMatrix'];
/** The error bound applies to these. The other formats round the data to float32. */
const FLOAT64_FORMATS = [BASELINE_FORMAT, 'number[][]', 'SharedMatrix'];

/** @type {import('../lib/context.js').Suite} */
export default async (context) => {
  const rows = await context.runWorkloads(EMBEDDING_WORKLOADS, async (job) => {
    const candidates = [BASELINE_FORMAT, ...OTHER_FORMATS].map((inputFormat) => [
      inputFormat,
      { runner: context.scree, job: { ...job, inputFormat } },
    ]);
    return { timings: await timeFits(context, Object.fromEntries(candidates)) };
  });
  /** @type {import('../lib/report.js').Columns<(typeof rows)[number]>} */
  const columns = {
    ...WORKLOAD_COLUMNS,
    [BASELINE_FORMAT]: ({ timings }) => formatTiming(timings[BASELINE_FORMAT]),
  };
  for (const format of OTHER_FORMATS) {
    columns[format] = ({ timings }) =>
      `${formatTiming(timings[format])}, ${formatTimingRatio(timings[format])}`;
  }
  const slowdowns = rows.flatMap(({ timings }) => OTHER_FORMATS.map((format) => timings[format].ratio));
  return [
    createTable(rows, {
      title: 'Input formats',
      note:
        'Milliseconds (solver, error), and the time relative to the flat Float64Array. The tensor is float32. ' +
        'Errors are against the float64 data, so for float32 they include the rounding of the input.',
      columns,
      summary: summarizeSlowdowns('Against the flat Float64Array', slowdowns, 1.5),
      isAccurate: ({ timings }) => FLOAT64_FORMATS.every((format) => timings[format].isAccurate),
    }),
  ];
};
