// <kinelab-figure>: its attributes, methods and events. The full page is a <kinelab-figure> too.

import type { DraftKeeper } from "../design/draft-keeper";
import { gallery } from "../engine/assets";
import type { Snapshot, Status } from "../engine/readouts";
import type { Scene } from "../generated/scene";
import { publicAddress } from "../share/address";
import { Layout } from "../ui/layout";
import type { FigureEvents } from "./events";
import {
  fragmentOf,
  join,
  keysOf,
  namesScene,
  type Presentation,
  pair,
  readPresentation,
  viewOf,
  writePresentation,
} from "./fragment";
import { hasInlineScene, inlineScene, NO_SCENE } from "./inline-scene";
import { Page } from "./page";
import { simulations } from "./registry";
import type { LoadRequest } from "./scene-loader";
import { Simulation } from "./simulation";
import { fromLink, fromText, type SceneFile } from "./sources";

/** The graphics API that draws the figures. With `"none"`, they are drawn plainly in 2D. */
export type Renderer = "webgpu" | "webgl2" | "none";

const SOURCE_ATTRIBUTES = ["scene", "src", "link"];
const SOLVER_ATTRIBUTES = ["integrator", "dt"];
const DRAFT_GONE = "This scene was too large for an address, and its draft is no longer stored. Open its file again.";

export class KinelabFigure extends HTMLElement {
  static readonly observedAttributes: string[] = [
    ...SOURCE_ATTRIBUTES,
    ...SOLVER_ATTRIBUTES,
    "compare",
    "paused",
    "ui",
    "theme",
    "speed",
    "controls",
    "plots",
  ];

  readonly #simulation = new Simulation();
  readonly #layout: Layout;
  /** The presentation that the open link asks for. It overrides the attributes on the full page, and not elsewhere. */
  #linked: Presentation = {};
  #ready?: Promise<void>;
  /** The file that `load` was last given, to show again if the element is removed and put back. */
  #file?: SceneFile;
  #connection?: AbortController;

  constructor() {
    super();
    simulations.set(this, this.#simulation);
    this.#layout = new Layout(this, this.#simulation, {
      presentation: () => this.#presentation(),
      open: (fragment, file) => {
        const { ui, theme } = this.#linked;
        return this.#open(join(fragment, writePresentation({ ui, theme })), { file });
      },
    });
    this.#announce();
  }

  /** Settles when the scene is loaded. It rejects with the message that the user sees. */
  get ready(): Promise<void> {
    return this.#ready ?? this.#openDeclared();
  }

  get renderer(): Renderer {
    return (this.#simulation.engine?.renderer() ?? "none") as Renderer;
  }

  get paused(): boolean {
    return !this.#simulation.playback.isRequested || this.#simulation.status?.isOver === true;
  }

  set paused(paused: boolean) {
    this.#started().playback.request(!paused);
  }

  /** Shows a scene object, or the text of a file in either format. If that fails, the old scene stays. */
  load(scene: Scene | string): Promise<void> {
    const file = fromText(typeof scene === "string" ? scene : (JSON.stringify(scene) ?? ""), "");
    const paused = this.#ready ? !this.#simulation.playback.isRequested : undefined;
    const keep = (): void => {
      this.#file = file;
    };
    return this.#open(writePresentation(this.#linked), { file, paused, inTurn: true, accepted: keep });
  }

  play(): void {
    this.paused = false;
  }

  pause(): void {
    this.paused = true;
  }

  /** Goes back to time 0, keeping what was set. */
  reset(): Promise<void> {
    const outcome = this.#started().loader.enqueue(() => this.#simulation.playback.reset());
    outcome.catch(() => undefined);
    return outcome;
  }

  /** Advances by this many seconds in whole steps, and carries any remainder to the next call. It rejects if the run halts. */
  async advance(seconds: number): Promise<void> {
    await this.#started().loader.enqueue(() => this.#simulation.playback.advance(timeOf(seconds)));
  }

  /** Pauses at a time that the run has already reached. */
  async seek(time: number): Promise<void> {
    await this.#started().loader.enqueue(() => this.#simulation.playback.seek(timeOf(time)));
  }

  snapshot(options?: { bodies?: "named" | "all" | "none" }): Promise<Snapshot> {
    return this.#started().loader.enqueue(() => this.#simulation.snapshot(String(options?.bodies ?? "named")));
  }

  /** Changes one value of the running scene. A position or a velocity is set in the present state. */
  set(path: string, value: unknown): Promise<void> {
    return this.#started().loader.enqueue(() => this.#simulation.editor.set(String(path), value));
  }

  /** The link to what is shown. With `replay`, the link runs the scene again to the present moment. */
  link(options?: { replay?: boolean }): Promise<string> {
    return this.#started().loader.enqueue(() => {
      const { controls, plots, theme } = this.#presentation();
      const page = writePresentation({
        ui: this.#linked.ui,
        controls,
        plots,
        theme,
        speed: this.#simulation.playback.speed,
      });
      return `${publicAddress(this)}#${this.#simulation.link(page, options?.replay === true).fragment}`;
    });
  }

  connectedCallback(): void {
    if (this.#connection) return;
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    this.#layout.connect(signal);
    if (this.hasAttribute("page")) {
      const owner = {
        open: (): Promise<void> => this.#openDeclared(),
        linked: (): Presentation => this.#linked,
        sceneStore: (): DraftKeeper | undefined => this.#layout.keeper,
      };
      new Page(this, this.#simulation, owner, signal);
    }
    // A script that has just made the element may be about to set its attributes, or to call `load`.
    queueMicrotask(() => this.isConnected && this.#started());
  }

  disconnectedCallback(): void {
    // An element that is only being moved is back by then, and keeps its run.
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#connection?.abort();
      this.#simulation.close();
      this.#connection = this.#ready = undefined;
    });
  }

  attributeChangedCallback(name: string, before: string | null, value: string | null): void {
    if (before === value || !this.#ready) return;
    if (
      SOURCE_ATTRIBUTES.includes(name) ||
      name === "compare" ||
      (SOLVER_ATTRIBUTES.includes(name) && value === null)
    ) {
      this.#file = SOURCE_ATTRIBUTES.includes(name) ? undefined : this.#file;
      this.#openDeclared();
    } else if (SOLVER_ATTRIBUTES.includes(name)) {
      this.set(`solver.${name}`, value).catch((error: unknown) => this.#simulation.messages.report(error));
    } else if (name === "paused") {
      this.paused = this.#presentation().paused ?? false;
    } else {
      if (name === "speed") this.#simulation.playback.setSpeed(this.#presentation().speed ?? 1);
      this.#layout.arrange();
    }
  }

  /** The simulation, once it has been told to open the declared scene if nothing else has been opened. */
  #started(): Simulation {
    this.#ready ??= this.#openDeclared();
    return this.#simulation;
  }

  #presentation(linked = this.#linked): Presentation {
    const declared = readPresentation((name) => this.getAttribute(name));
    return this.hasAttribute("page") ? { ui: "full", ...declared, ...linked } : { ...linked, ...declared };
  }

  /** Opens what the address bar, the attributes or the element's content say. */
  #openDeclared(): Promise<void> {
    const attributes = (names: string[]): string => join(...names.map((name) => pair(name, this.getAttribute(name))));
    const address = this.hasAttribute("page") ? location.hash.slice(1) : "";
    const declared = join(
      fragmentOf(this.getAttribute("link") ?? ""),
      attributes(["scene", "src", ...SOLVER_ATTRIBUTES, "compare"]),
    );
    const fragment = namesScene(address)
      ? address
      : join(this.#file ? attributes([...SOLVER_ATTRIBUTES, "compare"]) : declared, address);
    const drafted = this.#layout.keeper?.fileOfEntry();
    if (drafted) return this.#openDrafted(fragment, drafted);
    if (namesScene(fragment)) return this.#open(fragment);
    if (this.#file) return this.#open(fragment, { file: this.#file });
    if (this.hasAttribute("page") ? !hasInlineScene(this) : this.getAttribute("ui") === "full") {
      const withFirstScene = gallery().then(([first]) => join(pair("scene", first?.name ?? null), fragment));
      return this.#open(fragment, { fragment: withFirstScene });
    }
    return this.#open(fragment, { file: this.#content() });
  }

  /** Opens a draft, or the address if the draft is gone. An address may lag the last edit, and has no comments or images. */
  #openDrafted(address: string, drafted: Promise<SceneFile | undefined>): Promise<void> {
    const linked = (): Promise<SceneFile> => (namesScene(address) ? fromLink(address) : this.#content(DRAFT_GONE));
    return this.#open(address, {
      fragment: drafted.then((file) => (file ? viewOf(address) : address)),
      file: drafted.then((file) => file ?? linked()),
    });
  }

  /** The scene written inside the element, or else an empty one with a warning. */
  async #content(warning = NO_SCENE): Promise<SceneFile> {
    const text = await inlineScene(this);
    const file = fromText(text ?? '{ "version": 1 }', "inline scene");
    // A script may be about to call `load`, so having no scene is no error.
    return text === undefined ? { ...file, warning } : file;
  }

  #open(fragment: string, request: Partial<LoadRequest> = {}): Promise<void> {
    const keys = keysOf(fragment);
    const linked = readPresentation((key) => keys.get(key));
    const presentation = this.#presentation(linked);
    const paused = request.paused ?? (presentation.paused || matchMedia("(prefers-reduced-motion: reduce)").matches);
    const present = (): void => {
      this.#linked = linked;
      this.#layout.opening(fragment);
    };
    const accepted = (): void => {
      present();
      if (!request.inTurn || !this.#simulation.about) this.#simulation.playback.speed = presentation.speed ?? 1;
      request.accepted?.();
    };
    // With no scene to keep, the layout need not wait.
    if (!this.#simulation.about) present();
    this.#ready = this.#simulation.loader.open({ fragment, ...request, paused, accepted });
    // The figure shows the error itself, so a page need not listen for it.
    this.#ready.catch((error: Error) => this.#send("kinelab-error", { message: error.message }));
    return this.#ready;
  }

  #send<Type extends keyof FigureEvents>(type: Type, detail: FigureEvents[Type]): void {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  /** Turns the simulation's topics into the element's events. */
  #announce(): void {
    const simulation = this.#simulation;
    // Each event marks a difference from what the last events announced.
    let announced: { status?: Status; playing: boolean } = { playing: false };
    simulation.on("load", () => this.#send("kinelab-load", { title: simulation.about?.title ?? "" }));
    simulation.on("change", () => this.#send("kinelab-change", null));
    simulation.on("status", () => {
      const now = simulation.status;
      const playing = simulation.playback.isPlaying;
      const { status: before, playing: wasPlaying } = announced;
      announced = { status: now, playing };
      if (!now) return;
      if (now.time !== before?.time) this.#send("kinelab-time", { time: now.time });
      if (playing !== wasPlaying) this.#send(playing ? "kinelab-play" : "kinelab-pause", null);
      if (now.halt && now.halt !== before?.halt) this.#send("kinelab-halt", { message: now.halt });
      if (now.stopped && !before?.stopped) this.#send("kinelab-stop", { time: now.time });
    });
  }
}

function timeOf(seconds: unknown): number {
  if (typeof seconds === "number" && seconds >= 0 && Number.isFinite(seconds)) return seconds;
  throw new Error(`A time must be a number of seconds from 0 up, but this is ${String(seconds).slice(0, 40)}.`);
}
