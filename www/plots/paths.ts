// The outlines of a chart's lines and dots, as SVG path data.

import type { Pixel } from "../ui/pixels";

const isShown = ([x, y]: Pixel): boolean => Number.isFinite(x + y);
const spelled = ([x, y]: Pixel): string => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** A line through places, with a gap wherever a place cannot be shown. */
export function linePath(places: Pixel[]): string {
  const step = (place: Pixel, index: number): string => {
    const before = places[index - 1];
    return isShown(place) ? `${before && isShown(before) ? "L" : "M"}${spelled(place)}` : "";
  };
  return places.map(step).join("");
}

/** A dot at each place, as a stroke of no length with round caps. Only the first in each square of `grain` pixels is drawn. */
export function dotPath(places: Pixel[], grain: number): string {
  const taken = new Set<number>();
  let path = "";
  for (const place of places) {
    const square = Math.floor(place[0] / grain) * 2 ** 15 + Math.floor(place[1] / grain);
    if (!isShown(place) || taken.has(square)) continue;
    taken.add(square);
    path += `M${spelled(place)}h0`;
  }
  return path;
}
