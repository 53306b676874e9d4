// The base of the elements that stand inside a sentence. It finds their figure, and keeps them up to date with it.

import { messageOf } from "../figure/messages";
import { simulations } from "../figure/registry";
import type { Simulation } from "../figure/simulation";
import type { Topic } from "../figure/topics";
import inline from "../generated/inline.css";
import { h, styleSheet } from "../ui/dom";
import { isForControl } from "../ui/key-events";

let sheet: CSSStyleSheet | undefined;

export abstract class InlineElement extends HTMLElement {
  readonly #shadow = this.attachShadow({ mode: "open" });
  #stop?: () => void;

  /** The topic at which the element is rendered again. @internal */
  protected abstract readonly topic: Topic;

  /** Returns the node to show, which may be the same as before. It throws if the attributes are wrong. @internal */
  protected abstract render(simulation: Simulation, isFresh: boolean): Node;

  constructor() {
    super();
    this.#shadow.addEventListener("keydown", (event) => {
      const isLeaving = (event as KeyboardEvent).key === "Escape";
      if (isLeaving) (event.target as HTMLElement).blur();
      if (isLeaving || isForControl(event as KeyboardEvent)) event.stopPropagation();
    });
  }

  connectedCallback(): void {
    sheet ??= styleSheet(inline);
    this.#shadow.adoptedStyleSheets = [sheet];
    // Until there is a number, whatever the author wrote inside stands in for it.
    this.#shadow.replaceChildren(h("slot"));
    if (document.readyState === "loading")
      document.addEventListener("DOMContentLoaded", () => this.#bind(), { once: true });
    else queueMicrotask(() => this.#bind());
  }

  disconnectedCallback(): void {
    this.#stop?.();
    this.#stop = undefined;
  }

  attributeChangedCallback(): void {
    if (this.#stop) this.#bind();
  }

  /** The figure that `for` names, or else the next in the page, or else the last. */
  #figure(): Element | null | undefined {
    const root = this.getRootNode() as Document | ShadowRoot;
    const id = this.getAttribute("for");
    if (id) return root.getElementById(id);
    const figures = [...root.querySelectorAll("kinelab-figure")];
    return (
      figures.find((figure) => this.compareDocumentPosition(figure) & Node.DOCUMENT_POSITION_FOLLOWING) ??
      figures.at(-1)
    );
  }

  #bind(): void {
    this.#stop?.();
    if (!this.isConnected) return;
    const figure = this.#figure();
    const simulation = figure && simulations.get(figure);
    let isFresh = true;
    const update = (): void => {
      try {
        if (!simulation) throw new Error("there is no such figure. Give a kinelab-figure an id, and name it in for.");
        if (!simulation.about) return;
        const node = this.render(simulation, isFresh);
        if (node !== this.#shadow.firstChild) this.#shadow.replaceChildren(node);
        isFresh = false;
      } catch (error) {
        this.#shadow.replaceChildren(h("span", { class: "mistake" }, `[${this.localName}: ${messageOf(error)}]`));
      }
    };
    const reloaded = (): void => {
      isFresh = true;
    };
    const stops = [simulation?.on("load", reloaded), simulation?.on(this.topic, update)];
    this.#stop = (): void => {
      for (const stop of stops) stop?.();
    };
    update();
  }
}
