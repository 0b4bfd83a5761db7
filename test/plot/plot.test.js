// Each test parses the SVG of a chart, in Node and in the browser.
import { KernelPCA, PCA } from 'scree';
import { calibrate, diagnose } from 'scree/analysis';
import { biplot, loadingsPlot, outlierMap, report, scorePlot, screePlot } from 'scree/plot';
import { describe, expect, test } from 'vitest';
import r from '../fixtures/r.json';
import { mapElements, range } from '../support/algebra.js';
import { makeAnisotropicData, makeMatrixWithSpectrum, makeNoiseMatrix } from '../support/data.js';
import { expectClose, expectError, relativeTolerance } from '../support/expect.js';

const COLUMNS = ['Murder', 'Assault', 'UrbanPop', 'Rape'];
const fitArrests = (options) => PCA.fitTransform(r.rows, { scale: true, columns: COLUMNS, ...options });

const selectAll = (svg, selector) => [...svg.querySelectorAll(selector)];
const getNumericAttributes = (elements, name) =>
  elements.map((element) => Number(element.getAttribute(name)));
const getTexts = (svg) => selectAll(svg, 'text').map(({ textContent }) => textContent);
const getRowDots = (svg) => selectAll(svg, '[aria-label=rows] circle');
const getPixelsPerUnit = ({ domain, range }) => Math.abs((range[1] - range[0]) / (domain[1] - domain[0]));

test('the scree plot shows each variance ratio, the remainder, the cumulative ratio and the threshold', async () => {
  // The variance ratios are 50%, 30%, 15% and 5%.
  const model = await PCA.fit(makeMatrixWithSpectrum(9, 4, [50, 30, 15, 5].map(Math.sqrt)).matrix, {
    nComponents: 0.75,
  });
  const svg = await screePlot(model);
  const y = svg.scale('y');
  expectClose(
    getNumericAttributes(selectAll(svg, '[aria-label=rect] rect'), 'height').map(
      (height) => height / getPixelsPerUnit(y),
    ),
    [0.5, 0.3, 0.2],
    1e-3,
  );
  expectClose(
    getNumericAttributes(selectAll(svg, '[aria-label=dot] circle'), 'cy').slice(0, 2).map(y.invert),
    [0.5, 0.8],
    1e-3,
  );
  expectClose(y.invert(getNumericAttributes(selectAll(svg, '[stroke-dasharray] line'), 'y1')[0]), 0.75, 1e-3);
  expect(getTexts(svg)).toEqual(expect.arrayContaining(['75%', 'rest', 'cumulative']));
  expect(svg.outerHTML).toMatch(/^<svg [^>]*xmlns="http:\/\/www.w3.org\/2000\/svg"/);
  expect(svg.outerHTML).toMatch(/ viewBox="0 0 640 /);
});

describe.each([scorePlot, biplot].map((chart) => [chart.name, chart]))('%s', (_, chart) => {
  test.each([[640], [300, 500], [900, 200]])(
    'draws each row at its scores with equal axis scales, at a width of %i',
    async (width, height) => {
      const { model, scores } = await fitArrests();
      const svg = await chart(model, scores, { width, height, components: [0, 2] });
      const x = svg.scale('x');
      const y = svg.scale('y');
      expectClose(getPixelsPerUnit(x), getPixelsPerUnit(y), relativeTolerance(1e-9));
      expectClose(
        getNumericAttributes(getRowDots(svg), 'cx').map((pixel) => Math.abs(x.invert(pixel))),
        r.prcomp.x.map((row) => Math.abs(row[0])),
        1e-3,
      );
      expectClose(
        getNumericAttributes(getRowDots(svg), 'cy').map((pixel) => Math.abs(y.invert(pixel))),
        r.prcomp.x.map((row) => Math.abs(row[2])),
        1e-3,
      );
      expect(getTexts(svg)).toEqual(expect.arrayContaining(['PC1 (62.0%)', 'PC3 (8.9%)']));
    },
  );

  test('keeps groups aligned with their rows when rows are dropped', async () => {
    const rows = r.rows.with(0, [null, 1, 1, 1]);
    const { model, scores } = await PCA.fitTransform(rows, { missing: 'drop' });
    const groups = range(50, (i) => (i === 0 ? 'dropped' : i === 1 ? 'second' : 'rest'));
    const svg = await chart(model, scores, { groups });
    const fills = getRowDots(svg).map((dot) => dot.getAttribute('fill'));
    expect(fills.filter((fill) => fill === fills[0])).toHaveLength(1);
    expect(getTexts(svg)).toEqual(expect.arrayContaining(['second', 'rest']));
    expect(getTexts(svg)).not.toContain('dropped');
    await expectError(
      chart(model, scores, { groups: groups.slice(1) }),
      'INVALID_OPTION',
      /49 entries.*dropped ones included/,
    );
  });

  test('rejects invalid arguments with the cause', async () => {
    const { model, scores } = await fitArrests({ nComponents: 2 });
    await expectError(chart(model, r.rows), 'SHAPE_MISMATCH', /scores were expected/);
    await expectError(chart(model, scores, { components: [0, 2] }), 'INVALID_OPTION', /from 0 to 1/);
    await expectError(chart(undefined, scores), 'INVALID_INPUT', /fitted model/);
  });
});

test('the arrows of a biplot are proportional to the scaled loadings', async () => {
  const { model, scores } = await fitArrests();
  const svg = await biplot(model, scores);
  const lengths = selectAll(svg, '[aria-label=arrow] path').map((path) => {
    const [x1, y1, x2, y2] = path
      .getAttribute('d')
      .match(/-?[\d.]+/g)
      .map(Number);
    return Math.hypot(x2 - x1, y2 - y1);
  });
  const expected = r.variables.coord.map(([x, y]) => Math.hypot(x, y)).sort((a, b) => b - a);
  expectClose(
    lengths.map((length) => length / lengths[0]),
    expected.map((length) => length / expected[0]),
    1e-3,
  );
  expect(getTexts(svg)).toEqual(expect.arrayContaining(COLUMNS));
});

test("the bars of the loadings plot match prcomp's rotation", async () => {
  const svg = await loadingsPlot((await fitArrests()).model, { components: [1] });
  const widths = getNumericAttributes(selectAll(svg, '[aria-label=bar] rect'), 'width').map(
    (width) => width / getPixelsPerUnit(svg.scale('x')),
  );
  expectClose(
    widths,
    r.prcomp.rotation.map((row) => Math.abs(row[1])),
    1e-3,
  );
  const wideChart = await loadingsPlot(await PCA.fit(makeNoiseMatrix(9, 300)));
  expect(getTexts(wideChart)).toContain('Unit loading, 20 of 300 features');
});

test('the outlier map highlights the rows beyond either control limit', async () => {
  const diagnosis = await diagnose(
    await calibrate((await fitArrests({ nComponents: 2 })).model, r.rows),
    r.rows,
  );
  const svg = await outlierMap(diagnosis);
  const [vertical, horizontal] = selectAll(svg, '[stroke-dasharray] line');
  const right = getNumericAttributes([vertical], 'x1')[0];
  const top = getNumericAttributes([horizontal], 'y1')[0];
  const dots = getRowDots(svg);
  const outsideRows = range(50).filter(
    (i) => getNumericAttributes(dots, 'cx')[i] > right || getNumericAttributes(dots, 'cy')[i] < top,
  );
  expect(outsideRows).toEqual([...diagnosis.outliers]);
  expect(
    range(50).filter((i) => dots[i].getAttribute('fill') === dots[outsideRows[0]].getAttribute('fill')),
  ).toEqual(outsideRows);
});

test('100,000 rows need under 150 SVG elements, and a group of one row is visible', async () => {
  const { model, scores } = await PCA.fitTransform(
    mapElements(makeAnisotropicData(1e5, 3), (x, i, j) => (i === 777 && j === 0 ? 40 : x)),
  );
  const svg = await scorePlot(model, scores, {
    groups: range(1e5, (i) => (i === 777 ? 'singleton' : i % 3)),
  });
  expect(selectAll(svg, '*').length).toBeLessThan(150);
  const paths = selectAll(svg, '[aria-label=rows] path').map((path) =>
    path.getAttribute('d').match(/[\d.]+ [\d.]+/g),
  );
  const [singletonPath, ...groupPaths] = paths.sort((a, b) => a.length - b.length);
  expectClose(svg.scale('x').invert(parseFloat(singletonPath[0])), scores.get(777, 0), 0.05);
  // The three groups are interleaved, so none may occlude the others.
  expectClose(groupPaths[0].length / groupPaths[2].length, 1, 0.15);
});

test.each([
  ['one component', () => PCA.fitTransform(makeAnisotropicData(20, 3), { nComponents: 1 })],
  ['constant data', () => PCA.fitTransform(range(6, () => [1, 2]))],
  ['tiny units', () => PCA.fitTransform(mapElements(makeAnisotropicData(20, 3), (x) => x * 1e-100))],
  ['a kernel', () => KernelPCA.fitTransform(makeAnisotropicData(20, 3), { kernel: 'rbf', nComponents: 3 })],
])('a model with %s is drawn with finite coordinates', async (_, fit) => {
  const { model, scores } = await fit();
  const groups = range(scores.rows, (i) => (i === 3 ? NaN : i / 7));
  const svg = await scorePlot(model, scores, { groups });
  expect(getRowDots(svg)).toHaveLength(scores.rows);
  expect(svg.outerHTML + (await screePlot(model)).outerHTML).not.toMatch(/NaN|undefined|Infinity/);
});

test('the report is self-contained HTML, with names and labels escaped', async () => {
  const markupNames = ['<img src=x>', '</svg><script>', '"onload="a', '&lt;/title>'];
  const { model } = await fitArrests({ columns: markupNames, nComponents: 'kaiser' });
  const options = { groups: range(50, (i) => markupNames[i % 4]), title: '</title><b>' };
  for (const candidate of [model, (await fitArrests({ columns: markupNames, nComponents: 2 })).model]) {
    const html = await report(candidate, r.rows, options);
    expect(html).not.toMatch(/<(img|script|b|link)\b|(src|href)="/);
    for (const escaped of [
      '&lt;img src=x&gt;',
      '&amp;lt;/title&gt;',
      '<title>&lt;/title&gt;&lt;b&gt;</title>',
    ])
      expect(html).toContain(escaped);
    expect(html.match(/<svg/g)).toHaveLength(4);
  }
  const html = await report(model, r.rows);
  const unexplainedRatio = r.prcomp.sdev.slice(1).reduce((total, deviation) => total + deviation ** 2, 0) / 4;
  expect(html).toMatch(/1: those with more than a column's average variance/);
  expect(html).toContain(`${(100 * unexplainedRatio).toFixed(1)}% of the variance`);
  expect(html).toContain(
    `50 rows, with an error of ${Math.sqrt((unexplainedRatio * 49) / 50).toPrecision(4)}`,
  );
});
