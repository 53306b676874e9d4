// A chart on the page: its size, its read-off cursor, and the buttons in its corner.

import type { Simulation } from "../figure/simulation";
import { button, type Child, h, press, setText } from "../ui/dom";
import { type Pixel, placeOn } from "../ui/pixels";
import { type Canvas, type Chart, drawChart } from "./chart";
import { addCorner } from "./corner";
import { allPlots, chartOf, type Plot, plotName, xPathOf } from "./recorded";

const KEYS: Record<string, Pixel> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class ChartView {
  readonly element: HTMLElement;
  private readonly paper = h("div", {
    class: "paper",
    tabindex: 0,
    role: "group",
    "aria-label": "Graph. Arrow keys move a cursor that reads values off it.",
  });
  private cursor?: Pixel;

  constructor(
    private readonly chart: () => Chart,
    ...buttons: Child[]
  ) {
    // A screen reader hears nothing from inside the drawing.
    const spoken = h("span", { class: "unseen", "aria-live": "polite" });
    this.element = h("div", { class: "plot" }, this.paper, spoken);
    addCorner(this.element, buttons);
    const move = (cursor?: Pixel): void => {
      this.cursor = cursor;
      this.draw(this.measure());
    };
    const point = (event: PointerEvent): void => move(placeOn(this.paper, event));
    this.paper.addEventListener("pointermove", point);
    this.paper.addEventListener("pointerdown", point);
    // A finger that is lifted leaves the cursor there to be read.
    this.paper.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && move());
    this.paper.addEventListener("blur", () => move());
    this.paper.addEventListener("keydown", (event) => {
      const by = Object.hasOwn(KEYS, event.key) && KEYS[event.key];
      if (!by) return;
      event.preventDefault();
      event.stopPropagation();
      const { width, height } = this.measure();
      const [x, y] = this.cursor ?? [width / 2, height / 2];
      move([Math.min(Math.max(x + 4 * by[0], 0), width), Math.min(Math.max(y + 4 * by[1], 0), height)]);
      setText(spoken, [...this.paper.querySelectorAll(".read-off ~ text")].map((row) => row.textContent).join(", "));
    });
  }

  /** Reads the chart's size. Callers measure every chart before they draw any, so that the page is laid out once. */
  measure(): Canvas {
    const fontSize = 0.82 * Number.parseFloat(getComputedStyle(this.element).fontSize);
    const { clientWidth: width, clientHeight: height } = this.paper;
    return { width, height, fontSize, ink: "currentColor", cursor: this.cursor };
  }

  draw(canvas: Canvas): void {
    if (canvas.width > 0) this.paper.replaceChildren(drawChart(this.chart(), canvas));
  }
}

/** The view of the recorded plot that has this name. Its switches change the scene, so that links and exports keep them. */
export function plotView(name: string, simulation: Simulation, mayRemove: boolean): ChartView | undefined {
  const find = (): [Plot | undefined, number] => {
    const plots = simulation.about ? allPlots(simulation.about) : [];
    const index = plots.findIndex((plot, index) => plotName(plot, index) === name);
    return [plots[index], index];
  };
  const [first, index] = find();
  if (!first) return undefined;
  const isOwn = index < (simulation.about?.plots.length ?? 0);
  const spec = (): Plot => find()[0] ?? first;
  const toggles = (
    [
      ["logX", "log_x", "log x"],
      ["logY", "log_y", "log y"],
      ["wholeRun", "whole_run", "whole run"],
    ] as const
  ).map(([flag, key, label]) => {
    const flip = (): void => {
      simulation.editor.slide(`${spec().path}.${key}`, !spec()[flag]);
      view.draw(view.measure());
    };
    return { flag, element: button({}, flip, label) };
  });
  const remove = (): void => {
    simulation.editor.slide(
      "plots",
      simulation.value<unknown[]>("plots").filter((_, other) => other !== index),
    );
    simulation.playback.rerun();
  };
  const chart = (): Chart => {
    const now = spec();
    for (const { flag, element } of toggles) press(element, now[flag]);
    return chartOf(now, simulation);
  };
  const view = new ChartView(
    chart,
    ...toggles.map(({ flag, element }) => (flag === "logY" || first.histogram === undefined) && element),
    isOwn && mayRemove && button({ "aria-label": "Remove this plot" }, remove, "×"),
  );
  view.element.classList.toggle("tall", xPathOf(first) !== "time");
  return view;
}
