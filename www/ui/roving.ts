// Roving tabindex: sets of buttons that are one stop for the Tab key, with the arrows to move among them.

import { button, h } from "./dom";

/** Makes Tab stop at one button of a set, or else at its first. */
export function stopAt(set: HTMLElement, chosen?: Element | null): void {
  const buttons = [...set.querySelectorAll("button")];
  for (const each of buttons) each.tabIndex = each === (chosen ?? buttons[0]) ? 0 : -1;
}

export function listenForArrows(
  set: HTMLElement,
  [back, forth]: [string, string],
  arrived?: (at: HTMLButtonElement) => void,
): void {
  set.addEventListener("keydown", (event) => {
    const buttons = [...set.querySelectorAll("button")];
    const place = buttons.indexOf(event.target as HTMLButtonElement);
    const next = { [back]: place - 1, [forth]: (place + 1) % buttons.length, Home: 0, End: -1 }[event.key];
    const target = next !== undefined && !event.altKey && buttons.at(next);
    if (!target) return;
    event.preventDefault();
    event.stopPropagation();
    stopAt(set, target);
    target.focus();
    arrived?.(target);
  });
}

interface TabList {
  element: HTMLElement;
  mark(index: number): void;
}

export function tabList(label: string, names: string[], choose: (index: number) => void): TabList {
  const tabs = names.map((name, index) => button({ role: "tab" }, () => choose(index), name));
  const element = h("div", { class: "tabs", role: "tablist", "aria-label": label }, ...tabs);
  listenForArrows(element, ["ArrowLeft", "ArrowRight"], (tab) => tab.click());
  const mark = (index: number): void => {
    for (const tab of tabs) tab.setAttribute("aria-selected", String(tab === tabs[index]));
    stopAt(element, tabs[index]);
  };
  return { element, mark };
}
