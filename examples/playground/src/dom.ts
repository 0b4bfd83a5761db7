// DOM helpers that the views share. Strings are inserted as text nodes, never parsed as HTML.

export function getElement<Type extends Element = HTMLElement>(
  selector: string,
  parent: ParentNode = document,
): Type {
  return parent.querySelector<Type>(selector)!;
}

export function getControl(view: HTMLElement, name: string): HTMLInputElement {
  return getElement(`[name=${name}]`, view);
}

export function createElement<TagName extends keyof HTMLElementTagNameMap>(
  tagName: TagName,
  properties: Partial<HTMLElementTagNameMap[TagName]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[TagName] {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

/** Fills a description list with pairs of a term and its description. */
export function showFacts(selector: string, facts: readonly (readonly [string, string])[]): void {
  getElement(selector).replaceChildren(
    ...facts.flatMap(([term, description]) => [
      createElement('dt', {}, term),
      createElement('dd', {}, description),
    ]),
  );
}

type ChartRenderer = (width: number) => Promise<Element> | Element;
const chartByContainer = new Map<Element, { render: ChartRenderer; width: number }>();

async function redrawChart(container: Element): Promise<void> {
  const chart = chartByContainer.get(container);
  if (!chart || container.clientWidth === 0 || container.clientWidth === chart.width) return;
  chart.width = container.clientWidth;
  const element = await chart.render(Math.max(240, chart.width));
  if (chartByContainer.get(container) === chart) container.replaceChildren(element);
}

const resizeObserver = new ResizeObserver((entries) =>
  entries.forEach(({ target }) => void redrawChart(target)),
);

/** Draws a chart at its container's width, and redraws it when that width changes. */
export function showChart(selector: string, render: ChartRenderer): Promise<void> {
  const container = getElement(selector);
  chartByContainer.set(container, { render, width: 0 });
  resizeObserver.observe(container);
  return redrawChart(container);
}

export function downloadFile(fileName: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text]));
  createElement('a', { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
