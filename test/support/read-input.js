// Reads back, through the public API, the matrix that scree parses from an input.
import { PCA } from 'scree';
import { range } from './algebra.js';

/** Returns a model whose scores equal its input exactly: identity components and no centering. */
function createIdentityModel(cols) {
  const U = range(cols, (i) => range(cols, (j) => Number(i === j)));
  return PCA.fromJSON({ name: 'PCA', center: false, U, S: range(cols, () => 1) });
}

/** Returns the rows of `input`, which has `cols` features. */
export async function readRows(input, cols, options) {
  return (await createIdentityModel(cols).transform(input, options)).toArray();
}
