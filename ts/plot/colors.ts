// Maps the option `groups` to colors.
import * as Plot from '@observablehq/plot';
import { extent } from 'simple-statistics';
import { formatTick, GRAY, type LegendEntry } from './chart.js';

/** A row's category or value. More than ten distinct numbers get a continuous scale. */
export type Group = string | number | boolean | null | undefined;

interface ColorScale {
  readonly legend: LegendEntry[];
  getColor(group: Group): string | undefined;
}

/** Observable's scheme, with another color in place of its gray, which is reserved for rows with no group. */
const PALETTE = [
  '#4269d0',
  '#efb118',
  '#ff725c',
  '#6cc5b0',
  '#3ca951',
  '#ff8ab7',
  '#a463f2',
  '#97bbf5',
  '#9c6b4e',
  '#b5bd2b',
];
/** A continuous scale is quantized, since a large chart has one path for each color. */
const SHADE_COUNT = 32;

const isMissing = (group: Group): boolean => group === null || group === undefined || Number.isNaN(group);

function createContinuousScale(values: number[]): ColorScale {
  const [min, max] = extent(values);
  // The ends of the scheme have too little contrast on a dark page or a light one.
  const ramp = Plot.scale({
    color: { type: 'linear', scheme: 'turbo', domain: [0, SHADE_COUNT], range: [0.08, 0.92] },
  });
  const shades = Array.from({ length: SHADE_COUNT + 1 }, (_, shade): string => ramp.apply(shade));
  const getColor = (value: number): string => shades[Math.round((SHADE_COUNT * (value - min)) / (max - min))];
  const digitCount = 3 + Math.max(0, Math.floor(Math.log10(Math.max(-min, max) / (max - min))));
  const legend = [0, 0.25, 0.5, 0.75, 1].map((fraction) => {
    const value = min + fraction * (max - min);
    return { label: formatTick(Number(value.toPrecision(digitCount))), color: getColor(value) };
  });
  return { legend, getColor };
}

/** Gives a color to each of the most frequent groups. */
function createCategoricalScale(counts: Map<Group, number>): ColorScale {
  const groups = [...counts.keys()]
    .sort((a, b) => counts.get(b)! - counts.get(a)!)
    .slice(0, PALETTE.length)
    .sort((a, b) => String(a).localeCompare(String(b), 'en', { numeric: true }));
  const legend = groups.map((group, index) => ({ label: String(group), color: PALETTE[index] }));
  if (counts.size > groups.length)
    legend.push({ label: `${counts.size - groups.length} others`, color: GRAY });
  return { legend, getColor: (group) => PALETTE[groups.indexOf(group)] };
}

/** Returns a color for each of `groups`, and their legend. */
export function assignColors(groups: Group[]): { colors: string[]; legend: LegendEntry[] } {
  const counts = new Map<Group, number>();
  for (const group of groups) if (!isMissing(group)) counts.set(group, (counts.get(group) ?? 0) + 1);
  const distinct = [...counts.keys()];
  const { legend, getColor } =
    distinct.length > PALETTE.length && distinct.every(Number.isFinite)
      ? createContinuousScale(distinct as number[])
      : createCategoricalScale(counts);
  if (groups.some(isMissing)) legend.push({ label: 'missing', color: GRAY });
  return { colors: groups.map((group) => (isMissing(group) ? GRAY : (getColor(group) ?? GRAY))), legend };
}
