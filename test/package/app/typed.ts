import { configure, type Matrix, PCA, type PCAModel, ScreeError, SharedMatrix } from 'scree';
import { calibrate, diagnose, selectComponents } from 'scree/analysis';
import { PCA as Reference } from 'scree/reference';

configure({ threads: 2 });
const x = await SharedMatrix.allocate(100, 3);
const { model, scores } = await PCA.fitTransform(x, { nComponents: 2, signal: AbortSignal.timeout(1000) });

export const point: Float64Array = scores.row(0);
export const newScores: Matrix = await model.transform([[1, 2, 3]]);
export const restored: PCAModel = Reference.fromJSON(model.toJSON());
export const getErrorCode = (error: unknown): string | false => error instanceof ScreeError && error.code;
export const outliers: Uint32Array = (
  await diagnose(await calibrate(model, x), [[1, null, 3]], { missing: 'impute' })
).outliers;
await selectComponents(x, { scale: 'robust', score: ({ test }) => test.get(0, 0) });

// @ts-expect-error: a stream cannot be imputed
await PCA.fitStream([x], { missing: 'impute' });
// @ts-expect-error: there is no such option
await PCA.fit(x, { components: 2 });
// @ts-expect-error: there is no such solver
await PCA.fit(x, { solver: 'fast' });
// @ts-expect-error: a model is immutable
model.nComponents = 3;
