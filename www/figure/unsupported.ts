// What stands in for <kinelab-figure> in a browser that cannot build one, such as Safari before 16.4.

import { h } from "../ui/dom";

const TOO_OLD =
  "This browser is too old for Kinelab. Update it, or try another. On an iPhone or an iPad, update to iOS 16.4 or later.";

/** Whether the browser has constructable style sheets. The engine's loader checks what the engine needs. */
export const canBuildFigures = (): boolean => "adoptedStyleSheets" in document;

export class UnsupportedFigure extends HTMLElement {
  readonly ready: Promise<void> = Promise.reject(new Error(TOO_OLD));

  constructor() {
    super();
    // The figure shows the error itself, so a page need not listen for it.
    this.ready.catch(() => undefined);
    const message = h("p", { role: "alert" }, TOO_OLD);
    message.style.cssText = "margin: 0; padding: 2rem; font-family: system-ui, sans-serif";
    this.attachShadow({ mode: "open" }).append(message);
  }
}
