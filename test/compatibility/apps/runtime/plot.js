import { PCA } from 'scree';
import { report } from 'scree/plot';
import { makeCosineRows } from '../smoke-test.js';

const rows = makeCosineRows(4000, 200);
console.log(await report(await PCA.fit(rows, { nComponents: 2 }), rows));
