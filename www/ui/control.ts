// One control: a slider with a field for an exact number, a menu, or a tick box. The engine says which, and its range.

import type { Control, Key, NumberControl } from "../engine/readouts";
import { h, setText, swatch } from "./dom";

export interface ControlView {
  element: HTMLElement;
  /** A slider shows the `formula` that its value comes from. */
  update(control: Control, formula?: string): void;
  /** On a slider, shows a value beyond which it is not safe to go, and says so. */
  mark?(limit: number | null, words: string): void;
}

/** The notches along a slider. */
const NOTCHES = 200;

/**
 * `set` returns whether the value was taken. `keys` has the name and the colour of each choice that has them.
 * `name` is what a screen reader calls it.
 */
export function controlView(
  control: Control,
  set: (value: unknown) => boolean,
  keys: Record<string, Key> = {},
  name = control.label,
): ControlView {
  const label = h("span", { class: "name" }, control.label);
  if (control.kind === "flag") {
    const box = h("input", { type: "checkbox" });
    box.addEventListener("change", () => set(box.checked));
    const update = ({ value }: Control): void => {
      box.checked = value === true;
    };
    return { element: h("label", { class: "control flag", title: control.help }, box, label), update };
  }
  if (control.kind === "choice") {
    const menu = h(
      "select",
      { "aria-label": name },
      ...control.choices.map((value) => h("option", { value }, keys[value]?.label ?? (value || "not set"))),
    );
    const dot = swatch("transparent");
    let current = "";
    // A typed integrator stays on the menu, so that trying another does not lose it.
    const typed = { option: h("option", { value: "typed" }), value: {} };
    menu.addEventListener("change", () => {
      if (!set(menu.value === typed.option.value ? typed.value : menu.value)) menu.value = current;
    });
    const update = ({ value }: Control): void => {
      if (typeof value === "object" && value) {
        typed.value = value;
        setText(menu.appendChild(typed.option), value.name ?? "Your own");
      }
      current = menu.value = value === typed.value ? typed.option.value : String(value ?? "");
      dot.style.background = keys[current]?.color ?? "transparent";
    };
    return { element: h("label", { class: "control choice", title: control.help }, label, dot, menu), update };
  }
  return slider({ ...control, label: name }, label, set);
}

function slider(control: NumberControl, label: HTMLElement, set: (value: unknown) => boolean): ControlView {
  const { min, log, kind } = control;
  let { max } = control;
  const [warp, unwarp] = log ? [Math.log, Math.exp] : [Number, Number];
  const notches = kind === "integer" && !log ? Math.min(NOTCHES, max - min) : NOTCHES;
  const range = h("input", { type: "range", min: 0, max: notches, "aria-label": control.label });
  const field = h("input", {
    type: "text",
    class: "exact",
    placeholder: "not set",
    autocomplete: "off",
    "aria-label": `${control.label}, exact value`,
  });
  let shown = "";

  /** The value at a notch, with no more digits than tell it from its neighbours. */
  const valueAt = (notch: number): number => {
    if (notch <= 0 || notch >= notches) return notch <= 0 ? min : max;
    const at = (place: number): number => unwarp(warp(min) + ((warp(max) - warp(min)) * place) / notches);
    const grain = 10 ** Math.floor(Math.log10(at(notch + 1) - at(notch)));
    return kind === "integer" ? Math.round(at(notch)) : Number((Math.round(at(notch) / grain) * grain).toPrecision(12));
  };
  const fractionAt = (value: number): number =>
    Math.min((warp(Math.max(value, min)) - warp(min)) / (warp(max) - warp(min)), 1);
  range.addEventListener("input", () => set(valueAt(range.valueAsNumber)));
  // The engine reads the text, so that it takes a decimal comma and explains a mistake as it does in a file.
  field.addEventListener("change", () => {
    if (!set(field.value)) field.value = shown;
  });

  const update = ({ value }: Control, formula?: string): void => {
    const number = typeof value === "number" ? value : min;
    const text =
      formula ?? (typeof value === "number" ? String(Number(value.toPrecision(kind === "integer" ? 16 : 5))) : "");
    if (text !== shown || !field.matches(":focus")) field.value = text;
    shown = text;
    if (valueAt(range.valueAsNumber) !== number) range.value = String(Math.round(fractionAt(number) * notches));
    range.setAttribute("aria-valuetext", `${text} ${control.unit}`);
  };
  const [beyond, caption] = [h("span", { class: "beyond" }), h("span", { class: "caption" })];
  const zone = h("span", { class: "zone", hidden: true }, beyond, caption);
  const mark = (limit: number | null, words: string): void => {
    // The slider grows to reach a limit that is not far off, since crossing it is the lesson.
    if (limit && log && limit < 100 * control.max) max = Math.max(max, Number((2 * limit).toPrecision(1)));
    beyond.style.width = `${100 - 100 * fractionAt(limit ?? max)}%`;
    zone.hidden = false;
    setText(caption, words);
  };
  const title = control.restarts ? `${control.help} Changing it starts the run again.` : control.help;
  const unit = h("span", { class: "unit" }, control.unit);
  return { element: h("span", { class: "control number", title }, label, field, unit, range, zone), update, mark };
}
