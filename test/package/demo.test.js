import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EigenvalueDecomposition, Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { root } from '../../scripts/toolchain.js';
import { runCommand } from './packaging.js';

test('the demo prints the eigendecomposition of the correlation matrix', { timeout: 60_000 }, async () => {
  const wine = JSON.parse(readFileSync(join(root, 'examples/data/wine.json'), 'utf8'));
  const standardized = new Matrix(wine.rows).center('column').scale('column');
  const correlation = standardized
    .transpose()
    .mmul(standardized)
    .div(standardized.rows - 1);
  const decomposition = new EigenvalueDecomposition(correlation, { assumeSymmetric: true });
  const variances = decomposition.realEigenvalues.toReversed();
  const stdout = (await runCommand(root, [process.execPath, 'examples/summary.js']))
    .replace(/ +/g, ' ')
    .replaceAll('+', '');

  const formatPercent = (variance) => `${((100 * variance) / standardized.columns).toFixed(1)}%`;
  let cumulativeVariance = 0;
  for (let k = 0; cumulativeVariance < 0.8 * standardized.columns; k++) {
    cumulativeVariance += variances[k];
    expect(stdout).toContain(
      `PC${k + 1} ${variances[k].toFixed(3)} ${formatPercent(variances[k])} ${formatPercent(cumulativeVariance)}`,
    );
  }

  const scores = [0, 1, 2].map((k) => {
    const vector = decomposition.eigenvectorMatrix.getColumn(standardized.columns - 1 - k);
    const order = [...vector.keys()].sort((a, b) => Math.abs(vector[b]) - Math.abs(vector[a]));
    const component = vector.map((weight) => weight * Math.sign(vector[order[0]]));
    const topFeatures = order.slice(0, 3).map((j) => `${component[j].toFixed(2)} ${wine.columns[j]}`);
    expect(stdout).toContain(`PC${k + 1} ${topFeatures.join(', ')}`);
    return standardized.mmul(Matrix.columnVector(component)).to1DArray();
  });
  wine.classes.forEach((name, label) => {
    const classScores = scores.map((column) => column.filter((_, i) => wine.labels[i] === label));
    const means = classScores.map((column) => Matrix.rowVector(column).mean().toFixed(2));
    expect(stdout).toContain(`${name} ${classScores[0].length} ${means.join(' ')}`);
  });
  expect(stdout).toContain(wine.source);
});
