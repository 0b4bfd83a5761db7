import { PCA } from 'scree';
const makeRow = (i) =>
  Array.from({ length: 100 }, (_, j) => Math.cos((Math.PI * i * (j + 1)) / 2000) / (j + 1));
const rows = Array.from({ length: 4000 }, (_, i) => makeRow(i));
const model = await PCA.fit(rows, { nComponents: 2 });
console.log(JSON.stringify([...model.explainedVariance]));
