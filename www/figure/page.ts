// What a figure does when it is the whole page: keeps the address bar up to date, and answers the page that frames it.

import type { KinelabFigure } from "./element";
import { EVENTS } from "./events";
import { type Presentation, writePresentation } from "./fragment";
import { messageOf } from "./messages";
import type { Simulation } from "./simulation";

const COMMANDS = ["load", "play", "pause", "reset", "advance", "seek", "snapshot", "set", "link"] as const;
const PROPERTIES = ["ready", "renderer", "paused"] as const;

/** The milliseconds before a change is written to the address. Browsers refuse more than a few writes a second. */
const ADDRESS_DELAY = 350;

export const isFramed = (): boolean => window.parent !== window;

interface PageOwner {
  open(): Promise<void>;
  linked(): Presentation;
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
    // Two drafts that differ only in their comments or their images have one address, so no `hashchange` tells them pixelDistance.
    addEventListener("popstate", ({ state }) => state?.draft && location.hash === this.hash && followAddress(), {
      signal,
    });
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
    if (!this.following) this.write(isFramed() ? "replaceState" : "pushState", null);
  }

  private settle(): void {
    this.following = false;
    this.opened = this.simulation.about ? this.fragment() : "";
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.following) return;
    this.timer = setTimeout(
      () => this.fragment() !== this.opened && this.write("replaceState", history.state),
      ADDRESS_DELAY,
    );
  }

  /** Writes the link into the browser's history. `state` says which draft the entry shows. */
  private write(method: "pushState" | "replaceState", state: unknown): void {
    this.opened = this.fragment();
    try {
      history[method](state, "", `${location.href.split("#")[0]}#${this.opened}`);
      this.hash = location.hash;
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
