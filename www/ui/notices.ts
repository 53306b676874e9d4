// Errors, warnings and the like, over the picture.

import type { Simulation } from "../figure/simulation";
import { Sizer } from "../figure/size";
import { button, type Child, h, message, setChildren } from "./dom";

const NO_BACK_END =
  "This browser offers neither WebGPU nor WebGL2, so the scene is drawn plainly in 2D. The physics and the plots are the same.";

const TOO_LARGE = "This device cannot run the scene at full speed at this size.";

export function notices(simulation: Simulation): HTMLElement {
  const element = h("div", { class: "notices" });
  const dismissed = new Set<string>();
  const sizer = new Sizer(simulation);
  let shown = "";

  const notice = (kind: string, messages: string[], ...more: Child[]): Child => {
    const left = messages.filter((text) => text && !dismissed.has(text));
    const dismiss = (): void => {
      for (const text of left) dismissed.add(text);
      if (kind === "error") simulation.report("");
      update();
    };
    const text = h("div", { class: "text" }, ...left.map(message), ...more);
    const close = simulation.about && button({ class: "icon", "aria-label": "Dismiss" }, dismiss, "×");
    return (
      left.length > 0 &&
      h("div", { class: `notice ${kind}`, role: kind === "warning" ? "status" : "alert" }, text, close)
    );
  };

  const update = (): void => {
    const { error, progress, about, engine } = simulation;
    const halt = simulation.status?.halt ?? "";
    const warnings = [...simulation.warnings, about && engine?.renderer() === "none" ? NO_BACK_END : ""];
    // What was dismissed is shown again if it goes away and then comes back.
    for (const text of dismissed) if (![error, halt, TOO_LARGE, ...warnings].includes(text)) dismissed.delete(text);
    const { explanation, remedies = [] } = (halt && simulation.analysis.report()) || {};
    const state = JSON.stringify([error, halt, warnings, progress, dismissed.size, explanation, remedies, sizer.offer]);
    if (state === shown) return;
    shown = state;
    setChildren(element, [
      notice("error", [error]),
      notice(
        "halt",
        [halt],
        explanation && h("p", { class: "explanation" }, explanation),
        h(
          "div",
          { class: "remedies" },
          ...remedies.map((label, index) =>
            button({ class: "accent" }, () => simulation.attempt((core) => core.remedy(index)), label),
          ),
          button({ class: "plain" }, () => simulation.reset(), "Start again"),
        ),
      ),
      notice("warning", warnings),
      sizer.offer !== undefined &&
        notice(
          "warning",
          [TOO_LARGE],
          button({ class: "plain" }, () => sizer.accept(), "Start again at half the size"),
        ),
      progress !== undefined &&
        h("label", { class: "notice" }, "Replaying the run ", h("progress", { value: progress })),
    ]);
  };
  simulation.on("notice", update);
  simulation.on("status", update);
  simulation.on("analysis", update);
  return element;
}
