// An HTML report on a model. It is built as a DOM, so that names and labels are always escaped.
import {
  type ModelContext,
  runOnModel,
  WEIGHTED_ROW_RULES,
  type WeightedRowOptions,
} from '../analysis/model-access.js';
import { createComponentTable, formatNumber, summary } from '../analysis/summary.js';
import { CapturedInput } from '../core/snapshot.js';
import { sum } from '../core/vectors.js';
import type { CallContext } from '../input/call-context.js';
import type { MatrixLike } from '../input/index.js';
import { applyMissingPolicy } from '../missing/policy.js';
import { PCAModel } from '../pca/model.js';
import { getInputSchema } from '../pca/state.js';
import { getDocument } from './chart.js';
import { loadingsPlot } from './loadings.js';
import { outlierMap } from './outlier-map.js';
import { POINT_RULES, type PointOptions } from './points.js';
import { diagnoseForReport } from './report-outliers.js';
import { biplot, scorePlot } from './scores.js';
import { screePlot } from './scree.js';

/** The options of {@link report}. */
export interface ReportOptions extends WeightedRowOptions, Pick<PointOptions, 'groups'> {
  /** The page's title and heading. The default is "Principal component analysis". */
  title?: string | undefined;
}

const REPORT_RULES = {
  ...WEIGHTED_ROW_RULES,
  groups: POINT_RULES.groups,
  title: { expected: 'a string', accepts: (value: unknown) => typeof value === 'string' },
};

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 920px; margin: 0 auto; padding: 8px 16px 48px; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; line-height: 1.2 }
h2 { font-size: 1.15rem; margin: 2em 0 .6em }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 16px }
dt, figcaption, th { opacity: .75 }
dd, figure { margin: 0 }
figcaption { font-size: .875rem; margin-top: 4px }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 360px), 1fr)); gap: 32px }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: 4px 20px 4px 0; text-align: right; font-weight: normal; border-bottom: 1px solid #8884 }
tr > :first-child, tr > :last-child { text-align: left }
tr > :last-child { white-space: normal; min-width: 16em }`;
const CHART_WIDTH = 440;

interface ReportContent {
  readonly title: string;
  readonly figures: [chart: SVGSVGElement | '', caption: string][];
  /** The row count and reconstruction error of the charted data. */
  readonly dataSummary: string;
}

async function createContent(
  call: CallContext<ReportOptions>,
  context: ModelContext,
  input: MatrixLike,
): Promise<ReportContent> {
  const schema = getInputSchema(context.state);
  const {
    columns,
    missing = schema.missing,
    signal,
    groups,
    weights,
    title = 'Principal component analysis',
  } = call.options;
  // The nested calls use this call's settings and its copy of the rows.
  const model = new PCAModel(call.backend, context.state);
  const batch = call.readBatch(input, { columns, featureNames: schema.columnNames, missing, weights });
  const data = new CapturedInput(batch.data) as unknown as MatrixLike;
  const rowOptions = { columns, missing, signal };
  const pointOptions = { width: CHART_WIDTH, tips: false };
  const scores = await model.transform(data, rowOptions);
  call.reportProgress('project', 0.3);
  const hasTwoComponents = model.nComponents > 1;
  const figures: ReportContent['figures'] = [
    [
      await screePlot(model, { width: CHART_WIDTH, height: 350 }),
      'The share of the variance in each component, and their running sum.',
    ],
    [
      await (hasTwoComponents ? biplot : scorePlot)(model, scores, { ...pointOptions, groups }),
      hasTwoComponents
        ? 'The rows on the first two components. An arrow shows where a feature grows.'
        : 'The rows on the one component.',
    ],
    [
      await loadingsPlot(model, { width: CHART_WIDTH }),
      'The weight of each feature in the first components.',
    ],
  ];
  call.reportProgress('project', 0.5);
  const { diagnosis, caption } = await applyMissingPolicy(call, batch, missing, (rows) =>
    call.stage(
      (stage) => diagnoseForReport(stage, context, { ...rows, imputes: missing === 'impute' }),
      [0.5, 0.9],
    ),
  );
  figures.push([diagnosis ? await outlierMap(diagnosis, pointOptions) : '', caption]);
  const errors = await model.reconstructionError(data, rowOptions);
  const rms = errors.length && Math.sqrt(sum(errors) / errors.length / model.nFeatures);
  const rows = `${scores.rows.toLocaleString('en')} ${scores.keptRows ? 'complete rows' : 'rows'}`;
  return { title, figures, dataSummary: `${rows}, with an error of ${formatNumber(rms)} for each entry` };
}

/**
 * Returns a self-contained HTML page, with no script: the model's summary, its components and the charts of `data`.
 *
 * @param model - A PCA model.
 * @param data - The training rows, or new rows if the model has `limits`.
 * @param options - `title`, `groups`, and `weights` for the training rows of a weighted model.
 * @throws `SHAPE_MISMATCH` if `data` has other columns than the model.
 * @example
 * ```js
 * const html = await report(await PCA.fit(rows, { scale: true }), rows, { title: 'Measurements' });
 * ```
 */
export async function report(
  model: PCAModel,
  data: MatrixLike,
  options: ReportOptions = {},
): Promise<string> {
  const { title, figures, dataSummary } = await runOnModel(model, options, REPORT_RULES, (call, context) =>
    createContent(call, context, data),
  );
  const facts = [...summary(model).facts, ['Charted', dataSummary]];
  const { header, rows, footer } = createComponentTable(model);

  const document = await getDocument();
  const createElement = (tagName: string, ...children: (Node | string)[]): HTMLElement => {
    const element = document.createElement(tagName);
    element.append(...children);
    return element;
  };
  const createDiv = (className: string, ...children: Node[]): HTMLElement =>
    Object.assign(createElement('div', ...children), { className });
  const createRow = (cellTagName: string, cells: string[]): HTMLElement =>
    createElement('tr', ...cells.map((cell) => createElement(cellTagName, cell)));
  const head = createElement('thead', createRow('th', header));
  const body = createElement('tbody', ...rows.map((cells) => createRow('td', cells)));
  const main = createElement(
    'main',
    createElement('h1', title),
    createElement('h2', 'What was done'),
    createElement(
      'dl',
      ...facts.flatMap(([heading, text]) => [createElement('dt', heading), createElement('dd', text)]),
    ),
    createElement('h2', 'Components'),
    createDiv('wide', createElement('table', head, body)),
    ...footer.map((text) => createElement('p', text)),
    createElement('h2', 'Charts'),
    createDiv(
      'charts',
      ...figures.map(([chart, caption]) =>
        createElement('figure', chart, createElement('figcaption', caption)),
      ),
    ),
  );
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${createElement('p', title).innerHTML}</title>
<style>${STYLE}</style>
${main.outerHTML}
</html>
`;
}
