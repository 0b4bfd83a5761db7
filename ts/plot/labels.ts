// Greedy placement of a biplot's labels. Coordinates are in pixels.
import { estimateTextWidth, LINE_HEIGHT } from './chart.js';

export interface Position {
  readonly x: number;
  readonly y: number;
}

/** Text that is centered on its position. */
interface Label extends Position {
  readonly text: string;
  /** The ends of a leader line, for a label that is not beside its arrowhead. */
  readonly leader?: Position[] | undefined;
}

const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(max, value));

/** Moves each label from its arrowhead to the side away from `origin`, or to the nearest free line within `bounds`. */
export function layOutLabels(
  arrowheads: Label[],
  origin: Position,
  bounds: Record<'left' | 'right' | 'top' | 'bottom', number>,
): Label[] {
  const labels: Label[] = [];
  const offsets = Array.from({ length: 4 * arrowheads.length }, (_, i) => (i * LINE_HEIGHT) / 4);
  // Proceeding outwards from the horizontal axis keeps the labels in the order of their arrowheads.
  for (const head of arrowheads.toSorted((a, b) => Math.abs(a.y - origin.y) - Math.abs(b.y - origin.y))) {
    const { text } = head;
    const halfWidth = estimateTextWidth(text) / 2;
    const preferredX = head.x + (head.x < origin.x ? -1 : 1) * (halfWidth + 3);
    const x = clamp(preferredX, bounds.left + halfWidth, bounds.right - halfWidth);
    const direction = head.y > origin.y ? 1 : -1;
    // A label that was clamped would cover its own arrowhead.
    const preferredY = head.y + direction * (x === preferredX ? 4 : 12);
    const isFree = (y: number): boolean =>
      y > bounds.top + LINE_HEIGHT / 2 &&
      y < bounds.bottom - LINE_HEIGHT / 2 &&
      labels.every(
        (other) =>
          Math.abs(other.y - y) >= LINE_HEIGHT - 1 ||
          Math.abs(other.x - x) > halfWidth + estimateTextWidth(other.text) / 2,
      );
    const y =
      [direction, -direction]
        .flatMap((sign) => offsets.map((offset) => preferredY + sign * offset))
        .find(isFree) ?? preferredY;
    const nearestEdge = { x: clamp(head.x, x - halfWidth, x + halfWidth), y: clamp(head.y, y - 6, y + 6) };
    labels.push({ text, x, y, leader: Math.abs(y - head.y) > 12 ? [head, nearestEdge] : undefined });
  }
  return labels;
}
