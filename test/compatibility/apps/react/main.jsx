// Replaces the entry point of examples/react, to mount and unmount its component.
import { createRoot } from 'react-dom/client';
import { EmbeddingMap } from './EmbeddingMap.jsx';
import { makeCosineRows } from './smoke-test.js';
import { postResult } from './post-result.js';

const errors = [];
addEventListener('unhandledrejection', ({ reason }) => errors.push(String(reason)));
const container = document.getElementById('root');
const embeddings = makeCosineRows(1000, 400);
const labels = embeddings.map((_, i) => `row ${i}`);

function mountComponent() {
  const root = createRoot(container);
  root.render(<EmbeddingMap embeddings={embeddings} labels={labels} />);
  return root;
}

/** Resolves to the next `AbortSignal` on which a listener is registered. */
function waitForAbortListener() {
  return new Promise((resolve) => {
    AbortSignal.prototype.addEventListener = function (...args) {
      resolve(this);
      EventTarget.prototype.addEventListener.apply(this, args);
    };
  });
}

postResult(async () => {
  const firstRoot = mountComponent();
  const signal = await waitForAbortListener();
  const aborted = [signal.aborted];
  firstRoot.unmount();
  aborted.push(signal.aborted);

  mountComponent();
  while (!container.querySelector('svg, [role=alert]'))
    await new Promise((resolve) => setTimeout(resolve, 20));
  const points = [...container.querySelectorAll('circle')].map((circle) =>
    ['cx', 'cy'].map((name) => Number(circle.getAttribute(name))),
  );
  return { aborted, errors, points };
});
