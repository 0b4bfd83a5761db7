// Embeds sentences and plots their first two principal components.
// After `npm run build` at the root, run `npm install && npm start` here.
// The first run downloads the model, all-MiniLM-L6-v2 (Apache-2.0), from Hugging Face.
import { pipeline } from '@huggingface/transformers';
import { PCA } from 'scree';
import { sentences } from './sentences.js';

const entries = Object.entries(sentences).flatMap(([topic, texts]) =>
  texts.map((text, i) => ({ label: `${topic[0]}${i + 1}`, text })),
);

const embedTexts = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', { dtype: 'fp32' });
const tensor = await embedTexts(
  entries.map(({ text }) => text),
  { pooling: 'mean', normalize: true },
);
const { model, scores } = await PCA.fitTransform(tensor, { nComponents: 2 });

const GRID_WIDTH = 32;
const GRID_HEIGHT = 18;
const points = scores.toArray();

/**
 * Returns each point's grid index along one component.
 * @param {number} componentIndex
 * @param {number} cellCount
 * @returns {number[]}
 */
function computeGridIndices(componentIndex, cellCount) {
  const values = points.map((point) => point[componentIndex]);
  const min = Math.min(...values);
  const max = Math.max(...values);
  return values.map((value) => Math.round(((cellCount - 1) * (value - min)) / (max - min)));
}

const xIndices = computeGridIndices(0, GRID_WIDTH);
const yIndices = computeGridIndices(1, GRID_HEIGHT);
const grid = Array.from({ length: GRID_HEIGHT }, () => Array(GRID_WIDTH).fill('   '));
entries.forEach(({ label }, i) => {
  const gridRow = grid[GRID_HEIGHT - 1 - yIndices[i]];
  gridRow[xIndices[i]] = gridRow[xIndices[i]].trim() ? `${gridRow[xIndices[i]].slice(0, 2)}+` : `${label} `;
});

const [xPercent, yPercent] = Array.from(
  model.explainedVarianceRatio,
  (ratio) => `${(100 * ratio).toFixed(1)}%`,
);
console.log(
  `${model.nSamples} sentences in ${model.nFeatures} dimensions. PC1 (${xPercent}) is horizontal, PC2 (${yPercent}) vertical.`,
);
console.log('A + marks more than one sentence.');
console.log(`┌${'───'.repeat(GRID_WIDTH)}┐`);
for (const gridRow of grid) console.log(`│${gridRow.join('')}│`);
console.log(`└${'───'.repeat(GRID_WIDTH)}┘`);
entries.forEach(({ label, text }, i) => {
  console.log(`${label} ${points[i].map((score) => score.toFixed(2).padStart(6)).join('')}  ${text}`);
});
