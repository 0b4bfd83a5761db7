// Not part of index.js, because it downloads a model.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runCommand } from '../package/packaging.js';
import { installCopy } from './lib/project.js';

test('the embeddings example places each sentence nearest to a sentence of the same topic', async () => {
  const exampleDirectory = await installCopy('examples/embeddings', { ONNXRUNTIME_NODE_INSTALL: 'skip' });
  const stdout = await runCommand(exampleDirectory, ['npm', 'start']);
  console.log(stdout);
  const points = Array.from(stdout.matchAll(/^([A-Z])\d +(\S+) +(\S+)/gm), ([, topic, x, y]) => ({
    topic,
    x,
    y,
  }));
  assert.equal(points.length, 18);
  for (const point of points) {
    const getDistance = ({ x, y }) => Math.hypot(x - point.x, y - point.y);
    const [, nearest] = points.toSorted((a, b) => getDistance(a) - getDistance(b));
    assert.equal(nearest.topic, point.topic);
  }
});
