// On a narrow page, the scene list opens over the rest.

import { h } from "./dom";
import { iconButton } from "./icons";
import type { SceneList } from "./scene-list";

export class Drawer {
  readonly button = iconButton("menu", "Scenes", () => this.open());
  readonly scrim = h("div", { class: "scrim" });

  constructor(
    private readonly root: HTMLElement,
    private readonly list: () => SceneList | undefined,
  ) {
    this.show(false);
    this.scrim.addEventListener("click", () => this.show(false));
    // What has the focus must not be left under the scrim.
    root.addEventListener("focusin", ({ target }) => {
      if (target !== root && !list()?.element.contains(target as Node)) this.show(false);
    });
  }

  get isOpen(): boolean {
    return this.root.classList.contains("drawer-open");
  }

  /** Opens the drawer and gives the list the focus. On a wide page the list is always shown, and only gets the focus. */
  open(): void {
    this.show(this.button.offsetParent !== null);
    this.list()?.reveal();
    // The search field would bring up a phone's keyboard.
    this.list()?.element.focus({ preventScroll: true });
  }

  private show(isOpen: boolean): void {
    this.root.classList.toggle("drawer-open", isOpen);
    this.button.setAttribute("aria-expanded", String(isOpen));
  }
}
