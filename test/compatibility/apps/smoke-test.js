// The fit that every app runs. The library is an argument, because each app loads it differently.
export const ROW_COUNT = 4000;

/** Column j is a cosine of frequency j + 1 and amplitude 1 / (j + 1). */
export function makeCosineRows(rowCount, columnCount) {
  return Array.from({ length: rowCount }, (_, i) =>
    Array.from({ length: columnCount }, (_, j) => Math.cos((2 * Math.PI * i * (j + 1)) / rowCount) / (j + 1)),
  );
}

/** Fits a model. `loadAnalysis` is called after the engine has started, to test a late import of `scree/analysis`. */
export async function runSmokeTest({ PCA, engineInfo }, loadAnalysis) {
  let usedWorker = false;
  const NodeWorker = globalThis.process?.getBuiltinModule?.('node:worker_threads').Worker;
  for (const WorkerClass of [NodeWorker, globalThis.Worker].filter(Boolean)) {
    const { postMessage } = WorkerClass.prototype;
    WorkerClass.prototype.postMessage = function (...message) {
      usedWorker = true;
      return postMessage.apply(this, message);
    };
  }
  const { model, scores } = await PCA.fitTransform(makeCosineRows(ROW_COUNT, 200), { nComponents: 2 });
  const result = { variances: [...model.explainedVariance], firstScores: [...scores.row(0)], usedWorker };
  if (loadAnalysis) {
    const { calibrate, distanceShares } = await loadAnalysis();
    const rows = makeCosineRows(ROW_COUNT, 200);
    // This job is large enough to be sent to a worker.
    const { t2 } = await distanceShares(await calibrate(model, rows), rows);
    result.firstT2 = t2.row(0).reduce((sum, contribution) => sum + contribution);
  }
  return { ...result, info: await engineInfo() };
}
