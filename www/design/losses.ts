// The notice of what a deletion took with it.

import { button, h, setText } from "../ui/dom";
import type { Designer } from "./designer";
import type { View } from "./views";

/** The most items that the notice names. It counts the rest. */
const MOST_NAMED = 8;

/** Lists the deleted items in a sentence. Several of "a spring" become "3 springs". */
function summary(items: string[]): string {
  const counted = [...new Set(items)].map((item) => {
    const count = items.filter((other) => other === item).length;
    return count > 1 && item.startsWith("a ") ? `${count} ${item.slice("a ".length)}s` : item;
  });
  const rest = counted.length > MOST_NAMED ? [`${counted.length - MOST_NAMED} more`] : [];
  return new Intl.ListFormat("en-GB").format([...counted.slice(0, MOST_NAMED), ...rest]);
}

export function losses(designer: Designer): View {
  const text = h("p", { role: "status" });
  const undo = button({ class: "plain" }, () => designer.moveInHistory(-1), "Bring it all back");
  const dismiss = (): void => {
    designer.losses = [];
    update();
  };
  const close = button({ class: "icon", "aria-label": "Dismiss" }, dismiss, "×");
  const element = h("div", { class: "notice losses" }, text, undo, close);
  const update = (): void => {
    element.hidden = !designer.isOn || designer.losses.length === 0;
    setText(text, element.hidden ? "" : `Deleted with it: ${summary(designer.losses)}.`);
  };
  return { element, update };
}
