// Runs a view's asynchronous tasks. Starting a task cancels the previous one.
import type { CallOptions } from 'scree';
import { getElement } from './dom.ts';

export type TaskOptions = CallOptions & { signal: AbortSignal };
type Task = (options: TaskOptions) => Promise<unknown>;

/** The progress bar appears after this delay, so that it does not flicker for short tasks. */
const PROGRESS_DELAY_MS = 150;

/** Returns a function that runs a task, and shows its progress and any error in `view`. */
export function createTaskRunner(view: HTMLElement): (task: Task) => Promise<void> {
  const alert = getElement('[role=alert]', view);
  const progressPanel = view.querySelector<HTMLElement>('.progress-panel');
  let latestController: AbortController | undefined;
  progressPanel
    ?.querySelector('button')
    ?.addEventListener('click', () => latestController?.abort(new Error('Cancelled.')));
  return async (task) => {
    latestController?.abort();
    const controller = new AbortController();
    latestController = controller;
    const progressBar = progressPanel?.querySelector('progress');
    progressBar?.removeAttribute('value');
    alert.textContent = '';
    view.ariaBusy = 'true';
    const timer = setTimeout(() => progressPanel?.removeAttribute('hidden'), PROGRESS_DELAY_MS);
    try {
      await task({
        signal: controller.signal,
        onProgress: ({ fraction }) => progressBar && (progressBar.value = fraction),
      });
    } catch (error) {
      if (latestController === controller) alert.textContent = (error as Error).message;
    } finally {
      clearTimeout(timer);
      if (latestController === controller) {
        progressPanel?.setAttribute('hidden', '');
        view.ariaBusy = 'false';
      }
    }
  };
}
