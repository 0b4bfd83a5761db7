// Shows the view that the URL's hash names, and initializes each view when it is first shown.
import { getElement } from './dom.ts';

const VIEW_LOADERS: Record<string, () => Promise<{ initializeView(view: HTMLElement): unknown }>> = {
  data: () => import('./views/data.ts'),
  geometry: () => import('./views/geometry.ts'),
  images: () => import('./views/images.ts'),
  kernels: () => import('./views/kernels.ts'),
  scale: () => import('./views/scale.ts'),
};
const initializedViews = new Set<string>();

async function showCurrentView(): Promise<void> {
  const requestedName = location.hash.slice(1);
  const currentName = Object.hasOwn(VIEW_LOADERS, requestedName) ? requestedName : 'data';
  for (const name of Object.keys(VIEW_LOADERS)) {
    getElement(`[data-view=${name}]`).hidden = name !== currentName;
    getElement(`a[href='#${name}']`).ariaCurrent = name === currentName ? 'page' : null;
  }
  if (initializedViews.has(currentName)) return;
  initializedViews.add(currentName);
  (await VIEW_LOADERS[currentName]()).initializeView(getElement(`[data-view=${currentName}]`));
}

addEventListener('hashchange', showCurrentView);
addEventListener('submit', (event) => event.preventDefault());
void showCurrentView();
