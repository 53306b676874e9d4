// The pieces that the design panel is built of. Each brings itself up to date.

import { h, setChildren, setText } from "../ui/dom";

export interface View {
  element: HTMLElement;
  update(): void;
}

export function group(element: HTMLElement, views: View[]): View {
  element.append(...views.map((view) => view.element));
  return {
    element,
    update: () => {
      for (const view of views) view.update();
    },
  };
}

export const fixed = (element: HTMLElement): View => ({ element, update: () => undefined });

/** A view that is made again whenever `signature` changes. Until then it stays, with the focus and the pointer. */
export function dynamic(signature: () => unknown, make: () => View): View {
  const element = h("div", { class: "contents" });
  let known: string | undefined;
  let view: View | undefined;
  const update = (): void => {
    if (known !== JSON.stringify(signature()) || !view) {
      known = JSON.stringify(signature());
      view = make();
      setChildren(element, [view.element]);
    }
    view.update();
  };
  return { element, update };
}

/** A collapsible section, whose content is made when it is first opened. `gist` summarises the content beside the title. */
export function folder(title: string, isOpen: boolean, make: () => View, gist?: () => string): View {
  const note = h("span", { class: "gist" });
  const element = h("details", { open: isOpen }, h("summary", {}, h("span", {}, title), note));
  let view: View | undefined;
  const update = (): void => {
    setText(note, gist?.() ?? "");
    if (!element.open) return;
    view ??= group(element, [make()]);
    view.update();
  };
  element.addEventListener("toggle", () => element.isConnected && update());
  return { element, update };
}
