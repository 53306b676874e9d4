// What a figure does when it is the whole page: keeps the address bar up to date, and answers the page that frames it.

import type { KinelabFigure } from "./element";
import { EVENTS } from "./events";
import { namesScene, type Presentation, writePresentation } from "./fragment";
import { messageOf } from "./messages";
import type { Simulation } from "./simulation";

const COMMANDS = ["load", "play", "pause", "reset", "advance", "seek", "snapshot", "set", "link"] as const;
const PROPERTIES = ["ready", "renderer", "paused"] as const;

/** The milliseconds before a change is written to the address. Browsers refuse more than a few writes a second. */
const ADDRESS_DELAY = 350;

export const isFramed = (): boolean => window.parent !== window;

/**
 * Carries `history.state`, which says what draft the page shows, through a reload. A page lives on until its reload arrives,
 * and if it rewrites its address in that time, Chromium gives the new page no state.
 */
function keepStateThroughReload(signal: AbortSignal): void {
  const key = `kinelab-entry:${location.pathname}`;
  try {
    const stored = sessionStorage.getItem(key);
    sessionStorage.removeItem(key);
    const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    if (stored && navigation?.type === "reload" && !history.state) history.replaceState(JSON.parse(stored), "");
  } catch {
    // Storage is forbidden, so there are no drafts to come back to.
    return;
  }
  const store = (): void => {
    if (history.state?.draft) sessionStorage.setItem(key, JSON.stringify(history.state));
    else sessionStorage.removeItem(key);
  };
  addEventListener("pagehide", store, { signal });
}

interface PageOwner {
  open(): Promise<void>;
  linked(): Presentation;
  /** The store for a scene that no address can hold. Only the full layout has one. */
  sceneStore(): { remember(): void } | undefined;
}

export class Page {
  private timer?: number;
  /** Whether the scene being loaded is the one that the address already names. */
  private following = true;
  /** The link to the scene as the address opened it. Until the link changes, the address stays as it was typed. */
  private opened = "";
  /** The fragment of the history entry whose scene is shown. */
  private hash = location.hash;

  constructor(
    private readonly figure: KinelabFigure,
    private readonly simulation: Simulation,
    private readonly owner: PageOwner,
    signal: AbortSignal,
  ) {
    const followAddress = (): void => {
      clearTimeout(this.timer);
      this.following = true;
      this.hash = location.hash;
      owner.open();
    };
    addEventListener("hashchange", followAddress, { signal });
    // Two drafts that differ only in their comments or their images have one address, so no `hashchange` tells them apart.
    // A scene that is too large for its address can also have the same address as an entry with no draft.
    const followEntry = ({ state }: PopStateEvent): void => {
      if (location.hash === this.hash && (state?.draft || !namesScene(this.hash))) followAddress();
    };
    addEventListener("popstate", followEntry, { signal });
    const stops = [
      simulation.on("load", () => this.loaded()),
      simulation.on("change", () => this.schedule()),
      simulation.on("view", () => this.schedule()),
      simulation.on("settled", () => this.following && this.settle()),
    ];
    signal.addEventListener("abort", () => {
      clearTimeout(this.timer);
      for (const stop of stops) stop();
    });
    if (isFramed()) this.answerParent(signal);
    else keepStateThroughReload(signal);
  }

  private fragment(): string {
    const { ui, theme, controls, plots, paused } = this.owner.linked();
    const page = { ui, theme, controls, plots, speed: this.simulation.playback.speed, paused };
    return this.simulation.core?.addressFragment(writePresentation(page)) ?? "";
  }

  private loaded(): void {
    const title = this.simulation.about?.title;
    document.title = title ? `${title} · Kinelab` : "Kinelab";
    // In a frame, a new entry would take over the Back button of the page around it.
    if (!this.following) this.write(isFramed() ? "replaceState" : "pushState", null, this.fragment());
  }

  private settle(): void {
    this.following = false;
    this.opened = this.simulation.about ? this.fragment() : "";
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.following) return;
    this.timer = setTimeout(() => this.update(), ADDRESS_DELAY);
  }

  private update(): void {
    const fragment = this.fragment();
    if (fragment !== this.opened) this.write("replaceState", history.state, fragment);
    else if (!namesScene(fragment)) this.owner.sceneStore()?.remember();
  }

  /**
   * Writes a fragment into the browser's history. `state` says which draft the entry shows. The fragment of a scene that is
   * too large for a link names no scene, and the scene is stored as a draft instead.
   */
  private write(method: "pushState" | "replaceState", state: unknown, fragment: string): void {
    const store = this.owner.sceneStore();
    // With nowhere to store such a scene, the address stays the last one that opens.
    if (!namesScene(fragment) && !store) return;
    this.opened = fragment;
    try {
      history[method](state, "", `${location.href.split("#")[0]}#${fragment}`);
      this.hash = location.hash;
      if (!namesScene(fragment)) store?.remember();
    } catch {
      // Some sandboxes forbid changes to the history. The Share button still has the link.
    }
  }

  /** Answers the parent's commands, each `{ kinelab: name, args, id }`, and forwards events once the parent has sent one. */
  private answerParent(signal: AbortSignal): void {
    let origin: string | undefined;
    const send = (message: object): void => {
      if (origin) parent.postMessage(message, origin);
    };
    const answer = async ({ source, data, origin: from }: MessageEvent): Promise<void> => {
      if (source !== parent || typeof data?.kinelab !== "string") return;
      origin = from === "null" ? "*" : from;
      try {
        send({ kinelab: "reply", id: data.id, result: await this.perform(data.kinelab, data.args ?? []) });
      } catch (error) {
        send({ kinelab: "reply", id: data.id, error: messageOf(error) });
      }
    };
    addEventListener("message", answer, { signal });
    for (const type of EVENTS) {
      const forward = (event: Event): void =>
        send({ kinelab: "event", type: event.type, detail: (event as CustomEvent).detail });
      this.figure.addEventListener(type, forward, { signal });
    }
    // The greeting may go to any origin, since it says only that commands will be heard.
    parent.postMessage({ kinelab: "hello" }, "*");
  }

  private perform(name: string, args: unknown): unknown {
    const command = COMMANDS.find((known) => known === name);
    const property = PROPERTIES.find((known) => known === name);
    if (!Array.isArray(args)) throw new Error("args must be a list.");
    if (command) return Reflect.apply(this.figure[command], this.figure, args);
    if (property) return this.figure[property];
    throw new Error(`"${name.slice(0, 40)}" is not a command. They are: ${[...COMMANDS, ...PROPERTIES].join(", ")}.`);
  }
}
