// A minimal fit, for measuring the startup time of a new process.
import { readFileSync } from 'node:fs';
import { PCA } from 'scree';

const { rows } = JSON.parse(readFileSync(new URL('../../examples/data/iris.json', import.meta.url), 'utf8'));
const { scores } = await PCA.fitTransform(rows);
console.log(scores.rows);
