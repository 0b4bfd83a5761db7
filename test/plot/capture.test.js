// A chart is fixed when its function is called, whatever the caller changes while the promise is pending.
import { PCA } from 'scree';
import { diagnose } from 'scree/analysis';
import { biplot, loadingsPlot, outlierMap, report, scorePlot, screePlot } from 'scree/plot';
import { expect, test } from 'vitest';
import { range } from '../support/algebra.js';
import { makeAnisotropicData } from '../support/data.js';
import { expectError } from '../support/expect.js';

async function createInputs() {
  const rows = makeAnisotropicData(30, 4);
  rows.data[0] = NaN;
  const { model, scores } = await PCA.fitTransform(rows, { nComponents: 3, missing: 'drop' });
  const diagnosis = await diagnose(model, rows, { training: true });
  return { rows, model, scores, diagnosis, groups: range(30, (row) => row % 3), components: [2, 0] };
}

/** Overwrites every array and number that `value` holds. */
function overwrite(value) {
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return void value.fill(1);
  for (const [key, field] of Object.entries(value)) {
    if (typeof field === 'object') overwrite(field);
    else if (typeof field === 'number') Reflect.set(value, key, 300);
  }
}

/** Plot numbers its clip paths across charts. */
const serialize = (chart) => (chart.outerHTML ?? chart).replaceAll(/plot-clip-\d+/g, '');

const CHARTS = [
  [screePlot, ({ model }) => [{ ...model }, { threshold: 0.9, width: 500 }]],
  [scorePlot, ({ model, scores, groups, components }) => [model, scores, { groups, components, width: 500 }]],
  [biplot, ({ model, scores, groups, components }) => [model, scores, { groups, components, width: 500 }]],
  [loadingsPlot, ({ model, components }) => [model, { components, maxFeatures: 2 }]],
  [outlierMap, ({ diagnosis, groups }) => [diagnosis, { groups, height: 500 }]],
  [report, ({ model, rows, groups }) => [model, rows, { groups }]],
].map(([draw, getArguments]) => [draw.name, draw, getArguments]);

test.each(CHARTS)('%s ignores later changes to its data and options', async (_, draw, getArguments) => {
  const expected = serialize(await draw(...getArguments(await createInputs())));
  const inputs = await createInputs();
  const args = getArguments(inputs);
  const pending = draw(...args);
  for (const argument of args) if (argument !== inputs.model) overwrite(argument);
  expect(serialize(await pending)).toBe(expected);
});

test.each(CHARTS)('%s validates an option that is a getter of a class', async (name, draw, getArguments) => {
  const option = name === 'report' ? 'title' : 'width';
  class Options {
    get [option]() {
      return -1;
    }
  }
  const args = getArguments(await createInputs()).with(-1, new Options());
  await expectError(draw(...args), 'INVALID_OPTION', new RegExp(`${option} must be`));
});
