// The menu of a run's quantities, beside a field that takes them.

import { h, setChildren } from "../ui/dom";
import { icon } from "../ui/icons";
import type { Designer } from "./designer";

/** A menu of quantities for a field. A choice replaces a lone quantity, and in a longer formula it goes in at the caret. */
export function quantityPicker(designer: Designer, field: HTMLInputElement, label: string): HTMLElement {
  const menu = h("select", { "aria-label": `Choose a quantity for ${label}` });
  const fill = (): void => {
    const paths = ["", ...(designer.simulation.about?.quantities ?? [])];
    if (paths.join() === [...menu.options].map(({ value }) => value).join()) return;
    setChildren(
      menu,
      paths.map((value) => h("option", { value, hidden: value === "" }, value)),
    );
  };
  fill();
  for (const type of ["pointerdown", "focus"]) menu.addEventListener(type, fill);
  menu.addEventListener("change", () => {
    const isLone = /^[\w.]*$/.test(field.value) || designer.simulation.about?.quantities.includes(field.value);
    if (isLone) field.value = menu.value;
    else field.setRangeText(menu.value, field.selectionStart ?? 0, field.selectionEnd ?? 0, "end");
    menu.value = "";
    field.dispatchEvent(new Event("change"));
    if (!isLone) field.focus();
  });
  return h("span", { class: "icon picker", title: "Choose a quantity" }, icon("choices"), menu);
}
