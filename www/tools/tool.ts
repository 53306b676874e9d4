// What the parts of the panel have in common.

import type { About, Readings, Status } from "../engine/readouts";
import type { ChartView } from "../plots/view";
import { type Child, h, setChildren } from "../ui/dom";

/** Only the parts that are showing are called. */
export interface Tool {
  element: HTMLElement;
  charts?: ChartView[];
  /** The scene or its analysis has changed. */
  update?(about: About): void;
  /** The run has moved on. `readings` costs as much as a step, and is worked out once for all who ask. */
  draw?(status: Status, readings: () => Readings): void;
}

export function fillTable(table: HTMLTableElement, headings: string[], rows: Child[][]): void {
  const row = (tag: "th" | "td", cells: Child[]): HTMLElement => h("tr", {}, ...cells.map((cell) => h(tag, {}, cell)));
  setChildren(table, [headings.length > 0 && row("th", headings), ...rows.map((cells) => row("td", cells))]);
}
