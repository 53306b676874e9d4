// Explain: the integrator's equations, its steps as text to edit, and a walk through one step.

import type { About, Status } from "../engine/readouts";
import { messageOf } from "../figure/messages";
import type { Simulation } from "../figure/simulation";
import { button, h, keyed, message, setChildren, setText } from "../ui/dom";
import { brief } from "../ui/numbers";
import type { Tool } from "./tool";

const NOTATION = [
  ["x, v, m, dt, t", "position, velocity, mass, step and time"],
  ["a(x, v), F(x, v)", "acceleration and force, at any x and v"],
  ["k = …, v += …", "a temporary, and a change"],
  ["if x.y < 0: …", "a component, and a condition"],
  ["previous(k, first)", "k from the last step"],
  ["a_end(x, v, h)", "a where an implicit step of h ends"],
  ["a_mid(x, v, h)", "a half way through a kick of h"],
];

/** The integrator's name, order and equations. */
function facts({ integrator }: About): HTMLElement[] {
  const heading = h("h3", {}, keyed(integrator));
  if (!integrator.facts)
    return [
      heading,
      h("p", { class: "hint" }, "This integrator is typed. Study measures its order, and Stability draws its region."),
    ];
  const { order, symplectic, summary, equations } = integrator.facts;
  heading.append(
    h("span", { class: "badge" }, `order ${order}`),
    h("span", { class: "badge" }, symplectic ? "symplectic" : "not symplectic"),
  );
  return [
    heading,
    h("div", { class: "equations" }, ...equations.map((equation) => h("p", {}, equation))),
    h("p", { class: "hint" }, summary),
  ];
}

/** The editor of the integrator's steps. */
function editor(simulation: Simulation): Tool {
  const text = h("textarea", {
    "aria-label": "Steps of the integrator",
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
  });
  const mistake = h("div", { class: "mistake", role: "alert" });
  let shown = "";
  /** The edits that have not been run yet, by the steps that they were typed over. */
  const drafts = new Map<string, string>();
  const fit = (): void => {
    text.rows = Math.min(text.value.split("\n").length + 1, 12);
  };
  text.addEventListener("input", () => {
    drafts.set(shown, text.value);
    fit();
  });
  const run = (): void => {
    const { label = "", facts } = simulation.about?.integrator ?? {};
    const before = shown;
    const steps = text.value.trimEnd().split("\n");
    try {
      simulation.editor.restartWith("solver.integrator", { name: facts ? `${label}, edited` : label, steps });
      drafts.delete(before);
      setChildren(mistake, []);
    } catch (error) {
      const inLines = messageOf(error).replace(/^.*?solver\.integrator\.steps(?:\.(\d+))?: /, (_, line) =>
        line ? `Line ${Number(line) + 1}, ` : "",
      );
      setChildren(mistake, [message(inLines)]);
    }
  };
  text.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && run());
  const update = ({ integrator }: About): void => {
    if (shown === integrator.steps.join("\n")) return;
    shown = integrator.steps.join("\n");
    text.value = drafts.get(shown) ?? shown;
    setChildren(mistake, []);
    fit();
  };
  const terms = NOTATION.flatMap(([code, meaning]) => [h("dt", {}, h("code", {}, code)), h("dd", {}, meaning)]);
  const notation = h("details", { class: "notation" }, h("summary", {}, "Notation"), h("dl", {}, ...terms));
  return {
    element: h("div", { class: "tool" }, text, mistake, button({ class: "accent" }, run, "Run these steps"), notation),
    update,
  };
}

/** The buttons that go through one step, a statement at a time. */
function walker(simulation: Simulation): Tool {
  const go = (by: number): void => {
    const index = (simulation.status?.walk?.index ?? -1) + by;
    // Past the last statement, the step is really taken.
    if (index === simulation.status?.walk?.count) simulation.playback.step();
    else simulation.playback.walk(index < 0 ? undefined : index);
  };
  const back = button({ class: "plain" }, () => go(-1), "Back");
  const next = button({ class: "plain" }, () => go(1));
  const line = h("code", { class: "statement", role: "status" });
  const key = h("p", { class: "hint" });
  const draw = ({ walk }: Status): void => {
    back.hidden = line.hidden = !walk;
    setText(
      next,
      walk
        ? walk.index + 1 < walk.count
          ? `Next (${walk.index + 1} of ${walk.count})`
          : "Take the step"
        : "Walk through one step",
    );
    setText(line, simulation.about?.integrator.steps[walk?.line ?? 0] ?? "");
    const magnified =
      walk && walk.magnification > 1
        ? ` Distances from the start are magnified ${brief(walk.magnification)} times.`
        : "";
    setText(
      key,
      walk ? `Red is an acceleration, where it was evaluated. Green is a velocity times the step.${magnified}` : "",
    );
  };
  return { element: h("div", { class: "tool" }, h("div", { class: "form" }, back, next), line, key), draw };
}

export function explain(simulation: Simulation): Tool {
  const about = h("div", { class: "tool" });
  const steps = editor(simulation);
  const walk = walker(simulation);
  const update = (now: About): void => {
    setChildren(about, facts(now));
    steps.update?.(now);
  };
  return {
    element: h("section", { class: "tool", "aria-label": "Explain" }, about, steps.element, walk.element),
    update,
    draw: walk.draw,
  };
}
