// One control: a slider with a field for an exact number, a menu, or a tick box. The engine says which, and its range.

import type { Control, LegendKey } from "../engine/readouts";
import type { NumberControl } from "../engine/types";
import { angleInDegrees, angleOf, inDegrees } from "./degrees";
import { h, setText, swatch } from "./dom";
import { onOneLine, withLineBreaks } from "./one-line";
import { rangeInput } from "./range";

export interface ControlView {
  element: HTMLElement;
  /** Shows the control's present value. A slider also follows its range, and shows the `formula` that the value comes from. */
  update(control: Control, formula?: string): void;
  /** On a slider, shows a value beyond which it is not safe to go, and says so. */
  mark?(limit: number | null, words: string): void;
}

/** The most notches along a slider. */
const NOTCHES = 200;

/**
 * Makes the view of a control. `set` returns whether the value was taken. `keys` has the name and the colour of each
 * choice that has them. `name` is what a screen reader calls the control.
 */
export function controlView(
  control: Control,
  set: (value: unknown) => boolean,
  keys: Record<string, LegendKey> = {},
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

/** The mapping between a slider's notches and its values, which is linear or logarithmic. */
class SliderScale {
  readonly notches: number;

  constructor(readonly control: NumberControl) {
    const { isInteger, log, min, max } = control;
    this.notches = isInteger && !log ? Math.min(NOTCHES, max - min) : NOTCHES;
  }

  /** The value at a notch, with no more digits than tell it from its neighbours. */
  valueAt(notch: number): number {
    const { isInteger, log, min, max } = this.control;
    const { notches } = this;
    if (notch <= 0 || notch >= notches) return notch <= 0 ? min : max;
    const [transform, inverse] = log ? [Math.log, Math.exp] : [Number, Number];
    const at = (place: number): number =>
      inverse(transform(min) + ((transform(max) - transform(min)) * place) / notches);
    const grain = 10 ** Math.floor(Math.log10(at(notch + 1) - at(notch)));
    return isInteger ? Math.round(at(notch)) : Number((Math.round(at(notch) / grain) * grain).toPrecision(12));
  }

  fractionAt(value: number): number {
    const { log, min, max } = this.control;
    const transform = log ? Math.log : Number;
    return Math.min((transform(Math.max(value, min)) - transform(min)) / (transform(max) - transform(min)), 1);
  }
}

function slider(control: NumberControl, label: HTMLElement, setValue: (value: unknown) => boolean): ControlView {
  let scale = new SliderScale(control);
  let asked = control;
  const set = (value: number | string): boolean =>
    setValue(asked.isInDegrees && value !== "" ? angleOf(String(value)) : value);
  const unit = h("span", { class: "unit" }, control.unit);
  /** The value up to which the slider has been extended, to show a limit. */
  let reach = -Infinity;
  /** The lowest and the highest value that the slider has had since it was given its range. */
  let seen = { low: Infinity, high: -Infinity };
  const fit = (): void => {
    const min = Math.min(asked.min, seen.low);
    scale = new SliderScale({ ...asked, min, max: Math.max(asked.max, seen.high, reach), log: asked.log && min > 0 });
  };
  const range = rangeInput(control.label, scale.notches, (notch) => set(scale.valueAt(notch)));
  const field = h("input", {
    type: "text",
    class: "exact",
    placeholder: control.path === "solver.dt" ? "auto" : "not set",
    autocomplete: "off",
    "aria-label": `${control.label}, exact value`,
  });

  // The engine reads the text, so that it takes a decimal comma and explains a mistake as it does in a file.
  field.addEventListener("change", () => {
    const typed = field.value;
    // A formula that is refused stays to be mended, until the field is left. The message repeats a plain number.
    const staysToMend = !set(withLineBreaks(typed)) && Number.isNaN(Number(typed));
    field.value = staysToMend ? typed : field.defaultValue;
    field.ariaInvalid = staysToMend ? "true" : null;
  });
  const revert = (): void => {
    field.value = field.defaultValue;
    field.ariaInvalid = null;
  };
  field.addEventListener("keydown", ({ key }) => key === "Escape" && revert());
  field.addEventListener("blur", () => field.ariaInvalid && revert());

  const update = (given: Control, written?: string): void => {
    if (given.kind !== "number") return;
    const now = given.isInDegrees ? inDegrees(given) : given;
    const formula = written && given.isInDegrees ? angleInDegrees(written) : written;
    const { value, isInteger, min, max } = now;
    const number = typeof value === "number" ? value : min;
    // The slider grows to hold its value, which a touch would otherwise move to the nearest end. It does not shrink during a drag.
    if (min !== asked.min || max !== asked.max) seen = { low: Infinity, high: -Infinity };
    seen = { low: Math.min(seen.low, number), high: Math.max(seen.high, number) };
    asked = now;
    fit();
    const digits = typeof value === "number" ? String(Number(value.toPrecision(isInteger ? 16 : 5))) : "";
    const text = onOneLine(formula ?? digits);
    const hasChanged = text !== field.defaultValue;
    field.defaultValue = text;
    if (hasChanged || !field.matches(":focus")) revert();
    field.style.setProperty("--characters", String(text.length));
    range.max = String(scale.notches);
    if (scale.valueAt(range.valueAsNumber) !== number)
      range.value = String(Math.round(scale.fractionAt(number) * scale.notches));
    setText(unit, now.unit);
    range.setAttribute("aria-valuetext", `${text} ${now.unit}`);
  };
  const beyond = h("span", { class: "beyond" });
  const caption = h("span", { class: "caption" });
  const zone = h("span", { class: "zone", hidden: true }, beyond, caption);
  const mark = (limit: number | null, words: string): void => {
    // The slider grows to reach a limit that is not far off, since crossing it is the lesson.
    if (limit && control.log && limit < 100 * control.max) reach = Math.max(reach, Number((2 * limit).toPrecision(1)));
    fit();
    beyond.style.width = `${100 - 100 * scale.fractionAt(limit ?? Infinity)}%`;
    zone.hidden = false;
    setText(caption, words);
  };
  const title = control.restarts ? `${control.help} Changing it starts the run again.` : control.help;
  return { element: h("span", { class: "control number", title }, label, field, unit, range, zone), update, mark };
}
