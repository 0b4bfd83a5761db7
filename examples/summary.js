// Prints a PCA of chemical measurements of three wine cultivars. Run it with `npm run demo`.
import { PCA } from 'scree';
import wine from 'scree/datasets/wine.json' with { type: 'json' };

// The columns have different units, so each is scaled to unit variance.
const { model, scores } = await PCA.fitTransform(wine.rows, { scale: true, nComponents: 0.8 });

const LEADING_COMPONENTS = [0, 1, 2];
/** @param {number} ratio */
const formatPercent = (ratio) => `${(100 * ratio).toFixed(1)}%`;
/** @param {number} value */
const formatSigned = (value) => `${value < 0 ? '' : '+'}${value.toFixed(2)}`;
/** @type {(name: string, cells: string[]) => void} */
const printRow = (name, cells) =>
  console.log(
    name.padEnd(10) +
      cells
        .map((cell) => cell.padStart(12))
        .join('')
        .trimEnd(),
  );

console.log(
  `PCA of ${model.nSamples} wines by ${model.nFeatures} measurements, each scaled to unit variance.`,
);
console.log(
  `${model.nComponents} components explain ${formatPercent(model.cumulativeVarianceRatio.at(-1))} of the variance.\n`,
);

printRow('Component', ['Variance', 'Ratio', 'Cumulative']);
model.explainedVariance.forEach((variance, k) => {
  const ratio = model.explainedVarianceRatio[k];
  const bar = `  ${'█'.repeat(Math.round(60 * ratio))}`.padEnd(12);
  printRow(`PC${k + 1}`, [
    variance.toFixed(3),
    formatPercent(ratio),
    formatPercent(model.cumulativeVarianceRatio[k]),
    bar,
  ]);
});

console.log('\nFeatures with the largest weights in each leading component');
for (const k of LEADING_COMPONENTS) {
  const topFeatures = Array.from(model.components.row(k), (weight, j) => ({ weight, name: wine.columns[j] }))
    .sort((a, b) => Math.abs(b.weight) - Math.abs(a.weight))
    .slice(0, 3);
  console.log(
    `PC${k + 1}  ${topFeatures.map(({ weight, name }) => `${formatSigned(weight)} ${name}`).join(', ')}`,
  );
}

console.log('\nMean score of each cultivar (the labels are not an input of the fit)');
printRow('Cultivar', ['Wines', ...LEADING_COMPONENTS.map((k) => `PC${k + 1}`)]);
wine.classes.forEach((name, label) => {
  const classScores = scores.toArray().filter((_, i) => wine.labels[i] === label);
  const means = LEADING_COMPONENTS.map(
    (k) => classScores.reduce((sum, row) => sum + row[k], 0) / classScores.length,
  );
  printRow(name, [String(classScores.length), ...means.map(formatSigned)]);
});

console.log(`\nData: ${wine.source}`);
