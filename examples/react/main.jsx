// After `npm run build` at the root: `npm install && npm start` here.
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { EmbeddingMap } from './EmbeddingMap.jsx';

// Synthetic embeddings: uniform noise around five centroids.
const makeNoiseVector = () => Float32Array.from({ length: 384 }, () => Math.random() - 0.5);
const centroids = Array.from({ length: 5 }, makeNoiseVector);
const embeddings = Array.from({ length: 2000 }, (_, i) =>
  makeNoiseVector().map((x, j) => 4 * x + centroids[i % 5][j]),
);
const labels = embeddings.map((_, i) => `Item ${i}, from cluster ${i % 5}`);

createRoot(document.getElementById('root')).render(
  <StrictMode>
    <EmbeddingMap embeddings={embeddings} labels={labels} />
  </StrictMode>,
);
