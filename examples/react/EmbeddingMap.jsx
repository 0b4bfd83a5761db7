import { useEffect, useState } from 'react';
import { PCA } from 'scree';

/**
 * Draws embeddings on their first two principal components. A new `embeddings` array starts a new fit.
 * @param {{ embeddings: import('scree').MatrixLike, labels?: string[] }} props
 * @returns {import('react').ReactNode}
 */
export function EmbeddingMap({ embeddings, labels = [] }) {
  const [state, setState] = useState({});

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    /** @param {object} update */
    const updateState = (update) => signal.aborted || setState({ embeddings, ...update });
    PCA.fitTransform(embeddings, { nComponents: 2, signal, onProgress: updateState }).then(
      updateState,
      (error) => updateState({ error }),
    );
    // Unmounting or new data cancels the fit.
    return () => controller.abort();
  }, [embeddings]);

  const { error, model, scores, fraction } = state.embeddings === embeddings ? state : {};
  if (error) return <p role="alert">{error.message}</p>;
  if (!scores) return <progress value={fraction} aria-label="Mapping the embeddings" />;

  // Both axes use the same scale, which preserves distances.
  const maxAbsScore = scores.data.reduce((max, score) => Math.max(max, Math.abs(score)), 0) || 1;
  return (
    <figure>
      <svg viewBox="-1.05 -1.05 2.1 2.1" role="img" aria-label="A map of the embeddings">
        {scores.toArray().map(([x, y], i) => (
          <circle key={i} cx={x / maxAbsScore} cy={-y / maxAbsScore} r="0.01" fill="steelblue" opacity="0.6">
            <title>{labels[i]}</title>
          </circle>
        ))}
      </svg>
      <figcaption>
        The map shows {(100 * model.cumulativeVarianceRatio[1]).toFixed(1)}% of the variance.
      </figcaption>
    </figure>
  );
}
