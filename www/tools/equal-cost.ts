// The tick box that gives compared runs the same number of force evaluations. It is ticked only while they have them.

import type { About, Status } from "../engine/readouts";
import type { Simulation } from "../figure/simulation";
import type { ComparedRun } from "../generated/scene";
import { h, setText } from "../ui/dom";
import type { Tool } from "./tool";

/** The factor by which two runs' force evaluations per simulated second may differ while their costs count as equal. */
const COST_TOLERANCE = 1.25;
/** The number of steps after which a run's cost is judged, since its first step may cost more than the rest. */
const FEWEST_STEPS = 8;

/** The names of the compared runs that have cost clearly more or less than the scene's own. */
function unequalRuns(about: About, status: Status): string[] {
  const rates = about.runs.map(({ dt, isReference }, index) => {
    const { time = 0, evaluations = 0 } = status.runs[index] ?? {};
    return isReference || time < FEWEST_STEPS * dt ? Number.NaN : evaluations / time;
  });
  const [mainRate = Number.NaN] = rates;
  const differs = (rate = Number.NaN): boolean => rate > COST_TOLERANCE * mainRate || mainRate > COST_TOLERANCE * rate;
  return about.runs.filter((_, index) => differs(rates[index])).map(({ label }) => label);
}

export function equalCost(simulation: Simulation): Tool {
  const box = h("input", { type: "checkbox" });
  const hint = h("p", { class: "hint", hidden: true });
  const runs = (): ComparedRun[] => simulation.value("compare.runs");
  const withoutSteps = (list: ComparedRun[]): ComparedRun[] => list.map(({ dt: _, ...run }) => run);
  /** The runs as they were before the box was ticked, with the steps that the tick took from them. */
  let before: ComparedRun[] = [];
  let hasOwnStep = false;
  let isAsked = false;

  box.addEventListener("change", () => {
    const isTicked = box.checked;
    if (isTicked) {
      before = runs();
      if (hasOwnStep) simulation.editor.slide("compare.runs", withoutSteps(before));
    } else if (JSON.stringify(withoutSteps(before)) === JSON.stringify(runs())) {
      simulation.editor.slide("compare.runs", before);
    }
    simulation.editor.slide("compare.equal", isTicked ? "cost" : "step");
  });

  const update = (): void => {
    hasOwnStep = runs().some(({ dt }) => dt !== undefined && dt !== null);
    isAsked = simulation.value("compare.equal") === "cost";
    box.checked = isAsked && !hasOwnStep;
  };
  const draw = (status: Status): void => {
    const unequal = box.checked && simulation.about ? unequalRuns(simulation.about, status) : [];
    box.indeterminate = unequal.length > 0;
    hint.hidden = !isAsked || (!hasOwnStep && unequal.length === 0);
    setText(
      hint,
      hasOwnStep
        ? "Only the runs with no step of their own are matched in cost. Tick the box to match them all."
        : `The cost of a step has changed since the start, so these no longer match the first run: ${unequal.join("; ")}.`,
    );
  };
  const label = h(
    "label",
    { class: "control flag" },
    box,
    h("span", { class: "name" }, "Same number of force evaluations"),
  );
  return { element: h("div", {}, label, hint), update, draw };
}
