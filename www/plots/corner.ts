// The buttons in a chart's corner, which show only while the chart has the pointer or the focus.

import { type Child, h } from "../ui/dom";
import { listenForArrows, stopAt } from "../ui/roving";

/** Adds the buttons to a chart's element, if there are any. */
export function addCorner(chart: HTMLElement, buttons: Child[]): void {
  const corner = h("div", { class: "corner", role: "toolbar", "aria-label": "Options of the graph" }, ...buttons);
  if (!corner.hasChildNodes()) return;
  stopAt(corner);
  listenForArrows(corner, ["ArrowLeft", "ArrowRight"]);
  chart.append(corner);

  // A tap reveals the buttons before its click is aimed, so the click can land on a button that the user never saw.
  let isPressOutside = false;
  chart.addEventListener("pointerdown", ({ target }) => {
    isPressOutside = !corner.contains(target as Node);
  });
  const dropUnseenClick = (event: MouseEvent): void => {
    if (isPressOutside && event.detail > 0) event.stopPropagation();
  };
  corner.addEventListener("click", dropUnseenClick, { capture: true });
}
