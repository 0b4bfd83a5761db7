import { requireFinite } from '../core/finite.js';
import { getWhiteningFactors } from '../model/whitening.ops.js';
import {
  computeSquaredRowNorms,
  createProjection,
  defineRowOperation,
  type ProjectionParameters,
} from './projection.ops.js';

export const describeRowsOperation = defineRowOperation({
  name: 'describeRows',
  getResultWidth: ({ rows }) => rows,
  run(linalg, inputs, parameters: ProjectionParameters & { nSamples: number }) {
    const { data, computeScores, computeQ } = createProjection(linalg, inputs, parameters);
    const coordinates = computeScores();
    linalg.reportProgress('project', 0.3);
    const { rows, cols: count, data: scores } = coordinates;
    const q = computeQ();
    const distances = computeSquaredRowNorms(linalg, coordinates);
    const contributions = linalg.allocate(rows, count);
    const cos2 = linalg.allocate(rows, count);
    const factors = getWhiteningFactors(parameters.whiteningScales).map(
      (factor) => factor / Math.sqrt(parameters.nSamples - 1),
    );
    for (let i = 0, index = 0; i < rows; i++) {
      const squaredDistance = distances[i] + q[i];
      const weight = inputs.weights?.data[i] ?? 1;
      distances[i] = Math.sqrt(squaredDistance);
      for (let k = 0; k < count; k++, index++) {
        const whitened = scores[index] * factors[k];
        contributions.data[index] = weight * whitened * whitened;
        cos2.data[index] = squaredDistance && (scores[index] * scores[index]) / squaredDistance;
      }
    }
    for (const values of [distances, contributions.data]) requireFinite(linalg, values, data);
    return { coordinates, contributions, cos2, distances };
  },
});
