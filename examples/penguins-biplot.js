// Draws the README's biplot: node examples/penguins-biplot.js penguins.svg
import { writeFileSync } from 'node:fs';
import { PCA } from 'scree';
import { biplot } from 'scree/plot';
import penguins from 'scree/datasets/penguins.json' with { type: 'json' };

const { records } = penguins;
const columns = ['bill_length_mm', 'bill_depth_mm', 'flipper_length_mm', 'body_mass_g'];
const { model, scores } = await PCA.fitTransform(records, { columns, scale: true, missing: 'drop' });
const svg = await biplot(model, scores, { groups: records.map(({ species }) => species), height: 380 });
// A standalone SVG inherits no colors from a page.
svg.setAttribute('style', 'color: #222; background: white; --plot-background: white');
writeFileSync(process.argv[2] ?? 'penguins.svg', `${svg.outerHTML}\n`);
